"""A bad receiver holds up nobody. Each test has the others finish while its attempts still hang."""

import socket
import threading

from cards.batches import order_batch
from core import clock
from tests.support.api import key
from tests.support.node import Process, eventually
from tests.webhooks.receivers import silent, talk
from webhooks.courier import MAX_PER_DESTINATION
from webhooks.models import Delivery, Endpoint
from webhooks.services import add_endpoint

dribbling = talk(b"HTTP/1.1 200 OK\r\nX-Slow: ", b"z", 0.2)


def deposits(world, count):
    subscriber = world.subscriber()
    for _ in range(count):
        world.deposit(subscriber, 1_00)


def run_until_delivered(courier, endpoint, count):
    while endpoint.deliveries.filter(status="delivered").count() < count:
        assert courier.run_round()


def none_has_timed_out(world):
    return not Delivery.of(world.tenant).exclude(last_error="").exists()


def test_slow_receivers_with_backlogs_delay_no_other_endpoint(world, courier, listen, monkeypatch):
    monkeypatch.setattr("webhooks.courier.SHARED_SLOTS", 12)
    slow = [listen(reply) for reply in (silent, dribbling) * 2]
    for receiver in slow:
        add_endpoint(world.actor(), url=receiver.url)
    deposits(world, 10)
    courier.run_round()
    assert len(courier.in_flight) == 12
    healthy = add_endpoint(world.actor(), url=listen().url)
    deposits(world, 5)

    run_until_delivered(courier, healthy, 5)

    assert none_has_timed_out(world)
    assert [len(receiver.wait_for(3)) for receiver in slow] == [3] * 4


def test_failing_endpoints_get_one_place_each_and_never_the_last(
    world, courier, listen, monkeypatch
):
    monkeypatch.setattr("webhooks.courier.SHARED_SLOTS", 3)
    monkeypatch.setattr("webhooks.courier.MAX_IN_FLIGHT", 4)
    dead = listen(silent)
    for _ in range(6):
        add_endpoint(world.actor(), url=dead.url)
    Endpoint.of(world.tenant).update(failing_since=clock.now())
    deposits(world, 3)
    courier.run_round()
    healthy = add_endpoint(world.actor(), url=listen().url)
    deposits(world, 1)

    run_until_delivered(courier, healthy, 1)

    hanging = [endpoint.id for endpoint, _delivery in courier.in_flight.values()]
    assert len(hanging) == len(set(hanging)) == 3
    assert none_has_timed_out(world)


def test_slow_dns_delays_no_other_endpoint(world, courier, listen, monkeypatch):
    released, resolve = threading.Event(), socket.getaddrinfo

    def getaddrinfo(host, *args, **options):
        if host != "slow.invalid":
            return resolve(host, *args, **options)
        released.wait(60)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    for _ in range(5):
        add_endpoint(world.actor(), url="http://slow.invalid/")
    deposits(world, 8)
    healthy = add_endpoint(world.actor(), url=listen().url)
    deposits(world, 1)

    run_until_delivered(courier, healthy, 1)

    assert none_has_timed_out(world)
    released.set()


def test_hanging_receivers_delay_no_card_batch(transactional_db, world, listen):
    slow, healthy = listen(silent, dribbling), listen()
    add_endpoint(world.actor(), url=slow.url)
    add_endpoint(world.actor(), url=healthy.url, events=["card_batch.ready"])
    deposits(world, 20)

    with Process.worker(XRADIUS_WEBHOOK_ALLOWED_HOSTS="127.0.0.1"):
        slow.wait_for(MAX_PER_DESTINATION)
        batch = order_batch(world.actor(), request_id=key(), count=10, value=5_00).record
        [ready] = eventually(lambda: healthy.requests)
        assert none_has_timed_out(world)

    assert (ready.event["data"]["batch_id"], batch.cards.count()) == (batch.id, 10)
