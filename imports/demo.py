"""The demo's import: a few subscribers taken over from another system."""

from datetime import date, timedelta
from functools import partial

from demo.trade import DAYS, DemoEvent, Trade, key
from imports.services import import_subscribers


def daily(trade: Trade, age: int, day: date) -> list[DemoEvent]:
    return [partial(take_over_an_estate, trade, day)] if age == DAYS - 8 else []


def take_over_an_estate(trade: Trade, day: date) -> None:
    plan = trade.isp.monthly_plans[0]
    rows = [
        f"kiamunyi-{n},{key()},Kiamunyi house {n},{n * 150},{plan},{day + timedelta(days=6 * n)}"
        for n in range(1, 5)
    ]
    listed = "\n".join(["username,password,full_name,balance,plan,expires_at", *rows])
    import_subscribers(trade.isp.owner, listed.encode())
