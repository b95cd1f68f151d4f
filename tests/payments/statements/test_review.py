"""Rows that need review are kept until a person decides, and the next statement remembers."""

from datetime import UTC, datetime

import pytest

from books.reconciliation import reconcile
from core.clock import fixed_at
from core.errors import Conflict, DomainError
from payments.models import Payment
from payments.statements.layouts import LayoutChoices
from payments.statements.models import StatementRow
from payments.statements.queries import lines_to_link, waiting_rows
from payments.statements.review import assign_row, dismiss_row, link_row
from tests.payments.statements.support import HEADER, a_waiting_row, as_base64, lists, run
from tests.payments.support import account, assert_in_order, pay, taken
from tests.support.api import key, ok, refusal
from tests.support.racing import at_once

BANK = "date,details,amount"


@pytest.fixture(autouse=True)
def _at_noon():
    with fixed_at(datetime(2025, 5, 20, 9, tzinfo=UTC)):
        yield


@pytest.fixture
def zoe(world):
    return world.subscriber(username="zoe")


def waiting(world):
    return list(waiting_rows(world.actor()).order_by("id"))


def assign(world, row, subscriber=None, **terms):
    terms["subscriber_id"] = subscriber and subscriber.id
    return assign_row(world.actor(), request_id=key(), row_id=row.id, **terms).record


def dismiss(world, row):
    dismiss_row(world.actor(), request_id=key(), row_id=row.id)


def test_row_is_kept_once_by_apply_alone_and_is_not_in_the_books(world):
    run(world, "W1,2025-05-20,40,nobody")
    assert waiting(world) == []
    assert [a_waiting_row(world), a_waiting_row(world, "w-1")] == waiting(world) * 2
    assert (taken(world), Payment.of(world.tenant).count()) == (0, 0)


def test_assigned_row_is_credited_once_and_then_matches(world, zoe):
    row = a_waiting_row(world)
    assign(world, row, zoe)
    with pytest.raises(Conflict):
        assign(world, row, world.subscriber())
    world.subscriber(username="nobody")
    assert run(world, "W1,2025-05-20,40,nobody", apply=True).ok
    pay(world, "W1", 40_00, "still nobody")
    assert (world.balance(zoe), taken(world), waiting(world)) == (40_00, 40_00, [])
    assert_in_order(world)


def test_row_assigned_by_several_at_once_is_credited_once(transactional_db, world):
    row, people = a_waiting_row(world, reference=""), [world.subscriber() for _ in range(3)]

    def attempt(subscriber):
        try:
            return assign(world, row, subscriber).status
        except Conflict as error:
            return error.reason

    assert sorted(at_once(lambda s=s: attempt(s) for s in people)) == ["already_decided"] * 2 + [
        "assigned"
    ]
    assert sum(map(world.balance, people)) == taken(world) == 40_00


def test_receipt_that_was_typed_for_another_cannot_be_assigned_as_well(world, zoe):
    world.deposit(world.subscriber(), 40_00, method="mpesa", reference="W1")
    row = a_waiting_row(world, account="zoe")
    with pytest.raises(Conflict):
        assign(world, row, zoe)
    assert (row.reason, world.balance(zoe), taken(world)) == ("other_subscriber", 0, 40_00)


def test_row_can_be_given_to_a_reseller(world):
    assign(world, a_waiting_row(world), manager_id=world.reseller.id)
    assert (world.balance(world.reseller), taken(world), account(world, "suspense")) == (
        40_00,
        40_00,
        0,
    )
    assert_in_order(world)


def test_equal_rows_without_references_are_remembered_one_by_one(world, zoe):
    rows = ["2025-05-20,ZOE WIFI,20"] * 3
    run(world, *rows, header=BANK, apply=True)
    first, second, _third = waiting(world)
    assign(world, first, zoe)
    dismiss(world, second)
    again = run(world, *["20/05/2025,Zoe wifi,20.00"] * 3, header=BANK, apply=True)
    assert (len(again.matched), len(again.needs_review), again.left_out) == (1, 1, {"dismissed": 1})
    assert (StatementRow.of(world.tenant).count(), taken(world)) == (3, 20_00)


def test_dismissed_row_is_never_applied_but_can_still_be_assigned(world):
    row = a_waiting_row(world)
    dismiss(world, row)
    named = world.subscriber(username="nobody")
    assert (run(world, "W1,2025-05-20,40,nobody", apply=True).ok, taken(world)) == (True, 0)
    assign(world, row, named)
    assert world.balance(named) == 40_00
    assert_in_order(world)


