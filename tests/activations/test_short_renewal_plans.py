"""The upgrade undoes the short renewal plans that a payment picked, and no others."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from tenants import audit
from tenants.actors import Actor
from tests.activations.support import Customer
from tests.support.api import ok

MIGRATION = "activations.migrations.0005_undo_short_renewal_plans"


def test_only_a_short_plan_that_a_payment_picked_is_undone(world):
    hour, month = world.plan(duration=1, duration_unit="hours"), world.plan()

    def picked_by_a_payment(plan):
        """The row and the audit entry are as 0.2.0 left them."""
        customer = Customer(world)
        ok(customer.buy(plan, pay_with="manager"))
        customer.use(auto_renew=True, renewal_plan=plan)
        details = {"auto_renew": True, "renewal_plan": plan.name}
        audit.record(
            Actor.system(world.tenant), "subscription.changed", customer.subscriber, **details
        )
        return customer

    picked, long, confirmed = map(picked_by_a_payment, (hour, month, hour))
    ok(confirmed.patch(auto_renew=False)), ok(confirmed.patch(auto_renew=True))
    chosen = Customer(world)
    ok(chosen.patch(renewal_plan_id=hour.id))

    undo = import_module(MIGRATION).undo_short_renewal_plans
    undo(apps, SimpleNamespace(connection=connection))

    plans = [customer.shown["renewal_plan_id"] for customer in (picked, long, confirmed, chosen)]
    assert plans == [None, month.id, hour.id, hour.id]
