"""The lock under which a reference is booked, whichever wallet it is for."""

import zlib
from collections.abc import Iterable

from django.db import connection

from core.sql import run

# A tenant's references share this many locks, so that no batch can fill PostgreSQL's lock table.
_LOCKS = 256
_LOCK_EACH = """
    SELECT pg_advisory_xact_lock(CAST(%s AS INTEGER), CAST(number AS INTEGER))
    FROM unnest(ARRAY[%s]) AS number
"""


def line_key(line_id: int) -> str:
    """What is locked for a line that has no reference. No match key holds a space."""
    return f"line {line_id}"


def lock_references(tenant_id: int, keys: Iterable[str]) -> None:
    """Wait for every other transaction that is booking or undoing one of these references.

    A reference that is new has no row to lock, and two callers may bring it for different wallets.
    Take this after the wallets' locks. SQLite needs none, since its writers take turns.
    """
    numbers = sorted({zlib.crc32(key.encode()) % _LOCKS for key in keys})
    if numbers and connection.vendor == "postgresql":
        run(_LOCK_EACH, tenant_id, numbers)
