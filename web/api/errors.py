"""Turns an exception into an error response."""

import logging
from typing import Any, NotRequired, TypedDict

from django.core.exceptions import DisallowedHost, SuspiciousOperation
from django.http import HttpRequest, HttpResponse

from core import errors
from core.errors import DomainError, Invalid, TryLater
from core.failures import as_unavailable, log_failure
from web.api.wire import TooLarge, json_response

logger = logging.getLogger(__name__)


class WrongMethod(Invalid):
    reason = "method_not_allowed"


class TooSlow(Invalid):
    reason = "body_incomplete"


class LengthRequired(Invalid):
    reason = "length_required"


class Details(TypedDict):
    reason: str
    fields: NotRequired[dict[str, list[str]]]


class Error(TypedDict):
    code: str
    message: str
    details: Details


_STATUS_AND_CODE: dict[type[DomainError], tuple[int, str]] = {
    WrongMethod: (405, "ERR_VALIDATION"),
    TooSlow: (408, "ERR_TIMEOUT"),
    LengthRequired: (411, "ERR_VALIDATION"),
    TooLarge: (413, "ERR_VALIDATION"),
    errors.Invalid: (400, "ERR_VALIDATION"),
    errors.Unauthenticated: (401, "ERR_UNAUTHENTICATED"),
    errors.InsufficientFunds: (402, "ERR_INSUFFICIENT_FUNDS"),
    errors.Forbidden: (403, "ERR_FORBIDDEN"),
    errors.NotFound: (404, "ERR_NOT_FOUND"),
    errors.Conflict: (409, "ERR_CONFLICT"),
    errors.NotAllowedNow: (422, "ERR_REFUSED"),
    errors.Throttled: (429, "ERR_RATE_LIMITED"),
    errors.Unavailable: (503, "ERR_TIMEOUT"),
    DomainError: (500, "ERR_INTERNAL"),
}


def describe(problem: DomainError) -> tuple[int, dict[str, Any]]:
    """An error's status and its body under /api/v1."""
    status, code = next(
        pair for kind, pair in _STATUS_AND_CODE.items() if isinstance(problem, kind)
    )
    details = {"reason": problem.reason, **problem.details}
    return status, {"code": code, "message": problem.message, "details": details}


def error_response(request: HttpRequest, error: Exception) -> HttpResponse:
    problem = as_domain_error(request, error)
    status, body = describe(problem)
    if f"{request.path_info}/".startswith("/v1/"):
        body = {"error": problem.reason, "message": problem.message, **problem.details}
    response = json_response(body, status)
    if isinstance(problem, TryLater):
        response["Retry-After"] = str(problem.seconds)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def as_domain_error(request: HttpRequest, error: Exception) -> DomainError:
    """What to tell the caller about `error`. Anything unexpected is logged."""
    if isinstance(error, DomainError):
        return error
    if isinstance(error, DisallowedHost):
        return Invalid("This host is not in the server's ALLOWED_HOSTS.", "host_not_allowed")
    if isinstance(error, SuspiciousOperation):
        return Invalid("The request is malformed.")
    log_failure(logger, f"{request.method} {request.path!r}", error)
    if unavailable := as_unavailable(error):
        return unavailable
    return DomainError("Something went wrong here. Send the same request again later.", "internal")
