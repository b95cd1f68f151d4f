"""A tenant that has done one of everything, for checks and backups to work on."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from types import SimpleNamespace

from django.db import connections

from activations.offers import Order
from activations.services import activate, refund
from cards.batches import order_batch
from cards.services import activate_by_card, redeem
from cards.voids import void_batch, void_card
from submissions.purchases import confirm_purchase
from submissions.services import cancel
from tests.support.api import key
from tests.support.node import eventually
from tests.support.submissions import pending, queued
from wallets.services import reverse, transfer, withdraw, withdraw_from_manager


def trade(world):
    """Returns the rows that tests point at."""
    owner = world.actor()

    def do(operation, **details):
        return operation(owner, request_id=key(), **details).record

    did = SimpleNamespace()
    dealer = did.dealer = world.manager("reseller", commission_percent=10)
    ann = did.ann = world.subscriber(of=dealer, password="007 ünï", full_name='Ann "محمد"')
    bob, eve = did.bob, did.eve = world.subscriber(), world.subscriber()
    plan = did.plan = world.plan(quota_bytes=10**12)
    free = world.plan(price=0)

    did.funding = world.deposit(dealer, 2000_00, method="mpesa", reference=key())
    did.undone_funding = do(reverse, line_id=world.deposit(dealer, 100_00).id)
    taken = do(withdraw_from_manager, manager_id=dealer.id, amount=50_00)
    do(reverse, line_id=taken.id)
    did.deposit = world.deposit(ann, 500_00, by=dealer)
    did.goodwill = world.deposit(bob, 300_00, method="goodwill")
    did.withdrawal = do(withdraw, subscriber_id=ann.id, amount=5_00)
    did.transfer = do(transfer, subscriber_id=ann.id, to_subscriber_id=bob.id, amount=7_00)
    did.reversal = do(reverse, line_id=did.transfer.id)

    cash_cards, plan_cards = world.cards(6, by=dealer), world.cards(4, plan=plan)
    did.batch, did.used, did.voided, did.unused = cash_cards[0].batch, *cash_cards[:3]
    did.redemption = do(redeem, subscriber_id=bob.id, code=did.used.code)
    did.void = do(void_card, card_id=did.voided.id)
    do(void_batch, batch_id=plan_cards[0].batch_id, first_position=4)

    did.sale = do(activate, order=Order(ann.id, plan.id))
    did.extension = world.activate(ann, plan, by=dealer)
    did.grant = do(redeem, subscriber_id=bob.id, code=plan_cards[0].code)
    did.card_sale = do(activate_by_card, order=Order(bob.id, plan.id), code=cash_cards[3].code)
    last = do(activate_by_card, order=Order(bob.id, plan.id), code=plan_cards[1].code)
    did.refund = do(refund, activation_id=last.id)
    do(refund, activation_id=world.activate(eve, plan).id)
    do(refund, activation_id=world.activate(eve, free).id)
    did.free = do(redeem, subscriber_id=eve.id, code=world.card(plan=free).code)

    did.job, did.cancelled = queued(world, dealer, {"n": 1}), queued(world, dealer)
    cancel(owner, submission_id=did.cancelled.id)
    did.purchase, did.unpaid = pending(world, dealer), pending(world, dealer)
    confirm_purchase(owner, purchase_id=did.purchase.id)
    did.pending_batch = do(order_batch, count=3, value=1_00)
    return did


@contextmanager
def live_traffic(world):
    """Threads that trade, on wallets of their own and on one that they share, for the block.

    It gives a function that waits until more has been committed.
    """
    shared, plan, stop, commits = world.subscriber(), world.plan(), Event(), []

    def contend():
        world.deposit(shared, 1_00)
        world.activate(shared, plan)

    def keep_on(work):
        try:
            while not stop.wait(0.01):
                commits.append(work())
        finally:
            connections.close_all()

    def more():
        before = len(commits)
        eventually(lambda: len(commits) > before + 2 or any(t.done() for t in threads))

    with ThreadPoolExecutor() as pool:
        threads = [pool.submit(keep_on, w) for w in (contend, contend, lambda: trade(world))]
        try:
            yield more
        finally:
            stop.set()
    for thread in threads:
        thread.result()
