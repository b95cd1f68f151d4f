"""Routers and sessions through the API, and what other apps ask about them."""

import re
from datetime import timedelta
from pathlib import Path

import pytest

from activations.models import Subscription
from radius import attributes, queries
from radius.contacts import UNKNOWN_ADDRESSES_KEPT
from radius.models import Router, UnknownAddress
from radius.router_status import RouterStatuses
from tenants.models import Tenant
from tests.radius.router import LAPTOP, NOON, SOURCE, Customer, add_router, at, refresh
from tests.support.api import ok, refusal
from tests.support.world import World

TOWER = {"name": "Tower", "address": SOURCE, "secret": "s3cret words", "disconnect_port": None}
SIGNED = {"Message_Authenticator": "0x00"}
HOUR = 3600


def test_secret_goes_in_and_comes_out_only_for_freeradius(world):
    api = world.api()
    added = api.post("routers", **TOWER)
    changed = api.patch(f"routers/{ok(added)['id']}", secret="s3cret again")
    shown = [added, changed, api.get("routers"), api.get("audit-log")]

    assert not any("s3cret" in response.text for response in shown)
    assert refresh(world) == {SOURCE: "s3cret again"}
    assert refresh(World()) == {}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("address", a) for a in ("tower", "192.0.2.0/24", "192.0.2.256", "0.0.0.0", "224.0.0.1")],
        *[("address", a) for a in ("169.254.0.9", "255.255.255.255", SOURCE, f"::ffff:{SOURCE}")],
        *[("secret", s) for s in ("", "it's", "a\\b", "pässword", "a\n", "x" * 129)],
        ("kind", "toaster"),
        ("disconnect_port", 65536),
        ("name", "two\nlines"),
    ],
)
def test_bad_router_is_refused_by_its_field(world, field, value):
    add_router(world)
    response = world.api().post("routers", **{**TOWER, "address": "192.0.2.2", field: value})

    assert (response.status_code, [*response.json()["details"]["fields"]]) == (400, [field])
    assert Router.unscoped.count() == 1


def test_disabled_router_gets_no_answer_even_while_the_tenant_is_paused(world, customer):
    path = f"routers/{add_router(world).id}"
    Tenant.objects.update(paused=True)
    assert refusal(world.api().patch(path, name="Mast")) == (503, "tenant_paused")
    ok(world.api().patch(path, enabled=False))
    Tenant.objects.update(paused=False)

    assert (customer.login(), refresh(world)) == (None, {})


def test_router_that_has_signed_a_login_must_always_sign(world, customer):
    add_router(world)
    assert customer.refusal() is None
    assert customer.refusal(**SIGNED) is None
    assert customer.login() is None


def test_health_follows_what_is_heard(world, customer):
    add_router(world)

    def health():
        return RouterStatuses(world.tenant).of(Router.unscoped.get())

    refresh(world, unknown=[SOURCE])  # FreeRADIUS had not been told of it yet
    assert (health(), UnknownAddress.unscoped.count()) == ("never_heard", 0)
    refresh(world, known=[SOURCE])
    customer.login(password="garbled \x07\xf1 by a wrong secret")
    assert health() == "unreadable"
    customer.connect()
    assert health() == "working"
    with at(HOUR):
        assert health() == "silent"
        customer.send("Stop", HOUR)
    with at(2 * HOUR):
        assert health() == "idle"
        refresh(world, known=[SOURCE])
        assert health() == "unreadable"


def test_only_the_latest_unknown_addresses_are_kept(world):
    for n in range(2 * UNKNOWN_ADDRESSES_KEPT):
        with at(60 * n):
            refresh(world, unknown=[f"198.51.100.{n}", "no address"])

    assert UnknownAddress.unscoped.count() == UNKNOWN_ADDRESSES_KEPT
    assert UnknownAddress.unscoped.filter(address=f"198.51.100.{n}").exists()


