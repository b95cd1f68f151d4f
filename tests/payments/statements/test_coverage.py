"""Which method and days a statement covers, and what its report may claim."""

from datetime import UTC, date, datetime

import pytest

from core.clock import fixed_at
from core.errors import Invalid
from payments.models import Payment, Source
from payments.providers.models import Provider
from payments.recording import record_payment
from payments.reports import PaymentReport
from payments.services import void_payment
from payments.statements.queries import waiting_rows
from payments.statements.review import assign_row
from tenants.actors import Actor
from tests.payments.statements.support import HEADER, a_waiting_row, lists, run
from tests.payments.statements.test_dialects import CAMT, MT940, OFX_BODY
from tests.payments.support import assert_in_order, pay, taken
from tests.support.api import key

MPESA = "Receipt No.,Completion Time,Paid In,Withdrawn,A/C No."
ROW = "R71,2025-02-03,12.50,esi"


@pytest.fixture
def esi(world):
    return world.subscriber(username="esi")


def methods(world):
    return list(Payment.of(world.tenant).values_list("method", flat=True))


def test_statement_with_no_method_is_booked_under_its_layouts_provider(world, esi):
    rows = ["TB1,2025-02-03,40.00,,esi", "TB2,2025-02-03,9.00,,nobody"]
    run(world, *rows, header=MPESA, apply=True)
    assert methods(world) == [waiting_rows(world.actor()).get().method] == ["M-Pesa"]


def test_method_that_is_given_counts_for_more_than_the_layouts(world, esi):
    run(world, "TB1,2025-02-03,40.00,,esi", header=MPESA, apply=True, method="Till")
    assert methods(world) == ["Till"]


def invent_receipt(world, subscriber, reference, month, day):
    with fixed_at(datetime(2025, month, day, 9, tzinfo=UTC)):
        world.deposit(subscriber, 7_00, method="bank", reference=reference)


OFX_PERIOD = "<BANKTRANLIST><DTSTART>20250201<DTEND>20250228"
CAMT_PERIOD = (
    "<Stmt><FrToDt><FrDtTm>2025-02-01T00:00:00</FrDtTm>"
    "<ToDtTm>2025-02-28T23:59:59</ToDtTm></FrToDt>"
)
STATED_PERIODS = {
    "one cell": ["Statement Period: 01 Feb 2025 - 28 Feb 2025", HEADER, ROW],
    "cells": ["Time Period:,From,01-02-2025 00:00:00,To,28-02-2025 23:59:59", HEADER, ROW],
    "rows": ["Printed:,2025-03-09", "From:,2025-02-01", "To:,2025-02-28", HEADER, ROW],
    "days of a month": ["Statement for 1–28 February 2025", HEADER, ROW],
    "a month": ["Kontoauszug Februar 2025", HEADER, ROW],
    "below the table": [HEADER, ROW, "Période du 01/02/2025 au 28/02/2025"],
    "closing balance": [HEADER, ROW, ",2025-02-28,112.50,Closing balance"],
    "OFX": [OFX_BODY.replace("<BANKTRANLIST>", OFX_PERIOD)],
    "MT940": [MT940.replace("C250205", "C250228")],
    "camt": [CAMT.replace("<Stmt>", CAMT_PERIOD)],
}


@pytest.mark.parametrize("name", STATED_PERIODS)
def test_receipt_after_the_last_row_is_missing_in_a_statement_that_covers_its_day(world, esi, name):
    invent_receipt(world, esi, "INVENTED", 2, 27)
    invent_receipt(world, esi, "JANUARY", 1, 31)
    invent_receipt(world, esi, "MARCH", 3, 1)
    header, *rows = (line.replace("GHS", "USD") for line in STATED_PERIODS[name])
    result = run(world, *rows, header=header, apply=True)
    assert lists(result) == {"matched": ["R71"], "missing_in_statement": ["INVENTED"]}


def test_days_can_be_given_for_a_file_that_does_not_state_them(world, esi):
    invent_receipt(world, esi, "INVENTED", 2, 27)
    unstated = run(world, "Printed on 9 March 2025", HEADER, ROW, header="Opened 2025-01-02")
    assert (unstated.missing_in_statement, unstated.days) == ([], (date(2025, 2, 3),) * 2)
    given = run(world, ROW, last_day=date(2025, 2, 28))
    assert lists(given)["missing_in_statement"] == ["INVENTED"]
    with pytest.raises(Invalid):
        run(world, ROW, first_day=date(2025, 3, 1), last_day=date(2025, 2, 28))


def void(world, payment):
    void_payment(world.actor(), request_id=key(), payment_id=payment.id)


@pytest.mark.parametrize("was_waiting", [False, True])
def test_voided_payment_that_a_statement_holds_is_for_review_and_can_be_booked(
    world, esi, was_waiting
):
    row = "W1,2025-05-20,40,nobody"
    if was_waiting:
        a_waiting_row(world)
    void(world, pay(world, "W1", 40_00, "nobody"))
    result = run(world, row, apply=not was_waiting)
    assert [finding.reason for finding in result.needs_review] == ["voided"]
    kept = waiting_rows(world.actor()).get()
    assign_row(world.actor(), request_id=key(), row_id=kept.id, subscriber_id=esi.id)
    assert run(world, row, apply=True).ok
    assert world.balance(esi) == taken(world) == 40_00
    assert_in_order(world)


def test_payment_that_was_voided_as_a_copy_of_a_typed_line_is_matched(world, esi):
    line = world.deposit(esi, 40_00, method="mpesa", reference="W1")
    world.subscriber(username="yaw")
    void(world, pay(world, "W1", 40_00, "yaw"))
    result = run(world, "W1,2025-05-20,40,yaw", apply=True)
    assert ([found.journal_id for found in result.matched], taken(world)) == ([line.id], 40_00)


def test_row_assigned_without_a_reference_is_not_booked_again_from_an_export_with_one(world, esi):
    row = a_waiting_row(world, reference="", account="esi")
    assign_row(world.actor(), request_id=key(), row_id=row.id, subscriber_id=esi.id)
    result = run(world, "W1,2025-05-20,40,esi", apply=True)
    assert ([found.reason for found in result.needs_review], taken(world)) == (
        ["looks_booked"],
        40_00,
    )


def test_connected_providers_own_method_is_used(world, esi):
    Provider.unscoped.create(tenant=world.tenant, kind="mpesa", method="Paybill")
    run(world, "TB1,2025-02-03,40.00,,esi", header=MPESA, apply=True)
    assert methods(world) == ["Paybill"]


def test_providers_statement_does_not_lack_what_another_provider_reported(world, esi):
    with fixed_at(datetime(2025, 2, 3, 9, tzinfo=UTC)):
        for method, reference in (("Stripe", "pi_1"), ("M-Pesa", "TB7")):
            report = PaymentReport(method, reference, 9_00, "esi", source=Source.PROVIDER)
            record_payment(Actor.of_provider(world.tenant), report)
    invent_receipt(world, esi, "INVENTED", 2, 3)
    result = run(world, "TB1,2025-02-03,40.00,,esi", header=MPESA)
    assert sorted(lists(result)["missing_in_statement"]) == ["INVENTED", "TB7"]
