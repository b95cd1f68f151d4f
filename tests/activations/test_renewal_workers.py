"""Real workers race over a thousand renewals."""

from contextlib import ExitStack
from datetime import timedelta

from django.db.models import Count

from activations.models import Activation, Subscription
from activations.outlook import due_renewals
from books.reconciliation import reconcile
from core import clock
from core.db import write_transaction
from files.reading.options import Options
from imports.services import import_subscribers
from invoices.models import Invoice
from tests.support.node import Process, eventually
from wallets.ledger import lock_wallets
from wallets.models import Wallet

SUBSCRIBERS = 1000


def test_four_workers_with_one_killed_charge_each_renewal_once(transactional_db, world):
    world.plan(name="Home")
    expiry = (clock.now() + timedelta(minutes=2)).isoformat(timespec="seconds")
    rows = "".join(f"user{n},Home,{expiry},250\n" for n in range(SUBSCRIBERS))
    listed = f"username,plan,expires_at,balance\n{rows}".encode()
    assert import_subscribers(world.actor(), listed, options=Options()).stored
    # The second half is switched on after the kill, so that there is always work left by then.
    everyone = Subscription.of(world.tenant)
    everyone.filter(id__in=everyone.values("id")[: SUBSCRIBERS // 2]).update(auto_renew=True)
    renewals = Activation.of(world.tenant).filter(request_id__startswith="sys-renew-")

    with ExitStack() as running:
        victim, *others = [running.enter_context(Process.worker()) for _ in range(4)]
        eventually(lambda: renewals.count() >= SUBSCRIBERS // 5, seconds=300)
        victim.kill()
        with write_transaction():
            lock_wallets(
                world.actor(), subscribers=list(everyone.values_list("subscriber_id", flat=True))
            )
            everyone.update(auto_renew=True)
        eventually(lambda: not due_renewals().exists(), seconds=300)
        assert not [worker for worker in others if "Traceback" in worker.output]

    assert renewals.aggregate(all=Count("id"), people=Count("subscriber", distinct=True)) == {
        "all": SUBSCRIBERS,
        "people": SUBSCRIBERS,
    }
    balances = Wallet.of(world.tenant).filter(manager=None).values_list("balance", flat=True)
    assert set(balances) == {150_00}
    numbers = Invoice.of(world.tenant).order_by("number").values_list("number", flat=True)
    assert list(numbers) == list(range(1, SUBSCRIBERS + 1))
    assert reconcile(world.tenant) == []
