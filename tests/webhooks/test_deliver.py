import sys
from datetime import timedelta
from itertools import pairwise
from uuid import UUID

import pytest
from standardwebhooks import Webhook

from core import clock
from core.db import write_transaction
from core.jobs import ClaimLost
from tenants.models import Tenant
from tests.support.api import ok
from tests.support.node import Process, eventually
from tests.support.racing import at_once
from tests.webhooks.receivers import answer, silent
from webhooks.courier import LEASE
from webhooks.models import Delivery
from webhooks.sending import Attempt, WebhookCourier
from webhooks.services import add_endpoint, edit_endpoint

ALLOWED = {"XRADIUS_WEBHOOK_ALLOWED_HOSTS": "127.0.0.1"}


def queue(world, url):
    endpoint = add_endpoint(world.actor(), url=url)
    world.subscriber(5_00)
    return endpoint.deliveries.get()


def stored(delivery):
    delivery.refresh_from_db()
    return delivery


def test_receiver_that_fails_twice_sees_the_same_delivery_three_times(world, listen, deliver):
    receiver, api = listen(500, 503, 204), world.api()
    secret = ok(api.post("webhook-endpoints", url=receiver.url))["secret"]
    ok(api.do(f"users/{world.subscriber().id}/deposit", amount=5))

    for minutes in range(5):
        deliver(clock.now() + timedelta(minutes=minutes))

    [shown] = api.results("webhook-deliveries")
    assert (shown["status"], shown["attempts"], shown["next_attempt_at"]) == ("delivered", 3, None)
    assert shown["last_error"] == "The receiver answered 503."
    assert [r.headers["X-GFN-Delivery"] for r in receiver.requests] == [shown["delivery_id"]] * 3
    assert UUID(shown["delivery_id"]).version == 4
    for request in receiver.requests:
        assert request.headers["webhook-id"] == shown["delivery_id"]
        assert Webhook(secret).verify(request.body, request.headers)["data"]["amount"] == "5.00"


def test_attempts_back_off_from_seconds_to_three_days_and_then_stop(world, listen, deliver):
    receiver = listen(500)
    delivery, times = queue(world, receiver.url), []
    while due_at := stored(delivery).due_at:
        deliver(due_at - timedelta(microseconds=1))
        assert len(receiver.requests) == len(times)
        deliver(due_at)
        times.append(due_at)

    waits = [later - earlier for earlier, later in pairwise(times)]
    assert waits == sorted(waits)
    assert timedelta(seconds=2) < waits[0] < timedelta(seconds=5)
    assert timedelta(days=3) < times[-1] - times[0] < timedelta(days=3.5)
    assert (delivery.status, delivery.claims, len(receiver.requests)) == ("failed", 14, 14)


@pytest.mark.parametrize(("asked", "granted"), [(600, 600), (10**8, 3600)])
def test_retry_after_is_honoured_up_to_an_hour(world, listen, deliver, asked, granted):
    delivery, now = queue(world, listen(answer(429, Retry_After=asked)).url), clock.now()
    deliver(now)
    assert stored(delivery).due_at == now + timedelta(seconds=granted)


def test_endpoint_is_failing_from_its_first_failure_to_its_next_success(world, listen, deliver):
    delivery, first = queue(world, listen(500, 500, 200).url), clock.now()
    seen = []
    for minutes in range(3):
        deliver(first + timedelta(minutes=minutes))
        seen.append(stored(delivery.endpoint).failing_since)
    assert seen == [first, first, None]


def lease(courier, endpoint, count):
    with write_transaction():
        return courier.store_leased(endpoint, courier.lease(endpoint, count))


def test_result_of_a_lost_claim_is_dropped(world, courier):
    delivery = queue(world, "https://receiver.invalid/")
    endpoint = delivery.endpoint
    [slow] = lease(courier, endpoint, 1)
    with clock.fixed_at(clock.now() + LEASE):
        courier.record_successes([(endpoint, *lease(courier, endpoint, 1))])

    with pytest.raises(ClaimLost):
        courier.record_failure(endpoint, slow, Attempt("Could not connect."))
    assert (stored(delivery).status, delivery.due_at) == ("delivered", None)


def test_workers_at_once_never_claim_the_same_delivery(transactional_db, world, courier):
    endpoint = queue(world, "https://receiver.invalid/").endpoint
    for _ in range(19):
        world.subscriber(5_00)

    claimed = [d.id for some in at_once([lambda: lease(courier, endpoint, 4)] * 8) for d in some]

    assert len(claimed) == len(set(claimed)) == 20


def test_paused_tenant_sends_nothing_until_it_is_resumed(world, listen, deliver):
    receiver = listen()
    queue(world, receiver.url)
    for paused, expected in [(True, 0), (False, 1)]:
        Tenant.objects.filter(id=world.tenant.id).update(paused=paused)
        deliver()
        assert receiver.connections == expected


def test_pending_delivery_waits_while_its_endpoint_is_disabled(world, listen, deliver):
    old, new = listen(), listen()
    endpoint_id = queue(world, old.url).endpoint_id
    edit_endpoint(world.actor(), endpoint_id, enabled=False)
    deliver()
    edit_endpoint(world.actor(), endpoint_id, enabled=True, url=new.url)
    deliver()
    assert (old.connections, len(new.requests)) == (0, 1)


def test_worker_killed_between_sending_and_recording_sends_again(transactional_db, world, listen):
    receiver = listen(silent, 204)
    delivery = queue(world, receiver.url)
    with Process.worker(**ALLOWED):
        receiver.wait_for(1)
    assert (stored(delivery).status, delivery.claims, delivery.last_error) == ("pending", 1, "")
    assert delivery.due_at <= clock.now() + LEASE

    Delivery.of(world.tenant).update(due_at=clock.now())  # rather than wait for the lease
    with Process.worker(**ALLOWED):
        eventually(lambda: stored(delivery).status == "delivered")

    first, second = receiver.requests
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)


def test_by_default_a_worker_never_contacts_loopback(transactional_db, world, listen):
    receiver = listen()
    for host in ("127.0.0.1", "localhost"):
        add_endpoint(world.actor(), url=f"http://{host}:{receiver.port}/")
    world.subscriber(5_00)
    refused = Delivery.of(world.tenant).filter(last_error__contains="no public address")

    with Process.worker():
        eventually(lambda: refused.count() == 2)

    assert receiver.connections == 0


def test_a_courier_whose_event_loop_dies_ends_its_process(monkeypatch):
    statuses = []
    monkeypatch.setattr("os._exit", statuses.append)
    courier = WebhookCourier()
    courier._loop.call_soon_threadsafe(sys.exit)
    courier._thread.join()
    courier.close()
    assert statuses == [1]
