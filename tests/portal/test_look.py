"""Light, self-contained, in the ISP's colours and the subscriber's language."""

import os
import re
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from portal.history import ROWS_SHOWN
from tenants.services import edit_tenant
from tests.support.console import Markup, Operator, text_of
from tests.support.portal import PASSWORD, Visitor, link_of, signed_in, words
from tests.support.stage import HOSTILE

PAGES = ["home", "plans", "top_up", "redeem", "history", "password", "hotspot", "find"]
PAGES += ["pay_for_account", "enter_code"]


def picture(size=(900, 400), kind="PNG"):
    noise = Image.frombytes("RGB", size, os.urandom(size[0] * size[1] * 3))
    noise.save(file := BytesIO(), kind)
    return SimpleUploadedFile("logo", file.getvalue())


def test_pages_are_light_self_contained_and_keep_text_as_text(world, mpesa):
    edit_tenant(world.actor(), name=HOSTILE, address=HOSTILE, language="ar")
    Operator(world.owner).submit("portal", logo=picture((224, 88)))
    subscriber = world.subscriber(username=HOSTILE, full_name=HOSTILE, password=PASSWORD)
    plans = [world.plan(name=f"{HOSTILE} {n}", quota_bytes=2**35) for n in range(30)]
    for n in range(ROWS_SHOWN + 1):
        world.deposit(subscriber, 1_00, method=HOSTILE, reference=f"{HOSTILE}{n}")
        world.activate(subscriber, plans[0])
    visitor = signed_in(subscriber)

    pages = [visitor.open(name) for name in PAGES]
    pages += [visitor.open(name, plans[1].id) for name in ("buy", "bundle")]
    pages.append(visitor.open("hotspot", error=HOSTILE, **{"link-login-only": "http://a.lan/"}))

    pages.append(visitor.get(link_of(subscriber), follow=True))

    logo = visitor.get(re.search('<img src="(.*?)"', pages[0].text)[1])
    assert logo["Content-Type"] == "image/png"
    for page in pages:
        tags = Markup(page).tags
        assert page.status_code == 200
        assert len(page.content) + len(logo.content) < 60_000, page.wsgi_request.path
        assert not {"xss", "script"} & {tag for tag, _attributes in tags}
        assert not [a for _tag, a in tags if "//" in a.get("src", "") + a.get("href", "")]
        assert ("html", {"lang": "ar", "dir": "rtl"}) in tags


def test_the_language_is_the_subscribers_then_the_browsers_then_the_tenants(world, ann):
    edit_tenant(world.actor(), language="sw")
    visitor = Visitor(world.tenant, HTTP_ACCEPT_LANGUAGE="es")
    assert "Akaunti yako" in words(visitor.open("home"))
    page = visitor.send("language", language="fr", back="https://elsewhere.example/")
    assert "Votre compte" in words(page)
    assert "incorrect" in words(visitor.sign_in("ann", "wrong"))

    visitor.sign_in("ann")
    visitor.send("language", language="es")

    assert "Saldo 0,00 KES" in words(signed_in(ann).open("home"))


@pytest.mark.parametrize(("colour", "text"), [("#ffd400", "#000"), ("#102a83", "#fff")])
def test_text_on_the_brands_colour_is_readable(world, colour, text):
    Operator(world.owner).submit("portal", brand_colour=colour)
    assert f"--brand: {colour}; --on-brand: {text};" in Visitor(world.tenant).open("home").text


def test_a_logo_that_is_no_picture_changes_nothing(world):
    owner, whole = Operator(world.owner), picture(kind="JPEG").read()
    Image.new("1", (5000, 5000)).save(huge := BytesIO(), "PNG")
    for content in (b"<svg onload='x'/>", whole[:2000], huge.getvalue()):
        page = owner.submit("portal", logo=SimpleUploadedFile("a", content), brand_colour="#010203")
        assert (page.status_code, "picture" in text_of(page)) == (400, True)
    assert "#010203" not in Visitor(world.tenant).open("home").text

    owner.submit("portal", logo=SimpleUploadedFile("a", whole))
    assert "<img" in Visitor(world.tenant).open("home").text
    owner.submit("portal", remove_logo="on")
    assert "<img" not in Visitor(world.tenant).open("home").text


def test_the_owner_sees_which_plans_it_will_offer(world):
    world.plan(name="For all")
    world.plan(name="Free", price=0)
    shown = text_of(Operator(world.owner).open("portal"))
    assert ("For all" in shown, "Free" in shown) == (True, False)
