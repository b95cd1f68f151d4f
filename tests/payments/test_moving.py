"""Ann pays to Ben's account by mistake, and an owner mends that in one step."""

import json
from functools import partial

import pytest
from django.db import connection

from activations.models import Subscription
from activations.offers import Order
from activations.renewals import set_renewal
from activations.services import activate
from books.reconciliation import reconcile
from core import triggers
from payments.models import PaymentMove
from tests.payments.support import account, assert_in_order, pay, taken
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of
from tests.support.racing import at_once, statuses
from wallets.tenders import Tender
from webhooks.services import add_endpoint


@pytest.fixture
def plan(world):
    return world.plan(name="Home", price=50_00)


def customer(world, plan, name):
    user = world.subscriber(username=name)
    set_renewal(world.actor(), subscriber_id=user.id, renewal_plan_id=plan.id, auto_renew=True)
    return user


@pytest.fixture
def ann(world, plan):
    return customer(world, plan, "ann")


@pytest.fixture
def ben(world, plan):
    return customer(world, plan, "ben")


def has_plan(user):
    return Subscription.unscoped.get(subscriber=user).activation_id is not None


def move(world, line_id, to, **body):
    return world.api().do(f"journal/{line_id}/move", user_id=to.id, **body)


def test_one_call_takes_bens_plan_back_and_renews_ann(world, ann, ben):
    world.deposit(ben, 20_00)
    payment = pay(world, "R1", 50_00, "ben")
    assert has_plan(ben)

    first, again = (ok(move(world, payment.line_id, ann, request_id="k")) for _ in range(2))

    payment.refresh_from_db()
    assert (first["refunded"], first["from_user_id"], again) == (
        "50.00", ben.id, {**first, "replay": True},
    )  # fmt: skip
    assert first["activation_id"] == Subscription.unscoped.get(subscriber=ann).activation_id
    assert (has_plan(ann), has_plan(ben), payment.subscriber) == (True, False, ann)
    assert (world.balance(ann), world.balance(ben), taken(world)) == (0, 20_00, 70_00)
    assert_in_order(world)


def test_money_that_ben_held_with_renewal_off_is_his_again(world, ann, ben):
    set_renewal(world.actor(), subscriber_id=ben.id, auto_renew=False)
    world.deposit(ben, 50_00)
    payment = pay(world, "R1", 50_00, "ben")
    assert has_plan(ben)

    ok(move(world, payment.line_id, ann))

    assert (has_plan(ben), world.balance(ben), has_plan(ann)) == (False, 50_00, True)
    assert_in_order(world)


def test_ben_is_still_renewed_by_his_own_money(world, plan, ann, ben):
    ok(move(world, pay(world, "R1", 50_00, "ben").line_id, ann))
    kept = Subscription.unscoped.get(subscriber=ben)
    assert (kept.auto_renew, kept.renewal_plan, kept.renewal_hold) == (True, plan, "")


def test_ben_keeps_the_plan_if_he_has_paid_for_it_since(world, ann, ben):
    wrong = pay(world, "R1", 50_00, "ben")
    pay(world, "R2", 50_00, "ben")
    assert ok(move(world, wrong.line_id, ann))["refunded"] == "0.00"
    assert (has_plan(ann), has_plan(ben), world.balance(ben)) == (True, True, 0)


@pytest.mark.parametrize("how", ["deposit", "sale"])
def test_cash_that_was_typed_for_ben_moves_and_stays_in_its_drawer(world, plan, ann, ben, how):
    order, cashier = Order(ben.id, plan.id), world.actor(world.cashier)
    if how == "deposit":
        line = world.deposit(ben, 50_00, by=world.cashier)
        activate(cashier, request_id=key(), order=order)
    else:
        line = activate(cashier, request_id=key(), order=order, tender=Tender()).record.line

    ok(move(world, line.id, ann))

    assert (has_plan(ann), has_plan(ben), account(world, "sales")) == (True, False, 50_00)
    assert ok(world.api(world.cashier).do("shifts/close", counted=50))["difference"] == "0.00"
    assert_in_order(world)


