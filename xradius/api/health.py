from django.db import Error
from django.http import HttpRequest, HttpResponse

from tenants.models import KeyCheck
from xradius.api.errors import error_response
from xradius.api.wire import json_response


def healthz(request: HttpRequest) -> HttpResponse:
    """200 when the database answers. It needs no token, and a balancer may call it by address."""
    try:
        KeyCheck.objects.exists()
    except Error as error:
        return error_response(request, error)
    return json_response({"ok": True})
