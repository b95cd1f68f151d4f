"""The portal faces the public: who gets in, and what each visitor can see and change."""

from copy import deepcopy
from datetime import timedelta

import pytest
from django.conf import settings as django_settings
from django.test import Client

from core import clock
from invoices.models import Invoice
from payments.providers.models import Checkout
from portal.urls import urlpatterns
from tenants.services import edit_tenant
from tests.support.console import Markup, Operator, ui_key
from tests.support.database import dump
from tests.support.portal import PASSWORD, Visitor, signed_in, words
from tests.support.providers import PHONE, send_checkouts
from tests.support.world import World
from wallets.subscribers import edit_subscriber


def test_every_url_gives_nothing_of_another_to_a_stranger_a_neighbour_or_a_foreigner(
    world, mpesa, daraja
):
    plan = world.plan(price=100_00)
    victim = world.subscriber(777_00, username="zvictim", full_name="zvictim", password=PASSWORD)
    world.activate(victim, plan)
    theirs, walk_in = signed_in(victim), Visitor(world.tenant)
    theirs.submit("top_up", amount="40", phone="0799999999", provider_id=mpesa.id)
    walk_in.submit("bundle", plan.id, phone="0788888888")
    send_checkouts()
    receipts = [daraja.approve(prompt).receipt for prompt in daraja.prompts]
    top_up, order = Checkout.of(world.tenant).order_by("id")
    private = ["zvictim", "817.00", "799999999", "788888888", order.voucher.code, *receipts]
    assert receipts[0] in theirs.open("checkout", top_up.request_id).text
    assert order.voucher.code in walk_in.open("order", order.request_id).text

    abroad = World(currency="KES")
    edit_tenant(abroad.actor(), portal_enabled=True)
    foreigner = signed_in(abroad.subscriber(password=PASSWORD))
    foreigner.slug = world.tenant.slug
    foreigner.cookies[f"portal_session_{world.tenant.id}"] = foreigner.cookies[
        f"portal_session_{abroad.tenant.id}"
    ].value
    at_home_abroad = signed_in(abroad.subscriber(password=PASSWORD))
    neighbour = signed_in(world.subscriber(password=PASSWORD))
    ids = {"plan_id": plan.id, "invoice_id": Invoice.of(world.tenant).get().id, "digest": "0"}
    fields = {"auto_renew": "on", "price": 100_00, "credit": 0, "amount": 100_00, "phone": PHONE}
    fields |= {"receipt": receipts[1], "user_id": victim.id, "subscriber_id": victim.id}

    def victims_rows():
        return world.api().get(f"users/{victim.id}/subscription").text, world.balance(victim)

    before = victims_rows()
    for visitor in (Visitor(world.tenant), neighbour, foreigner, at_home_abroad):
        token = Markup(visitor.open("home")).prefilled["csrfmiddlewaretoken"]
        for pattern in sorted(urlpatterns, key=lambda pattern: pattern.name == "sign_out"):
            for key in (top_up.request_id, order.request_id):
                parts = [{**ids, "key": key}[name] for name in pattern.pattern.converters]
                address = visitor.url(pattern.name, *parts, key=key)
                body = {**fields, "provider_id": mpesa.id, "csrfmiddlewaretoken": token}
                for page in (
                    visitor.get(address, follow=True),
                    visitor.post(address, body, follow=True),
                ):
                    assert page.status_code < 500, address
                    assert page["Content-Type"].startswith("text/html"), address
                    shown = page.text.replace(f'value="{receipts[1]}"', "")  # as they typed it
                    assert not [text for text in private if text in shown], address
    assert victims_rows() == before
    assert Checkout.unscoped.count() == 2


def test_the_portal_is_off_until_it_is_switched_on(world, ann):
    visitor = signed_in(ann)
    edit_tenant(world.actor(), portal_enabled=False)
    assert {visitor.open(name).status_code for name in ("home", "history", "hotspot")} == {404}
    assert Visitor(World().tenant).open("home").status_code == 404


