"""Anyone pays for an account by its username or phone, and learns nothing about it."""

import re
from datetime import timedelta

import pytest

from core import clock
from payments.models import Payment
from payments.providers import public_limits
from payments.providers.models import Checkout
from payments.providers.tasks import prune_unpaid_orders, prune_unpaid_walk_ins
from tenants.rate_limits import RateLimit
from tests.portal.test_buying import lapse
from tests.support.console import Markup, Operator, text_of
from tests.support.portal import Visitor, words
from tests.support.providers import PHONE, send_checkouts
from wallets.models import Subscriber

pytestmark = pytest.mark.usefixtures("books_in_order")
PAYER = "0733000111"


def pay_for(world, mpesa, account, phone=PAYER, **options):
    fields = {"account": account, "amount": "1500", "phone": phone, "provider_id": mpesa.id}
    return Visitor(world.tenant, **options).submit("pay_for_account", **fields)


def test_the_first_page_leads_to_paying_for_an_account_and_not_to_a_bundle(world, mpesa):
    world.plan(price=20_00)
    visitor = Visitor(world.tenant)
    page = visitor.open("home")
    [main] = [tag for _name, tag in Markup(page).tags if "primary" in tag.get("class", "")]
    assert main["href"] == visitor.url("pay_for_account")
    assert "It does not renew home internet" in words(page)


@pytest.mark.parametrize("account", [" ANN ", "+254 712 345678"])
def test_it_renews_the_account_that_is_named(world, mpesa, daraja, ann, account):
    lapse(world, ann, world.plan(price=1500_00))
    pay_for(world, mpesa, account)
    send_checkouts()
    daraja.approve(*daraja.prompts)
    assert (ann.activations.count(), world.balance(ann)) == (2, 0)


def test_every_name_gets_the_same_pages_and_no_payment_is_refused(world, mpesa, daraja, ann):
    world.subscriber(username="off", enabled=False)
    for _twin in range(2):
        world.subscriber(phone="0799000999")
    seen = set()
    for account in ("ann", "nobody", "off", "0799000999"):
        waiting = pay_for(world, mpesa, account)
        send_checkouts()
        prompt = daraja.prompts[-1]
        receipt = daraja.approve(prompt).receipt
        paid = Visitor(world.tenant).get(waiting.wsgi_request.path)
        text = re.sub(
            rf"\b({account}|{prompt.account}|{receipt})\b", "", words(waiting) + words(paid)
        )
        seen.add((waiting.status_code, paid.status_code, text))

    assert len(seen) == 1
    assert "We have received KES 1,500.00" in text
    statuses = list(Payment.of(world.tenant).order_by("id").values_list("status", flat=True))
    assert statuses == ["credited"] + ["unassigned"] * 3


def test_it_never_prompts_the_phone_on_file(world, mpesa, ann):
    pages = [pay_for(world, mpesa, account, phone="") for account in ("ann", "nobody")]
    assert {(page.status_code, "M-Pesa number" in words(page)) for page in pages} == {(400, True)}
    assert 'value="ann"' in pages[0].text
    assert "+254712345678" in words(pay_for(world, mpesa, PHONE, phone=""))


def test_a_cashier_sees_what_was_mistyped_and_whose_it_likely_is(world, mpesa, daraja, ann):
    pay_for(world, mpesa, "annn")
    send_checkouts()
    daraja.approve(*daraja.prompts)
    shown = text_of(Operator(world.cashier).open("payment", Payment.unscoped.get().id))
    assert ("Account typed annn" in shown, "Assign to ann" in shown) == (True, True)
    assert " annn " in text_of(Operator(world.cashier).open("payment_inbox"))


@pytest.mark.parametrize(
    "name", ["PROMPTS_BY_NETWORK", "DAILY_PROMPTS_BY_PHONE", "PROMPTS_BY_TENANT"]
)
def test_past_a_limit_on_prompts_it_is_paid_by_hand(world, mpesa, daraja, ann, monkeypatch, name):
    limit = getattr(public_limits, name)
    monkeypatch.setattr(public_limits, name, RateLimit(limit.name, 1, limit.window, ""))
    pages = [pay_for(world, mpesa, "ann") for _try in range(2)]
    send_checkouts()
    code = Checkout.unscoped.latest("id").code
    assert (len(daraja.prompts), code in words(pages[1])) == (1, True)

    daraja.pay(1500, code)
    assert world.balance(ann) == 1500_00


def test_unpaid_ones_are_deleted_and_their_subscriber_is_not(world, mpesa, ann):
    for account in ("ann", "nobody"):
        pay_for(world, mpesa, account)
    with clock.fixed_at(clock.now() + timedelta(days=91)):
        send_checkouts()
        prune_unpaid_walk_ins()
        prune_unpaid_orders()
    assert (Checkout.unscoped.count(), Subscriber.unscoped.get()) == (0, ann)
