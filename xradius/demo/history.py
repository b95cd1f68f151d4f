"""Lives through the demo's last 90 days, with the clock set to each event's time."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from itertools import product
from random import Random

from books.reconciliation.services import keep_result, reconcile
from core import clock
from core.db import writing
from xradius.demo.cast import FAMILY_NAMES, FROM_AFAR, GIVEN_NAMES, open_isp
from xradius.demo.jobs import buy_credit, order_job, publish_rates
from xradius.demo.network import go_online
from xradius.demo.trade import Trade

DAYS = 90
DAYS_OF_SESSIONS = 12
OPENS, CLOSES = timedelta(hours=8), timedelta(hours=19)
GIVES_UP_AFTER = timedelta(days=5)  # whoever has not renewed by then has left

Event = Callable[[], None]


def build(password: str) -> None:
    """All of it or, if interrupted, none."""
    now, dice = clock.now(), Random(1)
    names = [
        (f"{given}.{family}".lower(), f"{given} {family}")
        for given, family in product(GIVEN_NAMES, FAMILY_NAMES)
    ]
    dice.shuffle(names)
    names.extend(FROM_AFAR.items())
    with writing():
        with clock.fixed_at(now - timedelta(days=DAYS + 1)):
            trade = Trade(open_isp(password), dice)
            publish_rates(trade)
        today = now.astimezone(trade.isp.owner.tenant.zone).date()
        for age in range(DAYS + 1):
            day = today - timedelta(days=DAYS - age)
            newcomers = dice.randint(3, 5) if age < 30 else dice.randint(0, 1)
            events = _events(trade, age, day)
            events += [partial(trade.sign_up, *names.pop()) for _ in range(newcomers)]
            _live(trade, day, events, now)
        for customer in dice.sample(trade.customers, len(trade.customers) // 2):
            go_online(trade.isp.radius, customer, dice, still_on=True)
        tenant = trade.isp.owner.tenant
        keep_result(tenant, reconcile(tenant), now)


def _events(trade: Trade, age: int, day: date) -> list[Event]:
    dice, tonight = trade.dice, clock.end_of(day, trade.isp.owner.tenant.zone)
    events: list[Event] = [
        partial(trade.renew, customer)
        for customer in trade.customers
        if tonight - GIVES_UP_AFTER < customer.expires_at < tonight and dice.random() < 0.6
    ]
    if age > 7:
        events += [trade.top_up] * dice.randint(1, 3)
        every = {
            17: trade.mistype,
            11: trade.apologise,
            21: trade.sell_by_mistake,
            14: trade.move_spare_credit,
            40: trade.spoil_cards,
        }
        events += [event for days, event in every.items() if age % days == 0]
    if age % 3 == 0:
        events.append(partial(order_job, trade, leave_open=age > DAYS - 7))
    if age % 30 == 0:
        events.append(partial(buy_credit, trade, leave_open=age == DAYS))
    if age > DAYS - DAYS_OF_SESSIONS:
        online = dice.sample(trade.customers, len(trade.customers) // 3)
        events += [partial(go_online, trade.isp.radius, customer, dice) for customer in online]
    return events


def _live(trade: Trade, day: date, events: list[Event], now: datetime) -> None:
    midnight = clock.start_of(day, trade.isp.owner.tenant.zone)
    opens = midnight + OPENS if midnight + OPENS < now else midnight
    hours = min(midnight + CLOSES, now) - opens
    trade.dice.shuffle(events)
    for event, part in zip(events, sorted(trade.dice.random() for _ in events), strict=True):
        with clock.fixed_at(opens + hours * part):
            event()
