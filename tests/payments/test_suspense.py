"""In whatever order a callback, a cashier and an owner act, the money counts once."""

from datetime import timedelta

import pytest

from core import clock
from tests.payments.support import account, assert_in_order, pay, taken
from tests.support.api import ok, refusal
from tests.support.submissions import pending


@pytest.fixture(autouse=True)
def _books_stay_in_order(world):
    yield
    assert_in_order(world)


@pytest.fixture
def user(world):
    return world.subscriber(username="kito", of=world.reseller)


def assign(world, payment, by=None, **body):
    return world.api(by).do(f"payments/{payment.id}/assign", **body)


def state(world, payment):
    row = ok(world.api().get(f"payments/{payment.id}"))
    return row["status"], row["reason"], row["user_id"]


def books(world, user):
    return world.balance(user), account(world, "suspense"), taken(world)


def test_a_cashier_assigns_a_payment_once_and_only_to_a_subscriber(world, user):
    payment, cashier = pay(world), world.cashier
    assert refusal(assign(world, payment, cashier, manager_id=world.reseller.id))[0] == 403
    assert refusal(assign(world, payment, cashier))[0] == 400
    off = world.subscriber(enabled=False)
    assert refusal(assign(world, payment, user_id=off.id)) == (422, "subscriber_disabled")

    assert ok(assign(world, payment, cashier, user_id=user.id))["status"] == "credited"

    assert refusal(assign(world, payment, user_id=user.id)) == (409, "already_assigned")
    assert refusal(world.api().do(f"payments/{payment.id}/void")) == (409, "already_assigned")
    assert books(world, user) == (50_00, 0, 50_00)


def test_assigning_to_a_reseller_pays_commission_and_confirms_their_purchase(world):
    reseller = world.manager("reseller", commission_percent=10)
    purchase = pending(world, reseller, 50_00)
    ok(assign(world, pay(world), manager_id=reseller.id))
    purchase.refresh_from_db()
    assert (purchase.status, books(world, reseller)) == ("confirmed", (55_00, 0, 50_00))


@pytest.mark.parametrize("road", ["taken", "matched", "linked"])
def test_a_deposit_that_holds_a_resellers_payment_confirms_one_purchase(world, road):
    reseller = world.manager("reseller", commission_percent=10)
    paid, unpaid = pending(world, reseller, 50_00), pending(world, reseller, 50_00)
    if road == "taken":
        pay(world)
    typed = "R1x" if road == "linked" else "R1"
    line = world.deposit(reseller, 50_00, method="mpesa", reference=typed)
    if road == "matched":
        pay(world, account=paid.reference)
    if road == "linked":
        ok(assign(world, pay(world), journal_id=line.id))

    ok(world.api().post(f"/v1/credits/purchase-intent/{paid.id}/confirm"))

    assert books(world, reseller) == (55_00, 0, 50_00)
    paid.refresh_from_db()
    unpaid.refresh_from_db()
    assert (paid.line_id, unpaid.status) == (line.id, "pending")


def test_a_deposit_confirms_no_purchase_that_was_asked_for_after_it(world):
    reseller = world.manager("reseller")
    line = world.deposit(reseller, 50_00, method="mpesa", reference="R1x")
    with clock.fixed_at(clock.now() + timedelta(seconds=1)):
        later = pending(world, reseller, 50_00)

    ok(assign(world, pay(world), journal_id=line.id))

    later.refresh_from_db()
    assert later.status == "pending"


def test_a_purchases_key_finds_the_entry_of_the_payment_that_it_took(world):
    payment, purchase = pay(world), pending(world, amount=50_00)
    confirm = f"/v1/credits/purchase-intent/{purchase.id}/confirm"
    ok(world.api().post(confirm, method="mpesa", reference="R1"))

    found = ok(world.api().post("requests/lookup", request_id=purchase.credit_key))["results"]

    assert ("payment_entries", payment.entries.get().id) in [(r["table"], r["id"]) for r in found]


def test_a_payment_is_linked_to_the_line_that_mistyped_it(world, user):
    line = world.deposit(user, 50_00, method="mpesa", reference="R1x")
    other_amount = world.deposit(world.subscriber(), 5_00)
    gift = world.deposit(world.subscriber(), 50_00, method="goodwill")
    payment, second = pay(world, account="kito"), pay(world, "R2")
    for wrong in (other_amount, gift):
        assert refusal(assign(world, payment, journal_id=wrong.id)) == (422, "line_mismatch")

    ok(assign(world, payment, world.cashier, journal_id=line.id))

    assert refusal(assign(world, second, journal_id=line.id)) == (409, "already_assigned")
    assert state(world, payment) == ("matched", None, user.id)
    assert books(world, user) == (50_00, 50_00, 105_00)
    again = world.api().do(f"users/{user.id}/deposit", amount=50, method="mpesa", reference="R1")
    assert refusal(again) == (409, "duplicate_reference")


def test_while_a_line_stands_under_its_reference_it_can_go_only_to_that_line(world, user):
    line = world.deposit(world.subscriber(), 50_00, method="mpesa", reference="R1")
    unrelated = world.deposit(user, 50_00)
    payment = pay(world, account="kito")

    for target in (
        {"user_id": user.id},
        {"manager_id": world.reseller.id},
        {"journal_id": unrelated.id},
    ):
        assert refusal(assign(world, payment, **target)) == (409, "duplicate_reference")
    retyped = world.api().do(f"users/{user.id}/deposit", amount=50, method="mpesa", reference="R1")
    assert refusal(retyped) == (409, "duplicate_reference")

    ok(assign(world, payment, journal_id=line.id))
    assert books(world, user) == (50_00, 0, 100_00)


