"""Stops a node that has the wrong encryption key, since it could not read or find any card."""

from cryptography.exceptions import InvalidTag
from django.db import connection

from core.errors import NotAllowedNow
from core.sealing import seal, unseal
from tenants.models import KeyCheck

PURPOSE = "key check"
ROW_ID = 2  # see xradius/migrations/0001_turn_away_first_release.py


def verify_encryption_key() -> None:
    """Refuse unless this node's key is the database's. A new database takes any."""
    has_table = KeyCheck._meta.db_table in connection.introspection.table_names()
    check = KeyCheck.objects.first() if has_table else None
    try:
        if check:
            unseal(bytes(check.sealed), PURPOSE)
    except InvalidTag:
        raise NotAllowedNow(
            "XRADIUS_ENCRYPTION_KEY is not the encryption key of this database, or is missing, so "
            "its card codes and passwords cannot be read. Set it to the key that the other nodes "
            "use, or bring back the file encryption_key of the data folder that the database was "
            "made with. Nothing was changed.",
            "wrong_encryption_key",
        ) from None


def adopt_encryption_key() -> None:
    """Make this node's key the database's, if it has none yet."""
    KeyCheck.objects.get_or_create(id=ROW_ID, defaults={"sealed": seal(b"", PURPOSE)})
