"""A browser without JavaScript. It keeps cookies and a cache, and fills in forms."""

from http import HTTPStatus
from typing import Any

import httpx
import lxml.html


class BadPage(Exception):
    pass


class Browser:
    def __init__(self, address: str) -> None:
        """It calls from a loopback address of its own, since limits are counted by address."""
        self._address = address
        self._cookies = httpx.Cookies()
        self._cache: dict[str, tuple[str, bytes]] = {}  # each file's ETag and content, by URL
        self.page: Any = None

    @property
    def url(self) -> str:
        return str(self.page.base_url)

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.page.xpath("//body//text()[not(parent::script)]")).split())

    def open(self, url: str) -> None:
        self._load("GET", url)

    def offers(self, words: str) -> bool:
        return bool(self._controls(words))

    def tap(self, words: str, **typed: str) -> None:
        """Follow the link, or press the button, that has these words."""
        if not (controls := self._controls(words)):
            raise BadPage(f"{self.url} has no {words!r}. It says: {self.text[:400]}")
        control = controls[0]
        if control.tag == "a":
            self.open(control.get("href"))
            return
        [form] = control.iterancestors("form")
        pressed = {name: control.get("value", "")} if (name := control.get("name")) else {}
        if unknown := typed.keys() - form.inputs.keys():
            raise BadPage(f"The form on {self.url} has no {unknown}.")
        self._load(form.method, form.action or self.url, dict(form.form_values()) | pressed | typed)

    def _controls(self, words: str) -> list[Any]:
        path = "(//button | //a)[contains(normalize-space(), $words)]"
        return list(self.page.xpath(path, words=words))

    def _load(self, method: str, url: str, fields: dict[str, str] | None = None) -> None:
        transport = httpx.HTTPTransport(local_address=self._address, verify=False)
        with httpx.Client(transport=transport, cookies=self._cookies, timeout=60) as client:
            sent: dict[str, Any] = {"params" if method == "GET" else "data": fields}
            response = client.request(method, url, follow_redirects=True, **sent)
            self._cookies = client.cookies
            if response.is_error or "text/html" not in response.headers["Content-Type"]:
                raise BadPage(
                    f"{method} {url} answered {response.status_code}: {response.text[-400:]}"
                )
            self.page = lxml.html.fromstring(response.text, base_url=str(response.url))
            self.page.make_links_absolute()
            for file in self.page.xpath("//link[@rel='stylesheet']/@href | //script/@src"):
                self._fetch(client, file)

    def _fetch(self, client: httpx.Client, url: str) -> None:
        tag, content = self._cache.get(url, ("", b""))
        response = client.get(url, headers={"If-None-Match": tag} if tag else {})
        if response.status_code == HTTPStatus.NOT_MODIFIED:
            if response.content or response.headers["ETag"] != tag:
                raise BadPage(f"{url} was answered with another request's answer.")
        elif response.is_error or (tag and response.content != content):
            raise BadPage(f"{url} answered {response.status_code}, and not as it did before.")
        else:
            self._cache[url] = response.headers.get("ETag", ""), response.content
