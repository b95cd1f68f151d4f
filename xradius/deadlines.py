"""However the database is away, a caller gets a 503 within ten seconds."""

from time import monotonic

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from core.deadlines import database_deadline
from core.errors import Unavailable
from core.shared_commits import is_sharing
from xradius.error_pages import answer_error
from xradius.front import THREADS
from xradius.middleware import Handler
from xradius.wsgi import OUT_OF_TIME, QUEUED_AT

LEAST_SECONDS = 2  # for a request that others have kept waiting
STUCK_SECONDS = 2
SHED_SECONDS = 1


def deadlines(get_response: Handler) -> Handler:
    running: set[HttpRequest] = set()
    shed_until = 0.0

    def handle(request: HttpRequest) -> HttpResponse:
        nonlocal shed_until
        now = monotonic()
        started_at = request.META.get(QUEUED_AT, now)
        seconds = max(settings.DATABASE_WAIT_SECONDS - (now - started_at), LEAST_SECONDS)
        if now < shed_until or OUT_OF_TIME in request.META:
            away = Unavailable("The database is not answering. Send the same request again.")
            return answer_error(request, away)
        if not is_sharing():
            running.add(request)
        try:
            with database_deadline(seconds=seconds):
                response = get_response(request)
            # When every thread is stuck, the requests queued behind them have waited as long, and
            # must not each wait again. Turning all away for a moment empties the queue.
            was_stuck = response.status_code == 503 and monotonic() - started_at > STUCK_SECONDS
            if was_stuck and len(running) >= THREADS:
                shed_until = monotonic() + SHED_SECONDS
            return response
        finally:
            running.discard(request)

    return handle
