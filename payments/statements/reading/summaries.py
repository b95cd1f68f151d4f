"""Tells a statement's totals, balances and notes from its transactions."""

import re

from files.reading.dates import could_be_a_date
from files.reading.table import FileRow
from files.reading.texts import normalise_keyword
from files.reading.totals import is_balance_label, is_total_label
from payments.statements.layouts import LayoutChoices, UndatedRows


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def is_summary(row: FileRow, *, file_has_references: bool) -> bool:
    """Whether the row is a total or a balance. Its figure must then follow from the other rows."""
    if has_digit(row["date"]) and _has_number(row):
        return is_total_label(row["date"]) or is_balance_label(row["date"])
    labels = [row.label, row["date"], row["reference"], row["details"]]
    if is_balance_label(row["account"]) or not (row["reference"] or row["details"]):
        labels.append(row["account"])
    if any(is_total_label(label) or is_balance_label(label) for label in labels):
        return True
    # In any language, a row with no date and no reference is not a transaction.
    has_figure = has_digit(row["amount"] + row["paid_out"] + row["balance"])
    is_filled = all(normalise_keyword(row[name]) for name in ("date", "reference"))  # "-" is not
    if is_filled or not has_figure or _has_number(row):
        return False
    # Such as "Solde au 31/05/2031", in a file whose transactions have references.
    is_worded = file_has_references and not row["account"] and _has_word(row["date"])
    return not has_digit(row["date"]) or bool(is_worded and not could_be_a_date(row["date"]))


def is_sentence(row: FileRow) -> bool:
    """Whether a row that has too many cells is only text with the separator in it."""
    return not any(
        could_be_a_date(cell) or not _has_word(cell) for cell in row.all_cells if has_digit(cell)
    )


def is_skipped_by_choice(row: FileRow, choices: LayoutChoices) -> bool:
    """A row with a date and a provider's number is a transaction, whatever its words."""
    if choices.undated == UndatedRows.SKIP and not has_digit(row["date"]):
        return True
    if not choices.skipped or (_has_number(row) and could_be_a_date(row["date"])):
        return False
    starts = tuple(filter(None, map(normalise_keyword, choices.skipped)))
    return any(normalise_keyword(cell).startswith(starts) for cell in row.all_cells)


def _has_number(row: FileRow) -> bool:
    return has_digit(row["reference"].replace("0", ""))


def _has_word(text: str) -> bool:
    return re.search(r"[^\W\d]{3}", text) is not None
