import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command

from activations.offers import Order
from activations.services import activate
from books.reconciliation import reconcile
from core.clock import fixed_at
from core.errors import Conflict, Forbidden, Invalid
from core.money import MAX_AMOUNT
from imports.services import import_subscribers
from payments.models import Payment
from payments.recording import record_payment
from payments.reports import PaymentReport
from payments.returns import return_payment
from payments.statements.models import StatementRow
from payments.statements.queries import waiting_rows
from tests.payments.statements.support import lists, run
from tests.payments.support import pay, taken
from tests.support.api import key
from tests.support.database import dump
from tests.support.racing import at_once
from tests.support.world import World
from wallets.services import reverse
from wallets.subscribers import edit_subscriber
from wallets.tenders import Tender

NOON = datetime(2025, 5, 20, 9, tzinfo=UTC)  # in Nairobi
ROW = "QX1,2025-05-20,40.00,zoë"


@pytest.fixture(autouse=True)
def _at_noon():
    with fixed_at(NOON):
        yield


@pytest.fixture
def zoe(world):
    return world.subscriber(username="Zoë")


def undo(world, line):
    reverse(world.actor(), request_id=key(), line_id=line.id)


def reasons(world, *rows, **terms):
    """Why the rows need review, having seen that applying them books nothing."""
    before = world.lines.count(), Payment.of(world.tenant).count()
    result = run(world, *rows, apply=True, **terms)
    assert (world.lines.count(), Payment.of(world.tenant).count()) == before
    return [finding.reason for finding in result.needs_review]


def test_preview_sorts_into_five_lists_and_changes_nothing(world, zoe):
    for reference, amount in [("same", 10_00), ("OTHER", 20_00), ("OURS", 30_00)]:
        world.deposit(zoe, amount, method="mpesa", reference=reference)
    before = dump(world.tenant)
    result = run(
        world, "SAME,2025-05-20,10,zoë", "OTHER,2025-05-20,21,zoë", ROW, "WHO,2025-05-20,5,nobody"
    )
    assert lists(result) == {
        "matched": ["SAME"],
        "amount_mismatch": ["OTHER"],
        "missing_in_statement": ["OURS"],
        "missing_in_ledger": ["QX1"],
        "needs_review": ["WHO"],
    }
    assert dump(world.tenant) == before


def test_repeated_and_overlapping_statements_credit_once_from_cash(world, zoe):
    assert len(run(world, ROW, apply=True, method="MPesa").applied) == 1
    again = run(world, ROW.lower(), "QX2,2025-05-21,40,ZOË", apply=True)
    assert (again.ok, [finding.reference for finding in again.applied]) == (True, ["QX2"])
    assert list(world.lines.values_list("source_account", "method")) == [
        ("cash", "MPesa"),
        ("cash", "statement"),
    ]
    assert world.balance(zoe) == 80_00
    assert reconcile(world.tenant) == []


def test_statement_applied_by_several_at_once_credits_once(transactional_db, world, zoe):
    rows = [f"QX{n},2025-05-20,1,zoë" for n in range(20)]
    owners = [world.owner, world.owner, world.manager("owner")]
    results = at_once(lambda by=by: run(world, *rows, by=by, apply=True) for by in owners)
    assert sum(len(result.applied) for result in results) == world.lines.count() == 20
    assert all(result.ok for result in results)
    assert world.balance(zoe) == 20_00


def test_applied_payment_is_recorded_so_a_late_callback_replays(world, zoe):
    run(world, ROW, apply=True)
    late = record_payment(world.actor(world.gateway), PaymentReport("mpesa", "qx-1", 40_00, "zoë"))
    assert (late.replay, late.record.source, late.record.status) == (True, "statement", "credited")
    with pytest.raises(Conflict):
        world.deposit(zoe, 40_00, by=world.cashier, method="mpesa", reference="qx1")
    assert world.balance(zoe) == taken(world) == 40_00


