import time
from datetime import timedelta
from functools import partial

import pytest

from activations.models import Activation, Subscription
from activations.plans import edit_plan
from books.reconciliation import reconcile
from core import clock
from core.jobs import claim
from demo.standins.server import Reply
from demo.standins.stripe import event
from payments.models import Payment
from payments.providers import sending, tasks
from payments.providers.backends import daraja as daraja_client
from payments.providers.checkouts import CheckoutPlan
from payments.providers.models import Checkout
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of
from tests.support.node import eventually
from tests.support.providers import PHONE, ask, connect, pull_and_book, send_checkouts
from tests.support.racing import at_once
from webhooks.models import Delivery
from webhooks.services import add_endpoint


@pytest.fixture
def ann(world):
    return world.subscriber(username="ann", phone=PHONE)


def shown(world, checkout):
    return ok(world.api().get(f"checkouts/{checkout.id}"))


def later(**span):
    return clock.fixed_at(clock.now() + timedelta(**span))


def prompted(world, mpesa, daraja, subscriber, *amount, **details):
    checkout = ask(world, mpesa, subscriber, *amount, **details)
    send_checkouts()
    return checkout, daraja.prompts[-1]


def test_one_key_prompts_once_and_its_payment_settles_it(world, mpesa, daraja, ann):
    add_endpoint(world.actor(), url="https://receiver.invalid/", events=["checkout.paid"])
    body = {"request_id": key(), "provider_id": mpesa.id, "user_id": ann.id, "amount": "500"}
    statuses = []
    for _attempt in range(3):
        statuses.append((answer := world.api().post("checkouts", **body)).status_code)
        send_checkouts()
    [prompt] = daraja.prompts
    assert (statuses, prompt.phone, prompt.amount) == ([202, 200, 200], "254712345678", 500)

    daraja.approve(prompt)

    checkout = ok(world.api().get(f"checkouts/{answer.json()['checkout_id']}"))
    assert (checkout["status"], checkout["url"]) == ("paid", None)
    assert checkout["payment_id"] == Payment.of(world.tenant).get().id
    assert (world.balance(ann), Delivery.of(world.tenant).count()) == (500_00, 1)


@pytest.mark.parametrize("first", ["result", "confirmation", "pull", "gateway"])
def test_whichever_road_comes_first_buys_the_plan_once(world, mpesa, daraja, ann, first):
    plan = world.plan(price=500_00)
    checkout, prompt = prompted(world, mpesa, daraja, ann, purchase=CheckoutPlan(plan.id))
    paid = daraja.take(prompt.amount, prompt.account, prompt.phone)
    body = {"method": "mpesa", "reference": paid.receipt, "amount": 500, "account": paid.account}
    roads = {
        "result": lambda: daraja.report(prompt, paid),
        "confirmation": lambda: daraja.confirm(paid),
        "pull": pull_and_book,
        "gateway": lambda: ok(world.api(world.gateway).do("payments", **body)),
    }

    roads.pop(first)()
    assert shown(world, checkout)["status"] == "paid"
    for road in roads.values():
        road()

    assert shown(world, checkout)["activation_id"] == Activation.of(world.tenant).get().id
    assert (world.balance(ann), Payment.of(world.tenant).count()) == (0, 1)
    assert not Subscription.of(world.tenant).get().auto_renew


@pytest.mark.django_db(transaction=True)
@pytest.mark.usefixtures("books_in_order")
def test_a_result_and_a_confirmation_that_race_buy_once(world, mpesa, daraja):
    plan = world.plan(price=200_00)
    for _round in range(4):
        subscriber = world.subscriber()
        _checkout, prompt = prompted(
            world, mpesa, daraja, subscriber, purchase=CheckoutPlan(plan.id)
        )
        paid = daraja.take(prompt.amount, prompt.account, prompt.phone)
        assert (
            at_once([partial(daraja.report, prompt, paid), partial(daraja.confirm, paid)])
            == [200] * 2
        )
        assert (world.balance(subscriber), subscriber.activations.count()) == (300_00, 1)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("to_the_plain_url", [False, True])
def test_a_result_may_come_before_the_prompts_own_reply(
    world, mpesa, daraja, ann, to_the_plain_url
):
    def answer_first(request):
        if request.method == "POST":
            [prompt] = daraja.prompts
            if to_the_plain_url:
                prompt.callback_url = daraja.confirmation_url
            at_once([lambda: daraja.report(prompt, daraja.take(500, prompt.account, prompt.phone))])

    daraja.before_reply = answer_first
    checkout, _prompt = prompted(world, mpesa, daraja, other := world.subscriber())

    assert (shown(world, checkout)["status"], world.balance(other)) == ("paid", 500_00)


