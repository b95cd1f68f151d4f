"""Where logins and accounting meet plan changes, vouchers and a router's oddities."""

import pytest

from activations.renewals import renew
from cards.models import Card
from radius.models import RejectReason
from tests.cards.test_logins import bought_voucher
from tests.radius.router import GIB, Customer, add_router, at, log_in
from tests.radius.test_router_quirks import NO_GIGAWORDS
from tests.support.api import ok, refusal

DAY = 86400


def test_login_at_the_instant_of_a_booked_change_gets_the_new_plan(world, noon):
    customer = Customer(world, world.plan(download_kbps=1000, quota_bytes=GIB), balance=1000_00)
    booked, whose = world.plan(download_kbps=9000, quota_bytes=2 * GIB), customer.subscriber.id
    ok(world.api().patch(f"users/{whose}/subscription", auto_renew=True, renewal_plan_id=booked.id))
    with at(30 * DAY - 30):
        assert renew(world.tenant, [whose])
        assert customer.login()["Session-Timeout"] == 30
    with at(30 * DAY):
        reply = customer.login()

    assert (reply["Mikrotik-Rate-Limit"], reply["Mikrotik-Total-Limit"]) == ("0k/9000k", 2 * GIB)


@pytest.mark.parametrize("stop", [(600, 0, 0), (0, 150, 950)], ids=["no_counts", "no_time"])
def test_stop_that_leaves_something_out_is_not_taken_for_a_wrap(customer, stop):
    customer.connect()
    with at(300):
        customer.send("Interim-Update", 300, 100, 900, **NO_GIGAWORDS)
    with at(600):
        customer.send("Stop", *stop, **NO_GIGAWORDS)

    assert customer.used == max(1000, sum(stop[1:]))


def test_session_counts_once_when_its_router_turns_out_to_be_a_coovachilli(world, customer):
    customer.connect()
    with at(300):
        customer.send("Interim-Update", 300, GIB, 1000)
    add_router(world, kind="coovachilli")
    with at(600):
        customer.send("Interim-Update", 600, GIB + 500, 1000)

    assert customer.used == GIB + 1500


def test_disabled_buyer_of_a_voucher_is_told_so_and_keeps_it(world):
    buyer, card = bought_voucher(world)
    ok(world.api().patch(f"users/{buyer.id}", enabled=False))
    reply = log_in(world.api(world.radius), card.code, card.code)

    assert reply["Reply-Message"] == RejectReason.DISABLED.label
    assert Card.unscoped.get(id=card.id).state == "unused"


def test_voucher_whose_buyer_has_another_plan_is_answered_and_not_spent(world):
    buyer, card = bought_voucher(world)
    world.activate(buyer, world.plan())

    assert log_in(world.api(world.radius), card.code, card.code)["Reply-Message"]
    assert Card.unscoped.get(id=card.id).state == "unused"


def test_plan_that_no_hotspot_admits_is_not_sold_as_logins(world):
    order = {"count": 1, "mode": "plan", "plan_id": world.plan(service="pppoe").id, "login": True}

    assert refusal(world.api().do("card-batches", **order)) == (400, "invalid")


def test_search_finds_a_fixed_address_that_was_never_online(world):
    subscriber = world.subscriber(ip_address="100.64.9.9")

    found = world.api().results("users?search=100.64.9.9")
    assert [user["id"] for user in found] == [subscriber.id]
