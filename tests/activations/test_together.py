"""Activations that share a transaction leave what they would have left one after another."""

from activations.bulk import activate_together
from activations.models import Plan
from activations.offers import Order
from activations.services import Purchase, make_activation
from core import clock
from payments.recording import record_payment
from payments.reports import Report
from tests.support.sharing import assert_same_as_alone, listen
from wallets.tenders import Tender


def test_ordinary_sales_are_shared_and_every_other_is_left_alone(world):
    listen(world)
    plan, other, unsold = world.plan(price=100_00), world.plan(price=5_00), world.plan()
    free, retired = world.plan(price=0), world.plan()
    owners_only = world.plan(sold_by=["owner"])
    for sold in (plan, other, free, retired, owners_only):
        bound = world.activate(world.subscriber(), sold)
    Plan.unscoped.filter(id=retired.id).update(retired=True)
    record_payment(world.actor(), Report("mpesa", "WAITING", 100_00))
    world.deposit(world.reseller, 150_00)
    running, changing, replacing, crediting, twice = (world.subscriber() for _ in range(5))
    for subscriber in (running, changing, replacing, crediting):
        world.activate(subscriber, plan)
    keys = iter(range(100))

    def sale(to=None, of=plan, by=None, tender=Tender(), key=None, **terms):  # noqa: B008
        actor, order = world.actor(by), Order((to or world.subscriber()).id, of.id, **terms)
        return actor, Purchase.of(actor, key or f"k{next(keys)}", order, tender)

    ordinary = [
        sale(twice, key="first"),
        sale(running, by=world.cashier),
        sale(replacing, other, replace_plan=True),
        sale(world.subscriber(balance=100_00), tender=None),
        sale(tender=Tender("mpesa", "R1")),
        sale(world.subscriber(of=world.reseller), by=world.reseller),
    ]
    unusual = [
        sale(twice),
        sale(key="first"),
        sale(key=bound.request_id),
        sale(changing, other),
        sale(crediting, other, replace_plan=True, credit_unused=True),
        sale(expected_price=1),
        sale(world.subscriber(balance=99_99), tender=None),
        sale(world.subscriber(enabled=False)),
        sale(tender=Tender("mpesa", "R1")),
        sale(tender=Tender("mpesa", "WAITING")),
        sale(world.subscriber(of=world.reseller), by=world.reseller),  # who has too little left
        sale(of=other, by=world.reseller),  # not theirs to see
        sale(of=owners_only, by=world.cashier),
        *(sale(of=odd) for odd in (unsold, free, retired)),
    ]

    with clock.fixed_at(clock.now()):
        calls = [*ordinary, *unusual, sale()]
        shared = assert_same_as_alone(world, make_activation, activate_together, calls)

    assert shared == len(ordinary) + 1
