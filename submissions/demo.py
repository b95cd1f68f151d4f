"""The jobs that the demo's resellers and a cashier order, and the credit that they ask for."""

from datetime import date
from functools import partial

from demo.cast import KES
from demo.trade import DAYS, DemoEvent, Trade, key
from submissions.models import SubmissionStatus
from submissions.purchases import ask_for_credits, confirm_purchase
from submissions.rates import set_rate
from submissions.services import cancel, finish, submit
from tenants.actors import Actor

RATES = {"installation": 3000 * KES, "relocation": 1500 * KES, "static-ip": 500 * KES}
ESTATES = ("Milimani", "Section 58", "Lanet", "Kiamunyi", "Naka")


def set_up(trade: Trade) -> None:
    for job_type, price in RATES.items():
        set_rate(trade.isp.owner, type=job_type, price=price)


def daily(trade: Trade, age: int, day: date) -> list[DemoEvent]:
    events: list[DemoEvent] = []
    if age % 3 == 0:
        events.append(partial(order_job, trade, leave_open=age > DAYS - 7))
    if age % 30 == 0:
        events.append(partial(buy_credit, trade, trade.isp.resellers[0], leave_open=age == DAYS))
    if age == DAYS - 10:
        events.append(partial(order_at_the_counter, trade))
    return events


def order_job(trade: Trade, *, leave_open: bool) -> None:
    dice, isp = trade.dice, trade.isp
    reseller, job_type = dice.choice(isp.resellers), dice.choice(list(RATES))
    trade.fund_if_short(reseller, RATES[job_type])
    payload = {"estate": dice.choice(ESTATES), "house": dice.randint(1, 90)}
    job = submit(reseller, request_id=key(), type=job_type, payload=payload).record
    if leave_open:
        return
    luck = dice.random()
    if luck < 0.15:
        cancel(reseller, submission_id=job.id)
    elif luck < 0.3:
        result = {"reason": "No line of sight to the mast"}
        finish(isp.cashiers[0], submission_id=job.id, status=SubmissionStatus.FAILED, result=result)
    else:
        finish(isp.cashiers[0], submission_id=job.id, status=SubmissionStatus.SUBMITTED)


def order_at_the_counter(trade: Trade) -> None:
    cashier = trade.isp.cashiers[0]
    buy_credit(trade, cashier, RATES["static-ip"])
    job = submit(cashier, request_id=key(), type="static-ip", payload={"estate": "Naka"}).record
    finish(trade.isp.owner, submission_id=job.id, status=SubmissionStatus.SUBMITTED)


def buy_credit(
    trade: Trade, buyer: Actor, amount: int = 10_000 * KES, *, leave_open: bool = False
) -> None:
    purchase = ask_for_credits(buyer, request_id=key(), amount=amount).record
    if not leave_open:
        confirm_purchase(
            trade.isp.owner, purchase_id=purchase.id, method="mpesa", reference=trade.receipt()
        )