def test_money_that_cannot_be_got_back_moves_nothing_unless_a_debt_is_allowed(world, ann, ben):
    payment = pay(world, "R1", 80_00, "ben")
    ok(world.api().do(f"users/{ben.id}/withdraw", amount=30))
    lines = world.lines.count()

    refused = move(world, payment.line_id, ann)
    assert (refused.status_code, world.lines.count(), has_plan(ben)) == (402, lines, True)
    assert "30.00" in refused.json()["message"]

    ok(move(world, payment.line_id, ann, allow_debt=True))
    assert (world.balance(ann), world.balance(ben), has_plan(ben)) == (30_00, -30_00, False)
    assert_in_order(world)


def test_a_refusal_for_ann_leaves_bens_plan_alone(world, ann, ben):
    line_id = pay(world, "R1", 50_00, "ben").line_id
    gone = world.subscriber(enabled=False)
    assert refusal(move(world, line_id, gone)) == (422, "subscriber_disabled")
    assert refusal(move(world, line_id, ben))[0] == 400
    assert refusal(move(world, line_id, ann, expected_refund=0)) == (422, "offer_changed")
    assert refusal(move(world, world.deposit(world.reseller, 5).id, ann))[1] == "not_movable"
    assert (has_plan(ben), world.lines.filter(kind="refund").count()) == (True, 0)


def test_of_moves_that_come_at_once_one_happens(transactional_db, world, plan, ann, ben):
    line_id, cal = pay(world, "R1", 50_00, "ben").line_id, customer(world, plan, "cal")
    world.api()
    answers = at_once(partial(move, world, line_id, to) for to in (ann, cal, ann, cal))
    assert statuses(answers) == {200: 1, 409: 3}
    assert (has_plan(ann) + has_plan(cal), has_plan(ben), taken(world)) == (1, False, 50_00)
    assert_in_order(world)


def test_the_move_is_announced_and_reconcile_proves_its_refunds(world, ann, ben):
    line_id = pay(world, "R1", 50_00, "ben").line_id
    endpoint = add_endpoint(world.actor(), url="https://receiver.invalid/")

    for _ in range(2):
        ok(move(world, line_id, ann, request_id="k"))

    bodies = [json.loads(delivery.body) for delivery in endpoint.deliveries.all()]
    [moved] = [body["data"] for body in bodies if body["type"] == "payment.moved"]
    assert (moved["request_id"], moved["user_id"], moved["from_user_id"]) == ("k", ann.id, ben.id)
    assert_in_order(world)
    connection.check_constraints()
    triggers.remove()
    PaymentMove.unscoped.update(refunded=1)
    triggers.install()
    assert [found.what for found in reconcile(world.tenant)] == ["refunded"]


def test_the_cashier_is_told_what_to_do_and_the_owner_sees_what_will_happen(world, ann, ben):
    payment = pay(world, "R1", 50_00, "ben")
    cashier, owner, line_id = Operator(world.cashier), Operator(world.owner), payment.line_id
    advice = f"ask an owner to move receipt {line_id}"
    typed = {"amount": "50", "method": "mpesa", "reference": "R1"}

    assert advice in text_of(cashier.open("payment", payment.id))
    assert advice in text_of(cashier.submit("deposit", ann.id, **typed))
    for page in (owner.open("payment", payment.id), owner.open("correct", line_id)):
        assert f"/journal/{line_id}/move/" in page.text

    short = world.api().do(f"journal/{line_id}/correction", amount=50, user_id=ann.id)
    assert (short.status_code, "move the payment" in short.json()["message"]) == (402, True)

    asked = owner.fill(owner.open("payment_move", line_id), username="ann")
    assert ("Home" in text_of(asked), has_plan(ben)) == (True, True)
    done = text_of(owner.fill(asked, step="confirm"))

    assert "Moved $50.00 from ben to ann" in done
    assert (has_plan(ann), has_plan(ben)) == (True, False)
