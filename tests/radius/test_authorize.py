import pytest

from activations.services import refund
from radius.access import Obstacle
from tests.radius.router import GIB, LAPTOP, PHONE, Customer, at, body
from tests.support.api import key, refusal
from wallets.subscribers import edit_subscriber

HOUR, DAY = 3600, 86400


def test_timeout_runs_to_the_expiry_but_at_most_a_day(customer):
    assert customer.login()["Session-Timeout"] == DAY
    with at(30 * DAY - HOUR):
        assert customer.login()["Session-Timeout"] == HOUR
    with at(30 * DAY - 0.001):
        assert customer.login()["Session-Timeout"] == 1


def test_plan_ends_at_its_expiry_with_no_worker(customer):
    with at(30 * DAY):
        assert customer.login() == {"Reply-Message": Obstacle.EXPIRED.value}


@pytest.mark.parametrize(
    ("up", "down", "rate", "wispr_up", "wispr_down"),
    [
        (512, 2048, "512k/2048k", 512_000, 2_048_000),
        (None, 2048, "0k/2048k", None, 2_048_000),
        (512, None, "512k/0k", 512_000, None),
        (None, None, None, None, None),
        (1, 10_000_000, "1k/10000000k", 1000, 2**32 - 1),
    ],
)
def test_speed_is_upload_then_download(world, up, down, rate, wispr_up, wispr_down):
    reply = Customer(world, world.plan(upload_kbps=up, download_kbps=down)).login()

    assert reply.get("Mikrotik-Rate-Limit") == rate
    assert reply.get("WISPr-Bandwidth-Max-Up") == wispr_up
    assert reply.get("WISPr-Bandwidth-Max-Down") == wispr_down
    assert not [name for name in reply if "Total-Limit" in name]


def test_last_byte_of_quota_admits_and_none_does_not(customer):
    customer.connect()
    customer.send("Interim-Update", 1, 0, 10 * GIB - 1)
    assert customer.login()["Mikrotik-Total-Limit"] == 1
    customer.send("Interim-Update", 2, 1, 10 * GIB - 1)
    assert customer.refusal() == Obstacle.NO_QUOTA.value


def test_disabling_takes_effect_at_the_next_login(world, customer):
    edit_subscriber(world.actor(), customer.subscriber.id, enabled=False)

    assert customer.login() == {"Reply-Message": Obstacle.DISABLED.value}


def test_refund_of_the_only_plan_closes_the_network(world, customer):
    refund(world.actor(), request_id=key(), activation_id=customer.activation.id)

    assert customer.refusal() == Obstacle.NO_PLAN.value


def test_subscriber_without_a_password_cannot_connect(world):
    assert Customer(world, password="").login() == {"Reply-Message": Obstacle.NO_LOGIN.value}


def test_username_matches_whatever_its_case(world):
    customer = Customer(world, username="José")
    customer.subscriber.username = "JOSÉ"

    assert customer.login()["Cleartext-Password"] == "secret"


def test_second_device_waits_until_the_first_has_left(customer):
    customer.connect(PHONE)
    assert customer.refusal(LAPTOP) == Obstacle.DEVICES.value
    customer.send("Stop", 1)
    assert customer.refusal(LAPTOP) is None


@pytest.mark.parametrize("spelling", [PHONE, "aa-bb-cc-00-00-01", "aabb.cc00.0001", "AABBCC000001"])
def test_same_device_reconnects_however_it_is_spelled(customer, spelling):
    customer.connect(PHONE)

    assert customer.refusal(spelling) is None


def test_silent_session_locks_nobody_out(customer):
    customer.connect(PHONE)
    with at(300):
        customer.send("Interim-Update", 300)
    with at(300 + 650):
        assert customer.refusal(LAPTOP) == Obstacle.DEVICES.value
    with at(300 + 670):
        assert customer.refusal(LAPTOP) is None


def test_session_whose_stop_was_lost_ends_when_its_device_returns(anywhere):
    anywhere.connect(PHONE)
    with at(10):
        anywhere.connect(PHONE, Acct_Session_Id="2")
    with at(20):
        anywhere.send("Stop", 10, Acct_Session_Id="2")

        assert anywhere.refusal(LAPTOP) is None


def test_plan_may_allow_more_devices(world):
    family = Customer(world, world.plan(devices=2))
    family.connect(PHONE, Acct_Session_Id="1")
    family.connect(LAPTOP, Acct_Session_Id="2")

    assert family.refusal("AA:BB:CC:00:00:03") == Obstacle.DEVICES.value
    assert family.refusal(LAPTOP) is None


@pytest.mark.parametrize("name", ["nobody", "", "a\0b", "\ud800", "x" * 5000])
def test_unknown_username_looks_like_a_wrong_password(customer, name):
    response = customer.api.call("POST", "radius/authorize", body({"User-Name": name}))

    assert response.status_code == 401
    assert response.json()["reply:Reply-Message"]["value"] == [Obstacle.NO_LOGIN.value]


@pytest.mark.parametrize("path", ["radius/authorize", "radius/accounting"])
@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (b"", (400, "malformed_json")),
        (b"[]", (400, "malformed_json")),
        (b"[" * 100_000, (400, "malformed_json")),
        (b'{"User-Name": "bob"}', (400, "invalid")),
        (b" " * (2**20 + 1), (413, "body_too_large")),
    ],
    ids=["empty", "list", "deep", "bare", "large"],
)
def test_body_that_freeradius_would_not_send_is_refused(world, path, sent, expected):
    assert refusal(world.api(world.radius).call("POST", path, sent)) == expected
