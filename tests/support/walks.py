"""Every page of the admin UI and of the portal, in the states that a visitor can bring about."""

from django.test import Client

from payments.providers.models import Checkout
from portal.urls import urlpatterns as portal_patterns
from tenants.services import edit_tenant
from tests.support.console import Operator, ui_key, url
from tests.support.crawling import crawl
from tests.support.database import undone_afterwards
from tests.support.portal import PASSWORD, Visitor, signed_in
from tests.support.providers import PHONE, send_checkouts
from tests.support.stage import ROLES, pages


def admin_responses(cast):
    """What the owner reaches, what only others reach, and each form refused, reviewed and done."""
    stage, owner = cast.mine, Operator(cast.managers["owner"])
    addresses = [*map(stage.url, pages()), url("search", q="z"), "/admin/nowhere/"]
    yield from (response for _address, response in crawl(owner, addresses))
    for role in ("cashier", "reseller", "auditor"):
        operator, actor = Operator(cast.managers[role]), stage.world.actor(cast.managers[role])
        theirs = [
            n
            for n, page in pages().items()
            if page.allows(actor) and not page.allows(stage.world.actor())
        ]
        yield from (operator.open(name) for name in ("index", "tenant"))
        yield from (operator.get(stage.url(name), follow=True) for name in theirs)
    for name, post in stage.posts.items():
        sender = Operator(cast.managers[next(role for role in ROLES if role in post.roles)])
        for fields in ({}, post.fields):
            with undone_afterwards():
                address = stage.url(name, key=ui_key())
                yield (answer := sender.post(address, fields, follow=True))
                if 'value="change"' in answer.text:
                    yield sender.post(address, {**fields, "step": "confirm"}, follow=True)
    yield Client().get(url("login"))
    yield Client().post(url("login"))
    yield Client(enforce_csrf_checks=True).post(url("login"))
    yield Client().get(url("login"), HTTP_HOST="unknown.example")


def portal_responses(world, mpesa, daraja):
    """Every route as a stranger and as a subscriber, before and after each has paid."""
    edit_tenant(world.actor(), portal_enabled=True)
    plan = world.plan(name="zplan", price=100_00, quota_bytes=2**30, download_kbps=5000)
    subscriber = world.subscriber(username="zann", full_name="zann", password=PASSWORD, phone=PHONE)
    member, stranger = signed_in(subscriber), Visitor(world.tenant)
    yield member.open("home")
    invoice = world.activate(subscriber, plan).invoice
    yield stranger.open("hotspot", error="zerror", **{"link-login-only": "http://zrouter.lan/"})
    yield member.submit("top_up", amount="400", phone=PHONE, provider_id=mpesa.id)
    yield stranger.submit("bundle", plan.id, phone="0788888888")
    send_checkouts()
    top_up, order = Checkout.of(world.tenant).order_by("id")
    ids = {"plan_id": plan.id, "invoice_id": invoice.id, "digest": "0"}

    def addresses(visitor, checkout):
        given = {**ids, "key": checkout.request_id}
        return [
            visitor.url(route.name, *(given[part] for part in route.pattern.converters))
            for route in portal_patterns
        ]

    for visitor, checkout, prompt in zip(
        (member, stranger), (top_up, order), daraja.prompts, strict=True
    ):
        under = visitor.url("home")
        yield from (page for _address, page in crawl(visitor, addresses(visitor, checkout), under))
        daraja.approve(prompt)
        for _address, page in crawl(visitor, addresses(visitor, checkout), under):
            yield page
            if (
                "<form"
                in page.getvalue().decode("latin-1").partition("<main>")[2].partition("</main>")[0]
            ):
                with undone_afterwards():
                    yield visitor.fill(page)
    yield Client().get("/portal/nobody/")
