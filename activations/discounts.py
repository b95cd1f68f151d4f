"""A subscriber's own discount on a price, in Python and in SQL. Both round the price down."""

from decimal import Decimal

from django.db.models import BigIntegerField, ExpressionWrapper, F
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast, Round

WHOLE = 100_00  # a percentage has two decimals, so this is counted in hundredths of one


def discounted(price: int, percent: Decimal) -> int:
    return price * (WHOLE - int(percent * 100)) // WHOLE


def discounted_in_query(price: Combinable, percent_path: str) -> Combinable:
    """`discounted`, for a query. It uses whole numbers, since SQLite's decimals are floats."""
    hundredths = Cast(Round(F(percent_path) * 100), BigIntegerField())
    return ExpressionWrapper(price * (WHOLE - hundredths) / WHOLE, BigIntegerField())
