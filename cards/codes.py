"""A card's two numbers: the secret code that spends it, and the public serial that names it."""

import re
import secrets
import unicodedata

CODE_DIGITS = 16

_SERIAL = re.compile(r"B?(\d{1,18})-(\d{1,6})", re.IGNORECASE)
_SEPARATORS = {"Zs", "Pd", "Cf"}  # spaces, dashes, and the direction marks that come with a paste


def new_code() -> str:
    return f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}d}"


def read_code(typed: str) -> str | None:
    """The code that `typed` spells, in any script's digits, or None if it spells none."""
    kept = [c for c in typed if not c.isspace() and unicodedata.category(c) not in _SEPARATORS]
    if len(kept) != CODE_DIGITS or not all(c.isdecimal() for c in kept):
        return None
    return "".join(str(unicodedata.decimal(c)) for c in kept)


def serial_of(batch_id: int, position: int) -> str:
    return f"B{batch_id}-{position:06d}"


def read_serial(typed: str) -> tuple[int, int] | None:
    """The batch id and the position that `typed` names, or None if it is no serial."""
    match = _SERIAL.fullmatch(typed.strip())
    return (int(match[1]), int(match[2])) if match else None
