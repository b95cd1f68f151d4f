from argparse import ArgumentParser
from collections import defaultdict
from datetime import date
from typing import Any

from files.management.reading import FileCommand
from files.reading.errors import quoted, unreadable
from payments.statements.layouts import (
    MEANINGS,
    PLAIN_LAYOUT,
    AmountUnit,
    LayoutChoices,
    UndatedRows,
)
from payments.statements.results import LISTS, Comparison
from payments.statements.services import read_with_saved_layout, reconcile_statement, save_layout
from tenants.models import Tenant

ROWS_SHOWN = 200
UNSETTLED_ADVICE = "Download the whole statement again, or keep its rows for review with --apply."
HEADERS = {
    "line": "Line",
    "date": "Date",
    "reference": "Reference",
    "account": "Account",
    "amount": "Amount",
    "currency": "Currency",
    "ledger_amount": "Booked",
    "journal_id": "Journal line",
    "message": "Why",
}


class Command(FileCommand):
    help = "Match a bank, mobile-money or gateway statement to the books, by reference."
    columns = PLAIN_LAYOUT.columns
    formats = "CSV, XLSX, XLS, ODS, OFX, camt.053 or MT940"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--ignore",
            action="append",
            default=[],
            metavar="HEADER",
            help="a column that cannot change what a row means",
        )
        parser.add_argument(
            "--value",
            action="append",
            default=[],
            metavar="NAME:VALUE=MEANING",
            help="; ".join(f"a {n} may mean {', '.join(m.values)}" for n, m in MEANINGS.items()),
        )
        parser.add_argument(
            "--unit", choices=AmountUnit.values, default="", help="what amounts count"
        )
        parser.add_argument(
            "--skip-row",
            action="append",
            default=[],
            metavar="TEXT",
            help="leave out each row that has a cell which begins so, such as a subtotal",
        )
        parser.add_argument(
            "--undated",
            choices=UndatedRows.values,
            default="",
            help="whether a row without a date has that of the row above, or is left out",
        )
        for option, name in (("--from", "first_day"), ("--to", "last_day")):
            parser.add_argument(
                option,
                dest=name,
                type=date.fromisoformat,
                metavar="YYYY-MM-DD",
                help=f"the statement's {name.replace('_', ' ')}, if the file does not say",
            )
        parser.add_argument(
            "--save-layout",
            metavar="NAME",
            help="read every later file that has these headers in the same way",
        )
        parser.add_argument(
            "--method", default="", help="the payments that the statement covers, such as mpesa"
        )
        parser.add_argument(
            "--apply",
            action="store_true",
            help="record each payment that the books lack, and keep doubtful rows for review",
        )

    def handle(self, *_args: Any, **options: Any) -> None:
        actor = self.system_actor(options["tenant"])
        choices = LayoutChoices(
            **self.reading_options(options),
            ignored=tuple(header.strip() for header in options["ignore"]),
            meanings=_meanings(options["value"]),
            unit=options["unit"],
            skipped=tuple(options["skip_row"]),
            undated=options["undated"],
        )
        with self.open_file(options["file"]) as file, self.progress() as progress:
            if options["save_layout"] is not None:
                save_layout(
                    actor, read_with_saved_layout(actor, file, choices), name=options["save_layout"]
                )
            result = reconcile_statement(
                actor,
                file,
                choices=choices,
                method=options["method"],
                first_day=options["first_day"],
                last_day=options["last_day"],
                apply=options["apply"],
                progress=progress,
            )
        summary = result.as_json(actor.tenant)
        self.report(options, summary, lambda: self.show(actor.tenant, result), ok=result.ok)

    def show(self, tenant: Tenant, result: Comparison) -> None:
        self.stdout.write(f"Layout: {result.statement.layout}.")
        self.show_columns(result.statement.headers)
        if result.days:
            self.stdout.write(f"Days: {result.days[0]} to {result.days[1]}.")
        for name, findings in {**result.lists, "matched": result.applied}.items():
            rows = [finding.as_json(tenant) for finding in findings[:ROWS_SHOWN]]
            if not rows:
                continue
            filled = [key for key in HEADERS if any(row[key] for row in rows)]
            self.table(
                "Deposited now" if name == "matched" else str(LISTS[name]),
                [HEADERS[key] for key in filled],
                ([row[key] for key in filled] for row in rows),
            )
            if len(findings) > ROWS_SHOWN:
                self.stdout.write(f"{len(findings) - ROWS_SHOWN:,} more; --json lists them all.")
        for name, findings in result.lists.items():
            self.stdout.write(f"{len(findings):>7,}  {LISTS[name]}")
        if result.left_out:
            self.stdout.write(f"Left out: {result.left_out_in_words}.")
        if not result.statement.payments:
            self.stdout.write("The file has no payments.")
        for question in result.statement.questions:
            advice = f"Settle it with {question.option}." if question.option else UNSETTLED_ADVICE
            self.stdout.write(f"{question.message} {advice}")
        if result.unchecked:
            self.stdout.write(
                f"Not checked: {result.unchecked:,} booked on the month's other days, since the "
                "file does not say which days it covers. Give them with --from and --to."
            )
        if kept := sum(finding.row_id is not None for finding in result.needs_review):
            self.stdout.write(f"Kept under Statement rows in the admin UI: {kept:,}.")
        if result.applied:
            total = sum(finding.amount for finding in result.applied)
            self.stdout.write(f"Deposited {total} {tenant.currency.code}.")
            self.stdout.write(f"Method: {result.booking_method}.")
        else:
            advice = " --apply deposits what the books lack." if result.missing_in_ledger else ""
            self.stdout.write(f"No money moved.{advice}")


def _meanings(given: list[str]) -> dict[str, dict[str, str]]:
    meanings: dict[str, dict[str, str]] = defaultdict(dict)
    for text in given:
        name, _colon, rest = text.partition(":")
        value, equals, meaning = rest.rpartition("=")
        if not equals:
            cause = f"{quoted(text)} is not of the form NAME:VALUE=MEANING."
            raise unreadable(cause, "meaning_unknown")
        meanings[name.strip().lower()][value.strip()] = meaning.strip().lower()
    return dict(meanings)
