"""A payment is recorded once and never turned away, and only then is it decided whose it is."""

from datetime import timedelta

import pytest

from core import clock
from core.money import MAX_AMOUNT
from payments.matching import judge_payments
from payments.models import Payment
from payments.recording import record_payments
from payments.reports import PaymentReport
from tests.payments.support import account, assert_in_order, pay, taken
from tests.support.api import ok, refusal
from tests.support.submissions import pending
from wallets.models import Subscriber


def report(world, **body):
    facts = {"method": "mpesa", "reference": "R1", "amount": 50, **body}
    return world.api(world.gateway).do("payments", **facts)


def outcome(payment):
    return payment.status, payment.shown_reason


def test_a_payment_is_credited_once_under_any_key_or_spelling(world):
    user = world.subscriber(username="kito")
    first = ok(report(world, account="KITO"))
    again = report(world, method="M-Pesa", reference="r-1", account="someone else")

    facts = {"status": "credited", "reason": None, "user_id": user.id, "manager_id": None}
    assert first == {"payment_id": first["payment_id"], **facts, "replay": False}
    assert (ok(again), again["Idempotent-Replayed"]) == ({**first, "replay": True}, "true")
    assert (world.balance(user), world.lines.count()) == (50_00, 1)


def test_it_is_another_payment_only_if_both_its_method_and_its_wallet_differ(world):
    kito, _lulu = world.subscriber(username="kito"), world.subscriber(username="lulu")
    first = pay(world, account="kito")

    assert pay(world, account="kito", method="bank") == first
    assert pay(world, account="", method="bank") == first
    assert outcome(pay(world, account="lulu", method="bank")) == (
        "unassigned",
        "booked_differently",
    )
    assert outcome(pay(world, amount=49_00, account="kito")) == ("unassigned", "booked_differently")
    assert (world.balance(kito), account(world, "suspense")) == (50_00, 99_00)


@pytest.mark.parametrize(
    ("facts", "whose"),
    [
        ({"account": "ml-0047"}, "ml-0047"),
        ({"account": " ML ٠٠٤٧."}, "ml-0047"),
        ({"account": "a.b"}, "a.b"),
        ({"account": "a b"}, "ambiguous"),
        ({"account": "+254 722 000 111"}, "ml-0047"),
        ({"account": "722000111"}, "ml-0047"),
        ({"account": "0733000222"}, "ambiguous"),
        ({"account": "", "phone": "254722000111"}, "ml-0047"),
        ({"account": "", "phone": "2547*****111"}, "no_subscriber"),
        ({"account": "ml0074", "phone": "254722000111"}, "no_subscriber"),
        ({"account": "shop"}, "ambiguous"),
        ({"account": "off"}, "subscriber_disabled"),
        ({"account": "\0" + "x" * 5000, "payer_name": "A\nB"}, "no_subscriber"),
    ],
)
def test_the_account_is_tried_step_by_step(world, facts, whose):
    world.subscriber(username="ml-0047", phone="0722 000 111")
    for twin in ("a.b", "a-b"):
        world.subscriber(username=twin, phone="0733000222")
    world.subscriber(username="off", enabled=False)
    world.subscriber(username="shop")
    world.manager("reseller", username="Shop")

    answer = ok(report(world, **facts))

    credited = Subscriber.of(world.tenant).filter(id=answer["user_id"]).first()
    assert (credited.username if credited else answer["reason"]) == whose
    assert (taken(world), account(world, "suspense")) == (50_00, 0 if credited else 50_00)


@pytest.mark.parametrize(
    "fault", [{"method": "goodwill"}, {"method": "--"}, {"reference": "..."}, {"reference": ""}]
)
def test_what_is_no_payment_is_refused(world, fault):
    assert (refusal(report(world, **fault))[0], world.lines.count()) == (400, 0)


def test_a_reseller_earns_commission_and_their_pending_purchase_is_confirmed_once(world):
    reseller = world.manager("reseller", username="rita", commission_percent=10)
    older, quoted = (pending(world, reseller, 100_00) for _ in range(2))

    def statuses():
        return [row["status"] for row in world.api().results("/v1/credits/purchase-intent")]

    assert pay(world, "R1", 100_00, quoted.reference.lower()).manager_id == reseller.id
    assert statuses() == ["pending", "confirmed"]
    pay(world, "R2", 30_00, older.reference)
    assert statuses() == ["pending", "confirmed"]
    pay(world, "R3", 100_00, "rita")
    ok(world.api().post(f"/v1/credits/purchase-intent/{older.id}/confirm"))

    assert (statuses(), world.balance(reseller)) == (["confirmed", "confirmed"], 253_00)
    assert_in_order(world)


def test_a_line_that_a_person_typed_first_is_matched_and_moves_nothing(world):
    user = world.subscriber()
    line = world.deposit(user, 50_00, by=world.cashier, method="mpesa", reference="r 1")

    payment = pay(world, account="mistyped")

    assert (outcome(payment), payment.line, payment.subscriber) == (("matched", None), line, user)
    assert world.lines.count() == 1
    assert_in_order(world)


