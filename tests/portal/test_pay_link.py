"""A subscriber's own link takes money for their next period, and opens nothing else."""

import logging
import re
from datetime import timedelta

import pytest
from django.test import Client

from activations.models import Subscription
from activations.pauses import pause
from activations.plans import edit_plan
from activations.renewals import set_renewal
from core import clock
from payments.providers.models import Checkout, Provider
from radius.connections import connection_of
from tenants.addresses import public_origin
from tenants.services import edit_tenant
from tests.portal.test_buying import lapse, plan  # noqa: F401
from tests.support.api import key
from tests.support.portal import Visitor, link_of, owe, words
from tests.support.providers import PHONE, send_checkouts
from tests.support.world import World
from wallets.models import Subscriber
from wallets.pay_links import pay_url
from wallets.subscribers import edit_subscriber
from xradius.logs import Formatter

pytestmark = pytest.mark.usefixtures("books_in_order")


@pytest.fixture
def lapsed(world, ann, plan):  # noqa: F811
    lapse(world, ann, plan)
    return plan


def open_link(subscriber, **options):
    visitor = Visitor(subscriber.tenant, **options)
    return visitor, visitor.get(link_of(subscriber), follow=True)


def state(world, subscriber):
    return connection_of(world.actor(), subscriber.id).state


def test_it_is_short_random_costs_no_query_and_is_null_while_the_portal_is_off(
    world, ann, django_assert_num_queries
):
    tenant, ben = edit_tenant(world.actor()), world.subscriber()
    with django_assert_num_queries(0):
        links = {pay_url(tenant, subscriber) for subscriber in (ann, ben)}
    assert [bool(re.fullmatch(r"http://[\d.:]+/p/[a-z2-7]{16}", link)) for link in links] == [1, 1]

    path = link_of(ann)
    assert pay_url(edit_tenant(world.actor(), portal_enabled=False), ann) is None
    assert Client().get(path).status_code == 404


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        (
            {"PUBLIC_URL": "https://pay.example", "TENANT_DOMAIN": "b.example"},
            "https://pay.example",
        ),
        ({"TENANT_DOMAIN": "isp.example", "BEHIND_TLS_PROXY": True}, "https://{}.isp.example"),
        ({"ALLOWED_HOSTS": ["a.example"], "BEHIND_TLS_PROXY": True}, "https://a.example"),
        ({"ALLOWED_HOSTS": ["10.0.0.2"], "LISTEN_URL": "http://0.0.0.0:81"}, "http://10.0.0.2:81"),
        ({"ALLOWED_HOSTS": ["*"], "LISTEN_URL": "http://0.0.0.0:81"}, "http://127.0.0.1:81"),
    ],
)
def test_its_host_needs_no_request(world, settings, given, origin):
    for name, value in given.items():
        setattr(settings, name, value)
    assert public_origin(world.tenant) == origin.format(world.tenant.slug)


def test_a_new_phone_replaces_it_for_good_and_a_new_spelling_does_not(world, ann):
    links = [link_of(ann)]
    for phone in ("+254712345678", "0733000111", PHONE):
        edit_tenant(world.actor(), country="KE")
        edit_subscriber(world.actor(), ann.id, phone=phone)
        links.append(link_of(ann))
    assert (links[0] == links[1], len(set(links))) == (True, 3)


@pytest.mark.parametrize(("phone", "is_replaced"), [("", True), (PHONE, False)])
def test_a_new_email_replaces_it_for_someone_with_no_phone(world, phone, is_replaced):
    ben = world.subscriber(phone=phone, email="bem@example.com")
    before = link_of(ben)
    edit_subscriber(world.actor(), ben.id, email="ben@example.com")
    assert (link_of(ben) != before) is is_replaced