def test_a_result_for_no_checkout_goes_to_suspense_and_not_to_the_phone(world, mpesa, daraja, ann):
    _checkout, prompt = prompted(world, mpesa, daraja, world.subscriber())
    prompt.id, prompt.callback_url = "ws_CO_unknown", daraja.confirmation_url
    daraja.report(prompt, daraja.take(500, "", prompt.phone))
    assert (Payment.of(world.tenant).get().status, world.balance(ann)) == ("unassigned", 0)


def test_a_prompt_that_timed_out_is_not_sent_again_and_still_counts(
    world, mpesa, daraja, ann, monkeypatch
):
    daraja.cancel(prompted(world, mpesa, daraja, ann)[1])  # so that a token is in hand
    monkeypatch.setattr(daraja_client, "call", partial(daraja_client.call, deadline_seconds=0.5))
    daraja.before_reply = lambda _request: time.sleep(1)
    checkout = ask(world, mpesa, ann)
    send_checkouts()
    for seconds, status in [(10, "pending"), (100, "pending"), (200, "failed")]:
        with later(seconds=seconds):
            send_checkouts()
        assert shown(world, checkout)["status"] == status
    assert len(daraja.prompts) == 2

    daraja.approve(daraja.prompts[1])

    assert (shown(world, checkout)["status"], world.balance(ann)) == ("paid", 500_00)


def test_a_worker_that_dies_after_prompting_is_not_followed_by_a_second_prompt(
    world, mpesa, daraja, ann, monkeypatch
):
    def die_afterwards(*arguments, real=daraja_client.DarajaClient.post):
        real(*arguments)
        raise SystemExit

    ask(world, mpesa, ann)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(daraja_client.DarajaClient, "post", die_afterwards)
        send_checkouts()
    with later(seconds=91):
        sending.send_or_expire(claim(Checkout.unscoped.all(), sending.LEASE))
    assert len(daraja.prompts) == 1


def test_a_checkout_that_waited_too_long_prompts_nobody(world, mpesa, daraja, ann):
    checkout = ask(world, mpesa, ann)
    with later(seconds=121):
        send_checkouts()
    assert (shown(world, checkout)["status"], daraja.prompts) == ("failed", [])


def test_an_expired_token_is_renewed_and_the_phone_prompted_once(world, mpesa, daraja, ann):
    for count in (1, 2, 3):
        daraja.token = "" if count == 3 else daraja.token
        daraja.cancel(prompted(world, mpesa, daraja, ann)[1])
        assert len(daraja.prompts) == count
    assert [request.method for request in daraja.requests].count("GET") == 2


def test_a_refusal_or_a_cancelled_prompt_fails_and_says_why(world, mpesa, daraja, ann):
    cancelled, prompt = prompted(world, mpesa, daraja, ann)
    daraja.cancel(prompt)
    daraja.passkey = "changed"
    refused, _prompt = prompted(world, mpesa, daraja, ann)

    for checkout, why in [(cancelled, "cancelled by user"), (refused, "Wrong credentials")]:
        assert shown(world, checkout)["status"] == "failed"
        assert why in shown(world, checkout)["problem"]


@pytest.mark.usefixtures("books_in_order")
def test_the_price_that_was_shown_is_the_price(world, mpesa, daraja, ann):
    plan = world.plan(price=500_00)
    _checkout, prompt = prompted(world, mpesa, daraja, ann, purchase=CheckoutPlan(plan.id))
    world.deposit(ann, 1000_00)
    edit_plan(world.actor(), plan.id, price=900_00)

    daraja.approve(prompt)

    assert (ann.activations.get().amount, world.balance(ann)) == (500_00, 1000_00)


@pytest.mark.usefixtures("books_in_order")
def test_paid_in_time_it_buys_a_plan_that_was_retired_meanwhile(world, mpesa, daraja, ann):
    plan = world.plan(price=500_00)
    _checkout, prompt = prompted(world, mpesa, daraja, ann, purchase=CheckoutPlan(plan.id))
    edit_plan(world.actor(), plan.id, retired=True)

    daraja.approve(prompt)

    assert (ann.activations.get().plan, world.balance(ann)) == (plan, 0)


@pytest.mark.parametrize(("days", "price"), [(30, 500_00), (32, 900_00)])
def test_its_price_holds_no_longer_than_an_old_price(world, mpesa, daraja, ann, days, price):
    plan = world.plan(price=500_00)
    checkout = ask(world, mpesa, ann, purchase=CheckoutPlan(plan.id))
    edit_plan(world.actor(), plan.id, price=900_00)

    with later(days=days):
        daraja.pay(900, checkout.code)

    assert ann.activations.get().amount == price


