from decimal import Decimal

from submissions.models import Purchase
from tests.support.api import ok, refusal
from tests.support.racing import at_once, statuses
from tests.support.submissions import pending

PATH = "/v1/credits/purchase-intent"


def test_asking_moves_no_money_and_replays_by_value(world):
    api = world.api(world.reseller)
    first, again, other = (api.post(PATH, idempotencyKey="a:1", amount=n) for n in (25, "25.0", 26))

    assert (first.status_code, again.status_code) == (201, 200)
    assert {"status": "pending", "amount": "25.00"}.items() <= first.json().items()
    assert again.json() == {**first.json(), "idempotent": True}
    assert refusal(other) == (409, "idempotency_key_conflict")
    assert other.json()["intentId"] == first.json()["intentId"]
    assert (Purchase.of(world.tenant).count(), world.lines.count()) == (1, 0)


def test_twins_make_one_purchase(transactional_db, world):
    api = world.api(world.reseller)
    answers = at_once([lambda: api.post(PATH, idempotencyKey="k", amount=5)] * 16)
    assert (statuses(answers), Purchase.of(world.tenant).count()) == ({201: 1, 200: 15}, 1)


def test_confirmations_at_once_credit_once_with_commission(transactional_db, world):
    reseller, api = world.manager("reseller", commission_percent=Decimal("2.5")), world.api()
    path = f"{PATH}/{pending(world, reseller, 100_39).id}/confirm"

    answers = at_once([lambda: api.post(path)] * 16)

    assert (statuses(answers), len({answer.content for answer in answers})) == ({200: 16}, 1)
    lines = list(world.lines.values_list("kind", "amount"))
    assert lines == [("purchase", 100_39), ("commission", 2_50)]
    assert (answers[0].json()["status"], world.balance(reseller)) == ("confirmed", 102_89)


def test_receipt_booked_as_a_deposit_cannot_also_pay_a_purchase(world):
    path = f"{PATH}/{pending(world).id}"
    world.deposit(world.reseller, 200_00, method="mpesa", reference="QX1")

    response = world.api().post(f"{path}/confirm", method="mpesa", reference="qx1")

    assert refusal(response) == (409, "duplicate_reference")
    assert (ok(world.api().get(path))["status"], world.balance(world.reseller)) == (
        "pending",
        200_00,
    )


def test_second_receipt_for_a_confirmed_purchase_is_not_taken_for_booked(world):
    path, api = f"{PATH}/{pending(world).id}/confirm", world.api()
    for reference in ("QX1", "qx1"):
        ok(api.post(path, method="mpesa", reference=reference))
    assert refusal(api.post(path, method="mpesa", reference="QX2")) == (409, "terminal_state")
    assert (world.lines.get().reference, world.balance(world.reseller)) == ("QX1", 200_00)


def test_goodwill_pays_for_no_purchase(world):
    response = world.api().post(f"{PATH}/{pending(world).id}/confirm", method="goodwill")
    assert (refusal(response), world.lines.count()) == ((400, "invalid"), 0)


def test_purchase_ends_in_one_way_only(world):
    paid, dropped, api = pending(world).id, pending(world).id, world.api()
    ok(api.post(f"{PATH}/{paid}/confirm"))
    for _ in range(2):
        assert ok(world.api(world.reseller).post(f"{PATH}/{dropped}/cancel"))["confirmedAt"] is None

    assert refusal(api.post(f"{PATH}/{paid}/cancel")) == (409, "terminal_state")
    assert refusal(api.post(f"{PATH}/{dropped}/confirm")) == (409, "terminal_state")
    assert [row["intentId"] for row in api.results(f"{PATH}?status=cancelled")] == [str(dropped)]
    assert world.balance(world.reseller) == 200_00