@pytest.mark.parametrize("other_tenants", [0, 1])
def test_an_old_link_and_a_wrong_one_get_the_same_page(world, mpesa, ann, lapsed, other_tenants):
    for _tenant in range(other_tenants):
        World()
    visitor, form = open_link(ann)
    old = link_of(ann)
    edit_subscriber(world.actor(), ann.id, phone="0733000111")

    pages = [
        visitor.get(path) for path in (old, "/p/" + "a" * 16, "/p/short", f"{old}/checkouts/k")
    ]
    pages.append(visitor.fill(form, provider_id=mpesa.id))

    assert len({(page.status_code, page.text) for page in pages}) == 1
    assert (pages[0].status_code, "Ann" in pages[0].text) == (404, False)
    assert not Checkout.unscoped.exists()


def test_it_shows_a_first_name_the_plan_its_end_and_the_amount_and_no_more(
    world, mpesa, ann, lapsed
):
    edit_subscriber(world.actor(), ann.id, username="zk4471", phone="0722999111")
    world.deposit(ann, 400_50)
    visitor, page = open_link(ann)
    waiting = visitor.fill(page, provider_id=mpesa.id)

    for fact in ("Hello, Ann", "Your plan has ended Home Expiry:", "To get online KES 1,100.00"):
        assert fact in words(page)
    for private in ("Wairimu", "zk4471", "400.50", "722999"):
        assert private not in page.text + waiting.text
    assert not visitor.is_signed_in


def test_no_referer_provider_or_log_gets_it(world, card_provider, stripe, ann, lapsed):
    visitor, form = open_link(ann)
    waiting = visitor.fill(form, provider_id=card_provider.id)
    send_checkouts()
    token = link_of(ann).removeprefix("/p/")
    record = logging.makeLogRecord({"msg": f"Internal Server Error: {link_of(ann)}"})

    assert {page["Referrer-Policy"] for page in (form, waiting)} == {"no-referrer"}
    [session] = stripe.sessions.values()
    assert token not in f"{session} {Formatter().format(record)}"


@pytest.mark.parametrize("provider", ["mpesa", "card_provider"])
def test_paying_what_it_asks_connects_a_debtor_by_any_provider_even_after_a_price_rise(
    world, ann, lapsed, daraja, stripe, provider, request
):
    provider_id = request.getfixturevalue(provider).id
    owe(world, ann, 200_00)
    visitor, form = open_link(ann)
    for _tap in range(2):
        visitor.cookies.clear()  # it needs none
        waiting = visitor.fill(form, provider_id=provider_id)
    send_checkouts()
    edit_plan(world.actor(), lapsed.id, price=1900_00, price_now=True)

    for prompt in daraja.prompts:
        assert prompt.phone == "254712345678"
        daraja.approve(prompt)
    for session in list(stripe.sessions.values()):
        stripe.pay(session)

    shown = words(visitor.get(waiting.wsgi_request.path))
    assert ("We have received KES 1,700.00" in shown, "Ready to connect" in shown) == (True, True)
    assert (state(world, ann), world.balance(ann), ann.activations.count()) == ("can_connect", 0, 2)
    assert Subscription.of(world.tenant).get().auto_renew


def test_a_checkout_that_is_paid_late_holds_no_price_and_says_what_is_missing(
    world, mpesa, daraja, ann, lapsed
):
    visitor, form = open_link(ann)
    waiting = visitor.fill(form, provider_id=mpesa.id)
    edit_plan(world.actor(), lapsed.id, price=1900_00, price_now=True)
    with clock.fixed_at(clock.now() + timedelta(hours=1)):
        daraja.pay(1500, Checkout.unscoped.get().code)
        assert "Pay KES 400.00 more" in words(visitor.get(waiting.wsgi_request.path))


def test_its_code_holds_the_price_for_one_payment(world, mpesa, daraja, ann, lapsed):
    visitor, form = open_link(ann)
    visitor.fill(form, provider_id=mpesa.id)
    edit_plan(world.actor(), lapsed.id, price=1900_00, price_now=True)
    for _payment in range(2):
        daraja.pay(1500, Checkout.unscoped.get().code)
    assert (ann.activations.count(), connection_of(world.actor(), ann.id).to_pay) == (2, 400_00)