@pytest.mark.parametrize("obstacle", ["retired", "another plan", "too little"])
def test_what_cannot_be_bought_stays_in_the_wallet(world, mpesa, daraja, ann, obstacle):
    plan = world.plan(price=501_00 if obstacle == "too little" else 500_00)
    checkout, prompt = prompted(world, mpesa, daraja, ann, purchase=CheckoutPlan(plan.id))
    if obstacle == "retired":
        edit_plan(world.actor(), plan.id, retired=True)
    elif obstacle == "another plan":
        world.activate(ann, world.plan())

    with later(hours=1 if obstacle == "retired" else 0):
        daraja.approve(prompt)

    assert (world.balance(ann), ann.activations.filter(plan=plan).count()) == (500_00, 0)
    assert shown(world, checkout)["status"] == "paid"
    assert "stays in the wallet" in shown(world, checkout)["problem"]


def test_a_code_that_is_used_again_is_a_plain_top_up(world, mpesa, daraja, ann):
    plan = world.plan(price=500_00, duration=1)
    _checkout, prompt = prompted(world, mpesa, daraja, ann, purchase=CheckoutPlan(plan.id))
    daraja.approve(prompt)
    daraja.pay(600, prompt.account.lower())  # the exact price would buy it again, as any payment
    assert (world.balance(ann), ann.activations.count()) == (600_00, 1)


def test_a_receipt_that_a_cashier_typed_first_settles_the_checkout(world, mpesa, daraja, ann):
    checkout, prompt = prompted(world, mpesa, daraja, ann)
    paid = daraja.take(500, prompt.account)
    world.deposit(ann, 500_00, by=world.cashier, method="M-Pesa", reference=paid.receipt)
    daraja.report(prompt, paid)
    assert (shown(world, checkout)["status"], world.balance(ann)) == ("paid", 500_00)


def confirmed_without_its_code(world, mpesa, daraja, subscriber, plan, account):
    """A checkout for `plan` whose payment has come under `account`, and a call of its result."""
    checkout, prompt = prompted(world, mpesa, daraja, subscriber, purchase=CheckoutPlan(plan.id))
    daraja.confirm(paid := daraja.take(500, account))
    return checkout, partial(daraja.report, prompt, paid)


@pytest.mark.parametrize("account", ["ann", "nobody"])
@pytest.mark.usefixtures("books_in_order")
def test_a_payment_that_came_without_its_code_buys_the_plan_at_the_result(
    world, mpesa, daraja, ann, account
):
    plan = world.plan(price=200_00)
    checkout, report = confirmed_without_its_code(world, mpesa, daraja, ann, plan, account)

    assert [report(), report()] == [200, 200]

    assert shown(world, checkout)["activation_id"] == ann.activations.get().id
    assert (world.balance(ann), Payment.of(world.tenant).get().status) == (300_00, "credited")


@pytest.mark.parametrize("meanwhile", ["sold", "returned"])
def test_a_late_result_does_not_spend_other_money(world, mpesa, daraja, ann, meanwhile):
    plan = world.plan(price=500_00)
    world.deposit(ann, 700_00)
    checkout, report = confirmed_without_its_code(world, mpesa, daraja, ann, plan, "ann")
    if meanwhile == "sold":
        ok(world.api().do(f"users/{ann.id}/activation", plan_id=plan.id))
    else:
        ok(world.api().do(f"payments/{Payment.of(world.tenant).get().id}/return"))

    report()

    assert (shown(world, checkout)["status"], world.balance(ann)) == ("paid", 700_00)


def test_a_late_result_takes_nothing_from_another_subscriber(world, mpesa, daraja, ann):
    plan, bob = world.plan(price=500_00), world.subscriber(username="bob")
    confirmed_without_its_code(world, mpesa, daraja, ann, plan, "bob")[1]()
    assert (world.balance(bob), Activation.of(world.tenant).count()) == (500_00, 0)


@pytest.mark.usefixtures("books_in_order")
def test_a_late_result_leaves_a_lookalike_to_a_person_whose_assigning_buys_the_plan(
    world, mpesa, daraja, ann
):
    plan = world.plan(price=500_00)
    checkout, report = confirmed_without_its_code(world, mpesa, daraja, ann, plan, "nobody")
    world.deposit(ann, 500_00, by=world.cashier, method="M-Pesa", reference="MISTYPED1")

    report()
    payment = Payment.of(world.tenant).get()
    assert (payment.status, ann.activations.count()) == ("unassigned", 0)

    ok(world.api().do(f"payments/{payment.id}/assign", user_id=ann.id))
    assert shown(world, checkout)["activation_id"] == ann.activations.get().id


