"""Exports and backups."""

import os
from datetime import date
from pathlib import Path
from typing import Literal

from ..models import Backup, Export, FileResult
from .base import J, Jobs, Key


class Files(Jobs[J]):
    def download(self, id: int, target: str | os.PathLike[str]) -> Path:
        """Save a ready file as `target`, whole or not at all, readable by you alone."""
        return self._transport.download(self._url(id, "download"), Path(target))


class Exports(Files[Export]):
    _path = "/api/v1/exports"
    _model = Export

    def create(
        self,
        kind: Literal[
            "journal",
            "users",
            "activations",
            "redemptions",
            "invoices",
            "credit_notes",
            "payments",
            "ledger",
        ],
        *,
        request_id: Key,
        format: Literal["csv", "xlsx", "journal", "xero"] = "csv",
        from_: date | None = None,
        to: date | None = None,
        tax_rate: str | None = None,
        note: str | None = None,
    ) -> FileResult:
        return self._post_keyed(
            FileResult,
            self._path,
            request_id,
            kind=kind,
            format=format,
            from_=from_,
            to=to,
            tax_rate=tax_rate,
            note=note,
        )


class Backups(Files[Backup]):
    _path = "/api/v1/backups"
    _model = Backup

    def create(
        self, *, request_id: Key, passphrase: str | None = None, note: str | None = None
    ) -> FileResult:
        """With a `passphrase`, the file is encrypted in the age format."""
        return self._post_keyed(
            FileResult, self._path, request_id, passphrase=passphrase, note=note
        )
