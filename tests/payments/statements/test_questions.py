"""An ordinary bank file is read, or gets a question that can be answered."""

import pytest

from core.errors import Invalid
from payments.statements.layouts import LayoutChoices
from payments.statements.reading.opening import SavedChoices
from payments.statements.reading.survey import survey_statement
from tests.payments.statements.support import as_bytes, doubts, payments, read

HEADER = "date,reference,account,amount"
PAID = "2025-02-13,A1,esi,45.00"
ONE_PAYMENT = [("A1", 45, "esi", "")]


def labels(*lines):
    return [column.label for column in survey_statement(as_bytes(*lines), LayoutChoices()).columns]


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([",,Beginsaldo,100.00"], [",,Eindsaldo,145.00"]),
        ([",,Nyitó,100.00"], [",,Záró,145.00"]),
        (["2025-02-01,,Saldo anterior,100.00"], ["2025-02-28,000000,Saldo final,145.00"]),
        (["-,-,Alku,100.00"], ["-,-,Loppu,145.00"]),
        ([",,Salio la mwanzo,100.00"], []),
        ([], [",,Yhteensä,45.00"]),
        ([], ["Printed for you, our customer, on paper, at home, today, with thanks"]),
    ],
)
def test_summary_rows_are_no_payments_in_any_language_and_column(above, below):
    statement = read(HEADER, *above, PAID, *below)
    assert (payments(statement), statement.questions) == (ONE_PAYMENT, [])


@pytest.mark.parametrize("rows", [[",,yaw,70.00", PAID], [PAID, ",,yaw,70.00"]])
def test_undated_figure_that_nothing_explains_is_asked_about_and_can_be_left_out(rows):
    [question] = read(HEADER, *rows).questions
    assert "--skip-row" in question.option
    assert payments(read(HEADER, *rows, skipped=("Yaw",))) == ONE_PAYMENT


def test_row_with_a_date_and_a_reference_is_never_skipped_by_its_words():
    assert payments(read(HEADER, PAID, skipped=("esi",))) == ONE_PAYMENT


def test_transaction_without_a_date_is_asked_about():
    lines = [HEADER, PAID, ",A2,yaw,7.00"]
    with pytest.raises(Invalid, match="--undated"):
        read(*lines)
    assert payments(read(*lines, undated="skip")) == ONE_PAYMENT
    assert [paid.period.start.day for paid in read(*lines, undated="above").payments] == [13, 13]


def test_row_with_only_a_balance_is_checked_and_not_refused():
    lines = [f"{HEADER},balance", "2025-02-01,B0,Nyitó,,100.00"]
    assert payments(read(*lines, f"{PAID},145.00")) == ONE_PAYMENT
    assert doubts(read(*lines, f"{PAID},150.00")) == ["unbalanced"]


def test_unreadable_row_names_the_way_on():
    with pytest.raises(Invalid, match="--column paid_out=HEADER") as refusal:
        read(f"{HEADER},Uit", "2025-02-13,A1,rent,,9.00")
    assert refusal.value.details["has_option"]


def test_empty_column_can_be_settled():
    assert labels("Dag,Kenmerk,Uit,In", "2025-02-13,A1,,45.00") == ["Dag", "Kenmerk", "Uit", "In"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Account:,0012", "Dag,Kenmerk,Bij", "2025-02-13,A1,45.00"],
        ["Dag,Kenmerk,Bij,", "2025-02-13,A1,45.00,x"],
    ],
)
def test_headers_of_which_none_is_known_are_found(lines):
    assert labels(*lines)[:3] == ["Dag", "Kenmerk", "Bij"]


def test_file_without_headers_is_settled_by_the_numbers_of_its_columns():
    with pytest.raises(Invalid, match=r"no row of headers.*--column"):
        read(PAID)
    numbers = dict(zip(HEADER.split(","), labels(PAID), strict=True))
    first = read(PAID, columns=numbers)
    saved = [SavedChoices("Bank", first.headers_key, first.choices)]
    assert payments(first) == ONE_PAYMENT
    assert payments(read("2025-03-01,A2,yaw,7.00", saved=saved)) == [("A2", 7, "yaw", "")]


def test_unit_that_one_file_showed_is_not_asked_of_the_next():
    first = read("date,reference,account,Bij", PAID, columns={"amount": "Bij"})
    saved = [SavedChoices("Bank", first.headers_key, first.choices)]
    second = read("date,reference,account,Bij", "2025-02-13,A1,esi,45", saved=saved)
    assert payments(second) == ONE_PAYMENT
