from time import monotonic

import pytest
from django.http import HttpResponse

from core.deadlines import current
from xradius.middleware import limit_database_wait
from xradius.wsgi import QUEUED_AT


@pytest.mark.parametrize(("queued_seconds", "left"), [(0, 7000), (3000, 4000), (9000, 2)])
def test_the_wait_for_a_thread_comes_off_a_requests_time(rf, settings, queued_seconds, left):
    settings.DATABASE_WAIT_SECONDS = 7000
    handle = limit_database_wait(lambda _request: HttpResponse(str(current.get().seconds_left)))

    response = handle(rf.get("/", **{QUEUED_AT: monotonic() - queued_seconds}))

    assert float(response.content) == pytest.approx(left, rel=0.01)
