"""What reading a statement gives."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from files.reading.dates import CellPeriod
from payments.statements.layouts import LayoutChoices
from payments.statements.reasons import ReviewReason


class Doubt(NamedTuple):
    """Why a row cannot be booked from the statement alone."""

    reason: ReviewReason
    message: str = ""  # more detail than the reason's label, if any


@dataclass(frozen=True)
class LayoutQuestion:
    """Something unclear about the layout, which a person has to answer."""

    reason: ReviewReason
    message: str
    option: str  # how the command line answers it, or empty if no layout can

    @property
    def doubt(self) -> Doubt:
        return Doubt(self.reason, self.message)


@dataclass(slots=True)
class Movement:
    """One row with an amount."""

    line: int
    amount: Decimal  # negative when it goes out
    currency: str  # empty for the tenant's own
    period: CellPeriod | None  # only a row that moved no money may lack one
    reference: str = ""
    second_reference: str = ""
    original: str = ""  # the reference of the payment that this row is about
    account: str = ""
    phone: str = ""
    payer_name: str = ""
    description: str = ""
    remarks: str = ""  # the description, less what only names the payer or their account
    kind: str = ""  # a `RowKind`, or empty if the file does not say
    is_completed: bool = True
    refunded: Decimal = Decimal(0)  # what the row itself says has gone back
    fee: Decimal = Decimal(0)
    net: Decimal | None = None
    balance: Decimal | None = None
    doubt: Doubt | None = None
    digest: str = ""  # of the row's cells as written, so it is the same in every layout
    key: str = ""  # the reference's letters and digits
    keys: frozenset[str] = frozenset()  # the match keys of both references


@dataclass(frozen=True, slots=True)
class PrintedFigure:
    """A total or a balance that the file prints."""

    line: int
    value: Decimal
    is_balance: bool  # by its label or its column
    is_total: bool  # by its label
    is_title: bool = False
    is_named: bool = False  # its row has an account, so it may be a payment without a date


@dataclass
class Statement:
    layout: str  # its name
    headers: dict[str, str]
    headers_key: str
    all_headers: list[str]
    choices: LayoutChoices  # all the choices that were used, ready to be saved
    payments: list[Movement] = field(default_factory=list)
    first_rows: list[Movement] = field(default_factory=list)  # payments or not, for a preview
    # Rows that undo a payment which is not in the file, each with the keys of what it may undo.
    reversals: list[tuple[Movement, set[str]]] = field(default_factory=list)
    failed_keys: set[str] = field(default_factory=set)  # of failed and pending rows
    digests: set[str] = field(default_factory=set)  # of every row with an amount
    left_out: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    questions: list[LayoutQuestion] = field(default_factory=list)
    period: CellPeriod | None = None  # from its first row to its last
    stated_days: list[date] = field(default_factory=list)  # days that it says it covers
    provider: str = ""  # whose built-in layout it has
