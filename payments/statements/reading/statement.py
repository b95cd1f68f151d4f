"""A bank, mobile-money or gateway statement as the payments that came in.

A row is free of doubt only if everything that could change its meaning was understood.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, tzinfo

from django.utils.translation import gettext as _

from core.money import Currency
from files.reading.dates import YEARS, CellPeriod
from files.reading.decoding import FileSource
from files.reading.errors import BadCell, Problem, quoted, unreadable
from files.reading.table import FileTable
from files.reading.totals import is_balance_label
from payments.statements.layouts import AmountUnit, LayoutChoices, headers_key
from payments.statements.reading import sums
from payments.statements.reading.movements import LayoutQuestion, Movement, PrintedFigure, Statement
from payments.statements.reading.opening import OpenStatement, SavedChoices, open_statement
from payments.statements.reading.rows import RowReader
from payments.statements.reading.sorting import sort_movements
from payments.statements.reading.titles import days_in, stated_period
from payments.statements.reasons import LeftOut, ReviewReason

PROBLEMS_SHOWN = 10
ROWS_PREVIEWED = 15
NOTES_READ = 20  # for the days that they may name
SKIP_OPTION = "--skip-row TEXT"


def read_statement(
    source: FileSource,
    *,
    currency: Currency,
    zone: tzinfo,
    choices: LayoutChoices,
    saved: Sequence[SavedChoices] = (),
) -> Statement:
    """Raise `Invalid` unless every row that may be money can be read."""
    with open_statement(source, choices, saved) as opened:
        table = opened.table()
        reader = RowReader(opened, table, currency, zone)
        statement = Statement(
            layout=opened.saved_as or opened.layout.name,
            headers=table.headers,
            headers_key=headers_key(opened.header),
            all_headers=opened.header.labels,
            choices=_choices_to_save(opened, reader),
            provider=opened.layout.provider,
        )
        movements, figures, notes = _read_rows(statement, table, reader)
    statement.questions = list(reader.questions.asked)
    if question := _check_sums(opened, table, movements, figures):
        statement.questions.append(question)
        for movement in movements:
            movement.doubt = movement.doubt or question.doubt
    if times := [row.period.start for row in movements if row.period]:
        statement.period = CellPeriod(min(times), max(times))
    stated = opened.stated_days or _stated_days(opened, reader, notes, times)
    statement.stated_days = [day for day in stated if day.year in YEARS]
    statement.digests = {row.digest for row in movements} - {""}
    statement.failed_keys = {row.key for row in movements if not row.is_completed}
    statement.first_rows = movements[:ROWS_PREVIEWED]
    sort_movements(statement, movements)
    return statement


def _stated_days(
    opened: OpenStatement, reader: RowReader, notes: list[list[str]], times: list[datetime]
) -> list[date]:
    """The period that a title or a note names, or else the day of a closing balance."""
    ends = [min(times), max(times)] if times else []
    days, order = [end.astimezone(reader.dates.zone).date() for end in ends], reader.dates.order
    if period := stated_period([*opened.header.titles, *notes], order, days):
        return period
    balances = (" ".join(cells) for cells in notes if any(map(is_balance_label, cells)))
    found = [min(possible) for text in balances for possible in days_in(text, order)]
    return [day for day in found if days and day > days[-1]]


def _choices_to_save(opened: OpenStatement, reader: RowReader) -> LayoutChoices:
    """The choices, with what this file shows and another may hide: order, mark and unit."""
    questions = reader.questions
    is_whole = questions.has_decimals and not (questions.unit or questions.unit_question)
    return replace(
        opened.choices,
        date_order=reader.dates.order,
        decimal_mark=reader.amounts.mark,
        unit=AmountUnit.WHOLE.value if is_whole else opened.choices.unit,
    )


def _read_rows(
    statement: Statement, table: FileTable, reader: RowReader
) -> tuple[list[Movement], list[PrintedFigure], list[list[str]]]:
    """The transactions, the printed figures, and the cells of the last rows that are neither."""
    notes: deque[list[str]] = deque(maxlen=NOTES_READ)
    options: dict[str, None] = {}
    movements, figures = [], reader.title_figures()
    problems: list[str] = []
    more = 0
    for row in table.rows():
        try:
            found = reader.read(row)
        except BadCell as error:
            options[error.option] = None
            if len(problems) < PROBLEMS_SHOWN:
                problems.append(f"{Problem(row.line, str(error))}.")
            else:
                more += 1
            continue
        if isinstance(found, Movement):
            movements.append(found)
        else:
            statement.left_out[LeftOut.NOTES if found is None else LeftOut.TOTALS].append(row.line)
            figures += found or []
            notes.append(row.all_cells)
    if more:
        problems.append(_("%(count)s more rows cannot be read.") % {"count": f"{more:,}"})
    if problems:
        cause = " ".join([*problems, _("Correct the file, or say how it is to be read.")])
        option = ", ".join(filter(None, [*options, "--column NAME=HEADER", SKIP_OPTION]))
        raise unreadable(cause, "row_unreadable", option=option)
    return movements, figures, list(notes)


def _check_sums(
    opened: OpenStatement, table: FileTable, movements: list[Movement], figures: list[PrintedFigure]
) -> LayoutQuestion | None:
    if opened.imbalance:
        return LayoutQuestion(ReviewReason.UNBALANCED, opened.imbalance, "")
    if (line := sums.break_in_balance(movements)) is not None:
        message = _("The rows do not add up to the column %(header)s at line %(line)d.")
        words = {"header": quoted(table.headers["balance"]), "line": line}
        option = _("--ignore HEADER, if the file leaves rows out on purpose")
        return LayoutQuestion(ReviewReason.UNBALANCED, message % words, option)
    if figure := sums.unexplained_figure(movements, figures):
        option = "" if figure.is_title else SKIP_OPTION
        return LayoutQuestion(ReviewReason.UNBALANCED, sums.describe_figure(figure), option)
    return None
