"""Django's synchronous handler, as `xradius.front` calls it on a lane's thread."""

from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest

# Keys of the WSGI environment, by which the front tells the middleware.
QUEUED_AT = "xradius.queued_at"  # when the front began to wait for a thread, by `monotonic`
UNREADABLE = "xradius.unreadable"  # present when the request cannot be read in its charset
BODY_NOT_READ = "xradius.body_not_read"  # present while the front asks if a large body is allowed
BODY_ACCEPTED_STATUS = 100  # the status by which the middleware allows it


def read_request(environ: dict[str, Any]) -> WSGIRequest:
    """Django decodes the query by the Content-Type's charset, before any middleware can refuse."""
    try:
        return WSGIRequest(environ)
    except (LookupError, ValueError, SuspiciousOperation):
        return WSGIRequest({**environ, "CONTENT_TYPE": "", UNREADABLE: True})


class DjangoHandler(WSGIHandler):
    request_class: Any = staticmethod(read_request)
