"""Reads one row of a statement."""

import hashlib
import re
from collections import Counter
from contextlib import suppress
from datetime import tzinfo
from decimal import Decimal
from functools import lru_cache, partial
from itertools import pairwise
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from core.money import Currency
from core.text import match_key
from files.reading.amounts import Amount, AmountReader, foreign_currency
from files.reading.dates import CellPeriod, DateReader
from files.reading.errors import BadCell, quoted
from files.reading.table import FileRow, FileTable
from files.reading.texts import clean_text, display_text, identifier
from files.reading.totals import is_balance_label, is_total_label, starts_like_total_label
from payments.statements.layouts import (
    MEANINGS,
    PLAIN_LAYOUT,
    UNIT_DECIMALS,
    Direction,
    RowKind,
    RowStatus,
    UndatedRows,
)
from payments.statements.reading.movements import Doubt, LayoutQuestion, Movement, PrintedFigure
from payments.statements.reading.opening import OpenStatement
from payments.statements.reading.payers import complete_payer, providers_words
from payments.statements.reading.questions import LayoutQuestions
from payments.statements.reading.summaries import (
    has_digit,
    is_sentence,
    is_skipped_by_choice,
    is_summary,
)
from payments.statements.reading.titles import stated_currency
from payments.statements.reasons import ReviewReason

MAX_TEXT_CHARS = 200
UNDATED_OPTION = f"--undated {'|'.join(UndatedRows.values)}"


