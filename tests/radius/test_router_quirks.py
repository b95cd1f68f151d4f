"""Routers and builds of FreeRADIUS that differ from the plain case."""

import json

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from radius.models import Session
from tests.radius.router import LAPTOP, Customer, at, body, report

HOUR = 3600
NO_GIGAWORDS = {"Acct_Input_Gigawords": None, "Acct_Output_Gigawords": None}


def as_on_arm(attributes):
    return json.dumps(body(attributes), ensure_ascii=False).encode()


def as_on_x86(attributes):
    return b"".join(b"%c" % b if b < 128 else b"\\u%04X" % b for b in as_on_arm(attributes))


@pytest.mark.parametrize("encoded", [as_on_arm, as_on_x86])
@pytest.mark.parametrize("username", ["josé", "محمد", "Ã©", "李🔑"])
def test_name_in_any_script_logs_in_and_is_counted(world, encoded, username):
    customer = Customer(world, username=username, password="pässwörd")
    login = encoded({"User-Name": username, "User-Password": "pässwörd"})
    stop = encoded(report(username, "Stop", 1, 0, 15, NAS_Identifier="Tour n°1"))

    assert customer.api.call("POST", "radius/login", login).status_code == 200
    assert customer.api.call("POST", "radius/accounting", stop).status_code == 204
    assert (customer.used, customer.sessions[0].router_name) == (15, "Tour n°1")


def test_counter_without_gigawords_goes_on_past_its_wrap(anywhere):
    anywhere.connect()
    for seconds, down in (300, 4_000_000_000), (600, 500_000_000), (900, 1_500_000_000):
        with at(seconds):
            anywhere.send("Interim-Update", seconds, 0, down, **NO_GIGAWORDS)

    assert anywhere.used == 5_794_967_296


@settings(max_examples=12)
@given(st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=6), st.data())
def test_repeats_of_wrapped_counters_count_once(customer, growths, data):
    totals = [sum(growths[:n]) for n in range(1, len(growths) + 1)]
    customer.login()
    with transaction.atomic():
        for latest in range(len(totals)):
            for n in [latest, *data.draw(st.lists(st.integers(0, latest), max_size=2))]:
                with at(300 * (latest + 1)):
                    counters = (300 * (n + 1), 0, totals[n] % 2**32)
                    customer.send("Interim-Update", *counters, **NO_GIGAWORDS)
        used = customer.used
        transaction.set_rollback(True)

    assert used == totals[-1]


def test_late_report_reveals_a_wrap_that_was_missed(customer):
    customer.connect()
    with at(700):
        for seconds, down in (600, 500_000_000), (300, 4_000_000_000), (300, 4_000_000_000):
            customer.send("Interim-Update", seconds, 0, down, delay=700 - seconds, **NO_GIGAWORDS)

    assert customer.used == 2**32 + 500_000_000


def test_delay_that_is_too_long_makes_neither_data_nor_devices_free(customer):
    slow = {"delay": 5 * HOUR}
    customer.login()
    customer.send("Start", **slow)
    for seconds in 300, 6 * HOUR:
        with at(seconds):
            customer.send("Interim-Update", seconds, 0, seconds, **slow)

            assert customer.used == seconds
            assert customer.refusal(LAPTOP)
    assert Session.unscoped.count() == 1


def test_hotspot_is_told_how_many_devices_the_plan_allows(world):
    assert Customer(world, world.plan(devices=3)).login()["Port-Limit"] == 3
