"""Keeps an uploaded file between its preview and its use: encrypted, and for an hour at most."""

import re
import secrets
from contextlib import suppress
from datetime import timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from core import clock
from core.jobs import duty
from core.refusals import NotFound
from core.sealing import seal, unseal
from tenants.actors import Actor

FOLDER = "uploads"
LIFETIME = timedelta(hours=1)


def keep_upload(actor: Actor, data: bytes) -> str:
    """Store `data`, and return the ticket by which this actor alone gets it back."""
    ticket = f"{int((clock.now() + LIFETIME).timestamp())}-{secrets.token_hex(16)}"
    default_storage.save(_path(actor, ticket), ContentFile(seal(data, "upload")))
    return ticket


def open_upload(actor: Actor, ticket: str) -> bytes:
    if _is_live(ticket):
        with suppress(FileNotFoundError), default_storage.open(_path(actor, ticket)) as file:
            return unseal(file.read(), "upload")
    raise NotFound(
        _("The file is no longer kept: it was imported, or is over an hour old."), "upload_expired"
    )


def drop_upload(actor: Actor, ticket: str) -> None:
    if _is_live(ticket):
        default_storage.delete(_path(actor, ticket))


@duty(idle_seconds=60)
def forget_uploads() -> bool:
    with suppress(FileNotFoundError):  # there is no folder before the first upload
        for name in default_storage.listdir(FOLDER)[1]:
            if not _is_live(name.partition(".")[0]):
                default_storage.delete(f"{FOLDER}/{name}")
    return False


def _path(actor: Actor, ticket: str) -> str:
    return f"{FOLDER}/{ticket}.{actor.manager_id}"


def _is_live(ticket: str) -> bool:
    match = re.fullmatch(r"([0-9]{1,12})-[0-9a-f]{32}", ticket)
    return match is not None and clock.now().timestamp() < int(match[1])
