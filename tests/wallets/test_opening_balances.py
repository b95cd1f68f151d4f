"""An imported opening balance is mended like a deposit, with no money paid in or out."""

import pytest

from tests.payments.support import account, assert_in_order, taken
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of
from wallets.ledger import lock_wallets, post_line
from wallets.queries import unspent_cash


@pytest.fixture
def opening(world):
    user, owner = world.subscriber(), world.actor()
    wallet = lock_wallets(owner, subscribers=[user.id]).subscriber(user.id)
    return post_line(owner.make_intent("import", key()), "opening", "opening", wallet, 111_00)


def test_an_owner_corrects_it_on_its_receipt_and_again_if_need_be(world, opening):
    user, owner = opening.subscriber, Operator(world.owner)
    assert "Correct" in text_of(owner.open("line", opening.id))

    done = owner.submit("correct", opening.id, amount="11.10")
    assert "opening balance" in text_of(done)
    assert (world.balance(user), unspent_cash(user.wallet.id)) == (11_10, 11_10)
    ok(world.api().do(f"journal/{world.lines.last().id}/correction", amount=12, user_id=user.id))

    assert (world.balance(user), account(world, "opening"), taken(world)) == (12_00, -12_00, 0)
    assert_in_order(world)


def test_it_is_corrected_once_and_only_to_a_subscriber(world, opening):
    api, path, user = world.api(), f"journal/{opening.id}/correction", opening.subscriber
    assert api.do(path, amount=1, manager_id=world.reseller.id).status_code == 400
    ok(api.do(f"journal/{opening.id}/reversal"))
    assert world.balance(user) == 0

    ok(api.do(path, amount=5, user_id=user.id))

    assert refusal(api.do(path, amount=6, user_id=user.id))[0] == 409
    assert world.balance(user) == 5_00
    assert_in_order(world)


def test_lowering_what_has_been_spent_needs_leave_to_make_a_debt(world, opening):
    api, user = world.api(), opening.subscriber
    ok(api.do(f"users/{user.id}/withdraw", amount=100))
    send = {"amount": "11.10", "user_id": user.id}
    assert api.do(f"journal/{opening.id}/correction", **send).status_code == 402
    ok(api.do(f"journal/{opening.id}/correction", allow_debt=True, **send))
    assert world.balance(user) == -88_90