def test_linked_row_counts_once_and_its_mistyped_line_is_no_longer_missing(world, zoe):
    line = world.deposit(zoe, 40_00, by=world.cashier, method="mpesa", reference="WI")
    row = a_waiting_row(world, account="zoe")
    assert (row.reason, lines_to_link(world.tenant, row)) == ("looks_booked", [line])
    link_row(world.actor(), request_id=key(), row_id=row.id, line_id=line.id)
    assert lists(run(world, "W1,2025-05-20,40,zoe", apply=True)) == {"matched": ["W1"]}
    assert (world.balance(zoe), taken(world), account(world, "suspense")) == (40_00, 40_00, 0)
    assert_in_order(world)


def test_link_to_a_line_of_another_amount_or_payment_leaves_nothing_behind(world, zoe):
    row = a_waiting_row(world)
    for line in (world.deposit(zoe, 39_00), pay(world, "OTHER", 40_00, "zoe").line):
        with pytest.raises(DomainError):
            link_row(world.actor(), request_id=key(), row_id=row.id, line_id=line.id)
    assert (waiting(world), taken(world), Payment.of(world.tenant).count()) == ([row], 79_00, 1)


def test_waiting_row_is_settled_by_a_later_statement_or_a_callback(world):
    first, second = a_waiting_row(world), a_waiting_row(world, "W2")
    named = world.subscriber(username="nobody")
    pay(world, "W2", 40_00)
    assert waiting(world) == [first]
    run(world, "W1,2025-05-20,40,nobody", apply=True)
    for row in (first, second):
        with pytest.raises(Conflict):
            assign(world, row, world.subscriber())
    assert (waiting(world), world.balance(named), taken(world)) == ([], 80_00, 80_00)


def test_row_assigned_before_its_layout_was_settled_is_not_applied_after(world, zoe):
    header, row = "Nr.,date,amount,username", "T-77,2025-05-20,40,zoe"
    run(world, row, header=header, apply=True)
    assign(world, waiting(world)[0], zoe, amount=40_00)
    assert run(
        world, row, header=header, apply=True, choices=LayoutChoices({"reference": "Nr."})
    ).ok
    assert world.balance(zoe) == 40_00


@pytest.mark.parametrize(
    "statements",
    [
        [["W1,2025-05-20,40,zoe,payment", "W1,2025-05-21,-40,,refund"]],
        [["W1,2025-05-20,40,nobody,payment"], ["W1,2025-05-21,-40,,refund"]],
        [["W1,2025-05-21,-40,,refund"]],
    ],
    ids=["in one file", "while it waits", "before its payment"],
)
def test_refund_is_remembered_by_a_statement_that_lacks_it(world, zoe, statements):
    for rows in [*statements, ["W1,2025-05-20,40,zoe,payment"]]:
        result = run(world, *rows, header="reference,date,amount,account,type", apply=True)
    assert ([f.reason for f in result.needs_review], taken(world)) == (["taken_back"], 0)


def test_reversal_of_a_booked_payment_can_only_be_dismissed(world, zoe):
    run(world, "W1,2025-05-20,40,zoe", apply=True)
    both = ["W1,2025-05-20,40,zoe", "W1,2025-05-21,-10,"]
    run(world, *both, apply=True)
    run(world, both[1], apply=True)
    [row] = waiting(world)
    with pytest.raises(DomainError, match="takes money back"):
        assign(world, row, zoe, amount=30_00)
    dismiss(world, row)
    assert (run(world, *both, apply=True).ok, world.balance(zoe)) == (True, 40_00)


def test_reused_reference_is_assigned_as_a_payment_of_its_own(world, zoe):
    run(world, "FLAT 3,2025-04-20,40,zoe", apply=True)
    assign(world, a_waiting_row(world, "FLAT 3", account="zoe"), zoe)
    assert run(world, "FLAT 3,2025-05-20,40,zoe", apply=True).ok
    assert world.balance(zoe) == 80_00


