"""Arabic pages keep what was typed in order, by markup alone."""

import re

from tenants.services import edit_tenant
from tests.support.console import Markup, Operator
from tests.support.portal import PASSWORD, signed_in
from tests.support.stage import HOSTILE

INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def in_order(text):
    return f'<bdo dir="ltr">{text}</bdo>'


def test_the_audit_log_keeps_a_tax_id_and_a_phone_in_order(world):
    edit_tenant(world.actor(), language="ar", tax_id="300-123-456")
    world.subscriber(username="77.amina", phone="+254 722 000111")
    page = Operator(world.owner).open("audit").text
    assert in_order("300-123-456") in page
    assert in_order("+254 722 000111") in Operator(world.owner).open("subscribers").text


def test_nothing_that_can_be_copied_holds_an_invisible_mark(world):
    edit_tenant(world.actor(), language="ar", portal_enabled=True)
    subscriber = world.subscriber(12_50, username="77.amina", password=PASSWORD)
    world.activate(subscriber, world.plan(quota_bytes=50 * 2**30))
    owner = Operator(world.owner, HTTP_ACCEPT_LANGUAGE="ar-EG")
    for page in (owner.open("subscriber", subscriber.id), signed_in(subscriber).open("home")):
        body = page.text[page.text.index("<body") :]
        assert in_order("77.amina") in body
        assert "50 GiB</bdo>" in body
        assert not INVISIBLE.search(body)
        assert int(page["Content-Length"]) == len(page.content)


def test_a_users_text_stays_text_and_a_field_keeps_its_value(world):
    edit_tenant(world.actor(), language="ar", name=f"شركة {HOSTILE} &amp;", address="ص.ب 12-3")
    page = Operator(world.owner).open("tenant")
    assert "xss" not in {tag for tag, _attributes in Markup(page).tags}
    assert "&lt;xss&gt; &amp;amp" in page.text[page.text.index("<body") :]
    assert Markup(page).prefilled["name"] == f"شركة {HOSTILE} &amp;"
    assert "ص.ب 12-3</textarea>" in page.text


def test_a_page_in_another_language_is_left_alone(world):
    assert "<bdo" not in Operator(world.owner).open("audit").text
