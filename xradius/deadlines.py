"""However the database is away, a caller gets a 503 within ten seconds."""

from time import monotonic

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from core.deadlines import database_deadline
from xradius.middleware import Handler
from xradius.wsgi import QUEUED_AT

LEAST_SECONDS = 2  # for a request that others have kept waiting


def deadlines(get_response: Handler) -> Handler:
    """The time that a request waited in its lane comes off its time for the database."""

    def handle(request: HttpRequest) -> HttpResponse:
        now = monotonic()
        waited = now - request.META.get(QUEUED_AT, now)
        with database_deadline(seconds=max(settings.DATABASE_WAIT_SECONDS - waited, LEAST_SECONDS)):
            return get_response(request)

    return handle
