from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from activations.offers import Order
from activations.services import activate, refund
from books.queries import Owed, by_day, owed
from cards.batches import order_batch
from cards.services import redeem
from cards.voids import void_card
from core import clock
from core.db import write_transaction
from core.errors import Forbidden
from tests.books.support import work
from tests.support.api import key
from tests.support.world import World
from wallets.ledger import lock_wallets, post_leg
from wallets.models import Account, Kind
from wallets.services import reverse, withdraw

DAY = date(2026, 3, 10)
NOON = datetime(2026, 3, 10, 9, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _at_noon():
    with clock.fixed_at(NOON):
        yield


def cash_and_sales(world, last=DAY, count=1):
    return [(day.cash, day.sales) for day in by_day(world.actor(), last, count)]


def spend(world, card, subscriber):
    return redeem(world.actor(), request_id=key(), subscriber_id=subscriber.id, code=card.code)


def test_a_deposit_that_is_spent_counts_once_in_cash_and_once_in_sales(world):
    subscriber = world.subscriber(balance=150_00)
    activate(world.actor(), request_id=key(), order=Order(subscriber.id, world.plan().id))
    assert cash_and_sales(world) == [(150_00, 100_00)]
    assert owed(world.actor()).to_subscribers == 50_00


def test_a_resellers_takings_are_cash_only_when_the_reseller_pays_up(world):
    reseller = world.manager("reseller", credit_limit=500_00, commission_percent=Decimal(10))
    world.activate(world.subscriber(of=reseller), world.plan(), by=reseller)
    assert cash_and_sales(world) == [(0, 100_00)]
    assert owed(world.actor()) == Owed(0, 0, 100_00, 0, 0)
    world.deposit(reseller, 200_00)
    assert cash_and_sales(world) == [(200_00, 100_00)]
    assert owed(world.actor()) == Owed(0, 120_00, 0, 0, 0)


def test_one_resellers_credit_does_not_hide_anothers_debt(world):
    debtor = world.manager("reseller", credit_limit=500_00)
    world.deposit(world.subscriber(of=debtor), 30_00, by=debtor)
    world.deposit(world.reseller, 80_00)
    assert owed(world.actor()) == Owed(30_00, 80_00, 30_00, 0, 0)


def test_goodwill_and_opening_balances_are_owed_but_are_not_cash(world):
    subscriber, actor = world.subscriber(), world.actor()
    world.deposit(subscriber, 5_00, method="goodwill")
    with write_transaction():
        wallet = lock_wallets(actor, subscribers=[subscriber.id]).subscriber(subscriber.id)
        post_leg(actor.make_intent("opening", key()), Kind.OPENING, Account.OPENING, wallet, 70_00)
    assert cash_and_sales(world) == [(0, 0)]
    assert owed(actor).to_subscribers == 75_00


def test_what_goes_back_comes_off_its_own_day_and_leaves_the_past_alone(world):
    subscriber, owner = world.subscriber(balance=20_00), world.actor()
    line, sale = world.deposit(subscriber, 7_00), world.activate(subscriber, world.plan())
    with clock.fixed_at(NOON + timedelta(days=1)):
        reverse(owner, request_id=key(), line_id=line.id)
        refund(owner, request_id=key(), activation_id=sale.id)
        withdraw(owner, request_id=key(), subscriber_id=subscriber.id, amount=3_00)
    days = cash_and_sales(world, DAY + timedelta(days=2), 3)
    assert days == [(127_00, 100_00), (-110_00, -100_00), (0, 0)]


def test_a_card_is_owed_until_it_is_spent_or_void_and_is_a_sale_only_for_a_plan(world):
    subscriber = world.subscriber()
    credit, plan_cards = world.cards(4, value=10_00), world.cards(2, plan=world.plan())
    order_batch(world.actor(), request_id=key(), count=5, value=1_00)  # paid for, not yet made
    spend(world, credit[0], subscriber)
    spend(world, plan_cards[0], subscriber)
    void_card(world.actor(), request_id=key(), card_id=credit[1].id)
    assert cash_and_sales(world) == [(0, 100_00)]
    assert owed(world.actor()) == Owed(10_00, 0, 0, 20_00 + 100_00 + 5_00, 0)


def test_expired_cards_are_counted_apart(world):
    cards = world.cards(3, value=10_00, expires_at=DAY)
    spend(world, cards[0], world.subscriber())
    with clock.fixed_at(NOON + timedelta(days=1)):
        assert owed(world.actor()) == Owed(10_00, 0, 0, 0, 20_00)


def test_a_day_is_the_tenants_even_when_it_has_23_hours(db):
    world = World(timezone="America/New_York")
    subscriber = world.subscriber()
    start, end = datetime(2026, 3, 8, 5, tzinfo=UTC), datetime(2026, 3, 9, 4, tzinfo=UTC)
    tick = timedelta(microseconds=1)
    for instant, amount in [(start - tick, 1), (start, 20), (end - tick, 300), (end, 4000)]:
        with clock.fixed_at(instant):
            world.deposit(subscriber, amount)
    assert cash_and_sales(world, date(2026, 3, 9), 3) == [(1, 0), (320, 0), (4000, 0)]


def test_another_tenants_money_is_in_no_figure(world):
    other = World()
    other.activate(other.subscriber(balance=9_00), other.plan())
    other.cards(2, expires_at=DAY)
    with clock.fixed_at(NOON + timedelta(days=1)):
        assert cash_and_sales(world) == [(0, 0)]
        assert owed(world.actor()) == Owed(0, 0, 0, 0, 0)


def test_the_figures_are_for_those_who_see_the_whole_tenant(world):
    for manager in (world.cashier, world.reseller):
        with pytest.raises(Forbidden):
            owed(world.actor(manager))
        with pytest.raises(Forbidden):
            by_day(world.actor(manager), DAY, 1)


def test_a_month_of_closed_days_takes_no_more_queries_than_one(world):
    owner, subscriber = world.actor(), world.subscriber()
    for back in range(30):
        with clock.fixed_at(NOON - timedelta(days=back)):
            world.deposit(subscriber, 1_00)
    work()

    def queries_for(count):
        with CaptureQueriesContext(connection) as queries:
            assert [day.cash for day in by_day(owner, DAY, count)] == [1_00] * count
        return len(queries)

    assert queries_for(30) == queries_for(2)