def test_statement_racing_callbacks_credits_each_payment_once(transactional_db, world, zoe):
    rows = [f"QX{n},2025-05-20,1,zoë" for n in range(6)]
    callbacks = [lambda n=n: pay(world, f"QX{n}", 1_00, "zoë") for n in range(6)]
    assert at_once([lambda: run(world, *rows, apply=True), *callbacks])[0].ok
    assert world.balance(zoe) == taken(world) == 6_00


def test_typed_payment_is_vouched_for_and_not_credited_again(world, zoe):
    line = world.deposit(zoe, 40_00, by=world.cashier, method="M-Pesa", reference="q x1")
    assert run(world, ROW, apply=True, method="mpesa").ok
    assert Payment.of(world.tenant).values_list("status", "line").get() == ("matched", line.id)
    assert world.balance(zoe) == taken(world) == 40_00


def test_payment_in_suspense_is_pointed_to_and_not_kept_twice(world):
    payment = pay(world, "QX1", 40_00, "zoë")
    [finding] = run(world, ROW, apply=True).needs_review
    assert (finding.reason, finding.payment_id, taken(world)) == (
        "no_subscriber",
        payment.id,
        40_00,
    )
    assert not StatementRow.of(world.tenant).exists()
    assert lists(run(world, "QX2,2025-05-20,1,x"))["missing_in_statement"] == ["QX1"]


def test_callback_with_another_amount_is_a_mismatch(world, zoe):
    pay(world, "QX1", 39_00, "zoë")
    assert lists(run(world, ROW, apply=True)) == {"amount_mismatch": ["QX1"]}
    assert taken(world) == 39_00


@pytest.mark.parametrize("amount", ["40", "45"])
def test_reference_that_comes_again_next_month_is_not_taken_for_a_match(world, zoe, amount):
    run(world, "HOME 12,2025-04-20,40,zoë", apply=True)
    assert reasons(world, f"HOME 12,2025-05-20,{amount},zoë") == ["reference_reused"]


def test_stripe_payment_booked_under_another_of_its_ids_is_not_credited_again(world, zoe):
    pay(world, "pi_1", 40_00, "zoë", method="stripe")
    world.deposit(zoe, 7_00, method="stripe", reference="ch_2", paid_at=NOON - timedelta(days=9))
    header = "charge_id,created,gross,reporting_category,username"
    assert reasons(world, "ch_1,2025-05-20 09:00,40.00,charge,zoë", header=header) == [
        "looks_booked"
    ]
    row = "pi_2,ch_2,2025-05-20 09:00,7.00,charge,zoë"
    assert reasons(world, row, header=f"payment_intent_id,{header}") == ["looks_booked"]


def test_payment_that_a_later_statement_calls_failed_is_missing_in_it(world, zoe):
    run(world, ROW, apply=True)
    result = run(world, f"{ROW},Failed", header="reference,date,amount,account,status")
    assert lists(result) == {"missing_in_statement": ["QX1"]}


@pytest.mark.parametrize("rows", [[], ["OUT1,2025-05-20,-40,"]])
def test_file_with_no_payments_says_so_and_never_that_the_books_agree(world, rows):
    result = run(world, *rows)
    assert (result.ok, result.warnings) == (False, ["The file has no payments."])


def test_time_in_utc_falls_on_the_tenants_day(world):
    result = run(world, "A1,2025-05-31 22:30:00,1", header="id,created_utc,gross")
    assert result.as_json(world.tenant)["missing_in_ledger"][0]["date"] == "2025-06-01"


def test_apply_keeps_to_the_rows_that_were_previewed(world, zoe):
    result = run(world, ROW, "QX2,2025-05-20,7,zoë", apply=True, only_lines={2})
    assert lists(result) == {"matched": ["QX1"], "missing_in_ledger": ["QX2"]}


