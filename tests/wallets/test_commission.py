from decimal import Decimal

import pytest

from tests.support.api import ok, refusal


@pytest.fixture
def reseller(world):
    return world.manager("reseller", commission_percent=Decimal("7.5"))


def move(world, verb, manager, amount, **body):
    return ok(world.api().do(f"managers/{manager.id}/{verb}", amount=amount, **body))


def test_commission_follows_as_a_second_line_rounded_down(world, reseller):
    first = move(world, "deposit", reseller, "333.33", request_id="k")
    move(world, "deposit", reseller, 1)

    assert (first["amount"], first["new_balance"]) == ("333.33", "358.32")
    assert move(world, "deposit", reseller, "333.33", request_id="k") == {**first, "replay": True}
    assert list(world.lines.values_list("request_id", "source_account", "amount")[:2]) == [
        ("k", "cash", 333_33),
        ("k:deposit:commission", "commission", 24_99),
    ]


def test_goodwill_other_roles_and_tiny_amounts_earn_none(world, reseller):
    move(world, "deposit", reseller, 100, method="goodwill")
    move(world, "deposit", reseller, "0.13")
    move(world, "deposit", world.manager("cashier", commission_percent=10), 100)
    assert set(world.lines.values_list("kind", flat=True)) == {"deposit"}


def test_a_round_trip_makes_no_money_and_loses_none(world, reseller):
    for _ in range(3):
        move(world, "deposit", reseller, "333.33")
        assert move(world, "withdraw", reseller, "333.33")["new_balance"] == "0.00"


def test_small_withdrawals_do_not_keep_a_large_deposits_commission(world, reseller):
    move(world, "deposit", reseller, "2.60")
    for _ in range(20):
        move(world, "withdraw", reseller, "0.13")
    assert world.balance(reseller) == 0


def test_a_withdrawal_that_cannot_return_its_commission_moves_nothing(world, reseller):
    move(world, "deposit", reseller, 100)
    response = world.api().do(f"managers/{reseller.id}/withdraw", amount="107.50")
    assert (refusal(response), world.balance(reseller)) == ((402, "insufficient_funds"), 107_50)


def test_a_reseller_past_a_lowered_limit_can_still_pay_in(world):
    reseller = world.manager("reseller", credit_limit=100_00)
    world.deposit(world.subscriber(of=reseller), 100_00, by=reseller)
    ok(world.api().patch(f"managers/{reseller.id}", credit_limit=0))

    assert move(world, "deposit", reseller, 10)["new_balance"] == "-90.00"
