"""Simulates the demo's last 90 days, with the clock set to each event's time.

An app's `demo.py` may define any of these. They are called from the lowest app up:

    set_up(trade)            before the first day
    daily(trade, age, day)   the events of the day that is `age` days after the first
    finish(trade)            at the present time, when the days are over
"""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from itertools import product
from random import Random
from typing import Any

from books.reconciliation import reconcile, save_result
from core import clock
from core.db import write_transaction
from core.discovery import app_modules
from demo.cast import FAMILY_NAMES, GIVEN_NAMES, NON_ASCII_NAMES, open_isp
from demo.trade import DAYS, RESELLER_TOP_UP, DemoEvent, Trade

OPENS, CLOSES = timedelta(hours=8), timedelta(hours=19)
GIVES_UP_AFTER = timedelta(days=5)  # whoever has not renewed by then has left


def build(password: str) -> None:
    """Build the whole demo in one transaction."""
    now, dice = clock.now(), Random(1)
    names = [
        (f"{given}.{family}".lower(), f"{given} {family}")
        for given, family in product(GIVEN_NAMES, FAMILY_NAMES)
    ]
    dice.shuffle(names)
    names.extend(NON_ASCII_NAMES.items())
    with write_transaction():
        with clock.fixed_at(now - timedelta(days=DAYS + 1)):
            trade = Trade(open_isp(password), dice)
            for set_up in _hooks("set_up"):
                set_up(trade)
        today = now.astimezone(trade.isp.owner.tenant.zone).date()
        for age in range(DAYS + 1):
            day = today - timedelta(days=DAYS - age)
            newcomers = dice.randint(3, 5) if age < 30 else dice.randint(0, 1)
            events = _events_of_day(trade, age, day)
            events += [partial(trade.sign_up, *names.pop()) for _ in range(newcomers)]
            _run_day(trade, day, events, now)
        for reseller in trade.isp.resellers:  # so that a visitor can sell as one
            trade.fund_if_short(reseller, RESELLER_TOP_UP)
        for finish in _hooks("finish"):
            finish(trade)
        tenant = trade.isp.owner.tenant
        save_result(tenant, reconcile(tenant), now)


def _events_of_day(trade: Trade, age: int, day: date) -> list[DemoEvent]:
    dice, isp = trade.dice, trade.isp
    tonight = clock.end_of(day, isp.owner.tenant.zone)
    events: list[DemoEvent] = [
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
    if age == DAYS:  # so that every seller has takings today
        events += [partial(trade.serve, seller) for seller in (*isp.cashiers, *isp.resellers)]
    for daily in _hooks("daily"):
        events += daily(trade, age, day)
    return events


def _hooks(name: str) -> list[Callable[..., Any]]:
    modules = app_modules("demo")
    hooks = [(getattr(module, name), module) for module in modules if hasattr(module, name)]
    # A function that one app's `demo.py` imports from another's is not its hook.
    return [hook for hook, module in hooks if hook.__module__ == module.__name__]


def _run_day(trade: Trade, day: date, events: list[DemoEvent], now: datetime) -> None:
    midnight = clock.start_of(day, trade.isp.owner.tenant.zone)
    opens = midnight + OPENS if midnight + OPENS < now else midnight
    hours = min(midnight + CLOSES, now) - opens
    trade.dice.shuffle(events)
    for event, part in zip(events, sorted(trade.dice.random() for _ in events), strict=True):
        with clock.fixed_at(opens + hours * part):
            event()
