"""What becomes of a walk-in's order. The pages that make one are tested with the portal."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cards.models import Card
from core import clock
from payments.models import Payment
from payments.providers import tasks, unpaid_orders
from payments.providers.models import Checkout
from tests.payments.statements.support import lists, run
from tests.payments.support import pay
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of
from tests.support.providers import PHONE, ask, order_bundle, pull_and_book, send_checkouts
from tests.support.racing import at_once
from wallets.models import Subscriber

pytestmark = pytest.mark.usefixtures("books_in_order")


@pytest.fixture
def order(world, mpesa):
    plan = world.plan(price=20_00, duration=1, duration_unit="hours")

    def place(**details):
        checkout = order_bundle(world, plan, **details)
        send_checkouts()
        return checkout

    return place


def walk_ins_of(world):
    return Subscriber.of(world.tenant).filter(walk_in=True)


def assert_one_walk_in_has_its_voucher(world, checkout):
    checkout.refresh_from_db()
    walk_in, voucher = walk_ins_of(world).get(), Card.of(world.tenant).get()
    assert (checkout.status, checkout.subscriber, checkout.voucher) == ("paid", walk_in, voucher)
    assert (voucher.batch.buyer, walk_in.phone) == (walk_in, checkout.phone)
    assert world.balance(walk_in) == 0


def statement_row(reference, amount, account):
    return f"{reference},{clock.now().astimezone().date()},{amount},{account}"


def assign(world, checkout, payment, **body):
    path = f"checkouts/{checkout.id}/assign"
    return world.api(world.cashier).do(path, payment_id=payment.id, **body)


def prune_after(days):
    with clock.fixed_at(clock.now() + timedelta(days=days)):
        send_checkouts()  # which gives up on the unpaid ones
        while tasks.prune_unpaid_orders():
            pass


def test_an_order_that_is_not_paid_makes_no_subscriber_and_staff_still_see_it(world, order):
    checkout = order()
    prune_after(days=1)

    assert not Subscriber.of(world.tenant).exists()
    [listed] = world.api(world.cashier).results("checkouts")
    assert (listed["status"], listed["user_id"]) == ("failed", None)
    assert world.api(world.reseller).results("checkouts") == []
    for page in (["checkouts"], ["checkout", checkout.id]):
        assert "A hotspot visitor" in text_of(Operator(world.cashier).open(*page))


def by_prompt(world, daraja, checkout):
    daraja.approve(*daraja.prompts)


def by_hand(world, daraja, checkout):
    daraja.pay(20, checkout.code.lower())


def by_pull(world, daraja, checkout):
    daraja.pull_registered = True
    daraja.take(20, checkout.code)
    type(checkout.provider).unscoped.update(due_at=clock.now(), nominated_number="254700000000")
    with clock.fixed_at(clock.now() + timedelta(seconds=5)):
        pull_and_book()


def by_statement(world, daraja, checkout):
    result = run(world, statement_row("S1", 20, checkout.code), apply=True)
    assert result.findings[0].user_id == walk_ins_of(world).get().id


def by_statement_in_two_parts(world, daraja, checkout):
    parts = [statement_row("S1", 5, checkout.code), statement_row("S2", 15, checkout.code)]
    run(world, *parts, apply=True)


def by_api(world, daraja, checkout):
    payment = {"method": "mpesa", "reference": "R1", "amount": 20, "account": checkout.code}
    ok(world.api(world.gateway).do("payments", **payment))


def by_assignment(world, daraja, checkout):
    payment = pay(world, amount=20_00, account="mistyped")
    assert not walk_ins_of(world).exists()
    answers = [ok(assign(world, checkout, payment, request_id="k")) for _try in range(2)]
    assert [answer["replay"] for answer in answers] == [False, True]


def by_assignment_under_the_code_of_a_finished_checkout(world, daraja, checkout):
    earlier = ask(world, checkout.provider, world.subscriber())
    daraja.pay(500, earlier.code)
    Subscriber.unscoped.filter(id=earlier.subscriber_id).update(enabled=False)
    ok(assign(world, checkout, pay(world, amount=20_00, account=earlier.code)))


def in_two_parts(world, daraja, checkout):
    daraja.pay(5, checkout.code)
    daraja.pay(15, checkout.code)


def in_two_parts_of_which_one_is_assigned(world, daraja, checkout):
    daraja.pay(5, checkout.code)
    ok(assign(world, checkout, pay(world, amount=15_00, account="mistyped")))


def late(world, daraja, checkout):
    prune_after(days=89)
    daraja.pay(20, checkout.code)


def without_its_code_before_the_result(world, daraja, checkout):
    daraja.confirm(paid := daraja.take(20, ""))
    assert not walk_ins_of(world).exists()
    daraja.report(*daraja.prompts, paid)


@pytest.mark.parametrize(
    "be_paid",
    [
        by_prompt,
        by_hand,
        by_pull,
        by_statement,
        by_statement_in_two_parts,
        by_api,
        by_assignment,
        by_assignment_under_the_code_of_a_finished_checkout,
        in_two_parts,
        in_two_parts_of_which_one_is_assigned,
        late,
        without_its_code_before_the_result,
    ],
)
def test_the_payment_makes_the_walk_in_by_whichever_road_it_comes(world, daraja, order, be_paid):
    checkout = order(language="sw")
    assert not walk_ins_of(world).exists()

    be_paid(world, daraja, checkout)

    assert_one_walk_in_has_its_voucher(world, checkout)
    assert walk_ins_of(world).get().language == "sw"


def test_parts_that_come_at_once_make_one_walk_in(transactional_db, world, order):
    checkout = order()

    at_once([lambda n=n: pay(world, f"R{n}", 5_00, checkout.code) for n in range(4)])

    assert_one_walk_in_has_its_voucher(world, checkout)


def test_a_statements_preview_finds_the_order_and_only_reads(world, order):
    row = statement_row("S1", 20, order().code)

    with CaptureQueriesContext(connection) as queries:
        assert lists(run(world, row)) == {"missing_in_ledger": ["S1"]}

    assert not [q for q in queries if q["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
    assert not walk_ins_of(world).exists()


def test_a_payment_that_is_refused_makes_no_walk_in(world, order):
    checkout, api = order(), world.api(world.gateway)
    payment = {"request_id": "k", "method": "mpesa", "amount": 20}
    ok(api.post("payments", **payment, reference="R1", account="nobody"))

    again = api.post("payments", **payment, reference="R2", account=checkout.code)

    assert refusal(again) == (409, "request_id_conflict")
    assert not walk_ins_of(world).exists()


def test_an_assignment_that_is_refused_makes_no_walk_in(world, mpesa, daraja, order):
    checkout, finished, subscriber = order(), order(), world.subscriber()
    daraja.pay(20, finished.code)
    asked, waiting = ask(world, mpesa, subscriber), pay(world, "R1", 20_00)
    credited = pay(world, "R2", 20_00, subscriber.username)
    Subscriber.unscoped.filter(id=subscriber.id).update(enabled=False)
    anothers = pay(world, "R3", 20_00, asked.code)
    Subscriber.unscoped.filter(id=subscriber.id).update(enabled=True)

    assert refusal(assign(world, checkout, credited)) == (409, "already_assigned")
    assert refusal(assign(world, checkout, anothers))[1] == "another_checkout"
    assert refusal(assign(world, asked, waiting))[1] == "not_an_open_order"
    assert refusal(assign(world, finished, waiting))[1] == "not_an_open_order"
    assert (walk_ins_of(world).count(), Card.of(world.tenant).count()) == (1, 1)


@pytest.mark.parametrize("clue", ["phone", "account"])
def test_a_cashier_is_offered_the_order_that_a_payment_is_likely_for(world, order, clue):
    checkout, other = order(), order(phone="0722 000 111")
    typed = {"phone": {"phone": PHONE}, "account": {"account": checkout.code[:-1]}}[clue]
    payment, cashier = pay(world, amount=20_00, **typed), Operator(world.cashier)

    inbox = text_of(cashier.open("payment_inbox"))
    assert (f"Assign to hotspot order {checkout.code}" in inbox, other.code in inbox) == (
        True,
        False,
    )
    assert "No hotspot order" in text_of(cashier.submit("order_assign", payment.id, code="BCD"))
    cashier.submit("order_assign", payment.id, code=checkout.code.lower())

    assert_one_walk_in_has_its_voucher(world, checkout)


def test_only_an_order_that_was_never_paid_is_deleted(world, mpesa, daraja, order):
    _abandoned, paid_late = order(), order()
    asked = ask(world, mpesa, world.subscriber())
    prune_after(days=89)
    daraja.pay(20, paid_late.code)

    prune_after(days=91)

    assert set(Checkout.of(world.tenant)) == {paid_late, asked}


def test_a_payment_for_a_deleted_order_waits_in_suspense(world, daraja, order):
    order()
    prune_after(days=91)

    daraja.approve(*daraja.prompts)

    payment = Payment.of(world.tenant).get()
    assert (payment.shown_reason, payment.amount) == ("no_subscriber", 20_00)


def test_a_flood_of_orders_is_cut_to_the_newest_once_a_pull_cannot_find_their_payments(
    world, order, monkeypatch
):
    monkeypatch.setattr(unpaid_orders, "MOST_KEPT", 3)
    monkeypatch.setattr(unpaid_orders, "DELETED_AT_ONCE", 2)
    orders = [order(browser=key()) for _order in range(10)]

    prune_after(days=2)
    assert Checkout.of(world.tenant).count() == 10
    prune_after(days=4)
    assert set(Checkout.of(world.tenant)) == set(orders[-3:])
