from datetime import UTC, datetime, timedelta

from core import clock
from tests.support.api import key
from tests.support.console import Operator, text_of
from wallets.services import reverse, withdraw

EVENING = datetime(2026, 3, 9, 20, 59, tzinfo=UTC)  # 23:59 in Nairobi
MIDNIGHT = datetime(2026, 3, 9, 21, 0, tzinfo=UTC)


def test_a_cashiers_day_is_their_own_money_on_the_tenants_day(world):
    subscriber, cashier = world.subscriber(), world.cashier
    with clock.fixed_at(EVENING):
        world.deposit(subscriber, 1_00, by=cashier)
    with clock.fixed_at(MIDNIGHT):
        world.deposit(subscriber, 200_00, by=cashier)
        world.deposit(subscriber, 40_00, by=cashier, method="mpesa", reference="Q1")
        world.activate(subscriber, world.plan(price=30_00), by=cashier)
        withdraw(world.actor(cashier), request_id=key(), subscriber_id=subscriber.id, amount=5_00)
        world.deposit(subscriber, 7_00, by=world.owner)
        world.deposit(subscriber, 900_00, by=world.owner, method="goodwill")
        Operator(cashier).submit("activate", subscriber.id)  # spending a wallet takes nothing
        mine, everyones = (text_of(Operator(m).open("takings")) for m in (cashier, world.owner))
    assert world.balance(subscriber) == 1113_00
    assert "Taken $270.00 Paid out $5.00 Net $265.00 Of which cash $225.00" in mine
    assert "cash 2 $230.00 $5.00 $225.00 $0.00 mpesa 1 $40.00" in mine
    assert "Total 3 $270.00" in mine
    assert "Taken $277.00" in everyones
    assert f"{cashier.username} 3 $270.00 $5.00 $265.00" in everyones
    assert "Taken $1.00" in text_of(Operator(cashier).open("takings", day="2026-03-09"))


def test_a_cashier_is_told_what_an_owner_has_since_reversed(world):
    with clock.fixed_at(MIDNIGHT):
        line = world.deposit(world.subscriber(), 90_00, by=world.cashier)
    with clock.fixed_at(MIDNIGHT + timedelta(days=1)):
        reverse(world.actor(), request_id=key(), line_id=line.id)
        page = Operator(world.cashier).open("takings", day="2026-03-10")
    assert "$90.00 of what was taken has since been reversed" in text_of(page)


def test_a_reseller_takes_what_they_sell_and_not_what_they_buy(world):
    reseller = world.reseller
    with clock.fixed_at(MIDNIGHT):
        world.deposit(reseller, 500_00)
        world.cards(2, by=reseller)
        world.deposit(world.subscriber(of=reseller), 20_00, by=reseller)
        assert "Taken $20.00 Paid out $0.00" in text_of(Operator(reseller).open("takings"))


def test_a_payout_is_listed_with_its_sign(world):
    subscriber = world.subscriber(balance=50_00)
    withdraw(world.actor(), request_id=key(), subscriber_id=subscriber.id, amount=5_00)
    assert "-$5.00" in text_of(Operator(world.owner).open("takings"))


def test_the_method_filter_narrows_the_totals_too(world):
    subscriber = world.subscriber(balance=50_00)
    world.deposit(subscriber, 40_00, method="M-Pesa", reference="Q1")
    page = text_of(Operator(world.owner).open("takings", method="mpesa"))
    assert "Taken $40.00 Paid out $0.00 Net $40.00 Of which cash $0.00" in page
    assert "$90.00" not in page
