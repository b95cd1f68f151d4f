"""The ASGI application, with views that block on command: no kind of caller waits for another."""

import asyncio
import io
from collections import Counter
from threading import Event

import pytest
from django.http import FileResponse, HttpResponse
from django.urls import re_path
from django.views.decorators.csrf import csrf_exempt

from tests.support.asgi import ask
from xradius import front as front_module
from xradius.front import Front
from xradius.lanes import Lane

pytestmark = [pytest.mark.urls(__name__), pytest.mark.only_on("sqlite")]

TOKEN, SESSION = {"authorization": "Bearer any"}, {"cookie": "sessionid=any"}
CALLERS = {
    "logins": ("POST", "/api/v1/radius/login", TOKEN),
    "accounting": ("POST", "/api/v1/radius/accounting", TOKEN),
    "other_radius": ("POST", "/api/v1/radius/login-checked", TOKEN),
    "callbacks": ("POST", "/callbacks/secret", {}),
    "money": ("POST", "/api/v1/users/1/deposit", TOKEN),
    "signed_in": ("GET", "/admin/subscribers/", SESSION),
    "checks": ("GET", "/healthz", {}),
    "public_pages": ("GET", "/portal/main/", {}),
    "public_forms": ("POST", "/portal/main/", {}),
}
released, served, files = Event(), [], []


@csrf_exempt
def view(request):
    if "X-Block" in request.headers:
        released.wait()
    served.append(request.body)
    if request.path == "/download":
        files.append(io.BytesIO(bytes(2**20)))
        return FileResponse(files[-1])
    return HttpResponse("served")


urlpatterns = [re_path("", view)]


@pytest.fixture
def front(transactional_db):
    released.clear()
    served.clear()
    made = Front()
    yield made
    released.set()
    for lane in vars(made.lanes).values():
        lane.executor.shutdown()


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 60))


def start(front, caller, count=1, **options):
    method, path, headers = CALLERS[caller]
    calls = (ask(front, method, path, **headers, **options) for _ in range(count))
    return [asyncio.create_task(call) for call in calls]


async def statuses(tasks):
    return Counter(answer.status for answer in await asyncio.gather(*tasks))


@pytest.mark.parametrize("stuck", CALLERS)
def test_every_other_kind_of_caller_is_served_while_one_kind_is_stuck(front, stuck):
    getattr(front.lanes, stuck).wait_seconds = getattr(front.lanes, stuck).answer_seconds = None

    async def check():
        blocked = start(front, stuck, 64, x_block="yes")
        for caller in CALLERS.keys() - {stuck}:
            assert await statuses(start(front, caller)) == {200: 1}, caller
        assert not any(task.done() for task in blocked)
        released.set()
        assert await statuses(blocked) == {200: 64}

    run(check())


@pytest.mark.parametrize(
    ("method", "path", "headers", "lane"),
    [
        ("POST", "/api/v1/radius/login", {}, "public_forms"),
        ("POST", "/api/v1/payments", {}, "public_forms"),
        ("GET", "/api/v1/payments", {"HTTP_AUTHORIZATION": "Bearer any"}, "signed_in"),
        ("GET", "/api/schema", {"HTTP_AUTHORIZATION": "Bearer any"}, "public_pages"),
        ("GET", "/portal/main/", {"HTTP_COOKIE": "sessionid=any"}, "public_pages"),
        ("POST", "/admin/login/", {"HTTP_COOKIE": "sessionid=any"}, "public_forms"),
        ("GET", "/admin/", {}, "public_pages"),
        ("GET", "/static/console/console.css", {"HTTP_COOKIE": "sessionid=any"}, "signed_in"),
        ("GET", "/metrics", {}, "checks"),
        ("POST", "/callbacks/secret/validation", {}, "checks"),
    ],
)
def test_a_credential_gives_a_better_lane_only_where_it_will_be_checked(
    front, method, path, headers, lane
):
    environ = {"REQUEST_METHOD": method, "PATH_INFO": path, **headers}
    assert front.lanes.of(environ) is getattr(front.lanes, lane)


