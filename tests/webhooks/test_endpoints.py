from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.db import connection
from standardwebhooks import Webhook, WebhookVerificationError

from core import clock
from tenants.models import AuditEntry
from tests.support.api import ok, refusal
from tests.webhooks.receivers import answer
from webhooks.models import Delivery, Endpoint
from webhooks.tasks import prune_deliveries

URL = "https://receiver.invalid/hook?token=hush"


def test_secret_is_shown_once_and_stored_sealed(world):
    response = world.api().post("webhook-endpoints", url=URL)
    made = ok(response)
    secret = made.pop("secret")

    assert (response.status_code, made["events"], secret[:6]) == (201, [], "whsec_")
    assert world.api().results("webhook-endpoints") == [made]
    with connection.cursor() as cursor:
        cursor.execute("SELECT secret FROM webhook_endpoints")
        assert secret[6:].encode() not in bytes(cursor.fetchone()[0])


def test_audit_log_names_the_host_and_nothing_secret(world):
    made = ok(world.api().post("webhook-endpoints", url=URL))
    ok(world.api().patch(f"webhook-endpoints/{made['id']}", url=f"{URL}2"))

    entries = AuditEntry.of(world.tenant).filter(action__startswith="webhook")
    assert [entry.subject for entry in entries] == ["receiver.invalid"] * 2
    assert "hush" not in str(list(entries.values()))


@pytest.mark.parametrize(
    "fault",
    [
        {"url": "receiver.invalid"},
        {"url": "https://me:pw@receiver.invalid/"},
        {"events": ["deposit.made"]},
        {"events": [["deposit.created"]]},
        {"events": "deposit.created"},
        {"secret": "mine"},
    ],
    ids=str,
)
def test_bad_field_is_refused_by_name(world, fault):
    response = world.api().post("webhook-endpoints", **{"url": URL, **fault})
    assert (response.status_code, list(response.json()["details"]["fields"])) == (400, list(fault))
    assert not Endpoint.of(world.tenant).exists()


def test_patch_changes_only_what_it_names(world):
    made = ok(world.api().post("webhook-endpoints", url=URL, events=["card.redeemed"] * 2))
    changed = ok(world.api().patch(f"webhook-endpoints/{made['id']}", enabled=False))
    assert (changed["url"], changed["events"], changed["enabled"]) == (
        URL,
        ["card.redeemed"],
        False,
    )


def test_enabled_endpoints_are_limited_for_each_manager(world, monkeypatch):
    monkeypatch.setattr("webhooks.services.MAX_ENABLED_ENDPOINTS", 1)
    api, full = world.api(), (422, "too_many_endpoints")
    first = f"webhook-endpoints/{ok(api.post('webhook-endpoints', url=URL))['id']}"
    assert refusal(api.post("webhook-endpoints", url=URL)) == full
    ok(world.api(world.reseller).post("webhook-endpoints", url=URL))
    ok(api.patch(first, enabled=False))
    ok(api.post("webhook-endpoints", url=URL))
    assert refusal(api.patch(first, enabled=True)) == full


def test_a_replaced_secret_signs_beside_the_new_one_for_a_day(world, listen, deliver):
    receiver = listen()
    old = ok(world.api().post("webhook-endpoints", url=receiver.url))
    world.subscriber(5_00)
    new = ok(world.api().post(f"webhook-endpoints/{old['id']}/secret"))
    deliver()
    world.subscriber(5_00)
    deliver(clock.now() + timedelta(days=1, seconds=1))

    pending, later = receiver.requests
    assert Webhook(new["secret"]).verify(pending.body, pending.headers)
    assert Webhook(old["secret"]).verify(pending.body, pending.headers)
    assert Webhook(new["secret"]).verify(later.body, later.headers)
    with pytest.raises(WebhookVerificationError):
        Webhook(old["secret"]).verify(later.body, later.headers)


