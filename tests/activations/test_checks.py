"""Each check of subscriptions and invoices, against a row that was damaged in just that way."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F

from activations import checks
from activations.models import Activation, Extension, Loan, Outage, Refund
from core import triggers
from invoices import checks as invoice_checks
from invoices.models import Charge, ChargeRefund, CreditNote, Invoice
from tests.activations.support import DAY, START, Customer, work
from tests.support.api import ok

YEAR = timedelta(days=365)


def test_each_kind_of_damage_is_found(world, time):
    customer, plan = Customer(world, 900_00), world.plan(quota_bytes=100)
    ok(customer.buy(plan)), ok(customer.buy(plan)), ok(customer.change_to(world.plan()))
    ok(customer.refund())
    time.advance(2 * DAY)
    down = {"started_at": START.isoformat(), "ended_at": (START + DAY).isoformat()}
    world.api().do("outages", **down)
    work()
    sold = ok(world.api().do(f"users/{customer.id}/charges", description="Cable", amount=5))
    ok(world.api().do(f"charges/{sold['charge_id']}/refund"))

    held = customer.subscription
    _first, second, change = Activation.unscoped.order_by("id")
    partial = CreditNote.unscoped.filter(line=change.credit_line).first()
    damages = [
        (checks.subscriptions, held, {"expires_at": held.expires_at + DAY}),
        (checks.subscriptions, held, {"extension": None}),
        (checks.subscriptions, held, {"activation": change}),
        (checks.subscriptions, held, {"plan": change.plan}),
        (checks.subscriptions, held, {"takeover_at": held.expires_at}),
        (checks.subscriptions, Extension.unscoped.get(), {"quota_bytes": 1}),
        (checks.periods, second, {"periods": 3}),
        (checks.periods, second, {"expires_at": second.expires_at + YEAR}),
        (checks.invoices, second.invoice, {"total": 1}),
        (checks.invoices, second.invoice, {"period_end": START}),
        (checks.invoices, change.refund.credit_note, {"total": 1}),
        (checks.refunds, Refund.unscoped.get(), {"amount": 1}),
        (checks.refunds, Refund.unscoped.get(), {"credit_line": None}),
        (checks.credits, change, {"credited": F("credited") + 1}),
        (checks.credits, change, {"credited": 0, "credit_line": None}),
        (checks.credits, change.refund.credit_note, {"total": F("total") + 1}),
        (checks.outages, Outage.unscoped.get(), {"extended": 2}),
        (invoice_checks.documents, second.invoice, {"number": 1000}),
        (invoice_checks.documents, partial, {"tax": 1}),
        (invoice_checks.documented_lines, partial, {"total": 1}),
        (invoice_checks.documented_lines, Invoice.unscoped.get(cancels=partial), {"total": 1}),
        (invoice_checks.charges, Charge.unscoped.get(), {"amount": 1}),
        (invoice_checks.charges, ChargeRefund.unscoped.get(), {"credit_note": partial}),
    ]
    assert_each_is_found(world, damages)


def test_damage_to_a_pause_or_a_loan_is_found(world, time):
    customer, other, plan = Customer(world, 900_00), Customer(world), world.plan(quota_bytes=300)
    ok(customer.buy(plan)), ok(other.buy(plan, pay_with="manager"))
    time.advance(31 * DAY)
    ok(customer.borrow(3))
    time.advance(DAY)
    repaying = Activation.unscoped.get(id=ok(customer.buy(plan))["activation_id"])
    refunded = Activation.unscoped.get(id=ok(customer.buy(plan))["activation_id"])
    ok(customer.pause(9 * DAY))
    time.advance(DAY)
    ok(customer.unpause()), ok(customer.refund())

    held, loan = customer.subscription, Loan.unscoped.get()
    lent, paused, unpaused, move = Extension.unscoped.order_by("id")
    longer = {"expires_at": F("expires_at") + DAY}
    damages = [
        (checks.subscriptions, held, {"paused_until": held.expires_at}),
        (checks.subscriptions, held, {"lent_until": held.expires_at}),
        (checks.pauses, paused, longer),
        (checks.pauses, paused, {"paused_until": F("paused_until") - DAY}),
        (checks.pauses, paused, {"quota_bytes": 1000}),
        (checks.pauses, paused, {"lent_until": paused.expires_at}),
        (checks.pauses, unpaused, longer),
        (checks.pauses, move, longer),
        (checks.pauses, refunded, {"previous_extension": paused}),
        (checks.loans, held, {"has_unpaid_loan": True}),
        (checks.loans, lent, longer),
        (checks.loans, lent.activation, {"expires_at": loan.expires_at}),
        (checks.loans, loan, {"days": 2, "quota_bytes": 20}),
        (checks.loans, loan, {"quota_bytes": 300}),
        (checks.loans, loan, {"elapsed_seconds": 0}),
        (checks.loans, loan, {"repaid_by": None}),
        (checks.loans, loan, {"repaid_by": refunded}),
        (checks.loans, loan, {"repaid_by": other.subscription.activation}),
        (checks.loans, repaying, {"counted_from": repaying.started_at}),
    ]
    assert_each_is_found(world, damages)


def assert_each_is_found(world, damages):
    triggers.remove()
    for check, row, damage in damages:
        assert list(check(world.tenant)) == []
        with transaction.atomic():
            type(row).unscoped.filter(id=row.id).update(**damage)
            assert list(check(world.tenant)), (check.__name__, damage)
            transaction.set_rollback(True)
