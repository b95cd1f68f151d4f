"""Logins and sessions follow a pause and lent days."""

from datetime import timedelta

from activations.loans import lend
from activations.pauses import pause
from core import clock
from faults.router import PPPOE
from tenants.services import edit_tenant
from tests.radius.router import Customer, at
from tests.radius.test_disconnects import DAY, Worker, online
from tests.support.api import key


def test_a_pause_ends_sessions_and_refuses_logins_even_to_the_expired_pool(world, played, noon):
    edit_tenant(world.actor(), expired_pool="overdue")
    played.add_to(world)
    customer, worker = online(world, played), Worker()
    assert worker.marks() == [""]

    until = clock.now() + timedelta(days=90)
    pause(world.actor(), request_id=key(), subscriber_id=customer.subscriber.id, until=until)
    assert worker.marks() == ["not_allowed"]
    assert "paused" in customer.refusal(**PPPOE)
    with at(90 * DAY):
        assert customer.refusal(**PPPOE) is None


def test_lent_days_let_them_in_until_they_end(world, noon):
    customer = Customer(world, world.plan())
    with at(40 * DAY):
        assert customer.refusal()
        lend(world.actor(), request_id=key(), subscriber_id=customer.subscriber.id, days=1)
        assert customer.refusal() is None
    with at(41 * DAY):
        assert "expired" in customer.refusal()
