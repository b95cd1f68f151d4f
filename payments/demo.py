"""Payments that need a person: a mistyped account, a mistyped receipt, and some sent back."""

from dataclasses import replace
from datetime import date
from functools import partial

from activations.offers import Order
from activations.services import activate
from demo.cast import KES
from demo.trade import DAYS, Customer, DemoEvent, Habit, Trade, key
from payments.models import Payment, Status
from payments.moving import move_payment
from payments.recording import record_payment
from payments.reports import PaymentReport
from payments.returns import return_payment
from payments.services import assign_payment, void_payment
from wallets.debts import write_off
from wallets.methods import add_method
from wallets.models import Subscriber
from wallets.services import deposit
from wallets.subscribers import add_subscriber

LEFT_OPEN_DAYS = 3  # what came in the last days still waits in the inbox


def set_up(trade: Trade) -> None:
    add_method(trade.isp.owner, name="Bank")


def daily(trade: Trade, age: int, day: date) -> list[DemoEvent]:
    leave_open = age > DAYS - LEFT_OPEN_DAYS
    events: list[DemoEvent] = []
    if age > 10 and (age % 6 == 0 or leave_open):
        events.append(partial(mistype_account, trade, leave_open=leave_open))
    if age in (45, DAYS - 1):
        events.append(partial(mistype_receipt, trade, leave_open=leave_open))
    if age == 60:
        events.append(partial(pay_the_wrong_business, trade))
    if age == 70:
        events.append(partial(report_a_test, trade))
    if age == 80:
        events.append(partial(pay_to_a_neighbours_account, trade))
    if age in (50, DAYS - 4):
        events.append(partial(charge_back, trade, age, give_up=age == 50))
    return events


def mistype_account(trade: Trade, *, leave_open: bool) -> None:
    customer, report = _payment(trade)
    slip = trade.dice.randrange(len(customer.username) // 2)
    account = customer.username[:slip] + customer.username[slip + 1 :]
    payment = _record(trade, replace(report, account=account))
    if not leave_open and payment.status == Status.UNASSIGNED:
        cashier = trade.isp.cashiers[0]
        assign_payment(cashier, request_id=key(), payment_id=payment.id, subscriber_id=customer.id)


def mistype_receipt(trade: Trade, *, leave_open: bool) -> None:
    """The customer shows the receipt at the counter before the provider has reported it."""
    (customer, report), cashier = _payment(trade), trade.isp.cashiers[0]
    typed = deposit(
        cashier,
        request_id=key(),
        subscriber_id=customer.id,
        amount=report.amount,
        method=report.method,
        reference=report.reference[:-1],
    )
    payment = _record(trade, report)
    if not leave_open:
        assign_payment(cashier, request_id=key(), payment_id=payment.id, line_id=typed.record.id)


def pay_the_wrong_business(trade: Trade) -> None:
    report = PaymentReport(
        "mpesa", trade.receipt(), 4200 * KES, "School fees", payer_name="J Kiprono"
    )
    payment, note = _record(trade, report), "Meant for another paybill"
    return_payment(trade.isp.owner, request_id=key(), payment_id=payment.id, note=note)


def pay_to_a_neighbours_account(trade: Trade) -> None:
    customer, report = _payment(trade)
    neighbour = next(other for other in trade.customers if other.id != customer.id)
    payment = _record(trade, replace(report, account=neighbour.username))
    if payment.line_id:
        move_payment(
            trade.isp.owner,
            request_id=key(),
            line_id=payment.line_id,
            subscriber_id=customer.id,
            note="Paid to the wrong account",
        )


def report_a_test(trade: Trade) -> None:
    payment = _record(trade, PaymentReport("mpesa", trade.receipt(), 100 * KES, "test"))
    note = "A test of the gateway. No money came"
    void_payment(trade.isp.owner, request_id=key(), payment_id=payment.id, note=note)


def charge_back(trade: Trade, number: int, *, give_up: bool) -> None:
    """The payer takes back money that they have spent, which leaves a debt."""
    owner, plan = trade.isp.owner, trade.isp.monthly_plans[0]
    subscriber = add_subscriber(owner, username=f"lanet-shop-{number}", password=key())
    payment = _record(
        trade, PaymentReport("mpesa", trade.receipt(), plan.price, subscriber.username)
    )
    activate(owner, request_id=key(), order=Order(subscriber.id, plan.id))
    return_payment(owner, request_id=key(), payment_id=payment.id, note="Reversed by the payer")
    if give_up:
        write_off(owner, request_id=key(), subscriber_id=subscriber.id, note="Moved away")


def _payment(trade: Trade) -> tuple[Customer, PaymentReport]:
    customer = trade.dice.choice([c for c in trade.customers if c.habit == Habit.MPESA])
    name = Subscriber.find(trade.isp.owner, customer.id).full_name.upper()
    amount = trade.dice.choice([200, 300, 700]) * KES
    return customer, PaymentReport(
        "mpesa", trade.receipt(), amount, customer.username, payer_name=name
    )


def _record(trade: Trade, report: PaymentReport) -> Payment:
    return record_payment(trade.isp.gateway, report).record
