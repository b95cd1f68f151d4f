"""Payments from every source, and the renewals that they pay for.

A payment goes to a subscriber who has no plan and keeps the money, or to one whose plan has lapsed.
"""

from base64 import b64encode
from datetime import UTC, datetime
from decimal import Decimal
from random import Random
from urllib.parse import urlsplit

from demo.standins.daraja import NAIROBI
from demo.standins.daraja_messages import CANCELLED, PAID, Transaction, confirmation, prompt_result
from faults.connected import RENEWAL_CENTS, STRIPE_SECRET, ConnectedIsp
from faults.history import Checkout, Intent, Json, Kind, PaidCheckout, Payer, Receipt, Renewal
from faults.isp import format_cents
from faults.operations import LINE

# A payment is known by its reference, so a second report of it binds no key of its own.
PAYMENT = Kind(None, ("payment_id",))
CALLBACK = Kind(None, ("ResultCode",))
STRIPE_EVENT = Kind(None, ("received",))
STATEMENT = Kind(None, ("layout",))
SWITCH = Kind(None, ("auto_renew",))
ENTRY = Kind("payment_entries", ("entry_id", "journal_id", "amount"))
CHECKOUT = Kind("checkouts", ("checkout_id",))
RETURN_CENTS = 60


def report_payment(isp: ConnectedIsp, rng: Random) -> Intent:
    receipt = _receipt(isp, rng)
    intent = _api_report(isp, "report_payment", receipt, receipt.payer.username)
    intent.receipts = (receipt,)
    if receipt.payer in isp.payers:
        intent.on_acknowledged = lambda answer: isp.add_to_pool(
            "payments", (answer["payment_id"], receipt.payer.id)
        )
    return intent


def call_back_payment(isp: ConnectedIsp, rng: Random) -> Intent:
    receipt = _receipt(isp, rng)
    return _confirmation(isp, "call_back_payment", receipt, receipt.payer.username)


def type_payment(isp: ConnectedIsp, rng: Random) -> Intent:
    return _counter_deposit(isp, "type_payment", _receipt(isp, rng))


def apply_statement(isp: ConnectedIsp, rng: Random) -> Intent:
    """It counts as one intent, however many rows it has."""
    receipts = {_receipt(isp, rng) for _ in range(rng.randint(1, 30))}
    now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
    rows = [f"{now},{r.reference},{format_cents(r.cents)},{r.payer.username}" for r in receipts]
    file = b64encode("\n".join(["date,reference,amount,username", *rows]).encode()).decode()
    # Its answer lists the day's other lines of its method, so it has a method of its own.
    body = {"file": file, "method": "bank"}
    intent = isp.intent("apply_statement", STATEMENT, isp.owner, "/api/v1/statements/apply", **body)
    intent.receipts = tuple(receipts)
    return intent


def report_stray_payment(isp: ConnectedIsp, rng: Random) -> Intent:
    receipt = _new_receipt(isp, rng.choice(isp.payers))
    intent = _api_report(isp, "report_stray_payment", receipt, "nobody at all")
    intent.on_acknowledged = lambda answer: isp.add_to_pool(
        "strays", (answer["payment_id"], receipt)
    )
    return intent


def assign_payment(isp: ConnectedIsp, rng: Random) -> Intent | None:
    if not (stray := isp.take_from_pool("strays", rng, again_odds=0.3)):
        return None
    (payment_id, receipt), payer = stray, rng.choice(isp.payers)
    path = f"/api/v1/payments/{payment_id}/assign"
    intent = isp.intent("assign_payment", ENTRY, isp.cashier, path, user_id=payer.id)
    intent.receipts, intent.claim = (receipt._replace(payer=payer),), f"payment {payment_id}"
    return intent


def return_payment(isp: ConnectedIsp, rng: Random) -> Intent | None:
    if not (payment := isp.take_from_pool("payments", rng, again_odds=0.3)):
        return None
    payment_id, user = payment
    path = f"/api/v1/payments/{payment_id}/return"
    intent = isp.intent("return_payment", ENTRY, isp.owner, path, amount=format_cents(RETURN_CENTS))
    intent.moves, intent.event = [(("user", user), -RETURN_CENTS)], "payment.returned"
    return intent


def check_out(isp: ConnectedIsp, rng: Random) -> Intent | None:
    if not isp.take_checkout_slot():
        return None
    payer, cents = rng.choice(isp.payers), 100 * rng.randint(1, 3000)
    phone = f"25472{isp.next_number():07}"
    isp.prompted[phone] = payer
    body = {"provider_id": isp.mpesa_id, "user_id": payer.id, "amount": format_cents(cents)}
    by = next(isp.checkout_makers)
    intent = isp.intent("check_out", CHECKOUT, by, "/api/v1/checkouts", **body, phone=f"+{phone}")
    intent.subject = Checkout(phone, cents)
    return intent


def answer_prompt(isp: ConnectedIsp, rng: Random) -> Intent | None:
    """The payer declines, or M-Pesa sends one of its two reports and soon afterwards the other."""
    try:
        prompt = isp.mpesa.unanswered_prompts.popleft()
    except IndexError:
        return None

    def result(code: int, made: Transaction | None = None) -> Intent:
        body = prompt_result(prompt.merchant_id, prompt.id, code, made)
        path = urlsplit(prompt.callback_url).path
        return isp.intent("answer_prompt", CALLBACK, isp.gateway, path, **body)

    if rng.random() < 0.1:
        return result(CANCELLED)
    made = isp.mpesa.take(prompt.amount, prompt.account, prompt.phone)
    receipt = Receipt(made.receipt, 100 * prompt.amount, isp.prompted[prompt.phone])
    by_result = result(PAID, made)
    reports = [by_result, _confirmation(isp, "answer_prompt", receipt, prompt.account)]
    for report in reports:
        report.receipts, report.subject = (receipt,), PaidCheckout(prompt.account)
    first, second = rng.sample(reports, 2)
    second.operation = "report_prompt_again"
    isp.add_to_pool("second reports", second)
    return first


