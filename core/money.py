"""Amounts are integers of minor units. Decimals exist only on the way in and on the way out."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

import iso4217
from django.utils.translation import gettext as _

from core.errors import Invalid

MAX_AMOUNT = 10**14
MAX_BALANCE = 10**15

# An amount in an answer, as `Currency.text` writes it. "decimal" is its format in OpenAPI.
AmountText = Annotated[str, "decimal"]


@dataclass(frozen=True, slots=True)
class Currency:
    code: str
    exponent: int

    @classmethod
    def named(cls, code: str) -> "Currency":
        """The ISO 4217 currency. Babel's table would not do: it gives IQD no decimals."""
        try:
            listed = iso4217.Currency(code.upper())
        except ValueError:
            listed = None
        if listed is None or listed.exponent is None:
            raise Invalid.field("currency", _("Give an ISO 4217 code, such as USD or KES."))
        return cls(listed.code, listed.exponent)

    def to_minor(self, value: Decimal, *, allow_zero: bool = False) -> int:
        """`value` in minor units, exactly. Whatever would need rounding is refused."""
        if not value.is_finite():
            raise Invalid(_("An amount must be a number."))
        if value < 0:
            raise Invalid(_("An amount cannot be negative."))
        if value == 0 and not allow_zero:
            raise Invalid(_("An amount must be more than zero."))
        if value > self.to_decimal(MAX_AMOUNT):
            raise Invalid(_("An amount cannot be over %s.") % self.text(MAX_AMOUNT))
        minor = int(value.scaleb(self.exponent))
        if self.to_decimal(minor) != value:
            raise Invalid(
                _("%(currency)s has %(places)d decimal places, and amounts are never rounded.")
                % {"currency": self.code, "places": self.exponent}
            )
        return minor

    def to_decimal(self, minor: int) -> Decimal:
        return Decimal(minor).scaleb(-self.exponent)

    def text(self, minor: int) -> str:
        """The amount with the currency's own digits: 250.00, 250 or 250.000."""
        return f"{self.to_decimal(minor):f}"
