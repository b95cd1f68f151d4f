"""HTTP. Only `read`, `pages` and `download` ever repeat a request."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar

import httpx

from .errors import TransportError, error_for
from .models import Me, Model, Page
from .retry import Retry
from .wire import encode, with_query

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Answer:
    """A 2xx answer's body, and whether it repeats an earlier outcome."""

    body: bytes
    replay: bool

    def parse(self, model: type[M]) -> M:
        try:
            # pydantic's JSON parser refuses some numbers that a submission's payload may hold.
            return model.model_validate(json.loads(self.body), context={"replay": self.replay})
        except ValueError as error:
            raise TransportError(
                f"The answer is not an X-Radius {model.__name__}, so the outcome is unknown. "
                "Check the base URL."
            ) from error


class Transport:
    def __init__(self, http: httpx.Client, retry: Retry) -> None:
        self.http = http
        self.retry = retry
        self.manager_id: int | None = None  # the token's manager, once fetched

    def send(self, method: str, url: str | httpx.URL, body: bytes | None = None) -> Answer:
        """One attempt."""
        with self._exchange(method, url, body) as response:
            return Answer(response.read(), response.headers.get("Idempotent-Replayed") == "true")

    def write(self, model: type[M], method: str, path: str, fields: Mapping[str, Any]) -> M:
        """One attempt."""
        return self.send(method, path, encode(fields)).parse(model)

    def read(
        self, model: type[M], url: str | httpx.URL, post: Mapping[str, Any] | None = None
    ) -> M:
        """A GET, or a POST that is as safe to repeat as one."""
        method, body = ("GET", None) if post is None else ("POST", encode(post))
        return self.retry.run(lambda: self.send(method, url, body).parse(model))

    def pages(self, model: type[M], path: str, **filters: Any) -> Iterator[M]:
        url = with_query(path, **filters)
        while True:
            page = self.read(Page[model], url)  # type: ignore[valid-type]
            yield from page.results
            if page.next is None:
                return
            # Behind a proxy, `next` may name a host or a scheme that must not get the token.
            url = url.copy_with(query=httpx.URL(page.next).query)

    def download(self, path: str, target: Path) -> Path:
        """Write a file that only its owner can read. It appears whole or not at all."""

        def attempt() -> Path:
            with NamedTemporaryFile(dir=target.parent, suffix=".part", delete=False) as part:
                try:
                    with self._exchange("GET", path) as response:
                        part.writelines(response.iter_bytes())
                    part.close()
                    return Path(part.name).replace(target)
                finally:
                    part.close()
                    Path(part.name).unlink(missing_ok=True)

        return self.retry.run(attempt)

    def fetch_manager_id(self) -> int:
        """Ask, in one attempt, whose token this is."""
        self.manager_id = self.send("GET", "/api/v1/me").parse(Me).id
        return self.manager_id

    @contextmanager
    def _exchange(
        self, method: str, url: str | httpx.URL, body: bytes | None = None
    ) -> Iterator[httpx.Response]:
        headers = {} if body is None else {"Content-Type": "application/json"}
        try:
            with self.http.stream(method, url, content=body, headers=headers) as response:
                if not response.is_success:
                    raise error_for(response.status_code, _json(response), _retry_after(response))
                yield response
        except httpx.RequestError as error:
            raise TransportError(
                f"No answer to {method} {error.request.url.path} ({error!r}). A write may or may "
                "not have taken effect: send it again under the same key."
            ) from error


def _json(response: httpx.Response) -> Any:
    with suppress(ValueError):
        return json.loads(response.read())
    return None


def _retry_after(response: httpx.Response) -> float | None:
    """Seconds to wait. The header holds either a number of seconds or a date."""
    header = response.headers.get("Retry-After", "")
    if header.isdecimal():
        return float(header)
    if when := parsedate_tz(header):
        return max(0.0, mktime_tz(when) - time.time())
    return None
