"""Release 0.2.0 made a walk-in with each hotspot order, before it was paid."""

from datetime import timedelta

from books.reconciliation import reconcile
from core import clock
from payments.providers import tasks
from payments.providers.models import Checkout
from tests.support.api import ok
from tests.support.providers import send_checkouts
from tests.upgrades.released import from_releases
from wallets.models import Subscriber

UNPAID = {"order_pending": 50, "order_failed": 50, "order_short": 30}


@from_releases("0.2.0")
def test_an_older_order_is_paid_into_the_walk_in_that_it_has(released):
    subscribers = Subscriber.unscoped.count()

    for name, amount in UNPAID.items():
        order = Checkout.unscoped.get(id=released.ids[name])
        payment = {"method": "mpesa", "reference": name, "account": order.code, "amount": amount}
        ok(released.api("gateway").do("payments", **payment))
        order.refresh_from_db()
        assert order.voucher.batch.buyer_id == released.ids[f"{name}_user"]

    assert (Subscriber.unscoped.count(), reconcile(released.tenant)) == (subscribers, [])


@from_releases("0.2.0")
def test_an_older_order_that_is_abandoned_is_deleted_with_its_walk_in_if_they_are_empty(released):
    ids = released.ids
    ok(released.api("cashier").do(f"users/{ids['order_pending_user']}/deposit", amount=5))
    orders, subscribers = (set(m.unscoped.values_list("id")) for m in (Checkout, Subscriber))

    with clock.fixed_at(clock.now() + timedelta(days=91)):
        send_checkouts()  # which gives up on the pending one
        assert not tasks.prune_unpaid_orders()
        tasks.prune_unpaid_walk_ins()

    gone = orders - set(Checkout.unscoped.values_list("id"))
    assert gone == {(ids["order_pending"],), (ids["order_failed"],)}
    assert subscribers - set(Subscriber.unscoped.values_list("id")) == {(ids["order_failed_user"],)}
    assert reconcile(released.tenant) == []