def report_prompt_again(isp: ConnectedIsp, rng: Random) -> Intent | None:
    second: Intent | None = isp.take_from_pool("second reports", rng)
    return second


def pay_by_stripe(isp: ConnectedIsp, rng: Random) -> Intent:
    receipt = _new_receipt(isp, rng.choice(isp.payers), "pi_")
    isp.add_to_pool("stripe payments", receipt)  # at once, so that its refund may overtake it
    session = {
        "payment_status": "paid",
        "payment_intent": receipt.reference,
        "amount_total": receipt.cents,
        "client_reference_id": receipt.payer.username,
    }
    return _stripe_event(isp, "pay_by_stripe", "checkout.session.completed", receipt, session)


def refund_by_stripe(isp: ConnectedIsp, rng: Random) -> Intent | None:
    """Several events may report one refund."""
    if not (paid := isp.take_from_pool("stripe payments", rng, again_odds=0.5)):
        return None
    receipt = Receipt(f"re_{paid.reference[3:]}", -RETURN_CENTS, paid.payer)
    refund = {
        "id": receipt.reference,
        "status": "succeeded",
        "payment_intent": paid.reference,
        "amount": RETURN_CENTS,
    }
    event_type = rng.choice(["refund.created", "refund.updated"])
    return _stripe_event(isp, "refund_by_stripe", event_type, receipt, refund)


def switch_renewal_on(isp: ConnectedIsp, rng: Random) -> Intent | None:
    if not (payer := isp.take_from_pool("lapsed", rng)):
        return None
    path = f"/api/v1/users/{payer.id}/subscription"
    intent = isp.intent("switch_renewal_on", SWITCH, isp.cashier, path, auto_renew=True)
    intent.method, intent.subject = "PATCH", Renewal(payer, RENEWAL_CENTS)
    intent.on_acknowledged = lambda _answer: isp.add_to_pool("renewing", payer)
    return intent


def pay_for_renewal(isp: ConnectedIsp, rng: Random) -> Intent | None:
    """A payment renews in its own transaction."""
    if not (receipt := _renewing_receipt(isp, rng)):
        return None
    return _confirmation(isp, "pay_for_renewal", receipt, receipt.payer.username)


def deposit_for_renewal(isp: ConnectedIsp, rng: Random) -> Intent | None:
    """After a deposit at the counter, the three workers race to renew."""
    receipt = _renewing_receipt(isp, rng)
    return receipt and _counter_deposit(isp, "deposit_for_renewal", receipt)


def _receipt(isp: ConnectedIsp, rng: Random) -> Receipt:
    """Often a receipt that another source is reporting now, or has reported."""
    known: Receipt | None = isp.take_from_pool("receipts", rng) if rng.random() < 0.6 else None
    receipt = known or _new_receipt(isp, rng.choice(isp.payers))
    isp.add_to_pool("receipts", receipt)
    return receipt


def _renewing_receipt(isp: ConnectedIsp, rng: Random) -> Receipt | None:
    if not (payer := isp.take_from_pool("renewing", rng, again_odds=0.4)):
        return None
    isp.add_to_pool("receipts", receipt := _new_receipt(isp, payer))
    return receipt


def _new_receipt(isp: ConnectedIsp, payer: Payer, prefix: str = "P") -> Receipt:
    # Each has a unique amount, or the server would hold it as a likely duplicate. The amount is
    # odd, so it never equals a checkout's.
    number = isp.next_number()
    return Receipt(f"{prefix}{number:09}", 101 + 2 * number, payer)


def _api_report(isp: ConnectedIsp, operation: str, receipt: Receipt, account: str) -> Intent:
    body = {
        "method": "mpesa",
        "reference": receipt.reference,
        "amount": format_cents(receipt.cents),
    }
    intent = isp.intent(operation, PAYMENT, isp.gateway, "/api/v1/payments", **body)
    intent.body |= {"request_id": intent.key, "account": account}
    return intent


def _confirmation(isp: ConnectedIsp, operation: str, receipt: Receipt, account: str) -> Intent:
    shillings, phone = Decimal(receipt.cents) / 100, receipt.payer.phone.lstrip("+")
    made = Transaction(receipt.reference, shillings, account, phone, "PAYER", datetime.now(NAIROBI))
    intent = isp.intent(operation, CALLBACK, isp.gateway, isp.mpesa_path, **confirmation(made))
    intent.receipts = (receipt,)
    return intent


def _counter_deposit(isp: ConnectedIsp, operation: str, receipt: Receipt) -> Intent:
    body = {
        "amount": format_cents(receipt.cents),
        "method": "M-Pesa",
        "reference": receipt.reference,
    }
    path = f"/api/v1/users/{receipt.payer.id}/deposit"
    intent = isp.intent(operation, LINE, isp.cashier, path, **body)
    intent.receipts = (receipt,)
    return intent


def _stripe_event(
    isp: ConnectedIsp, operation: str, event_type: str, receipt: Receipt, subject: Json
) -> Intent:
    data = {"object": {**subject, "currency": "kes"}}
    intent = isp.intent(operation, STRIPE_EVENT, isp.gateway, isp.stripe_path, data=data)
    intent.body |= {"id": f"evt_{isp.next_number()}", "type": event_type}
    intent.receipts, intent.signing_secret = (receipt,), STRIPE_SECRET
    return intent