def test_sessions_are_listed_by_subscriber_router_and_state(world, noon):
    router = add_router(world)
    here, elsewhere = Customer(world), Customer(world, source="192.0.2.2")
    here.connect()
    elsewhere.connect()
    elsewhere.send("Stop", 1)

    def whose(query):
        return [row["user_id"] for row in world.api().results(f"sessions?{query}")]

    assert whose("") == [here.subscriber.id, elsewhere.subscriber.id]
    assert whose(f"router_id={router.id}") == whose("online=true") == [here.subscriber.id]
    assert whose(f"user_id={elsewhere.subscriber.id}") == whose("online=false") == whose("")[1:]


@pytest.mark.parametrize("typed", ["100.64.0.7", "aa-bb-cc-00-00-02", "AABB.CC00.0002"])
def test_search_finds_a_subscriber_by_address_or_mac(world, customer, typed):
    Customer(world).connect(Framed_IP_Address="100.64.0.70")
    customer.connect(LAPTOP, Framed_IP_Address="100.64.0.7")

    assert [row["id"] for row in world.api().results(f"users?search={typed}")] == [
        customer.subscriber.id
    ]
    assert world.api(world.reseller).results(f"users?search={typed}") == []


def test_router_serves_those_who_were_on_it_or_were_last_on_it(world, noon):
    router = add_router(world)
    cut_off, visitor, moved, latecomer = (Customer(world) for _ in range(4))
    for seconds, customer, source in [
        (0, cut_off, SOURCE),
        (0, moved, SOURCE),
        (100, moved, "192.0.2.2"),
        (HOUR + 5, visitor, SOURCE),
        (3 * HOUR, latecomer, SOURCE),
    ]:
        with at(seconds):
            customer.source = source
            customer.connect()

    served = queries.served_by(router, NOON + timedelta(hours=1), NOON + timedelta(hours=2))
    assert {s.subscriber for s in Subscription.unscoped.filter(served)} == {
        cut_off.subscriber,
        visitor.subscriber,
    }


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"reply_attributes": {"Mikrotik-Adress-List": "x"}}, "Did you mean Mikrotik-Address-List"),
        ({"reply_attributes": {"control:Auth-Type": "Accept"}}, "not a known reply attribute"),
        ({"reply_attributes": {"Session-Timeout": 5}}, "comes from the plan"),
        ({"reply_attributes": {"Idle-Timeout": "soon"}}, "whole number"),
        ({"reply_attributes": {"Idle-Timeout": 2**32}}, "whole number"),
        ({"reply_attributes": {"Filter-Id": "a\nb"}}, "one line"),
        ({"reply_attributes": {"Filter-Id": []}}, "one line"),
        ({"reply_attributes": {"Filter-Id": "a", "filter-id": "b"}}, "twice"),
        ({"reply_attributes": {"Filter-Id": ["x" * 200] * 13}}, "has room for"),
        ({"reply_attributes": {"MS-Primary-DNS-Server": "dns"}}, "IP address"),
        ({"router_ids": [10**9]}, "no router"),
    ],
)
def test_plan_that_a_login_would_trip_over_is_refused_when_saved(world, given, complaint):
    response = world.api().patch(f"plans/{world.plan().id}", **given)

    assert (response.status_code, [*response.json()["details"]["fields"]]) == (400, [*given])
    assert complaint in response.text


@pytest.mark.needs("freeradius")
def test_reply_attributes_are_as_freeradius_has_them():
    folder = Path("/usr/share/freeradius")
    names = re.findall(r"^\$INCLUDE (\S+)", (folder / "dictionary").read_text(), re.M)
    text = "\n".join((folder / name).read_text(errors="replace") for name in names)
    types = dict(re.findall(r"^ATTRIBUTE\s+(\S+)\s+\S+\s+(\S+)", text, re.M))
    words = set(re.findall(r"^VALUE\s+(\S+)\s+(\S+)", text, re.M))

    assert {name: types.get(name) for name in attributes.TYPES} == attributes.TYPES
    assert {(name, word) for name, ours in attributes.WORDS.items() for word in ours} <= words