def test_a_receipt_that_a_reseller_passed_on_can_go_only_to_that_reseller(world):
    reseller = world.manager("reseller", credit_limit=50_00)
    user = world.subscriber(of=reseller)
    line = world.deposit(user, 50_00, by=reseller, method="mpesa", reference="R1")
    payment = pay(world, account=user.username)

    for target in ({"user_id": user.id}, {"manager_id": world.rival.id}, {"journal_id": line.id}):
        assert refusal(assign(world, payment, **target))[0] in (409, 422)
    ok(assign(world, payment, manager_id=reseller.id))

    assert (world.balance(reseller), books(world, user)) == (0, (50_00, 0, 50_00))


def test_a_deposit_with_its_reference_and_amount_assigns_it(world, user, deposit):
    payment, typed = pay(world), {"method": "M-Pesa", "reference": "r-1"}
    world.deposit(world.reseller, 50_00, method="goodwill")
    assert deposit(user.id, world.cashier, amount=500, **typed)[0] == 409
    assert deposit(user.id, world.reseller, amount=50, **typed)[0] == 409

    assert deposit(user.id, world.cashier, amount=50, **typed)[0] == 200

    assert deposit(user.id, world.cashier, amount=50, **typed)[0] == 409
    assert state(world, payment) == ("credited", None, user.id)
    assert books(world, user) == (50_00, 0, 50_00)


def test_a_sale_or_a_purchase_with_its_reference_assigns_it_and_buys_nothing_more(world, user):
    for_a_plan, for_credit = pay(world, "R1", 100_00), pay(world, "R2", 200_00)
    sale = {"plan_id": world.plan().id, "pay_with": "manager", "method": "mpesa", "reference": "R1"}
    confirm = f"/v1/credits/purchase-intent/{pending(world).id}/confirm"

    ok(world.api().do(f"users/{user.id}/activation", **sale))
    ok(world.api().post(confirm, method="mpesa", reference="R2"))

    assert [state(world, p)[0] for p in (for_a_plan, for_credit)] == ["credited", "credited"]
    assert (books(world, user), user.activations.count()) == ((0, 0, 300_00), 1)


@pytest.mark.parametrize("typed_first", [False, True], ids=["credited", "matched"])
def test_a_reversal_moves_a_payment_to_suspense_where_corrects_finds_it(world, user, typed_first):
    if typed_first:
        world.deposit(user, 50_00, method="mpesa", reference="R1")
    payment, right = pay(world, account="kito"), world.subscriber()
    path = f"users/{right.id}/deposit"

    ok(world.api().do(f"journal/{payment.line_id}/reversal"))
    assert state(world, payment) == ("unassigned", "reversed", None)
    assert books(world, user) == (0, 50_00, 50_00)

    assert refusal(world.api().do(path, amount=60, corrects=payment.line_id))[0] == 409
    ok(world.api().do(path, amount=50, corrects=payment.line_id))
    assert (state(world, payment)[2], books(world, right)) == (right.id, (50_00, 0, 50_00))


def test_corrects_does_not_book_a_payment_that_was_assigned_meanwhile(world, user):
    line = world.deposit(user, 50_00, method="mpesa", reference="slip")
    payment = pay(world, account="kito")
    ok(assign(world, payment, journal_id=line.id))
    ok(world.api().do(f"journal/{line.id}/reversal"))
    ok(assign(world, payment, user_id=user.id))

    again = world.api().do(f"users/{user.id}/deposit", amount=50, corrects=line.id)

    assert (refusal(again), books(world, user)) == ((409, "duplicate_reference"), (50_00, 0, 50_00))


def test_correcting_a_mistyped_amount_takes_the_reported_payment(world, user):
    line = world.deposit(user, 500_00, method="mpesa", reference="R1")
    payment = pay(world, account="kito")

    ok(world.api().do(f"journal/{line.id}/correction", amount=50, user_id=user.id))

    assert (state(world, payment)[0], books(world, user)) == ("credited", (50_00, 0, 50_00))


def test_refunding_a_sale_that_holds_a_payment_pays_nothing_out(world, user):
    sale = {"plan_id": world.plan().id, "pay_with": "manager", "method": "mpesa", "reference": "R1"}
    sold = ok(world.api().do(f"users/{user.id}/activation", **sale))
    payment = pay(world, amount=100_00, account="kito")

    ok(world.api().do(f"activations/{sold['activation_id']}/refund"))

    assert (state(world, payment)[1], books(world, user)) == ("reversed", (0, 100_00, 100_00))


def test_a_void_payment_leaves_the_takings_and_still_replays(world, user):
    gross, net = pay(world, account="kito"), pay(world, amount=48_50, account="kito")

    assert ok(world.api().do(f"payments/{net.id}/void"))["status"] == "void"

    assert pay(world, amount=48_50, account="kito").status == "void"
    assert refusal(world.api().do(f"payments/{net.id}/return")) == (422, "more_than_remains")
    assert (state(world, gross)[0], books(world, user)) == ("credited", (50_00, 0, 50_00))
