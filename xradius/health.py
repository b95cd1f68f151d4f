from django.db import Error
from django.http import HttpRequest, HttpResponse

from tenants.models import KeyCheck
from web.api.errors import error_response
from web.api.wire import json_response


def healthz(request: HttpRequest) -> HttpResponse:
    """200 while this node can serve requests. It needs no token, and may be called by address.

    Workers do not count: a balancer would drop every node, and stop the logins and payments that
    still work. Home and the metrics report on workers.
    """
    try:
        KeyCheck.objects.exists()
    except Error as error:
        return error_response(request, error)
    return json_response({"ok": True})
