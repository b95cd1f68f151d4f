"""Error responses for failures that no view handled. None of them needs the database."""

import sys

from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from core.errors import DomainError, TryLater, Unavailable
from core.failures import as_unavailable
from web.api.errors import as_domain_error, describe, error_response
from xradius.paths import is_for_api


def answer_error(request: HttpRequest, error: Exception) -> HttpResponse:
    """JSON for an API call, and a plain page for a browser."""
    if is_for_api(request.path_info):
        return error_response(request, error)
    problem = as_domain_error(request, error)
    status = describe(problem)[0]
    reload = _(
        "Wait a moment, then reload this page. If you were sending a form, reloading sends it "
        "again, and no money moves twice."
    )
    if problem.reason == Unavailable.reason:
        response = _page(status, _("The database is not answering"), reload)
    elif status == 500:
        response = _page(status, _("Something went wrong here"), reload)
    else:
        response = _page(status, _("This could not be done"), problem.message)
    if isinstance(problem, TryLater):
        response["Retry-After"] = str(problem.seconds)
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, and logs that itself."""
    bug = DomainError("Something went wrong here. Send the same request again later.", "internal")
    return answer_error(request, as_unavailable(sys.exception()) or bug)


def host_not_allowed(request: HttpRequest) -> HttpResponse:
    host = split_domain_port(request.META.get("HTTP_HOST", ""))[0] or "HOST"
    advice = _(
        "If %(host)s is an address of this server, add it to the setting ALLOWED_HOSTS, in the "
        "environment or in the file .env, and start X-Radius again. Separate hosts with commas."
    )
    title = _("X-Radius does not answer at this address")
    return _page(400, title, advice % {"host": host}, example=f"ALLOWED_HOSTS={host}")


def _page(status: int, title: str, text: str, example: str = "") -> HttpResponse:
    page = render_to_string("error.html", {"title": title, "text": text, "example": example})
    return HttpResponse(page, status=status, headers={"X-Content-Type-Options": "nosniff"})
