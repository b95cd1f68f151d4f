"""Files of a batch's codes: ordered, made by the worker, downloaded, and soon deleted."""

from io import BytesIO

from django.http import FileResponse, HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from cards.models import MAX_LOGIN_URL_LENGTH, PrintFormat
from cards.printing import services
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import InstantField, TextField, WholeNumberField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.api.serializers import InputSerializer, OutputSerializer


class PrintoutOrderSerializer(InputSerializer):
    format = serializers.ChoiceField(PrintFormat.values, required=False)
    first_position = WholeNumberField(source="first", required=False)
    last_position = WholeNumberField(source="last", required=False)
    login_url = TextField(
        MAX_LOGIN_URL_LENGTH,
        help_text="The hotspot's login page, for login vouchers. By default, the one last given.",
    )


class PrintoutSerializer(OutputSerializer):
    id = serializers.IntegerField()
    batch_id = serializers.IntegerField()
    format = serializers.CharField()
    status = serializers.CharField(help_text="`pending`, `ready` or `failed`.")
    first_position = serializers.IntegerField()
    last_position = serializers.IntegerField()
    count = serializers.IntegerField(allow_null=True)
    expires_at = InstantField()


class BatchPrintouts(Endpoint):
    @operation(Action.READ_CODES, body=PrintoutOrderSerializer, responses={202: PrintoutSerializer})
    def post(self, call: Call, batch_id: int) -> HttpResponse:
        """Order a PDF of vouchers, or a CSV, of a batch's unused cards."""
        printout = services.order_printout(call.actor, batch_id=batch_id, **call.data)
        return call.one(PrintoutSerializer, printout, 202)


class Printouts(Endpoint):
    @operation(Action.READ_CODES, query=PagedSerializer, responses={200: Page(PrintoutSerializer)})
    def get(self, call: Call) -> HttpResponse:
        """The caller's own files."""
        return call.page(PrintoutSerializer, services.printouts_of(call.actor))


class OnePrintout(Endpoint):
    @operation(Action.READ_CODES, responses={200: PrintoutSerializer})
    def get(self, call: Call, printout_id: int) -> HttpResponse:
        return call.one(PrintoutSerializer, services.find_printout(call.actor, printout_id))


class PrintoutDownload(Endpoint):
    @operation(
        Action.READ_CODES, responses={(200, "application/pdf", "text/csv"): OpenApiTypes.BINARY}
    )
    def get(self, call: Call, printout_id: int) -> FileResponse:
        """Each download goes in the audit log."""
        name, content = services.read_printout(call.actor, printout_id)
        headers = {"Cache-Control": "no-store"}
        return FileResponse(BytesIO(content), as_attachment=True, filename=name, headers=headers)


urlpatterns = [
    path("card-batches/<id:batch_id>/printouts", BatchPrintouts.as_view()),
    path("printouts", Printouts.as_view()),
    path("printouts/<id:printout_id>", OnePrintout.as_view()),
    path("printouts/<id:printout_id>/download", PrintoutDownload.as_view()),
]
