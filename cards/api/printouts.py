"""Files of a batch's codes: ordered, made by the worker, downloaded, and soon deleted."""

from io import BytesIO

from django.db.models import QuerySet
from django.http import FileResponse, HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from cards.models import MAX_LOGIN_URL_LENGTH, PrintFormat, Printout
from cards.printing import services
from tenants.roles import Action
from web.api.fields import TextField, WholeNumberField
from web.api.generics import ApiListView
from web.api.serializers import InputSerializer, ModelOutputSerializer
from web.api.views import ApiCall, ApiView, operation


class PrintoutOrderSerializer(InputSerializer):
    format = serializers.ChoiceField(PrintFormat.values, required=False)
    first_position = WholeNumberField(source="first", required=False)
    last_position = WholeNumberField(source="last", required=False)
    include_sold = serializers.BooleanField(
        required=False, help_text="Also print the unused cards that are sold."
    )
    login_url = TextField(
        MAX_LOGIN_URL_LENGTH,
        help_text="The hotspot's login page, for login vouchers. By default, the one last given.",
    )


class PrintoutSerializer(ModelOutputSerializer):
    format = serializers.CharField()
    status = serializers.CharField(help_text="`pending`, `ready` or `failed`.")

    class Meta:
        model = Printout
        fields = [
            "id", "batch_id", "format", "status", "first_position", "last_position", "count",
            "expires_at",
        ]  # fmt: skip


class BatchPrintoutsView(ApiView):
    @operation(Action.READ_CODES, body=PrintoutOrderSerializer, responses={202: PrintoutSerializer})
    def post(self, call: ApiCall, batch_id: int) -> HttpResponse:
        """Order a PDF of vouchers, or a CSV, of a batch's unused cards."""
        printout = services.order_printout(call.actor, batch_id=batch_id, **call.data)
        return call.respond(PrintoutSerializer, printout, 202)


class PrintoutsView(ApiListView):
    """The caller's own files."""

    read_action = Action.READ_CODES
    serializer_class = PrintoutSerializer

    def get_queryset(self) -> QuerySet[Printout]:
        return services.printouts_of(self.call.actor)


class OnePrintoutView(ApiView):
    @operation(Action.READ_CODES, responses={200: PrintoutSerializer})
    def get(self, call: ApiCall, printout_id: int) -> HttpResponse:
        return call.respond(PrintoutSerializer, services.find_printout(call.actor, printout_id))


class PrintoutDownloadView(ApiView):
    @operation(
        Action.READ_CODES, responses={(200, "application/pdf", "text/csv"): OpenApiTypes.BINARY}
    )
    def get(self, call: ApiCall, printout_id: int) -> FileResponse:
        """Each download goes in the audit log."""
        name, content = services.read_printout(call.actor, printout_id)
        headers = {"Cache-Control": "no-store"}
        return FileResponse(BytesIO(content), as_attachment=True, filename=name, headers=headers)


urlpatterns = [
    path("card-batches/<id:batch_id>/printouts", BatchPrintoutsView.as_view()),
    path("printouts", PrintoutsView.as_view()),
    path("printouts/<id:printout_id>", OnePrintoutView.as_view()),
    path("printouts/<id:printout_id>/download", PrintoutDownloadView.as_view()),
]
