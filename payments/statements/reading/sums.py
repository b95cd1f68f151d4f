"""Checks that the rows, as they were read, add up to the file's own balances and totals."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal
from itertools import accumulate, combinations, groupby

from django.utils.translation import gettext as _

from payments.statements.reading.movements import Movement, PrintedFigure

BalanceEffect = Callable[[Movement], Decimal]
MAX_FIGURES_TOGETHER = 50


def _completed(row: Movement) -> Decimal:
    return row.amount if row.is_completed else Decimal(0)


def _after_fee(row: Movement) -> Decimal:
    return row.amount - row.fee if row.net is None else row.net


# Providers differ in whether a balance counts fees and pending rows. One way must fit every row.
BALANCE_EFFECTS: list[BalanceEffect] = [
    _completed,
    lambda row: _after_fee(row) if row.is_completed else Decimal(0),
    lambda row: row.amount,
    _after_fee,
]


def break_in_balance(movements: list[Movement]) -> int | None:
    """The line at which the running balance stops following from the rows, if it does."""
    by_currency = defaultdict(list)
    for row in movements:
        by_currency[row.currency].append(row)
    for rows in by_currency.values():
        if sum(row.balance is not None for row in rows) > 1:
            attempts = []
            for effect in BALANCE_EFFECTS:
                attempts += [
                    _follow_balance(ordered, effect) for ordered in _possible_orders(rows, effect)
                ]
                if any(line is None for _reached, line in attempts):
                    break
            else:
                return max(attempts, key=lambda attempt: attempt[0])[1]
    return None


def _follow_balance(rows: list[Movement], effect: BalanceEffect) -> tuple[int, int | None]:
    """How many rows add up, and the line of the first that does not."""
    balance = None
    for reached, row in enumerate(rows):
        if balance is not None:
            balance += effect(row)
        if row.balance is not None and (row.is_completed or effect(row)):
            if balance is not None and balance != row.balance:
                return reached, row.line
            balance = row.balance
    return len(rows), None


def _possible_directions(rows: list[Movement]) -> list[int]:
    """1 if the file may run from the oldest row to the newest, and -1 if the other way."""
    times = [row.period.start for row in rows if row.period]
    if not times or times[0] == times[-1]:
        return [1, -1]
    return [1] if times[0] < times[-1] else [-1]


def _possible_orders(rows: list[Movement], effect: BalanceEffect) -> Iterator[list[Movement]]:
    """The orders in which the rows may have been booked."""
    for sign in _possible_directions(rows):
        yield rows[::sign]
    # Rows that share a time, such as a payment and its fee, come in any order.
    counted = (row for row in rows if effect(row) or (row.is_completed and not row.amount))
    timed = sorted((row for row in counted if row.period), key=_time)
    if all(row.balance is not None for row in timed):
        yield [
            row
            for _at, group in groupby(timed, _time)
            for row in _ordered_by_balance(list(group), effect)
        ]


def _time(row: Movement) -> datetime:
    assert row.period
    return row.period.start


def _ordered_by_balance(rows: list[Movement], effect: BalanceEffect) -> list[Movement]:
    """The rows so ordered that each starts from the balance before it, as far as they can be."""
    starting_at: dict[Decimal | None, list[Movement]] = defaultdict(list)
    for row in rows:
        starting_at[(row.balance or 0) - effect(row)].append(row)
    ends = {row.balance for row in rows}
    balance = next((start for start in starting_at if start not in ends), next(iter(starting_at)))
    chain = []
    while starting_at[balance]:
        chain.append(starting_at[balance].pop())
        balance = chain[-1].balance
    return chain + [row for left in starting_at.values() for row in left]


def unexplained_figure(
    movements: list[Movement], figures: list[PrintedFigure]
) -> PrintedFigure | None:
    """A figure that is neither a sum of the rows nor a balance that they lead to."""
    if not figures:
        return None
    lines = [row.line for row in movements]
    sums = _running_sums(movements)
    balances, since = [], 0
    for place, together in groupby(figures, lambda figure: bisect(lines, figure.line)):
        for figure in together:
            spans = [(0, len(lines)), (0, place), (since, place)]
            totals = {abs(run[end] - run[start]) for run in sums for start, end in spans}
            if figure.is_balance or abs(figure.value) not in totals:
                if figure.is_total and not figure.is_balance:
                    return figure
                balances.append((place, figure))
        since = place
    # An opening and a closing balance above the table have no place among its rows.
    above = sum(figure.is_title for _place, figure in balances)
    groups = [balances[:above], balances[above:]] if above > 1 else [balances]
    return next(filter(None, (_unexplained_balance(movements, group) for group in groups)), None)


def _running_sums(movements: list[Movement]) -> list[list[Decimal]]:
    """All that a total may be of: money in, money out, both, or the count of rows."""
    columns = [[Decimal(1)] * len(movements)]
    for effect in (_completed, BALANCE_EFFECTS[2]):
        amounts = list(map(effect, movements))
        zero = Decimal(0)
        columns += [amounts, [max(a, zero) for a in amounts], [min(a, zero) for a in amounts]]
        columns.append(list(map(abs, amounts)))
    return [list(accumulate(column, initial=Decimal(0))) for column in columns]


def _unexplained_balance(
    movements: list[Movement], balances: list[tuple[int, PrintedFigure]]
) -> PrintedFigure | None:
    """Balances are right if they all imply the same opening balance."""
    if not balances:
        return None
    first_place, first = balances[0]
    if len(balances) == 1 and not first.is_balance and (first_place or first.is_named):
        # Nothing can confirm a lone figure, and it may be a payment whose date is missing.
        return first
    for effect in BALANCE_EFFECTS:
        moved = list(accumulate(map(effect, movements), initial=Decimal(0)))
        if _are_opening_and_closing(balances, moved[-1]):
            return None
        for sign in _possible_directions(movements):
            openings = {figure.value - sign * moved[place] for place, figure in balances}
            if len(openings) == 1 and _agrees_with_rows(movements, moved, sign, balances[0]):
                return None
    return balances[-1][1]


def _are_opening_and_closing(balances: list[tuple[int, PrintedFigure]], moved: Decimal) -> bool:
    """True for an opening and a closing balance that are printed side by side."""
    if len({place for place, _figure in balances}) > 1 or len(balances) > MAX_FIGURES_TOGETHER:
        return False
    values = [figure.value for _place, figure in balances]
    return any(abs(first - second) == abs(moved) for first, second in combinations(values, 2))


def _agrees_with_rows(
    movements: list[Movement], moved: list[Decimal], sign: int, balance: tuple[int, PrintedFigure]
) -> bool:
    """Whether a printed balance leads to the first running balance, if the rows have one."""
    place, figure = balance
    for index, row in enumerate(movements):
        if row.balance is not None and row.is_completed and not figure.is_title:
            after = index + 1 if sign > 0 else index
            return row.balance - sign * moved[after] == figure.value - sign * moved[place]
    return True


def describe_figure(figure: PrintedFigure) -> str:
    words = {"line": figure.line, "figure": abs(figure.value)}
    if figure.is_title:
        return _("The rows do not add up to the %(figure)s that stands above them.") % words
    return _("The rows do not add up to the %(figure)s on line %(line)d.") % words