def test_missing_in_statement_keeps_to_the_method_and_the_tenants_days(world, zoe):
    for reference, hours in [("EVE", -12.1), ("FIRST", -12), ("LAST", 11.9), ("NEXT", 12)]:
        with fixed_at(NOON + timedelta(hours=hours)):
            world.deposit(zoe, 1_00, method="mpesa", reference=reference)
    world.deposit(zoe, 1_00, method="bank", reference="BANK")
    undo(world, world.deposit(zoe, 1_00, method="mpesa", reference="UNDONE"))
    run(world, "OLD,2025-04-01,9,zoë", apply=True, method="mpesa")
    assert lists(run(world, ROW, method="MPESA"))["missing_in_statement"] == ["FIRST", "LAST"]
    assert lists(run(world, ROW))["missing_in_statement"] == ["FIRST", "LAST", "BANK"]


def test_payment_taken_for_an_activation_is_already_booked(world, zoe):
    order = Order(zoe.id, world.plan(price=40_00).id)
    activate(world.actor(), request_id=key(), order=order, tender=Tender("mpesa", "QX1"))
    assert lists(run(world, ROW, apply=True)) == {"matched": ["QX1"]}
    assert world.balance(zoe) == 0


def test_corrected_payment_is_judged_by_its_last_correction(world, zoe):
    line = world.deposit(zoe, 4_00, method="mpesa", reference="QX1")
    for amount in (400_00, 40_00):
        undo(world, line)
        line = world.deposit(zoe, amount, corrects=line.id)
    assert [finding.journal_id for finding in run(world, ROW).matched] == [line.id]


def test_another_tenants_references_and_subscribers_do_not_count(world):
    other = World()
    other.deposit(other.subscriber(username="zoë"), 40_00, reference="QX1")
    assert reasons(world, ROW) == ["no_subscriber"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["QX1,2025-05-20,40,"], ["no_subscriber"]),
        ([ROW + ",EUR"], ["other_currency"]),
        ([ROW, ROW], ["repeated", "repeated"]),
        ([ROW, "QX1,2025-05-21,-40,"], ["taken_back"]),
        ([",2025-05-20,40,zoë", "Q" * 129 + ",2025-05-20,40,zoë"], ["no_reference"] * 2),
        ([f"QX1,2025-05-20,{MAX_AMOUNT},zoë"], ["too_large"]),
    ],
)
def test_doubtful_row_is_never_applied(world, zoe, rows, expected):
    assert reasons(world, *rows) == expected


def test_payment_booked_to_another_subscriber_needs_review(world, zoe):
    world.deposit(world.subscriber(), 40_00, reference="QX1")
    assert reasons(world, ROW) == ["other_subscriber"]


def test_payment_booked_by_a_reseller_needs_review(world):
    world.deposit(world.reseller, 99_00)
    theirs = world.subscriber(username="zoë", of=world.reseller)
    world.deposit(theirs, 40_00, by=world.reseller, reference="QX1")
    assert reasons(world, ROW) == ["not_from_cash"]


def test_reversed_payment_is_not_booked_again(world, zoe):
    undo(world, world.deposit(zoe, 40_00, reference="QX1"))
    assert reasons(world, ROW) == ["reversed"]


def test_payment_that_a_later_statement_takes_back_needs_review(world, zoe):
    run(world, ROW, apply=True)
    assert reasons(world, "QX1,2025-05-27,-40,") == ["taken_back"]
    return_payment(world.actor(), request_id=key(), payment_id=Payment.of(world.tenant).get().id)
    assert reasons(world, "QX1,2025-05-27,-40,") == []
    assert run(world, ROW, "QX1,2025-05-27,-40,").ok
    assert StatementRow.of(world.tenant).get().status == "cleared"


def test_disabled_subscriber_is_not_credited(world, zoe):
    edit_subscriber(world.actor(), zoe.id, enabled=False)
    assert reasons(world, ROW) == ["subscriber_disabled"]


