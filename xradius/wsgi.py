"""Django's synchronous handler, as `xradius.front` calls it on a lane's thread."""

from typing import Any

from django.core.cache import close_caches
from django.core.exceptions import SuspiciousOperation
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, reset_queries

from core.shared_commits import is_sharing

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


def trim_request_signals() -> None:
    """For a node's web processes, where Django's own receivers were a tenth of a small request."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
        signal.connect(_close_old_connections)
    # These tidy up after DEBUG and caches, which a node has neither of.
    request_started.disconnect(reset_queries)
    request_finished.disconnect(close_caches)


def _close_old_connections(**_signal: Any) -> None:
    if not is_sharing():  # a `SharingThread` does it before each piece of shared work
        close_old_connections()