def test_paid_in_time_it_renews_a_plan_that_was_retired_meanwhile(
    world, mpesa, daraja, ann, lapsed
):
    visitor, form = open_link(ann)
    visitor.fill(form, provider_id=mpesa.id)
    edit_plan(world.actor(), lapsed.id, retired=True)
    daraja.pay(1500, Checkout.unscoped.get().code)
    assert (state(world, ann), world.balance(ann)) == ("can_connect", 0)


def test_its_price_is_never_that_of_another_plan(world, mpesa, daraja, ann, lapsed):
    visitor, form = open_link(ann)
    visitor.fill(form, provider_id=mpesa.id)
    set_renewal(world.actor(), subscriber_id=ann.id, renewal_plan_id=world.plan(price=9000_00).id)
    daraja.pay(1500, Checkout.unscoped.get().code)
    assert (world.balance(ann), ann.activations.count()) == (1500_00, 1)


def test_a_rise_before_the_tap_is_shown_before_it_is_asked_for(world, mpesa, ann, lapsed):
    visitor, form = open_link(ann)
    edit_plan(world.actor(), lapsed.id, price=1900_00, price_now=True)
    again = visitor.fill(form, provider_id=mpesa.id)
    assert ("offer has changed" in words(again), Checkout.unscoped.count()) == (True, 0)
    visitor.fill(again, provider_id=mpesa.id)
    assert Checkout.unscoped.get().amount == 1900_00


def test_it_renews_once_from_a_wallet_that_covers_it(world, mpesa, ann, lapsed):
    visitor, short = open_link(ann)
    assert "from my balance" not in words(short)
    assert visitor.fill(short, from_wallet="on").status_code == 422
    world.deposit(ann, 4000_00)
    form, other_tab = open_link(ann)[1], open_link(ann)[1]

    for _tap in range(2):
        assert "Your plan is bought" in words(visitor.fill(form, from_wallet="on"))

    assert "offer has changed" in words(visitor.fill(other_tab, from_wallet="on"))
    assert (world.balance(ann), state(world, ann)) == (2500_00, "can_connect")


def test_a_payment_leaves_a_pause_alone(world, mpesa, daraja, ann, plan):  # noqa: F811
    world.activate(ann, plan)
    until = clock.now() + timedelta(days=9)
    pause(world.actor(), request_id=key(), subscriber_id=ann.id, until=until)
    visitor, form = open_link(ann)
    assert "Paused until" in words(form)
    visitor.fill(form, provider_id=mpesa.id)
    daraja.pay(1500, Checkout.unscoped.get().code)

    assert (world.balance(ann), state(world, ann)) == (1500_00, "refused")
    assert "from my balance" not in words(open_link(ann)[1])


def test_where_no_money_would_renew_it_says_so_and_still_takes_any_amount(world, mpesa, ann):
    visitor, form = open_link(ann)
    assert "A payment alone will not renew" in words(form)
    visitor.fill(form, provider_id=mpesa.id, amount="70", phone="0733000111")
    assert Checkout.unscoped.values_list("amount", "phone").get() == (70_00, "+254733000111")


def test_with_no_prompt_to_offer_it_gives_the_paybill(world, mpesa, ann, lapsed):
    Provider.unscoped.update(passkey="")
    assert "600100 Account number ann Amount KES 1,500.00" in words(open_link(ann)[1])


def test_its_prompts_are_bounded_and_strangers_use_up_none(world, mpesa, ann, lapsed):
    stranger = Visitor(world.tenant)
    for _pest in range(6):
        stranger.submit("pay_for_account", account=PHONE, amount="1", provider_id=mpesa.id)
    for _tap in range(6):
        visitor, form = open_link(ann)
        page = visitor.fill(form, provider_id=mpesa.id)

    by_link = Checkout.unscoped.filter(named_account="").order_by("id")
    assert [checkout.prompts for checkout in by_link] == [True] * 5 + [False]
    assert f"Account number {by_link.last().code}" in words(page)


def test_a_language_is_chosen_for_the_browser_alone(world, ann, lapsed):
    visitor = Visitor(world.tenant)
    page = visitor.post(f"{link_of(ann)}/language", {"language": "ar"}, follow=True)
    assert (page["Content-Language"], Subscriber.unscoped.get().language) == ("ar", "")
