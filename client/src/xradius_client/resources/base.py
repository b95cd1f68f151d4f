"""What the resources share."""

import time
from collections.abc import Iterator
from datetime import date
from typing import Any, ClassVar, Generic, Literal, TypedDict, TypeVar, Unpack
from urllib.parse import quote

from ..errors import JobError
from ..intents import NamedIntent
from ..models import Job, Model, Outcome
from ..transport import Transport
from ..wire import without_none

Key = str | NamedIntent

M = TypeVar("M", bound=Model)
J = TypeVar("J", bound=Job)
T = TypeVar("T", bound=Outcome)


class Paging(TypedDict, total=False):
    """What every list takes. The oldest come first by default."""

    page_size: int | None
    order: Literal["oldest", "newest"] | None


class DateFilters(Paging, total=False):
    """A list's filters. A bare date is the tenant's, and both ends are included."""

    from_: date | None
    to: date | None


class Resource:
    _path: ClassVar[str]
    _key_field: ClassVar[str] = "request_id"

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def _url(self, *parts: int | str) -> str:
        if {"", ".", ".."} & set(parts):
            raise ValueError(f"An id cannot be empty or only dots: {parts}. Nothing was sent.")
        return "/".join([self._path, *(quote(str(part), safe="") for part in parts)])

    def _send_keyed(self, model: type[T], path: str, key: Key, fields: dict[str, Any]) -> T:
        """One attempt under a plain key, or as many as it takes under a named intent."""
        if isinstance(key, NamedIntent):
            return key.store.run(key.name, self._transport, model, path, self._key_field, fields)
        if not isinstance(key, str) or not key.strip():
            # For an export or a backup the server would make up a key, so a retry would repeat it.
            raise ValueError(
                f"The key must name this intent, and {key!r} cannot. Nothing was sent."
            )
        return self._transport.write(model, "POST", path, fields | {self._key_field: key})

    def _post_keyed(self, model: type[T], path: str, key: Key, /, **fields: Any) -> T:
        return self._send_keyed(model, path, key, without_none(**fields))


class Collection(Resource, Generic[M]):
    _model: type[M]

    def get(self, id: int) -> M:
        return self._transport.read(self._model, self._url(id))

    def list(self, **paging: Unpack[Paging]) -> Iterator[M]:
        """All of them, fetched a page at a time."""
        return self._transport.pages(self._model, self._path, **paging)


class Jobs(Collection[J]):
    def wait(self, id: int, *, timeout_seconds: float = 600) -> J:
        """Poll until it is ready. Raises `JobError` if it fails or the time runs out."""
        deadline = time.monotonic() + timeout_seconds
        pause = 0.1
        while (job := self.get(id)).status == "pending" and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(pause * 2, 2)
        if job.status != "ready":
            raise JobError(f"{self._url(id)} is {job.status}, not ready.")
        return job
