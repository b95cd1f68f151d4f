"""A manager's calls to the REST API."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import uuid4

import httpx

from faults.history import Json


class Refused(Exception):
    def __init__(self, response: httpx.Response) -> None:
        request = response.request
        super().__init__(f"{request.method} {request.url.path}: {response.text[:400]}")
        self.status = response.status_code


@dataclass(frozen=True)
class Api:
    client: httpx.Client  # all managers share its connections, as those behind one proxy do
    token: str

    def call(self, method: str, path: str, /, **fields: Any) -> Json:
        sent: Json = {"params": fields or None} if method == "GET" else {"json": fields}
        headers = {"Authorization": f"Bearer {self.token}"}
        response = self.client.request(method, path, headers=headers, **sent)
        if response.is_error:
            raise Refused(response)
        return dict(response.json())

    def get(self, path: str, /, **query: Any) -> Json:
        return self.call("GET", path, **query)

    def rows(self, path: str, /, **query: Any) -> list[Json]:
        page = self.get(path, **query, page_size=1000)
        rows = list(page["results"])
        while page["next"]:
            page = self.get(page["next"])
            rows += page["results"]
        return rows

    def intend(self, path: str, /, **fields: Any) -> Json:
        """Make a keyed call. Every sixteenth is sent again, as if its answer had been lost."""
        key = uuid4().hex
        answer = self.call("POST", path, request_id=key, **fields)
        return self.call("POST", path, request_id=key, **fields) if key[0] == "0" else answer


def cents(text: str) -> int:
    return int(Decimal(text.replace(",", "")) * 100)
