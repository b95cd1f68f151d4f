"""The project's own middleware. `xradius/settings/middleware.py` gives the order."""

from collections.abc import Callable
from time import monotonic
from typing import Any, cast

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from core.deadlines import database_deadline
from core.errors import Forbidden, Invalid, NotFound
from core.text import size_in_largest_unit
from web.api.errors import LengthRequired
from web.api.views import authenticate_bearer
from web.api.wire import MAX_BODY_BYTES, TooLarge
from xradius.error_pages import answer_error, host_not_allowed
from xradius.paths import is_for_api
from xradius.wsgi import BODY_ACCEPTED_STATUS, BODY_NOT_READ, QUEUED_AT, UNREADABLE

GetResponse = Callable[[HttpRequest], HttpResponse]

MIN_DATABASE_WAIT_SECONDS = 2  # for a request that others have kept waiting


class RequestChecks:
    """Refuses a request that is malformed or too large, before anything else reads it.

    A body may be 1 MiB. A view's `max_body_bytes` allows more, to authenticated callers.
    """

    def __init__(self, get_response: GetResponse) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if error := _problem_with(request):
            return answer_error(request, error)
        if not is_for_api(request.path_info):  # a balancer calls /healthz by address
            try:
                request.get_host()
            except DisallowedHost:
                return host_not_allowed(request)
        return self.get_response(request)

    def process_view(
        self, request: HttpRequest, view: Any, *_arguments: Any
    ) -> HttpResponse | None:
        view = getattr(view, "view_class", view)
        try:
            _check_size(request, view)
        except TooLarge as error:
            if hasattr(view, "refuse_unread") and request.user.is_authenticated:
                return cast(HttpResponse, view.refuse_unread(request, error))
            return answer_error(request, error)
        except Exception as error:
            return answer_error(request, error)
        return HttpResponse(status=BODY_ACCEPTED_STATUS) if BODY_NOT_READ in request.META else None


def _problem_with(request: HttpRequest) -> Exception | None:
    charset = (request.content_params or {}).get("charset")
    if UNREADABLE in request.META or not _is_text_encoding(charset):
        return Invalid(_("The request cannot be read in its charset. Send UTF-8."))
    # PostgreSQL cannot be asked about a NUL.
    if "\0" in request.path_info or any("\0" in value for value in request.COOKIES.values()):
        return Invalid(_("The address or a cookie holds a NUL character."))
    return None


def _is_text_encoding(charset: str | None) -> bool:
    try:
        b"\xff".decode(charset or "utf-8", "replace")
    except (LookupError, ValueError):
        return False
    return True


def _check_size(request: HttpRequest, view: Any) -> None:
    limit, is_api = getattr(view, "max_body_bytes", MAX_BODY_BYTES), is_for_api(request.path_info)
    # When a caller hangs up, a chunked body just ends. Only JSON shows that it was cut short.
    if "HTTP_TRANSFER_ENCODING" in request.META and not is_api:
        raise LengthRequired(_("Send this request with a Content-Length."))
    length = int(request.META.get("CONTENT_LENGTH") or 0)
    if length <= MAX_BODY_BYTES:
        return
    if length > limit:
        size, unit = size_in_largest_unit(limit)
        raise TooLarge(_("The body is over %s. Nothing was done.") % f"{size.normalize():f} {unit}")
    if "HTTP_TRANSFER_ENCODING" in request.META:
        raise LengthRequired(_("Send this request with a Content-Length."))
    if is_api:
        authenticate_bearer(request)
    elif not request.user.is_authenticated:
        raise Forbidden(_("Sign in, then send the file again."))


def api_or_browser(get_response: GetResponse) -> GetResponse:
    """Takes a browser's request through `BROWSER_MIDDLEWARE`, and an API call straight on."""
    for_browsers: Any = get_response
    for name in reversed(settings.BROWSER_MIDDLEWARE):
        for_browsers = convert_exception_to_response(import_string(name)(for_browsers))

    def handle(request: HttpRequest) -> HttpResponse:
        if not is_for_api(request.path_info):
            try:
                return cast(HttpResponse, for_browsers(request))
            finally:
                translation.deactivate()  # or the thread's next API call would keep the language
        response = get_response(request)
        if request.resolver_match is None and response.status_code == 404:
            unknown = NotFound("There is no such path. Paths have no trailing slash.")
            response = answer_error(request, unknown)
        response["Cache-Control"] = "no-store"
        return response

    return handle


def limit_database_wait(get_response: GetResponse) -> GetResponse:
    """Whatever happens to the database, answer within ten seconds, with a 503 if need be.

    The time that a request waited in its lane comes off its time for the database.
    """

    def handle(request: HttpRequest) -> HttpResponse:
        now = monotonic()
        waited = now - request.META.get(QUEUED_AT, now)
        with database_deadline(
            seconds=max(settings.DATABASE_WAIT_SECONDS - waited, MIN_DATABASE_WAIT_SECONDS)
        ):
            return get_response(request)

    return handle
