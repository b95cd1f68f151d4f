"""Tells payments from fees and outgoings, and finds those that a statement repeats or undoes."""

import re
from collections import Counter, defaultdict
from decimal import Decimal

from django.utils.translation import gettext as _

from core.text import match_key
from files.reading.errors import quoted
from payments.statements.layouts import RowKind
from payments.statements.reading.movements import Doubt, Movement, Statement
from payments.statements.reasons import LeftOut, ReviewReason
from wallets.models import MAX_REFERENCE_LENGTH

# A description is free text, so these words never make a row a payment.
TAKING_BACK = re.compile(
    r"(?<![a-z])(revers(e|ed|als?|ing|ion|ado|o)|refund(s|ed|ing)?|charge.?backs?"
    r"|disput(e|es|ed)|returned|recall(ed)?)(?![a-z])|reversal",
    re.IGNORECASE,
)
STRIPE_PAYMENT_ID = re.compile("(pi|ch|py)_")
FEE = re.compile(r"\b(fees?|charges?|commission|levy|tax|duty)\b", re.IGNORECASE)
NO_REFERENCE = {"na", "nil", "none", "nonref", "noref", "notprovided", "unknown"}


def sort_movements(statement: Statement, movements: list[Movement]) -> None:
    largest: dict[str, Decimal] = defaultdict(Decimal)
    for row in movements:
        if row.key and row.is_completed:
            largest[row.key] = max(largest[row.key], row.amount)
    undoing = []
    for row in movements:
        why = _why_left_out(row, largest[row.key])
        if why:
            statement.left_out[why].append(row.line)
        else:
            statement.payments.append(row)
        if why == LeftOut.OUTGOING and (row.kind != RowKind.OTHER or _says_taken_back(row)):
            undoing.append(row)
        elif not why and (row.refunded or _says_taken_back(row)):
            row.refunded = row.refunded or row.amount
            undoing.append(row)
    _apply_reversals(statement, undoing)
    counts = Counter(payment.key for payment in statement.payments)
    for payment in statement.payments:
        payment.doubt = _doubt(payment, counts[payment.key])


def has_bookable_reference(row: Movement) -> bool:
    """Whether the row's reference identifies one payment.

    Words with no digit do not: the payer wrote them, and may write them again next month.
    """
    text = row.reference
    is_word = len(text) > 3 and text.isalpha() and (text.islower() or text.istitle())
    is_words = (is_word or " " in text or row.key in NO_REFERENCE) and not re.search(r"\d", text)
    is_short = len(row.reference) <= MAX_REFERENCE_LENGTH
    return is_short and not is_words and row.key not in ("", match_key(row.account))


def _why_left_out(row: Movement, largest: Decimal) -> LeftOut | None:
    if not row.is_completed:
        return LeftOut.NOT_COMPLETED
    if not row.amount:
        return LeftOut.NOTES
    # Where amounts have no sign, only a shared reference tells a fee from "Internet fee".
    is_small = -row.amount != largest if row.amount < 0 else row.amount < largest and not row.kind
    looks_like_a_fee = is_small and FEE.search(row.description)
    if row.kind == RowKind.FEE or (looks_like_a_fee and not _says_taken_back(row)):
        return LeftOut.FEES
    if row.amount < 0:
        return LeftOut.OUTGOING
    return LeftOut.NOT_PAYMENTS if row.kind == RowKind.OTHER else None


def _says_taken_back(row: Movement) -> bool:
    return row.kind == RowKind.TAKEN_BACK or bool(TAKING_BACK.search(row.remarks))


def _apply_reversals(statement: Statement, undoing: list[Movement]) -> None:
    """Set `refunded` on the payments that these rows undo. List the other rows as reversals.

    Money that goes out under a payment's reference undoes that payment, unless it is a fee.
    """
    in_file = {key for payment in statement.payments for key in payment.keys}
    refunded_by_key: dict[str, Decimal] = defaultdict(Decimal)
    clues: set[object] = set()  # accounts, amounts, and pairs of the two
    is_unsigned = all(row.amount > 0 for row in undoing)
    for row in undoing:
        keys = _keys_undone_by(row)
        for key in keys & in_file:
            refunded_by_key[key] += -row.amount if row.amount < 0 else row.refunded
        if keys - in_file and (row.amount > 0 or not keys & in_file):
            statement.reversals.append((row, keys - in_file))
        # A refund that names no payment may be for any with the same account or, failing that,
        # amount.
        is_anothers = any(map(STRIPE_PAYMENT_ID.match, (row.reference, row.second_reference)))
        names_no_payment = row.amount < 0 and not keys & in_file and not is_anothers
        if not row.original and (
            names_no_payment or (is_unsigned and row.kind == RowKind.TAKEN_BACK)
        ):
            clues |= _refund_clues(row)
    for payment in statement.payments:
        payment.refunded = max(
            [payment.refunded, *(refunded_by_key.get(k, Decimal(0)) for k in payment.keys)]
        )
        payer, amount = match_key(payment.account), payment.amount
        if not payment.refunded and clues & {payer, amount, (payer, amount)}:
            payment.refunded = amount


def _refund_clues(row: Movement) -> set[object]:
    payer, amount = match_key(row.account), abs(row.amount)
    if not _says_taken_back(row):
        return {(payer, amount)} if payer else set()
    # In a bank's own format the account is free text, which a reversal words differently.
    return {payer, amount} - {""} if row.account in row.description else {payer or amount}


def _keys_undone_by(row: Movement) -> set[str]:
    keys = {*row.keys, match_key(row.original)}
    if row.amount < 0 or _says_taken_back(row):
        # The payment may be named only in words, as in "Reversal of AB12CD34".
        words = re.findall(r"[\w-]{6,}", row.description)
        keys |= {match_key(word) for word in words if any(map(str.isdigit, word))}
    return keys - {""}


def _doubt(payment: Movement, count: int) -> Doubt | None:
    if payment.refunded:
        return Doubt(ReviewReason.TAKEN_BACK)
    if payment.doubt:
        return payment.doubt
    if not has_bookable_reference(payment):
        message = _("Its reference, %(text)s, is not a provider's number for one payment.")
        words = {"text": quoted(payment.reference)}
        return Doubt(ReviewReason.NO_REFERENCE, message % words if payment.reference else "")
    if count > 1:
        return Doubt(ReviewReason.REPEATED)
    return Doubt(ReviewReason.OTHER_CURRENCY) if payment.currency else None
