"""Where payment providers call us. They have no token: the secret is in the URL."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST

from payments.providers.backends import backend_of
from payments.providers.callbacks import provider_at, take_request
from payments.providers.held import CallbackRequest
from payments.providers.models import CODE_LENGTH
from web.api.errors import error_response
from web.api.wire import json_response
from web.callers import caller_address
from web.hosts import tenant_slug_of

# Daraja asks here before it takes a payment, with the very body of a confirmation. The answer is
# always yes, and nothing is booked.
VALIDATION = "validation"


@csrf_exempt
@require_POST
def callback(request: HttpRequest, secret: str, suffix: str = "") -> HttpResponse:
    try:
        tenant_slug = tenant_slug_of(request)
        if suffix == VALIDATION:
            provider = provider_at(secret, tenant_slug)
        else:
            body, headers = request.body.decode(errors="backslashreplace"), dict(request.headers)
            provider = take_request(
                CallbackRequest(secret, tenant_slug, body, headers, caller_address(request), suffix)
            )
    except Exception as error:
        return error_response(request, error)
    return json_response(backend_of(provider).acknowledgement)


@require_GET
def thanks(request: HttpRequest) -> HttpResponse:
    """Where a payer lands who paid on a provider's page, and did not come from the portal."""
    return render(request, "portal/thanks.html")


_SUFFIX = f"{VALIDATION}|[A-Z0-9]{{{CODE_LENGTH}}}"

urlpatterns = [
    re_path(rf"^callbacks/(?P<secret>[0-9a-f]{{40}})(?:/(?P<suffix>{_SUFFIX}))?\Z", callback),
    path("checkouts/thanks", thanks),
]
