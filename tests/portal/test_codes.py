"""Signing in by a code that is sent to the phone or email on file."""

from datetime import timedelta

import pytest

from core import clock
from notices.models import CodeToSend, Message
from portal import codes
from tenants.rate_limits import RateLimit
from tenants.services import edit_tenant
from tests.support.api import ok
from tests.support.portal import Visitor, link_of, signed_in, words
from tests.support.providers import PHONE
from wallets.subscribers import edit_subscriber


@pytest.fixture(autouse=True)
def _channel(world):
    edit_tenant(world.actor(), country="KE")
    ok(world.api().post("message-channels", kind="sms", url="kannel://u:p@gateway.invalid/"))


def ask(world, account, visitor=None, **options):
    """The visitor, the page that they get, and the code that was sent, if one was."""
    visitor, before = visitor or Visitor(world.tenant, **options), Message.unscoped.count()
    page = visitor.submit("ask_for_code", account=account)
    is_sent = Message.unscoped.count() > before
    return visitor, page, CodeToSend.unscoped.latest("id").code if is_sent else None


def enter(visitor, code):
    return visitor.submit("enter_code", code=code)


def wrong(code):
    return f"{(int(code) + 1) % 10**6:06}"


def later(**length):
    return clock.fixed_at(clock.now() + timedelta(**length))


@pytest.mark.parametrize("account", ["ANN", "+254712345678"])
def test_a_code_signs_in_someone_with_no_password_once(world, ann, account):
    edit_subscriber(world.actor(), ann.id, password="")
    visitor, _page, code = ask(world, account)
    in_arabic = "".join(chr(0x660 + int(digit)) for digit in code)

    for typed in (f"{code[:3]} {code[3:]}", in_arabic):  # the second is a double tap
        assert "Ann Wairimu" in words(enter(visitor, typed))
    with later(minutes=1):
        assert enter(visitor, code).status_code == 400


def test_the_answers_never_say_whether_an_account_exists(world, ann):
    world.subscriber(username="off", phone="0733000111", enabled=False)
    world.subscriber(username="no-phone")
    seen, sent = set(), []
    for account in ("ann", "nobody", "off", "no-phone"):
        asked = [ask(world, account) for _try in range(4)]
        visitor, _page, code = asked[0]
        pages = [page for _visitor, page, _code in asked] + [enter(visitor, wrong(code or "0"))]
        seen.add(tuple((page.status_code, words(page)) for page in pages))
        sent.append(sum(code is not None for _visitor, _page, code in asked))
    assert (len(seen), sent) == (1, [3, 0, 0, 0])
    assert [page.status_code for page in pages] == [200, 200, 200, 429, 400]


@pytest.mark.parametrize(("minutes", "misses", "opens"), [(9, 4, 1), (10, 0, 0), (0, 5, 0)])
def test_a_code_lasts_ten_minutes_and_five_tries(world, ann, minutes, misses, opens):
    visitor, _page, code = ask(world, "ann")
    for _miss in range(misses):
        enter(visitor, wrong(code))
    with later(minutes=minutes):
        enter(visitor, code)
        assert visitor.is_signed_in == opens


def test_it_opens_only_the_account_that_was_named(world, ann):
    world.subscriber(username="shop", full_name="The Shop", phone=PHONE)
    assert ask(world, PHONE)[2] is None
    for_ann, _page, anns_code = ask(world, "ann")
    for_shop, _page, shops_code = ask(world, "shop")

    assert enter(for_ann, shops_code).status_code == 400
    assert "The Shop" in words(enter(for_shop, shops_code))
    ask(world, "nobody", for_ann)
    assert enter(for_ann, anns_code).status_code == 400


def test_a_stranger_can_neither_replace_a_code_nor_use_up_its_tries(world, ann):
    visitor, _page, code = ask(world, "ann")
    stranger, _page, theirs = ask(world, "ann")
    for _guess in range(6):
        enter(stranger, wrong(theirs))
    assert "Ann Wairimu" in words(enter(visitor, code))


def test_texts_to_a_phone_are_bounded_and_lock_nobody_out(world, ann):
    known, start = signed_in(ann), clock.now()
    known.send("sign_out")

    def pester(address, hour):
        sent = 0
        for minute in (0, 1, 2, 15, 16, 17):
            with clock.fixed_at(start + timedelta(hours=hour, minutes=minute)):
                sent += ask(world, "ann", address=address)[2] is not None
        return sent

    assert [pester(f"192.0.2.{number}", number) for number in range(4)] == [5, 5, 5, 0]
    with later(hours=5):
        (by_link := Visitor(world.tenant, "192.0.2.0")).get(link_of(ann))
        for theirs in (known, by_link):
            assert "Ann Wairimu" in words(enter(theirs, ask(world, "ann", theirs)[2]))


@pytest.mark.parametrize("name", ["ASKS_FROM_A_NETWORK", "SENT_FOR_A_CALLER", "SENT_BY_A_TENANT"])
def test_sending_is_limited_by_address_and_by_tenant(world, ann, monkeypatch, name):
    limit = getattr(codes, name)
    monkeypatch.setattr(codes, name, RateLimit(limit.name, 1, limit.window, ""))
    world.subscriber(username="ben", phone="0733000111")
    assert [ask(world, account)[2] is None for account in ("ann", "ben")] == [False, True]


@pytest.mark.parametrize("detail", ["phone", "email"])
def test_a_change_of_contact_ends_sessions_and_codes_for_good(world, ann, detail):
    inside, _page, code = ask(world, "ann")
    enter(inside, code)
    waiting, _page, code = ask(world, "ann")
    assert inside.is_signed_in

    for value in {"phone": ["0733000111", PHONE], "email": ["a@example.com", ""]}[detail]:
        edit_subscriber(world.actor(), ann.id, **{detail: value})

    assert (inside.is_signed_in, enter(waiting, code).status_code) == (False, 400)
