"""Secrets that must be read back: card codes, subscribers' passwords, webhook secrets."""

import os
from functools import cache
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.db import models

NONCE_BYTES = 16


@cache
def _cipher(key: str, purpose: str) -> AESSIV:
    return AESSIV(HKDF(SHA256(), length=64, salt=None, info=purpose.encode()).derive(key.encode()))


def seal(clear: bytes, purpose: str, *, searchable: bool = False) -> bytes:
    """Encrypt with AES-SIV. A `searchable` value always seals alike, so an index can find it."""
    nonce = b"" if searchable else os.urandom(NONCE_BYTES)
    return _cipher(settings.XRADIUS_ENCRYPTION_KEY, purpose).encrypt(nonce + clear, None)


def unseal(sealed: bytes, purpose: str, *, searchable: bool = False) -> bytes:
    """Decrypt, or raise `cryptography.exceptions.InvalidTag` if the key is not the sealer's."""
    clear = _cipher(settings.XRADIUS_ENCRYPTION_KEY, purpose).decrypt(sealed, None)
    return clear if searchable else clear[NONCE_BYTES:]


class SealedField(models.TextField):
    """Text that is clear in Python and encrypted in the database. Empty text is stored empty."""

    def __init__(self, *, purpose: str, searchable: bool = False, **options: Any) -> None:
        self.purpose = purpose
        self.searchable = searchable
        super().__init__(**options)

    def deconstruct(self) -> Any:
        name, path, args, options = super().deconstruct()
        return name, path, args, {**options, "purpose": self.purpose, "searchable": self.searchable}

    def get_internal_type(self) -> str:
        return "BinaryField"

    def get_prep_value(self, value: Any) -> bytes | None:
        if value is None:
            return None
        return seal(value.encode(), self.purpose, searchable=self.searchable) if value else b""

    def from_db_value(self, value: bytes | None, *_context: Any) -> str | None:
        if value is None:
            return None
        if not value:
            return ""
        return unseal(bytes(value), self.purpose, searchable=self.searchable).decode()