class RowReader:
    def __init__(
        self, opened: OpenStatement, table: FileTable, currency: Currency, zone: tzinfo
    ) -> None:
        layout, choices = opened.layout, opened.choices
        self.table, self.currency, self.layout, self.choices = table, currency, layout, choices
        self.questions = LayoutQuestions(opened, table, currency)
        self.free_text_columns = self.questions.free_text_columns()
        self.decimals = UNIT_DECIMALS.get(self.questions.unit, 0)
        money = table.cells("amount", "paid_out", "refunded", "balance")
        self.amounts = AmountReader(money, currency, choices.decimal_mark)
        zone = ZoneInfo(layout.zone) if layout.zone else zone
        self.dates = DateReader(
            table.cells("date"),
            zone,
            choices.date_order,
            layout.date_order,
            language=choices.month_language,
        )
        self.file_currency = table.unit("amount") or stated_currency(opened.header.titles, currency)
        self.seen: Counter[bytes] = Counter()
        self.date_above = ""

    def read(self, row: FileRow) -> Movement | list[PrintedFigure] | None:
        """A transaction, the figures of a total or a balance, or None for a row without money."""
        if self.layout.skipped and row.label in self.layout.skipped:
            return None
        if self.choices.undated == UndatedRows.ABOVE:
            self._carry_date_down(row)
        if is_skipped_by_choice(row, self.choices) or (row.fault and is_sentence(row)):
            return None
        if row.fault:
            raise BadCell(row.fault)
        if is_summary(row, file_has_references="reference" in self.table.places):
            return self._figures(row)
        has_figure = has_digit(row["amount"] + row["paid_out"])
        if not has_figure and not (row["reference"] and row["date"]):
            return None
        meanings = {name: self.questions.meaning(row, name) for name in MEANINGS}
        if isinstance(meanings["type"], LayoutQuestion) and _means_outgoing(row["type"]):
            meanings |= {"type": "", "direction": Direction.OUT}  # a kind such as "Debit"
        if meanings["status"] == RowStatus.NOT_COMPLETED or meanings["direction"] == Direction.NONE:
            return self._not_completed(row, meanings["direction"])
        movement = self._movement(row, meanings["direction"])
        if not movement.amount and movement.balance is None:
            return None
        movement.period = self._period(row)
        if movement.period is None:
            raise BadCell(_("the date is missing"), option=UNDATED_OPTION)
        self._set_references_and_payer(movement, row)
        self._set_kind_and_doubt(movement, row, meanings)
        return movement

    def title_figures(self) -> list[PrintedFigure]:
        """The balances and totals that stand above the table, each after its label."""
        figures = []
        for cells in self.table.header.titles:
            filled = [text for cell in cells for text in cell.split(": ") if text.strip()]
            for label, cell in pairwise(filled):
                if is_balance_label(label) or is_total_label(label):
                    with suppress(BadCell):
                        if amount := self._amount(cell, foreign=True):
                            is_balance = is_balance_label(label)
                            figures.append(
                                PrintedFigure(0, amount.value, is_balance, not is_balance, True)
                            )
        return figures

    def _carry_date_down(self, row: FileRow) -> None:
        if has_digit(row["date"]):
            self.date_above = row["date"]
        elif not row["date"] and has_digit(row["amount"] + row["paid_out"]):
            row.cells["date"] = self.date_above

    def _figures(self, row: FileRow) -> list[PrintedFigure]:
        labels = [cell for cell in row.all_cells if cell.strip()]
        is_balance, is_total = (
            any(map(is_balance_label, labels)),
            any(map(starts_like_total_label, labels)),
        )
        figures = []
        names = ["amount", "paid_out", *(() if is_total else ("balance",))]
        # Beside a balance in its own column, the other figures are sums or noughts.
        is_beside = is_balance and not is_total and has_digit(row["balance"])
        for name in ["balance"] if is_beside else names:
            is_figure = has_digit(row[name]) and not is_total_label(row[name])
            if is_figure and (amount := row.read(name, partial(self._amount, foreign=True))):
                value = -abs(amount.value) if name == "paid_out" else amount.value
                marks = (is_balance or name == "balance", is_total)
                figures.append(
                    PrintedFigure(row.line, value, *marks, is_named=bool(row["account"]))
                )
        return figures

    def _not_completed(self, row: FileRow, direction: str | LayoutQuestion) -> Movement:
        """A failed or pending row, read as far as it can be, since a total may include it."""
        movement = Movement(row.line, Decimal(0), "", None)
        if direction != Direction.NONE:
            with suppress(BadCell):
                movement = self._movement(row, direction)
                self._set_references_and_payer(movement, row)
                movement.period = self._period(row)
        movement.is_completed = False
        return movement

    def _movement(self, row: FileRow, direction: str | LayoutQuestion) -> Movement:
        unit = foreign_currency(
            row.read("currency", clean_text) or self.file_currency, self.currency
        )
        unit = unit or foreign_currency(self.table.unit("amount"), self.currency)
        read = partial(self._amount, foreign=bool(unit))
        paid_in, money_out = row.read("amount", read), row.read("paid_out", read)
        # A row with only a balance is checked against the balances around it.
        if paid_in is None and money_out is None and not has_digit(row["balance"]):
            if "paid_out" not in self.table.headers:
                message = _("the amount is missing, and no paid_out column was found to hold it")
                raise BadCell(message, option="--column paid_out=HEADER")
            if row["account"]:
                raise BadCell(_("the amount is missing"))
        amount = paid_in.value if paid_in else Decimal(0)
        doubt = None
        if money_out and money_out.value:
            if amount and abs(amount) != abs(money_out.value):
                doubt = Doubt(
                    ReviewReason.STATUS_UNKNOWN, _("It has money both coming in and going out.")
                )
            else:
                paid_in, amount = money_out, -abs(money_out.value)
        elif direction == Direction.OUT:
            amount = -abs(amount)
        movement = Movement(
            row.line, amount, (paid_in and paid_in.currency) or unit, None, doubt=doubt
        )
        movement.fee = abs(
            self._optional_amount(row, "fee")
            or (money_out.value if doubt and money_out else Decimal(0))
        )
        movement.net = self._optional_amount(row, "net")
        if has_digit(row["balance"]):
            balance = row.read("balance", partial(self._amount, foreign=True))
            movement.balance = balance.value if balance else None
        refunded = row.read("refunded", read)
        movement.refunded = abs(refunded.value) if refunded else Decimal(0)
        return movement

    def _amount(self, cell: str, *, foreign: bool) -> Amount | None:
        amount = self.amounts.read(cell, foreign=foreign)
        if amount is None or not self.decimals:
            return amount
        value = amount.value.scaleb(-self.decimals)
        is_own = not (foreign or amount.currency)
        if re.search(r"[.,]\d\d?(?![\deE])", cell) or (
            is_own and value.scaleb(self.currency.exponent) % 1
        ):
            raise BadCell(_("%(cell)s cannot be a count of cents; settle the unit"))
        return Amount(value, amount.currency)

    def _optional_amount(self, row: FileRow, name: str) -> Decimal | None:
        """An amount that is used only to check balances, or None if it cannot be read."""
        with suppress(BadCell):
            if amount := self._amount(row[name], foreign=True):
                return amount.value
        return None

    def _period(self, row: FileRow) -> CellPeriod | None:
        zone = row["timezone"] or self.table.unit("date") or self.table.unit("time")
        return row.read("date", partial(self.dates.read, clock=row["time"], zone=zone))

    def _set_references_and_payer(self, movement: Movement, row: FileRow) -> None:
        movement.second_reference = _text(row["second_reference"])
        movement.reference = row.read("reference", identifier)
        if "reference" in self.table.places and not movement.reference:
            movement.reference = row.read("second_reference", identifier)
        movement.key = match_key(movement.reference)
        movement.keys = frozenset({movement.key, match_key(movement.second_reference)} - {""})
        movement.original = row.read("original", identifier)
        movement.account = row.read("account", identifier)
        movement.phone, movement.payer_name = _text(row["phone"]), _text(row["payer_name"])
        texts = list(map(_text, self._free_texts(row)))
        movement.description = " ".join(texts)
        complete_payer(movement, texts, self.layout)
        cells = "\t".join(sorted(cell.strip() for cell in row.all_cells)).strip()
        digest = hashlib.sha256(cells.encode(errors="replace")).digest()
        self.seen[digest] += 1
        movement.digest = hashlib.sha256(b"%b%d" % (digest, self.seen[digest])).hexdigest()

    def _free_texts(self, row: FileRow) -> list[str]:
        cells = row.all_cells
        return [
            cells[index]
            for index in self.free_text_columns
            if index < len(cells) and cells[index].strip()
        ]

    def _set_kind_and_doubt(
        self, movement: Movement, row: FileRow, meanings: dict[str, str | LayoutQuestion]
    ) -> None:
        kind = meanings["type"]
        if isinstance(kind, str):
            movement.kind = kind
        else:  # its words may still show that it is a fee or a refund
            movement.description = f"{_text(row['type'])} {movement.description}".strip()
        movement.remarks = providers_words(movement.description, movement, self.layout)
        if meanings["status"] == RowStatus.TAKEN_BACK:
            movement.refunded = movement.refunded or abs(movement.amount)
        unknown = [meaning for meaning in meanings.values() if isinstance(meaning, LayoutQuestion)]
        # Unknown values are asked about only on rows that may be incoming payments.
        may_be_payment = movement.amount > 0 and movement.kind in ("", RowKind.PAYMENT)
        questions = [*self.questions.blocking(row), *(unknown if may_be_payment else ())]
        for question in questions:
            self.questions.ask(question)
        if questions:
            messages = " ".join(question.message for question in questions[:5])
            movement.doubt = Doubt(questions[0].reason, messages)
        elif not movement.kind and (note := self._note_against_payment(movement, row)):
            message = _("Its description is %(text)s.") % {"text": quoted(note.strip())}
            movement.doubt = Doubt(ReviewReason.KIND_UNKNOWN, message)
        elif self.questions.has_values["currency"] and not row["currency"]:
            message = _("The column %(header)s gives no currency for it.")
            header = quoted(self.table.headers["currency"])
            movement.doubt = Doubt(ReviewReason.OTHER_CURRENCY, message % {"header": header})

    def _note_against_payment(self, movement: Movement, row: FileRow) -> str:
        for note in self._free_texts(row):
            if _describes_non_payment(providers_words(_text(note), movement, self.layout)):
                return note
        return ""


def _describes_non_payment(note: str) -> bool:
    """True for a description that is just a direction, status or kind, and not a payment's."""
    if re.search(r"(?i)\b(failed|declined|rejected|cancell?ed|unsuccessful)\b", note):
        return True
    return len(note) < 20 and (
        _means_outgoing(note)
        or PLAIN_LAYOUT.meaning("status", note) == RowStatus.NOT_COMPLETED
        or PLAIN_LAYOUT.meaning("type", note) in (RowKind.OTHER, RowKind.FEE)
    )


@lru_cache(maxsize=1000)
def _means_outgoing(text: str) -> bool:
    return PLAIN_LAYOUT.meaning("direction", text) == Direction.OUT


def _text(cell: str) -> str:
    return cell and display_text(cell)[:MAX_TEXT_CHARS]