def test_api_checks_applies_and_assigns(world, zoe):
    api = world.api()
    body = {
        "file": as_base64(
            "Nr.,date,amount,username", "A1,2025-05-20,4,zoe", "A2,2025-05-20,EUR 9,zoe"
        )
    }
    assert "'Nr.'" in ok(api.post("statements/check", **body))["warnings"][0]
    ok(api.post("statement-layouts", **body, name="Bank", columns={"reference": "Nr."}))
    report = ok(api.post("statements/apply", **body, method="bank"))
    assert (
        report["layout"],
        report["applied"],
        ok(api.post("statements/apply", **body))["applied"],
    ) == ("Bank", 1, 0)
    [row] = ok(api.get("statement-rows?status=waiting"))["results"]
    assert (row["id"], row["amount"], row["currency"]) == (
        report["needs_review"][0]["row_id"],
        "9",
        "EUR",
    )
    path, terms = f"statement-rows/{row['id']}/assign", {"request_id": "k", "user_id": zoe.id}
    assert refusal(api.post(path, **terms))[0] == 400
    assert ok(api.post(path, **terms, amount="10"))["status"] == "assigned"
    assert world.balance(zoe) == 14_00


@pytest.mark.parametrize(
    "body",
    [
        {"file": "é"},
        {"file": 7},
        {"file": ""},
        {"meanings": {"x": {"a": "b"}}},
        {"encoding": "zlib"},
    ],
)
def test_api_refuses_what_is_no_statement(world, body):
    body = {"file": as_base64("reference,date,amount"), **body}
    assert refusal(world.api().post("statements/check", **body))[0] == 400


def test_reconcile_finds_a_row_that_was_reopened_or_closed_by_nobody(world, zoe):
    booked, other = a_waiting_row(world), a_waiting_row(world, "W2")
    assign(world, booked, zoe)
    StatementRow.unscoped.filter(id=booked.id).update(status="waiting")
    StatementRow.unscoped.filter(id=other.id).update(status="dismissed")
    assert [finding.check for finding in reconcile(world.tenant)] == ["statement_rows"] * 2


def test_refund_is_not_forgotten_through_a_statement_that_is_not_understood(world, zoe):
    run(world, "W1,2025-05-20,40,zoe", "W1,2025-05-21,-40,", apply=True)
    run(world, "W1,2025-05-20,40,zoe,x", header="reference,date,amount,account,Nr.", apply=True)
    assert (run(world, "W1,2025-05-20,40,zoe", apply=True).applied, taken(world)) == ([], 0)


def test_control_characters_in_a_file_are_not_stored(world):
    body = {"file": as_base64("date,amount,details,N\0r", "2025-05-20,4,a\0b,x")}
    assert ok(world.api().post("statement-layouts", **body, name="Odd"))["headers"][-1] == "N r"
    ok(world.api().post("statements/apply", **body))
    assert waiting(world)[0].description == "a b"
    odd = {"meanings": {"type": {"\0": "fee"}}, "name": "Odd"}
    assert refusal(world.api().post("statement-layouts", **body, **odd))[0] == 400


def test_api_takes_a_statement_larger_than_other_bodies(world):
    file = as_base64(HEADER, *[" " * 1000] * 1100, "A1,2025-05-20,4,zoe")
    assert len(ok(world.api().post("statements/check", file=file))["needs_review"]) == 1


@pytest.mark.parametrize("typed", ["TQ7IXK4P2W", "MPESA TQ71XK4P2W", "TQ71K4P2W"])
def test_receipt_that_a_cashier_mistyped_days_later_is_not_applied_again(world, zoe, typed):
    world.deposit(zoe, 40_00, by=world.cashier, method="mobile", reference=typed)
    result = run(world, "TQ71XK4P2W,2025-05-16,40,zoe", apply=True, method="mpesa")
    assert ([found.reason for found in result.needs_review], taken(world)) == (
        ["looks_booked"],
        40_00,
    )


@pytest.mark.parametrize("account", ["zoe", "nobody"])
def test_row_that_was_typed_with_lookalike_characters_cannot_be_assigned(world, zoe, account):
    world.deposit(zoe, 40_00, by=world.cashier, method="mpesa", reference="TQ7IXK4P2W")
    row = a_waiting_row(world, "TQ71XK4P2W", account=account)
    with pytest.raises(Conflict, match="look alike"):
        assign(world, row, zoe)
    assert (waiting(world), taken(world)) == ([row], 40_00)


def test_api_dismisses_rows_together_or_not_at_all(world):
    ids, api = [a_waiting_row(world, f"W{n}").id for n in range(2)], world.api()
    assert refusal(api.post("statement-rows/dismiss", row_ids=[*ids, max(ids) + 1]))[0] == 404
    assert len(waiting(world)) == 2
    for count in (2, 0):
        assert ok(api.post("statement-rows/dismiss", row_ids=ids)) == {"dismissed": count}