def test_payment_from_before_the_import_is_not_added_to_the_opening_balance(world):
    import_subscribers(world.actor(), "username,balance\nzoë,40".encode())
    assert reasons(world, ROW, "QX2,2025-05-20 11:59,1,zoë") == ["before_import"] * 2
    assert run(world, "QX3,2025-05-20 12:01,1,zoë", apply=True).applied


@pytest.mark.parametrize("details", [{}, {"method": "mpesa", "reference": "QXI"}])
def test_payment_booked_without_its_reference_or_with_a_typo_needs_review(world, zoe, details):
    world.deposit(zoe, 40_00, by=world.cashier, **details)
    assert reasons(world, "QX1,2025-05-20 08:00,40,zoë") == ["looks_booked"]
    assert run(world, "QX2,2025-05-21 12:01,40,zoë", apply=True).applied


def test_statement_without_accounts_is_matched_but_credits_nobody(world, zoe):
    row, header = "QX1,2025-05-20,40", "reference,date,amount"
    assert lists(run(world, row, header=header)) == {"missing_in_ledger": ["QX1"]}
    assert lists(run(world, row, header=header, apply=True)) == {"needs_review": ["QX1"]}
    assert not world.lines.exists()


def test_only_an_owner_applies_and_never_as_goodwill(world, zoe):
    assert run(world, ROW, by=world.auditor).missing_in_ledger
    for by, apply in [(world.auditor, True), (world.cashier, False)]:
        with pytest.raises(Forbidden):
            run(world, ROW, by=by, apply=apply)
    with pytest.raises(Invalid):
        run(world, ROW, apply=True, method="Goodwill")
    assert not world.lines.exists()


def test_command_exits_2_on_an_ambiguous_file_1_on_findings_and_0_when_settled(
    world, zoe, tmp_path, capsys
):
    (file := tmp_path / "may.csv").write_text(
        "Beleg;date;amount;account\n007;05/04/2025;4,5;zoë", "utf-8"
    )
    command = ["reconcile_statement", file, "--tenant", world.tenant.slug]
    command += ["--column", "reference=Beleg"]
    with pytest.raises(CommandError, match="--date-order") as stop:
        call_command(*command, "--apply")
    assert (stop.value.returncode, world.lines.count()) == (2, 0)
    with pytest.raises(SystemExit, match="1"):
        call_command(*command, "--date-order", "dmy", "--json")
    [found] = json.loads(capsys.readouterr().out)["missing_in_ledger"]
    assert (found["reference"], found["amount"], found["date"]) == ("007", "4.50", "2025-04-05")
    call_command(*command, "--date-order", "dmy", "--apply")
    assert "Deposited 4.50 USD" in capsys.readouterr().out
    assert world.balance(zoe) == 4_50


def test_command_saves_a_layout_and_finds_it_again_by_its_headers(world, zoe, tmp_path, capsys):
    file = tmp_path / "bank.csv"
    command = ["reconcile_statement", file, "--tenant", world.tenant.slug, "--apply"]
    header = "Ref;Datum;Betrag;Konto;S/H;Büro"
    file.write_text(f"{header}\nA1;19.05.2025;4,50;zoë;H;x\nA2;19.05.2025;9,00;zoë;S;x", "cp1252")
    with pytest.raises(SystemExit, match="1"):
        call_command(*command, "--encoding", "cp1252")
    assert "The column 'S/H' is not read" in capsys.readouterr().out
    settling = ["--encoding", "cp1252", "--column", "direction=S/H", "--ignore", "Büro"]
    settling += ["--value", "direction:H=in", "--value", "direction:S=out", "--save-layout", "Bank"]
    call_command(*command, *settling)
    assert (world.balance(zoe), waiting_rows(world.actor()).count()) == (4_50, 0)
    file.write_text(f"{header}\nA3;02.05.2025;1.000;zoë;H;y", "cp1252")
    call_command(*command)
    assert Payment.of(world.tenant).get(amount=1000_00).paid_at.date().isoformat() == "2025-05-01"