def test_a_flood_from_one_address_is_turned_away_and_leaves_room_for_others(front):
    front.lanes.public_pages.wait_seconds = None

    async def check():
        flood = start(front, "public_pages", 128, x_block="yes")
        [extra] = await asyncio.gather(*start(front, "public_pages", accept_language="es"))
        neighbour = start(front, "public_pages", address="127.0.0.2")
        await asyncio.sleep(0)
        released.set()
        return extra, await statuses(flood + neighbour)

    extra, others = run(check())

    assert (extra.status, extra.headers["retry-after"], others) == (503, "1", {200: 129})
    assert "El servidor" in extra.content.decode()


def test_the_public_lane_is_bounded_and_its_places_come_free_again(front):
    front.lanes.public_pages.wait_seconds = None

    async def check():
        addresses = [f"127.0.0.{number}" for number in range(1, 7)]
        flood = [
            t for a in addresses for t in start(front, "public_pages", 100, x_block="1", address=a)
        ]
        await flood[-1]
        released.set()
        return await statuses(flood), await statuses(start(front, "public_pages", 128))

    assert run(check()) == ({200: 512, 503: 88}, {200: 128})


def test_a_request_that_waited_too_long_is_told_so_and_is_never_run(front):
    async def check():
        blocked = start(front, "signed_in", 5, x_block="yes")
        await asyncio.sleep(0)
        front.lanes.signed_in.wait_seconds = 0.05
        late = await ask(front, "POST", "/api/v1/users", body=b"late", **TOKEN)
        released.set()
        await asyncio.gather(*blocked)
        return late

    late = run(check())
    front.lanes.signed_in.executor.shutdown()

    assert (late.status, late.reason, b"late" in served) == (503, "busy", False)


def test_a_deposit_that_is_held_up_anywhere_is_told_to_try_again(front):
    front.lanes.money = Lane(front.lanes.money.executor, wait_seconds=1, answer_seconds=1.1)

    async def check():
        return await start(front, "money", x_block="yes")[0]

    answer = run(check())

    assert (answer.status, answer.reason) == (503, "timeout")


def test_a_callback_is_run_with_its_body_even_after_its_caller_was_answered(front):
    front.lanes.callbacks.answer_seconds = 0.05

    async def check():
        ahead = start(front, "callbacks", x_block="yes")
        answered = await statuses(ahead + start(front, "callbacks", 3, body=b"paid"))
        released.set()
        await asyncio.to_thread(front.lanes.callbacks.executor.shutdown)
        return answered

    assert (run(check()), served.count(b"paid")) == ({503: 4}, 3)


@pytest.mark.parametrize("seconds_between", [3600, 0.01], ids=["silent", "trickling"])
def test_a_stalled_body_is_ended_with_a_408(front, monkeypatch, seconds_between):
    monkeypatch.setattr(front_module, "PAUSE_SECONDS", 0.1)
    monkeypatch.setattr(front_module, "LINGER_SECONDS", 0.1)

    async def trickle():
        await asyncio.sleep(seconds_between)
        return {"type": "http.request", "body": b" ", "more_body": True}

    answer = run(ask(front, "POST", "/api/v1/users", receive=trickle, content_length="999999"))

    assert (answer.status, answer.reason, served) == (408, "body_incomplete", [])
    assert answer.headers["connection"] == "close"


def test_a_download_that_nobody_reads_is_given_up_and_its_file_is_closed(front, monkeypatch):
    monkeypatch.setattr(front_module, "DOWNLOAD_PAUSE_SECONDS", 0.1)
    sent = []

    async def stalling(scope, receive, _send):
        async def send(message):
            sent.append(message)
            if len(sent) == 3:
                await asyncio.Event().wait()

        await front(scope, receive, send)

    run(ask(stalling, "GET", "/download"))

    assert (len(sent), sent[-1]["more_body"], files[-1].closed) == (3, True, True)
