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

from babel import Locale
from django.utils.translation import gettext as _

from core.money import Currency
from core.text import match_key
from files.reading.amounts import Amount, AmountReader, foreign_currency, is_currency_code
from files.reading.dates import CellPeriod, DateReader, could_be_a_date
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
)
from payments.statements.reading.movements import Doubt, LayoutQuestion, Movement, PrintedFigure
from payments.statements.reading.opening import OpenStatement
from payments.statements.reading.questions import LayoutQuestions
from payments.statements.reasons import ReviewReason

PHONE_AND_NAME = re.compile(r"(\+?[\d*]{9,15}) - (.*)")  # as M-Pesa names a payer
# A currency code in a title. Three capitals before another word are taken for part of a name.
TITLE_CODE = re.compile(r"\b[A-Z]{3}\b(?:(?!\s*[^\W\d])|(?=\s(?i:account|statement|konto)))")
TITLE_CURRENCY = re.compile(r"(?i)\b(?:currency|amounts in|devise|moneda|moeda|währung)[\s:]+(.+)")
MAX_TEXT_CHARS = 200


class RowReader:
    def __init__(
        self, opened: OpenStatement, table: FileTable, currency: Currency, zone: tzinfo
    ) -> None:
        layout, choices = opened.layout, opened.choices
        self.table, self.currency, self.skipped = table, currency, layout.skipped
        self.questions = LayoutQuestions(opened, table, currency)
        self.free_text_columns = self.questions.free_text_columns()
        self.decimals = UNIT_DECIMALS.get(self.questions.unit, 0)
        money = table.cells("amount", "paid_out", "refunded", "balance")
        self.amounts = AmountReader(money, currency, choices.decimal_mark)
        zone = ZoneInfo(layout.zone) if layout.zone else zone
        self.dates = DateReader(table.cells("date"), zone, choices.date_order, layout.date_order)
        self.file_currency = table.unit("amount") or _currency_in(opened.header.titles, currency)
        self.seen: Counter[bytes] = Counter()

    def read(self, row: FileRow) -> Movement | list[PrintedFigure] | None:
        """A transaction, the figures of a total or a balance, or None for a row without money."""
        if self.skipped and row.label in self.skipped:
            return None
        if row.fault:
            raise BadCell(row.fault)
        if self._is_summary(row):
            return self._figures(row)
        has_figure = _has_digit(row["amount"] + row["paid_out"])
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
            raise BadCell(_("the date is missing"))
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

    def _is_summary(self, row: FileRow) -> bool:
        if _has_digit(row["date"]) and _has_digit(row["reference"]):
            return is_total_label(row["date"]) or is_balance_label(row["date"])
        labels = (row.label, row["date"], row["reference"] or row["details"] or row["account"])
        if any(is_total_label(label) or is_balance_label(label) for label in labels):
            return True
        # In any language, a row with no date and no reference is not a transaction. Its figure must
        # still be explained by the rows around it.
        has_figure = _has_digit(row["amount"] + row["paid_out"] + row["balance"])
        is_named = row["account"] or (row["date"] and row["reference"])
        if is_named or not has_figure or _has_digit(row["reference"]):
            return False
        # Such as "Solde au 31/05/2031", in a file whose transactions have references.
        is_worded = "reference" in self.table.places and re.search(r"[^\W\d]{3}", row["date"])
        return not _has_digit(row["date"]) or bool(is_worded and not could_be_a_date(row["date"]))

    def _figures(self, row: FileRow) -> list[PrintedFigure]:
        labels = [cell for cell in row.all_cells if cell.strip()]
        is_balance, is_total = (
            any(map(is_balance_label, labels)),
            any(map(starts_like_total_label, labels)),
        )
        figures = []
        names = ["amount", "paid_out", *(() if is_total else ("balance",))]
        # Beside a balance in its own column, the other figures are sums or noughts.
        is_beside = is_balance and not is_total and _has_digit(row["balance"])
        for name in ["balance"] if is_beside else names:
            is_figure = _has_digit(row[name]) and not is_total_label(row[name])
            if is_figure and (amount := row.read(name, partial(self._amount, foreign=True))):
                value = -abs(amount.value) if name == "paid_out" else amount.value
                figures.append(
                    PrintedFigure(row.line, value, is_balance or name == "balance", is_total)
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
        if paid_in is None and "paid_out" not in self.table.headers:
            raise BadCell(_("the amount is missing, and no paid_out column was found to hold it"))
        if paid_in is None and money_out is None and row["account"]:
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
        if _has_digit(row["balance"]):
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
        if match := PHONE_AND_NAME.fullmatch(movement.payer_name):
            movement.phone, movement.payer_name = movement.phone or match[1], match[2]
        movement.description = " ".join(map(_text, self._free_texts(row)))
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
        elif not movement.kind and (
            note := next(filter(_describes_non_payment, self._free_texts(row)), "")
        ):
            message = _("Its description is %(text)s.") % {"text": quoted(note.strip())}
            movement.doubt = Doubt(ReviewReason.KIND_UNKNOWN, message)
        elif self.questions.has_values["currency"] and not row["currency"]:
            message = _("The column %(header)s gives no currency for it.")
            header = quoted(self.table.headers["currency"])
            movement.doubt = Doubt(ReviewReason.OTHER_CURRENCY, message % {"header": header})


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


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _text(cell: str) -> str:
    return cell and display_text(cell)[:MAX_TEXT_CHARS]


def _currency_in(titles: list[list[str]], own: Currency) -> str:
    """The currency that the rows above the table name. If they name several, a foreign one."""
    for cells in titles:
        if match := re.search(r"\b(?i:currency|amounts in)\W+([A-Z]{3})\b", " ".join(cells)):
            return match[1]
        if match := TITLE_CURRENCY.search(" ".join(cells).strip()):
            said = match[1].upper()
            for code, name in Locale("en").currencies.items():
                if said in (code, name.upper(), f"{name.upper()}S"):
                    return str(code)
            if re.fullmatch("[$£¥฿₠-₿]", said):
                return said
    codes = (code for cells in titles for cell in cells for code in TITLE_CODE.findall(cell))
    # ALL is the Albanian lek, but far more often a report's filter.
    return next((c for c in codes if c not in ("ALL", own.code) and is_currency_code(c)), "")
