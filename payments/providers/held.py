"""Keeps a callback in a file while the database cannot store it. M-Pesa never sends one again.

Its secret cannot be checked meanwhile, so anyone could send one. Their number and size are limited.
"""

import json
import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from time import time_ns
from uuid import uuid4

from cryptography.exceptions import InvalidTag
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

logger = logging.getLogger(__name__)

FOLDER = "held-callbacks"
MOST_HELD = 10_000
MOST_BYTES = 16 * 1024  # M-Pesa's are under 1 KiB. Stripe sends its events again by itself
WRITTEN_WITHIN = timedelta(seconds=2)


@dataclass(frozen=True, slots=True)
class CallbackRequest:
    """A request to a callback URL, as it came."""

    secret: str = field(repr=False)
    tenant_slug: str | None  # which its host names
    body: str
    headers: dict[str, str]
    address: str
    checkout_code: str


def hold(request: CallbackRequest) -> None:
    content = json.dumps(asdict(request)).encode()
    if len(content) > MOST_BYTES or len(held_names()) >= MOST_HELD:
        logger.error("A callback was not kept: it is too large, or too many are held already.")
    else:
        default_storage.save(f"{FOLDER}/{time_ns()}-{uuid4().hex}", ContentFile(content))


def held_names() -> list[str]:
    try:
        return default_storage.listdir(FOLDER)[1]
    except FileNotFoundError:  # there is no folder before the first
        return []


def release(most: int) -> Iterator[CallbackRequest]:
    """The oldest held callbacks. Each one's file is deleted when the loop goes on to the next."""
    for name in (f"{FOLDER}/{each}" for each in sorted(held_names())[:most]):
        try:
            if datetime.now(UTC) - default_storage.get_modified_time(name) < WRITTEN_WITHIN:
                continue
            with default_storage.open(name) as file:
                request = CallbackRequest(**json.load(file))
        except FileNotFoundError:  # another worker has stored it
            continue
        except InvalidTag:  # its process died while writing it
            logger.exception("The held callback %s cannot be read", name)
        else:
            yield request
        default_storage.delete(name)