@pytest.mark.parametrize(
    ("wrong", "answer"),
    [
        ({"amount": "10.50"}, (400, "invalid")),
        ({"phone": "+44 7700 900123"}, (400, "invalid")),
        ({"replace_plan": True}, (400, "invalid")),
        ({"provider_id": 10**9}, (404, "not_found")),
        ({"plan_id": 10**9}, (404, "not_found")),
    ],
)
def test_what_cannot_be_asked_for_is_refused(world, mpesa, ann, wrong, answer):
    body = {"provider_id": mpesa.id, "user_id": ann.id, "amount": "10", **wrong}
    assert refusal(world.api().do("checkouts", **body)) == answer
    assert not Checkout.of(world.tenant).exists()


def test_a_provider_without_keys_and_a_plan_that_is_not_theirs_to_sell(world, mpesa, daraja, ann):
    body = {"user_id": ann.id, "amount": "10"}
    keyless, plan = (
        connect(world, daraja, passkey="", shortcode="600200"),
        world.plan(sold_by=["owner"]),
    )
    cashier = world.api(world.cashier)

    assert (
        refusal(cashier.do("checkouts", provider_id=keyless.id, **body))[1] == "provider_not_ready"
    )
    assert cashier.do("checkouts", provider_id=mpesa.id, plan_id=plan.id, **body).status_code == 403


def test_prompts_are_limited_by_phone_in_any_spelling_and_by_caller(world, mpesa, ann):
    def status(phone, by=None, request_id=None):
        body = {"provider_id": mpesa.id, "user_id": ann.id, "amount": 10, "phone": phone}
        return world.api(by).post("checkouts", request_id=request_id or key(), **body).status_code

    with later():
        assert [status(PHONE, request_id=f"k{n}") for n in range(5)] == [202] * 5
        assert status("+254712345678", world.cashier) == 429
        assert status(PHONE, request_id="k4") == 200
        assert [status(f"07000000{n:02}") for n in range(56)] == [202] * 55 + [429]
        assert status("0733000000", world.cashier) == 202


def test_a_stripe_checkout_gives_one_page_however_often_stripe_fails(
    world, card_provider, stripe, ann
):
    checkout = ask(world, card_provider, ann)
    for seconds, reply in enumerate([Reply(500, {"error": {}}), Reply(200, "<html>"), None]):
        assert shown(world, checkout)["url"] is None
        stripe.before_reply = lambda _request, reply=reply: reply
        with later(seconds=seconds * 10):
            send_checkouts()

    [session] = stripe.sessions.values()
    assert (shown(world, checkout)["url"], len(stripe.requests)) == (session["url"], 3)
    stripe.pay(session)
    assert (shown(world, checkout)["status"], world.balance(ann)) == ("paid", 500_00)


def test_a_session_that_expires_or_is_refused_fails(world, card_provider, stripe, ann):
    checkouts = [ask(world, card_provider, ann, amount) for amount in (500_00, 10)]
    send_checkouts()
    stripe.send(event("checkout.session.expired", *stripe.sessions.values()))
    assert [shown(world, checkout)["status"] for checkout in checkouts] == ["failed"] * 2


@pytest.mark.django_db(transaction=True)
def test_a_provider_that_hangs_holds_up_no_other(world, mpesa, daraja, card_provider, stripe):
    is_released = []
    stripe.before_reply = lambda _request: eventually(lambda: is_released) and None
    for _stuck in range(tasks.SENDERS + 1):
        ask(world, card_provider, world.subscriber())
    ask(world, mpesa, world.subscriber())
    try:
        eventually(lambda: tasks.send_checkouts() is None or daraja.prompts, seconds=10)
    finally:
        is_released.append(True)
        eventually(lambda: not tasks.send_checkouts() and not tasks._in_flight)
    assert len(stripe.sessions) == tasks.SENDERS + 1


def test_a_cashier_asks_for_a_plan_at_the_price_on_the_form(world, mpesa, daraja, ann):
    cashier, plan = Operator(world.cashier), world.plan(price=500_00)
    fields = {"provider_id": mpesa.id, "plan": f"{plan.id}-{plan.price}"}
    assert "Waiting" in text_of(cashier.submit("request_payment", ann.id, **fields))
    send_checkouts()
    daraja.approve(*daraja.prompts)
    assert ann.activations.get().plan == plan

    edit_plan(world.actor(), plan.id, price=900_00)
    assert "price has changed" in text_of(cashier.submit("request_payment", ann.id, **fields))


def test_reconcile_finds_a_checkout_that_bought_at_another_price(world, mpesa, daraja, ann):
    purchase = CheckoutPlan(world.plan(price=500_00).id)
    daraja.approve(prompted(world, mpesa, daraja, ann, purchase=purchase)[1])

    Checkout.of(world.tenant).update(price=400_00)
    assert [finding.table for finding in reconcile(world.tenant)] == ["checkouts"]
    Checkout.of(world.tenant).update(price=500_00)