def test_a_line_with_another_amount_wallet_or_source_is_booked_differently(world):
    user, other = world.subscriber(of=world.reseller), world.subscriber()
    world.deposit(world.reseller, 50_00)
    world.deposit(user, 5_00, method="mpesa", reference="AMOUNT")
    world.deposit(other, 50_00, method="mpesa", reference="WALLET")
    world.deposit(user, 50_00, by=world.reseller, method="mpesa", reference="SOURCE")

    for reference in ("AMOUNT", "WALLET", "SOURCE"):
        assert pay(world, reference, account=user.username).reason == "booked_differently"
    assert (world.balance(user), account(world, "suspense")) == (55_00, 150_00)


def test_a_reversed_line_is_not_credited_again_by_its_callback(world):
    user = world.subscriber()
    line = world.deposit(user, 50_00, method="mpesa", reference="R1")
    ok(world.api().do(f"journal/{line.id}/reversal"))
    assert outcome(pay(world, account=user.username)) == ("unassigned", "reversed")


def test_a_mistyped_receipt_is_not_doubled_but_two_equal_payments_are_two(world):
    user = world.subscriber(username="kito")
    world.deposit(user, 50_00, method="mpesa", reference="R1")
    world.deposit(user, 50_00, method="bank", reference="FT1")
    world.deposit(user, 50_00)
    assert [pay(world, r, account="kito").status for r in ("R1", "R2", "R3")] == [
        "matched",
        "credited",
        "credited",
    ]

    world.deposit(user, 50_00, method="M-PESA", reference="R4 with a slip")

    assert outcome(pay(world, "R4", account="kito")) == ("unassigned", "looks_booked")


def test_a_typed_line_looks_like_a_payment_by_when_it_was_paid(world):
    user, last_week = world.subscriber(username="kito"), clock.now() - timedelta(days=7)
    world.deposit(user, 50_00, method="mpesa", reference="slip", paid_at=last_week)

    assert pay(world, "R1", account="kito", paid_at=last_week).reason == "looks_booked"
    assert pay(world, "R2", account="kito").status == "credited"


def test_a_payment_from_before_an_import_or_past_the_greatest_balance_waits(world):
    imported, rich = world.subscriber(), world.subscriber()
    Subscriber.unscoped.filter(id=imported.id).update(imported_at=clock.now())
    for _ in range(10):
        world.deposit(rich, MAX_AMOUNT)
    yesterday = clock.now() - timedelta(days=1)

    assert pay(world, "R1", account=imported.username, paid_at=yesterday).reason == "before_import"
    assert pay(world, "R2", account=imported.username).status == "credited"
    assert pay(world, "R3", account=rich.username).reason == "too_large"


def test_a_credited_payment_renews_a_plan_that_has_run_out(world):
    user, plan = world.subscriber(), world.plan(price=50_00)
    with clock.fixed_at(clock.now() - timedelta(days=60)):
        world.activate(user, plan)

    pay(world, account=user.username)

    subscription = ok(world.api().get(f"users/{user.id}/subscription"))
    assert (subscription["active"], world.balance(user)) == (True, 0)


def test_a_batch_books_only_what_is_certain_and_agrees_with_its_preview(world):
    user = world.subscriber(username="kito")
    world.deposit(user, 20_00, method="bank", reference="TYPED")
    world.deposit(user, 30_00)
    pay(world, "KNOWN", 10_00, "kito")
    rows = [("NEW", 20_00, "kito"), ("TYPED", 20_00, "kito"), ("KNOWN", 10_00, "kito")]
    rows += [("BARE", 30_00, "kito"), ("LOAN", 9000_00, ""), ("new", 20_00, "kito")]
    reports = [PaymentReport("bank", *row, source="statement") for row in rows]
    listed = {report.match_key for report in reports}

    preview = judge_payments(world.tenant, reports, listed=listed)
    verdicts = record_payments(world.actor(), reports, listed=listed)

    expected = ["credited", "matched", "credited", "looks_booked", "no_subscriber"]
    for found in (preview, verdicts):
        assert [v.reason or v.status for v in found] == [*expected, "booked_differently"]
    assert (world.balance(user), Payment.of(world.tenant).count()) == (80_00, 3)
    assert account(world, "suspense") == 0


def test_the_list_is_filtered_and_a_gateway_sees_no_unassigned_payment(world):
    user = world.subscriber()
    ok(report(world, reference="AB 12", account=user.username, payer_name="Jane Wanjiru"))
    ok(report(world, reference="CD34", method="Bank", account="ML 0047", paid_at="2020-01-31"))

    def found(query, by=None):
        return [row["reference"] for row in world.api(by).results(f"payments?{query}")]

    assert found("status=unassigned") == found("method=b-ank") == found("search=ml0047") == ["CD34"]
    assert found(f"user_id={user.id}") == found("search=wanjiru+jane") == ["AB 12"]
    assert found("search=ab-12") == found("", world.gateway) == ["AB 12"]
    assert found("from=2020-01-31&to=2020-01-31") == ["CD34"]
