"""Telling of a batch, and sending it, each take a few queries, however large the batch is."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from activations.models import Subscription
from activations.renewals import renew
from core import clock
from notices.models import Message
from notices.sending import MessageCourier
from notices.tasks import remind_subscribers
from payments.recording import record_payments
from payments.reports import PaymentReport
from tenants.models import Tenant
from tests.notices.support import lapsed
from tests.support.api import key, ok
from tests.support.world import World
from webhooks.models import Delivery, Endpoint
from webhooks.outbox import OutboxEvent, announce_all

PRICE = 100_00


def add_webhook(world):
    owners = {"tenant": world.tenant, "manager": world.owner, "whole_tenant": True}
    Endpoint.unscoped.create(**owners, url="http://127.0.0.1:9", secret="s")
    Tenant.objects.filter(id=world.tenant.id).update(has_webhooks=True)


def deposits(world, people):
    items = [{"request_id": key(), "user_id": person.id, "amount": "5"} for person in people]
    api = world.api()
    return lambda: ok(api.post("deposits", deposits=items))


def activations(world, people):
    """As a shared commit announces them."""
    actor, plan = world.actor(), Subscription.unscoped.get(subscriber=people[0]).plan
    sales = [world.activate(person, plan) for person in people]
    Message.of(world.tenant).delete()
    Delivery.of(world.tenant).delete()
    events = [OutboxEvent("activation.created", {"activation_id": sale.id}, []) for sale in sales]
    return lambda: announce_all(actor.tenant, events)


def payments_that_renew(world, people):
    actor = world.actor()
    reports = [PaymentReport("mpesa", f"R{person.id}", PRICE, person.username) for person in people]
    return lambda: record_payments(actor, reports)


def the_workers_renewals(world, people):
    for person in people:
        world.deposit(person, PRICE)
    Subscription.of(world.tenant).update(auto_renew=True)
    tenant = world.actor().tenant
    return lambda: renew(tenant, [person.id for person in people])


def count_queries(work):
    with CaptureQueriesContext(connection) as queries:
        work()
    return len(queries)


def with_people(size, gateway=None):
    world = World()
    people = lapsed(world, world.plan(price=PRICE), size)
    if gateway:
        gateway.serve(world)
    return world, people


@pytest.mark.parametrize(
    ("batch", "most"),
    [(deposits, 5), (activations, 5), (payments_that_renew, 14), (the_workers_renewals, 6)],
)
def test_sms_and_a_webhook_add_a_few_queries_to_a_batch_of_any_size(db, gateway, batch, most):
    added = []
    for size in (2, 40):
        bare = count_queries(batch(*with_people(size)))
        world, people = with_people(size, gateway)
        add_webhook(world)
        added.append(count_queries(batch(world, people)) - bare)
        told = Message.of(world.tenant).values_list("subscriber_id", flat=True)
        assert sorted(told) == [person.id for person in people]
        assert Delivery.of(world.tenant).count() >= size
    assert added[0] == added[1] <= most


def reminders(world, _people):
    Subscription.of(world.tenant).update(expires_at=clock.now() + timedelta(days=1))
    return remind_subscribers


@pytest.mark.parametrize("batch", [deposits, payments_that_renew, reminders])
def test_a_leased_batch_of_any_size_is_worded_and_shown_in_as_many_queries(db, gateway, batch):
    counts, courier = [], MessageCourier()
    for size in (2, 16):
        world, people = with_people(size, gateway)
        batch(world, people)()
        api = world.api()
        showing = count_queries(lambda api=api: api.results("messages"))
        counts.append((showing, count_queries(courier._start_due)))
        while courier.run_round():
            pass
        assert Message.of(world.tenant).filter(status="sent").count() == size
    courier.close()
    assert counts[0] == counts[1]
