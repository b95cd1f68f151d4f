"""Cash has no reference, so a fresh form asks before it takes the same sum again."""

from datetime import timedelta

from core import clock
from tests.support.api import ok
from tests.support.console import Operator, text_of


def send(manager, user, amount):
    operator = Operator(manager)
    return operator.fill(operator.open("deposit", user.id), amount=amount)


def test_a_fresh_form_asks_before_it_takes_the_same_cash_again(world):
    user, cashier = world.subscriber(), world.cashier
    send(cashier, user, "5")

    asked = send(cashier, user, "5")

    assert world.balance(user) == 5_00
    assert "Confirm only if they have paid again" in text_of(asked)
    Operator(cashier).fill(asked, step="confirm")
    assert world.balance(user) == 10_00


def test_another_sum_or_person_an_old_payment_or_a_reversed_one_needs_no_question(world):
    user, cashier = world.subscriber(), world.cashier
    with clock.fixed_at(clock.now() - timedelta(minutes=11)):
        world.deposit(user, 1_00)
    ok(world.api().do(f"journal/{world.deposit(user, 2_00).id}/reversal"))
    world.deposit(world.subscriber(), 3_00)

    for amount in "123":
        send(cashier, user, amount)

    assert world.balance(user) == 7_00
