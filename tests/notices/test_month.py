"""A month with workers that die and a gateway that fails and hangs."""

from collections import Counter
from datetime import timedelta
from random import Random
from urllib.parse import parse_qsl, urlsplit

import pytest

from activations.models import Subscription
from core import clock
from notices.models import Message
from notices.sending import MessageCourier
from notices.tasks import remind_subscribers
from tests.notices.support import NOON, work
from tests.payments.support import pay
from tests.support.api import ok
from tests.webhooks.receivers import answer, hang_up, silent

GIB = 2**30
STEP = timedelta(hours=7)  # which visits every hour of the day
# Each text says what it claims in a form that the test can compare with the database.
TEXTS = {
    "payment_received": "paid|{username}|{reference}|{balance}|{advice}",
    "paid_and_renewed": "renewed|{username}|{expiry}|{balance}|{advice}",
    "renewed": "renewed|{username}|{expiry}|{balance}|{advice}",
    "expiring": "expiring|{username}|{expiry}|{balance}|{advice}",
    "expired": "expired|{username}|{expiry}|{balance}|{advice}",
    "payment_short": "paid|{username}|{reference}|{balance}|{advice}",
    "data_low": "data_low|{username}|{expiry} {quota}|{balance}|",
}


def untruth(world, text):
    """What is wrong with sending `text` now, if anything."""
    kind, username, about, balance, _advice = text.split("|")
    now = clock.now()
    row = Subscription.of(world.tenant).get(subscriber__username=username)
    held, expiry = row.subscriber.wallet.balance, row.expires_at.astimezone(world.tenant.zone)
    will_renew = row.auto_renew and held >= row.plan.price
    true_of = {
        "paid": True,
        "renewed": now < expiry,
        "expiring": now < expiry <= now + timedelta(days=3) and not will_renew,
        "expired": expiry <= now,
        "data_low": now < expiry and row.used_bytes * 10 >= row.quota_bytes * 9,
    }
    is_reminder = kind not in ("paid", "renewed")
    checks = {
        "untrue": true_of[kind],
        "another balance": balance == f"USD {held / 100:,.2f}",
        "another expiry": kind == "paid" or about.startswith(f"{expiry:%-d %b %Y, %H:%M}"),
        "in quiet hours": not is_reminder or 8 <= now.astimezone(world.tenant.zone).hour < 21,
    }
    return [f"{now} {text}: {fault}" for fault, holds in checks.items() if not holds]


@pytest.mark.only_on("sqlite")
def test_each_message_goes_at_most_once_true_and_outside_quiet_hours(world, sms, monkeypatch):
    monkeypatch.setattr("notices.sending.DEADLINE_SECONDS", 0)
    monkeypatch.setattr("webhooks.courier.GATHER_SECONDS", 0)
    dice, gateway_dice, taken = Random(7), Random(8), []

    def flaky(handler):
        how = gateway_dice.choices(["takes", "busy", "hangs up", "hangs"], [60, 25, 12, 3])[0]
        if how != "busy":
            taken.append(dict(parse_qsl(urlsplit(handler.path).query))["text"])
        {"takes": answer(202), "busy": answer(503), "hangs up": hang_up, "hangs": silent}[how](
            handler
        )

    sms.will(flaky)
    for name, text in TEXTS.items():
        ok(world.api().call("PUT", f"message-texts/{name}", {"text": text}))
    plan, people = world.plan(price=10_00, duration=7, quota_bytes=GIB), []
    for number in range(8):
        with clock.fixed_at(NOON + timedelta(hours=3 * number, minutes=1)):
            people.append(world.subscriber(phone=f"072200010{number}"))
            world.activate(people[-1], plan)

    faults, courier = [], MessageCourier()
    for step in range(4, 4 + timedelta(days=30) // STEP):
        with clock.fixed_at(NOON + step * STEP):
            person, chance, seen = dice.choice(people), dice.random(), len(sms.requests)
            if chance < 0.25:
                amount = dice.choice([4_00, 10_00])
                for _replay in range(2):
                    pay(world, f"R{step}", amount, person.username)
            elif chance < 0.4:
                theirs = Subscription.unscoped.filter(subscriber=person)
                theirs.update(used_bytes=theirs.get().quota_bytes * 95 // 100)
            if dice.random() < 0.2:  # the worker dies with attempts in flight
                remind_subscribers()
                courier._start_due()
                courier.close()
                faults += [fault for text in sms.texts[seen:] for fault in untruth(world, text)]
                courier, seen = MessageCourier(), len(sms.requests)
            work(courier)
            faults += [fault for text in sms.texts[seen:] for fault in untruth(world, text)]
    courier.close()

    assert faults == []
    occasions = Counter(text.rsplit("|", 2)[0] for text in taken if not text.startswith("renewed"))
    assert [occasion for occasion, count in occasions.items() if count > 1] == []
    rows = Message.of(world.tenant)
    ended = Counter(rows.values_list("status", flat=True))
    assert ended["sent"] <= len(taken) <= ended["sent"] + ended["unknown"] + ended["sending"]
    assert ended["sent"] > 20
    assert ended["unknown"] > 3
    assert {text.partition("|")[0] for text in taken} == {
        *("paid", "renewed", "expiring", "expired", "data_low")
    }
