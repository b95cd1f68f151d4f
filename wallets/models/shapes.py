"""A reference's shape: its match key, with characters that look alike made the same.

Shapes are indexed, so a change to this recipe needs a migration.
"""

from django.db import models

# No two of a kind follow each other in any alphabet, so consecutive receipts never share a shape.
_DIGIT_OF = {"o": "0", "i": "1", "l": "1", "z": "2", "s": "5", "g": "6", "b": "8"}
_TO_DIGITS = str.maketrans(_DIGIT_OF)


def shape_of(key: str) -> str:
    return key.translate(_TO_DIGITS)


def _shape_in_sql() -> models.Func:
    # The characters are in the statement's text, since no index matches a bound parameter.
    template = "%(expressions)s"
    for letter, digit in _DIGIT_OF.items():
        template = f"REPLACE({template}, '{letter}', '{digit}')"
    return models.Func("match_key", template=template, output_field=models.TextField())


SHAPE = _shape_in_sql()  # of a row's `match_key`
