"""A provider is said to work only where it has been seen to, since it last changed."""

from datetime import timedelta

import pytest

from core import clock
from demo.standins import daraja_messages
from demo.standins.stripe import event
from payments.providers.services import edit_provider
from tests.support.api import ok
from tests.support.console import Operator, text_of
from tests.support.providers import PHONE, ask, pull_and_book, send_checkouts

pytestmark = pytest.mark.usefixtures("ann")


@pytest.fixture
def ann(world):
    return world.subscriber(username="ann", phone=PHONE)


@pytest.fixture
def working(world, mpesa, daraja, ann):
    pay_a_prompt(world, mpesa, daraja, ann)
    pull_and_book()
    return mpesa


def pay_a_prompt(world, mpesa, daraja, ann):
    mpesa.refresh_from_db()
    ask(world, mpesa, ann)
    send_checkouts()
    daraja.approve(daraja.prompts[-1])


def later(**span):
    return clock.fixed_at(clock.now() + timedelta(**span))


def shown(world, provider):
    return ok(world.api().get(f"providers/{provider.id}"))


def parts(world, provider):
    return {check["name"]: check["status"] for check in shown(world, provider)["checks"]}


def test_each_part_works_once_it_has_been_seen_to(world, mpesa, daraja, ann):
    pull_and_book()
    assert set(parts(world, mpesa).values()) == {shown(world, mpesa)["status"]} == {"unproven"}

    daraja.pay(10, "ann")
    assert shown(world, mpesa)["status"] == "receiving"

    pay_a_prompt(world, mpesa, daraja, ann)
    with later(minutes=6):
        pull_and_book()
    assert parts(world, mpesa) == dict.fromkeys(["callbacks", "checkouts", "pulls"], "working")
    assert shown(world, mpesa)["status"] == "working"
    assert "M-Pesa 600100" not in text_of(Operator(world.owner).open("index"))


def test_a_replaced_url_is_not_working_anywhere_until_a_callback_reaches_it(
    world, working, daraja, ann
):
    owner = Operator(world.owner)
    assert "Working" in text_of(owner.open("providers"))

    ok(world.api().post(f"providers/{working.id}/secret"))
    assert "Working" not in text_of(owner.open("providers"))
    page = text_of(owner.open("provider", working.id))
    assert "Status Needs attention Reports payments Needs attention" in page
    assert "URL was replaced" in text_of(owner.open("index"))
    pay_a_prompt(world, working, daraja, ann)  # whose result goes to the URL that it was given
    assert shown(world, working)["status"] == "failing"

    daraja.confirmation_url = ""  # as deleting it in Safaricom's portal does
    assert ok(world.api().post(f"providers/{working.id}/register"))["status"] == "unproven"
    daraja.pay(10, "ann")
    assert parts(world, working)["callbacks"] == "working"


@pytest.mark.parametrize(
    ("change", "unproven"),
    [
        ({"passkey": "other"}, {"checkouts"}),
        ({"consumer_secret": "other"}, {"checkouts", "pulls"}),
        ({"allowed_addresses": ["192.0.2.1"]}, {"callbacks"}),
        ({"shortcode": "600999"}, {"callbacks", "checkouts", "pulls"}),
        ({"method": "Paybill"}, set()),
    ],
)
def test_a_change_leaves_unproven_what_depends_on_it(world, working, change, unproven):
    edit_provider(world.actor(), working.id, **change)
    assert {name for name, state in parts(world, working).items() if state != "working"} == unproven


def test_a_new_public_address_leaves_callbacks_unproven(world, working, settings):
    settings.PUBLIC_URL = "https://moved.example.com"
    assert shown(world, working)["status"] == "unproven"


def test_a_callback_for_another_shortcode_is_no_sign_of_working(world, mpesa, daraja):
    daraja.shortcode = "600999"
    daraja.pay(10, "ann")
    assert "Working" not in text_of(Operator(world.owner).open("providers"))
    assert "600999" in shown(world, mpesa)["problem"]


def test_prompts_that_mpesa_refuses_are_a_problem_and_one_that_a_payer_cancels_is_not(
    world, working, daraja, ann
):
    for code, status in [
        (daraja_messages.CANCELLED, "working"),
        (daraja_messages.WRONG_PRODUCT, "failing"),
    ]:
        ask(world, working, ann)
        send_checkouts()
        daraja.decline(daraja.prompts[-1], code)
        assert parts(world, working)["checkouts"] == status

    daraja.passkey = "changed"
    ask(world, working, ann)
    send_checkouts()
    assert "Wrong credentials" in text_of(Operator(world.owner).open("index"))


def test_a_key_that_fails_its_test_is_a_problem_until_it_is_changed(world, card_provider, stripe):
    stripe.send(event("customer.created", {}))
    stripe.secret_key = "sk_test_rolled"
    world.api().post(f"providers/{card_provider.id}/test")
    assert "did not accept" in shown(world, card_provider)["problem"]

    edit_provider(world.actor(), card_provider.id, secret_key=stripe.secret_key)
    assert shown(world, card_provider)["problem"] == ""


def test_a_shortcode_that_is_not_set_up_for_pull_is_noticed_and_loses_nothing(
    world, mpesa, daraja, ann
):
    daraja.pull_registered = False
    pull_and_book()
    daraja.pay(10, "ann")
    daraja.take(200, "ann")
    for minutes, is_noticed in [(6, False), (40, True), (300, True), (600, True)]:
        with later(minutes=minutes):
            pull_and_book()
        assert ("Pull" in shown(world, mpesa)["problem"]) == is_noticed

    daraja.pull_registered = True
    with later(minutes=610):
        pull_and_book()
    assert (shown(world, mpesa)["problem"], world.balance(ann)) == ("", 210_00)


def test_an_empty_page_that_comes_as_an_error_is_only_an_empty_page(world, mpesa, daraja, ann):
    daraja.empty_page_is_error = True
    daraja.take(10, "ann")
    pull_and_book()
    assert (shown(world, mpesa)["problem"], world.balance(ann)) == ("", 10_00)


def test_payments_that_only_pulls_find_show_that_callbacks_have_stopped(world, working, daraja):
    for minutes, status in [(10, "working"), (20, "working"), (30, "working"), (45, "failing")]:
        with later(minutes=minutes):
            daraja.take(10, "ann")
            pull_and_book()
        assert parts(world, working)["callbacks"] == status

    with later(minutes=55):
        daraja.pay(10, "ann")
        pull_and_book()
    assert shown(world, working)["status"] == "working"