def test_a_tenants_own_host_opens_on_its_portal_and_shows_no_other(world, settings):
    settings.TENANT_DOMAIN, settings.ALLOWED_HOSTS = "isp.test", [".isp.test", "testserver"]
    closed = World().tenant

    assert "Your account" in Client(HTTP_HOST=f"{world.tenant.slug}.isp.test").get("/").text
    elsewhere = Visitor(world.tenant, HTTP_HOST=f"{closed.slug}.isp.test")
    assert elsewhere.open("home").status_code == 404
    assert elsewhere.get("/")["Location"] == Client().get("/")["Location"] == "/admin/"


def test_a_portal_session_opens_nothing_else_and_the_reverse(world, ann):
    visitor = signed_in(ann)
    cookie = visitor.cookies[f"portal_session_{world.tenant.id}"].value
    visitor.cookies[django_settings.SESSION_COOKIE_NAME] = cookie
    assert "/login/" in visitor.get("/admin/")["Location"]
    assert visitor.get("/api/v1/me", HTTP_AUTHORIZATION=f"Bearer {cookie}").status_code == 401
    assert Operator(world.owner).get(visitor.url("history")).status_code == 303


def test_a_post_from_another_site_is_refused_in_the_portals_own_words(world, ann):
    visitor, before = signed_in(ann), dump(world.tenant)
    page = visitor.post(visitor.url("renewal", key=ui_key()), {"auto_renew": "on"})
    assert (page.status_code, dump(world.tenant)) == (403, before)
    assert "out of date" in words(page)


def test_only_the_right_password_of_an_enabled_subscriber_signs_in(world, ann):
    world.subscriber(username="nopassword")
    world.subscriber(username="off", password=PASSWORD, enabled=False)
    visitor = Visitor(world.tenant)
    for username, password in [
        ("ann", "wrong"),
        ("nobody", "x"),
        ("nopassword", " "),
        ("off", "x"),
    ]:
        assert "username or password is wrong" in words(visitor.sign_in(username, password))
    assert "switched off" in words(visitor.sign_in("off"))
    assert visitor.sign_in("ann\0").status_code == 400
    assert not visitor.is_signed_in

    assert "Ann Wairimu" in words(visitor.sign_in(" ANN "))


def test_guesses_are_limited_and_lock_no_customer_out(world, ann):
    known = signed_in(ann)
    known.send("sign_out")
    stranger = Visitor(world.tenant)
    assert [stranger.sign_in("ann", "guess").status_code for _ in range(11)] == [400] * 10 + [429]
    assert Visitor(world.tenant).sign_in("ann").status_code == 429
    page = stranger.open("home")
    statuses = [stranger.fill(page, username=f"u{n}", password="x").status_code for n in range(91)]
    assert statuses == [400] * 90 + [429]

    assert known.sign_in("ann").status_code == 200
    assert signed_in(ann, address="192.0.2.7").is_signed_in


@pytest.mark.parametrize(
    "edits",
    [[{"enabled": False}, {"enabled": True}], [{"password": "other"}, {"password": PASSWORD}]],
)
def test_a_session_that_was_ended_stays_ended(world, ann, edits):
    visitor = signed_in(ann)
    edit_subscriber(world.actor(), ann.id, full_name="Ann W.")
    assert visitor.is_signed_in
    for edit in edits:
        edit_subscriber(world.actor(), ann.id, **edit)
    assert not visitor.is_signed_in


def test_signing_out_or_a_month_ends_the_session_on_the_server(world, ann):
    visitor, thief = signed_in(ann), Visitor(world.tenant)
    thief.cookies = deepcopy(visitor.cookies)
    assert thief.is_signed_in
    with clock.fixed_at(clock.now() + timedelta(days=31)):
        assert not thief.is_signed_in
    visitor.send("sign_out")
    assert not thief.is_signed_in


def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(world, ann):
    here, elsewhere = signed_in(ann), signed_in(ann)
    assert (
        here.submit("password", current="wrong", password="new one", again="new one").status_code
        == 400
    )
    assert (
        here.submit("password", current=PASSWORD, password="é" * 100, again="é" * 100).status_code
        == 400
    )

    assert "is changed" in words(
        here.submit("password", current=PASSWORD, password="new one", again="new one")
    )

    ann.refresh_from_db()
    assert (ann.password, here.is_signed_in, elsewhere.is_signed_in) == ("new one", True, False)
