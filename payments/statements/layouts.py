"""What a statement's columns and values mean: the built-in layouts, and a person's choices."""

import hashlib
import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from core.text import UNPRINTABLE
from files.reading.errors import quoted, unreadable
from files.reading.headers import Header, KnownColumns
from files.reading.options import Options
from files.reading.texts import normalise_keyword


class Direction(models.TextChoices):
    IN = "in", _("Money coming in")
    OUT = "out", _("Money going out")
    NONE = "none", _("No money moved")


class RowStatus(models.TextChoices):
    COMPLETED = "completed", _("Completed")
    NOT_COMPLETED = "not_completed", _("Failed or pending")
    TAKEN_BACK = "taken_back", _("Reversed or refunded")


class RowKind(models.TextChoices):
    PAYMENT = "payment", _("A customer's payment")
    FEE = "fee", _("A fee")
    TAKEN_BACK = "taken_back", _("A reversal, refund or chargeback")
    OTHER = "other", _("Something else, such as a transfer, hold or loan")


class UndatedRows(models.TextChoices):
    ABOVE = "above", _("Have the date of the row above")
    SKIP = "skip", _("Are pending or notes, and are left out")


class AmountUnit(models.TextChoices):
    WHOLE = "whole", _("As written: 1999 is 1,999")
    HUNDREDTHS = "hundredths", _("Cents: 1999 is 19.99")
    THOUSANDTHS = "thousandths", _("Thousandths: 1999 is 1.999")


UNIT_DECIMALS: dict[str, int] = {
    AmountUnit.WHOLE: 0,
    AmountUnit.HUNDREDTHS: 2,
    AmountUnit.THOUSANDTHS: 3,
}

# The columns in which every value needs a meaning, and the meanings that each may have.
MEANINGS: dict[str, type[models.TextChoices]] = {
    "direction": Direction,
    "status": RowStatus,
    "type": RowKind,
}

MAX_SKIPPED = 50

COLUMN_NAMES = {
    "date": _("Date"),
    "amount": _("Amount, or money in"),
    "paid_out": _("Money out"),
    "reference": _("Provider's reference"),
    "account": _("Subscriber's account"),
    "direction": _("Direction: in or out"),
    "status": _("Status"),
    "type": _("Kind of transaction"),
    "currency": _("Currency"),
    "balance": _("Running balance"),
    "details": _("Description"),
    "payer_name": _("Payer's name"),
    "phone": _("Payer's phone"),
    "original": _("Reference that it undoes"),
    "second_reference": _("A second reference"),
    "refunded": _("Amount refunded"),
    "fee": _("Fee"),
    "net": _("Amount after the fee"),
    "time": _("Time"),
    "timezone": _("Time zone"),
}


@dataclass(frozen=True)
class LayoutChoices(Options):
    """A person's choices for reading a statement. A `SavedLayout` stores one of these."""

    ignored: tuple[str, ...] = ()  # headers of columns that cannot change what a row means
    meanings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # column, value
    unit: str = ""
    skipped: tuple[str, ...] = ()  # words that begin a cell of a row that is no transaction
    undated: str = ""  # an `UndatedRows`

    def __post_init__(self) -> None:
        values = (text for name, by_value in self.meanings.items() for text in (name, *by_value))
        texts = [*self.columns.values(), *self.ignored, *values, self.encoding, self.sheet]
        if UNPRINTABLE.search("".join([*texts, *self.skipped, self.month_language])):
            raise unreadable(str(_("A header or a value cannot hold a control character.")))
        if len(self.skipped) > MAX_SKIPPED:
            raise unreadable(_("At most %d kinds of row can be left out.") % MAX_SKIPPED)
        for name, by_value in self.meanings.items():
            allowed = MEANINGS[name].values if name in MEANINGS else []
            for meaning in set(by_value.values()) - set(allowed):
                listing = "; ".join(f"{n}: {', '.join(m.values)}" for n, m in MEANINGS.items())
                message = _("A value of %(name)s cannot mean %(meaning)s. These can: %(listing)s.")
                words = {"name": quoted(name), "meaning": quoted(meaning), "listing": listing}
                raise unreadable(message % words, "meaning_unknown")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "LayoutChoices":
        lists = {name: tuple(stored.get(name, ())) for name in ("ignored", "skipped")}
        return cls(**{**stored, **lists})

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "ignored": list(self.ignored), "skipped": list(self.skipped)}

    @property
    def digest(self) -> str:
        """The same for the same choices, so that a form can tell whether they changed."""
        return hashlib.sha256(json.dumps(self.as_json(), sort_keys=True).encode()).hexdigest()

    def meaning(self, column: str, value: str) -> str:
        """The meaning that a person chose for a value, or ""."""
        by_value = {value_key(v): meaning for v, meaning in self.meanings.get(column, {}).items()}
        return by_value.get(value_key(value), "")

    def with_defaults(self, saved: "LayoutChoices") -> "LayoutChoices":
        """These choices, with the saved ones for whatever these leave unset."""
        chosen_headers = {*self.columns.values(), *self.ignored} - {""}
        columns = {n: "" if h in chosen_headers else h for n, h in saved.columns.items()}
        return replace(
            saved,
            **{
                name: value
                for name, value in vars(self).items()
                if value and name in _SIMPLE_CHOICES
            },
            columns={**columns, **self.columns},
            ignored=(*(h for h in saved.ignored if h not in chosen_headers), *self.ignored),
            skipped=tuple(dict.fromkeys((*saved.skipped, *self.skipped))),
            meanings={
                name: {**saved.meanings.get(name, {}), **self.meanings.get(name, {})}
                for name in {**saved.meanings, **self.meanings}
            },
        )


