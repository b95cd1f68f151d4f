"""The lock under which a reference is booked, and the refusal of one that is booked already."""

import zlib
from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.utils.translation import gettext as _

from core.errors import Conflict
from core.sql import run
from tenants.actors import Actor
from wallets.models import Line, shape_of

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
    References that look alike share a lock.
    Take this after the wallets' locks. SQLite needs none, since its writers take turns.
    """
    numbers = sorted({zlib.crc32(shape_of(key).encode()) % _LOCKS for key in keys})
    if numbers and connection.vendor == "postgresql":
        run(_LOCK_EACH, tenant_id, numbers)


def duplicate_reference(actor: Actor, line_id: int | None, message: str = "") -> Conflict:
    """The refusal for a receipt that is booked. It names the line only to one who may see it."""
    message = message or _("This payment is already booked. No money moved.")
    details: dict[str, Any] = {"journal_id": line_id} if sees_line(actor, line_id) else {}
    return Conflict(message, "duplicate_reference", **details)


def sees_line(actor: Actor, line_id: int | None) -> bool:
    return line_id is not None and Line.visible_to(actor).filter(id=line_id).exists()