def test_a_receiver_that_answers_410_disables_its_endpoint(world, listen, deliver):
    receiver = listen(410)
    made = ok(world.api().post("webhook-endpoints", url=receiver.url))
    world.subscriber(5_00)
    deliver()
    world.subscriber(5_00)
    deliver(clock.now() + timedelta(hours=1))

    assert len(receiver.requests) == 1
    assert ok(world.api().get(f"webhook-endpoints/{made['id']}"))["enabled"] is False
    delivery, held = ok(world.api().get("webhook-deliveries"))["results"]
    assert (held["status"], held["attempts"]) == ("pending", 0)
    assert (delivery["status"], "410" in delivery["last_error"]) == ("failed", True)


def test_retry_after_may_be_a_date(world, listen, deliver):
    until = clock.now() + timedelta(minutes=20)
    receiver = listen(answer(429, Retry_After=format_datetime(until, usegmt=True)))
    ok(world.api().post("webhook-endpoints", url=receiver.url))
    world.subscriber(5_00)
    deliver()
    assert abs(Delivery.of(world.tenant).get().due_at - until) < timedelta(minutes=1)


def test_a_removed_endpoint_is_gone_with_its_deliveries_and_its_secrets(world, listen, deliver):
    receiver = listen()
    made = ok(world.api().post("webhook-endpoints", url=f"{receiver.url}?key=hidden"))
    world.subscriber(5_00)
    path = f"webhook-endpoints/{made['id']}"

    assert world.api().call("DELETE", path).status_code == 204
    world.subscriber(5_00)
    deliver()

    assert receiver.requests == []
    assert world.api().get(path).status_code == 404
    assert ok(world.api().get("webhook-deliveries"))["results"] == []
    kept = Endpoint.of(world.tenant).get()
    assert (kept.secret, "hidden" in kept.url) == ("", False)
    assert prune_deliveries()
    assert not Delivery.of(world.tenant).exists()


def test_a_huge_list_of_events_gets_one_short_refusal(world):
    response = world.api().post("webhook-endpoints", url="https://a.invalid/", events=[1] * 300_000)
    assert (response.status_code, len(response.content) < 1000) == (400, True)


def test_every_replaced_secret_signs_for_its_own_day(world, listen, deliver):
    receiver, start = listen(), clock.now()
    made = ok(world.api().post("webhook-endpoints", url=receiver.url))
    secrets = [made["secret"]]
    for hours in (0, 2):
        with clock.fixed_at(start + timedelta(hours=hours)):
            secrets.append(ok(world.api().post(f"webhook-endpoints/{made['id']}/secret"))["secret"])
    for hours in (3, 25):
        world.subscriber(5_00)
        deliver(start + timedelta(hours=hours))

    early, late = receiver.requests
    assert all(Webhook(secret).verify(early.body, early.headers) for secret in secrets)
    assert all(Webhook(secret).verify(late.body, late.headers) for secret in secrets[1:])
    with pytest.raises(WebhookVerificationError):
        Webhook(secrets[0]).verify(late.body, late.headers)


def test_a_secret_is_replaced_at_most_ten_times_a_day(world):
    path = f"webhook-endpoints/{ok(world.api().post('webhook-endpoints', url=URL))['id']}/secret"
    assert [world.api().post(path).status_code for _ in range(11)] == [200] * 10 + [422]
    with clock.fixed_at(clock.now() + timedelta(days=1)):
        ok(world.api().post(path))


def test_events_after_a_410_are_held_until_the_endpoint_is_enabled(world, listen, deliver):
    receiver, api = listen(410, 200), world.api()
    path = f"webhook-endpoints/{ok(api.post('webhook-endpoints', url=receiver.url))['id']}"
    for _ in range(2):
        world.subscriber(5_00)
        deliver()
    assert len(receiver.requests) == 1

    ok(api.patch(path, enabled=True))
    deliver()

    assert [row["status"] for row in api.results("webhook-deliveries")] == ["failed", "delivered"]
