"""What an import answers."""

from dataclasses import dataclass, field
from typing import Any

from core.money import Currency
from files.reading.errors import Problem
from imports.validation import PreparedRow

MAX_LISTED = 10_000  # problems, and as many warnings


@dataclass
class ImportReport:
    """What was imported or, if not `stored`, what the good rows would bring."""

    columns: dict[str, str]
    unused_columns: list[str]
    stored: bool = False
    new: int = 0
    updated: int = 0
    already_imported: int = 0  # the updated ones too
    opening_balances: int = 0
    running_plans: int = 0
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    unlisted: int = 0  # problems and warnings past the most that are listed
    first_rows: list[PreparedRow] = field(default_factory=list)

    def add_messages(self, line: int, problems: list[str], warnings: list[str]) -> None:
        for listed, messages in ((self.problems, problems), (self.warnings, warnings)):
            if len(listed) < MAX_LISTED:
                listed += (Problem(line, message) for message in messages)
            else:
                self.unlisted += len(messages)

    def as_json(self, currency: Currency) -> dict[str, Any]:
        return {
            "ok": not self.problems,
            "imported": self.new if self.stored else 0,
            "new": self.new,
            "updated": self.updated,
            "already_imported": self.already_imported,
            "opening_balances": currency.text(self.opening_balances),
            "running_plans": self.running_plans,
            "errors": [{"line": p.line, "message": p.message} for p in self.problems],
            "warnings": [{"line": p.line or None, "message": p.message} for p in self.warnings],
            "unlisted": self.unlisted,
            "columns": self.columns,
            "unused_columns": self.unused_columns,
        }
