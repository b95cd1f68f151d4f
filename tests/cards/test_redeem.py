from datetime import timedelta

import pytest

from core import clock
from tests.support.api import ok, refusal
from tests.support.world import World


def redeem(world, code, user, **body):
    return world.api().do("cards/redeem", code=code, user_id=user.id, **body)


def test_a_card_redeems_once_and_its_replay_lacks_the_balance(world):
    card, user = world.card(), world.subscriber(1_00)
    stored = {"card_id": card.id, "mode": "balance", "effect_applied": {"amount": "50.00"}}

    assert ok(redeem(world, card.code, user, request_id="k")) == {**stored, "new_balance": "51.00"}
    assert ok(redeem(world, card.code, user, request_id="k")) == stored
    assert refusal(redeem(world, card.code, user)) == (409, "card_used")
    assert world.balance(user) == 51_00


def test_a_plan_card_is_honoured_at_face_value_after_its_plan_is_retired(world):
    plan, user, api = world.plan(), world.subscriber(), world.api()
    card = world.card(plan=plan)
    ok(api.patch(f"plans/{plan.id}", price=999, retired=True))

    effect = ok(redeem(world, card.code, user, request_id="k"))["effect_applied"]

    subscription = ok(api.get(f"users/{user.id}/subscription"))
    assert (effect["plan_id"], effect["expires_at"]) == (plan.id, subscription["expires_at"])
    assert [invoice["total"] for invoice in api.results("invoices")] == ["100.00"]
    found = ok(api.post("requests/lookup", request_id="k"))["results"]
    assert {(row["table"], row["request_id"]) for row in found} == {
        ("card_redemptions", "k"),
        ("manager_journal", "k:redeem:wallet"),
        ("user_activations", "k:redeem:activation"),
    }


def test_a_plan_card_does_not_replace_a_running_plan_unasked(world):
    user, card = world.subscriber(), world.card(plan=world.plan())
    world.activate(user, world.plan())

    assert refusal(redeem(world, card.code, user)) == (422, "plan_change_unconfirmed")
    assert ok(redeem(world, card.code, user, replace_plan=True))["mode"] == "plan"


@pytest.mark.parametrize("zero", ["0", "٠", "۰", "०", "０"])
def test_a_code_is_read_as_people_type_it(world, zero):
    card, user = world.card(), world.subscriber()
    digits = "".join(chr(ord(zero) + int(digit)) for digit in card.code)
    typed = f"\u200f {digits[:4]}-{digits[4:8]}\u00a0{digits[8:12]} – {digits[12:]}\n"

    ok(redeem(world, typed, user, request_id="k"))
    assert "new_balance" not in ok(redeem(world, card.code, user, request_id="k"))


def test_an_expired_void_or_foreign_card_is_refused_without_naming_its_code(world):
    user, end = world.subscriber(), clock.now() + timedelta(hours=1)
    expired, void = world.cards(2, expires_at=end)
    ok(world.api().do(f"cards/{void.id}/void"))
    cards = {"card_expired": expired, "card_void": void, "card_not_found": World().card()}

    with clock.fixed_at(end):
        for reason, card in cards.items():
            response = redeem(world, card.code, user)
            assert refusal(response)[1] == reason
            assert card.code not in response.text
    assert world.balance(user) == 0


def test_ten_unknown_codes_stop_that_subscriber_for_ten_minutes(world):
    user, (spent, good, other), plan = world.subscriber(), world.cards(3), world.plan()
    ok(redeem(world, spent.code, user, request_id="k"))
    by_card = {"plan_id": plan.id, "pay_with": "card", "card_code": "1" * 16}
    start = clock.now()
    with clock.fixed_at(start):
        for _ in range(5):
            assert refusal(redeem(world, "123", user)) == (404, "card_not_found")
            assert world.api().do(f"users/{user.id}/activation", **by_card).status_code == 404

        throttled = redeem(world, good.code, user)
        assert (throttled.status_code, throttled["Retry-After"]) == (429, "600")
        assert ok(redeem(world, spent.code, user, request_id="k"))
        assert ok(redeem(world, other.code, world.subscriber()))
    with clock.fixed_at(start + timedelta(minutes=10)):
        assert ok(redeem(world, good.code, user))["new_balance"] == "100.00"


def test_a_bound_key_tells_no_real_code_from_a_false_one(world):
    user, (spent, real) = world.subscriber(), world.cards(2)
    ok(redeem(world, spent.code, user, request_id="k"))

    answers = [redeem(world, code, user, request_id="k") for code in (real.code, "0" * 16, "x")]

    assert len({(answer.status_code, answer.content) for answer in answers}) == 1
    assert answers[0].status_code == 409