_SIMPLE_CHOICES = (
    "date_order",
    "decimal_mark",
    "encoding",
    "sheet",
    "unit",
    "month_language",
    "undated",
)
_OPTIONAL_FIELDS = ("unit", "date_order", "zone", "provider", "exact_kinds", "payer_in_details")


@dataclass(frozen=True)
class BuiltInLayout:
    """A layout that ships with X-Radius. `layouts.toml` explains each field."""

    name: str
    signs: list[set[str]]
    columns: KnownColumns
    ignored: list[str]
    harmless: dict[str, list[str]]
    meanings: dict[str, dict[str, str]]  # column, pattern
    skipped: list[str]
    unit: str = ""
    date_order: str = ""
    zone: str = ""
    provider: str = ""
    exact_kinds: bool = False
    payer_in_details: str = ""

    def fits(self, header: Header) -> bool:
        return any(sign <= set(header.words) for sign in self.signs)

    def meaning(self, column: str, value: str) -> str:
        """A value's meaning, or "". If several patterns match, the last one counts."""
        patterns, key = self.meanings[column], value_key(value)
        fitting = (meaning for p, meaning in reversed(patterns.items()) if fnmatchcase(key, p))
        return patterns.get(key) or next(fitting, "")


def value_key(value: str) -> str:
    """A value in the form in which it is compared. Pure punctuation, such as "+", is kept."""
    return normalise_keyword(value) or value.strip()


def matches_any(word: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(word, pattern) for pattern in patterns)


def headers_key(header: Header) -> str:
    """What a saved layout is found by: the headers, in any order, case and punctuation."""
    words = sorted(filter(None, map(normalise_keyword, header.cells)))
    words = words or [f"#{len(header.cells)}"]  # a file with no headers is known by its width
    return hashlib.sha256(" ".join(words).encode()).hexdigest()


def _read_layout(given: dict[str, Any], plain: dict[str, Any]) -> BuiltInLayout:
    def meanings(*tables: dict[str, str]) -> dict[str, str]:
        return {p: m for table in tables for m, patterns in table.items() for p in patterns.split()}

    return BuiltInLayout(
        name=given["name"],
        signs=[set(sign.split()) for sign in given["signs"]],
        columns=KnownColumns({**plain["columns"], **given["columns"]}, required=["amount", "date"]),
        ignored=f"{plain['ignored']} {given['ignored']}".split(),
        harmless={header: values.split() for header, values in given.get("harmless", {}).items()},
        skipped=given.get("skipped", "").split(),
        meanings={
            "direction": meanings(plain["direction"], given.get("direction", {})),
            "status": meanings(plain["status"], given.get("status", {})),
            "type": meanings(given.get("type", {})),
        },
        **{key: given[key] for key in _OPTIONAL_FIELDS if key in given},
    )


_DEFINITIONS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
BUILT_IN_LAYOUTS = {
    key: _read_layout(given, _DEFINITIONS["plain"]) for key, given in _DEFINITIONS.items()
}
PLAIN_LAYOUT = BUILT_IN_LAYOUTS["plain"]
