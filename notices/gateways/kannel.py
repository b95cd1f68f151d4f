"""Kannel's `sendsms` call, on a host of the tenant's choice."""

from http import HTTPStatus
from urllib.parse import SplitResult, unquote, urlencode

import httpx

from notices.gateways.base import BAD_LOGIN, BAD_NUMBER, BAD_SENDER, BLOCKED, SENT, Gateway
from notices.sms import is_gsm
from webhooks.addresses import parse_url
from webhooks.courier import Attempt

KANNEL_PORT = 13013
KANNEL_PATH = "/cgi-bin/sendsms"


class Kannel(Gateway):
    title = "Kannel"
    example = "kannel://USERNAME:PASSWORD@HOST:13013?from=SENDER"
    option_names = frozenset({"from", "smsc"})
    codes = {  # how its answers begin
        "0: Accepted for delivery": SENT,
        "3: Queued for later delivery": SENT,
        "Sent.": SENT,
        "Authorization failed": BAD_LOGIN,
        "Sender missing": BAD_SENDER,
        "Not routable": BAD_NUMBER,
        "Number(s) has/have been denied": BLOCKED,
    }

    @property
    def name(self) -> str:
        return f"{self.title} ({self.host})"

    def read_url(self, parts: SplitResult) -> None:
        scheme = "https" if parts.scheme == "kannels" else "http"
        base = parse_url(f"{scheme}://{parts.netloc.rpartition('@')[2]}").copy_with(
            port=parts.port or KANNEL_PORT, path=parts.path.rstrip("/") or KANNEL_PATH
        )
        login = {
            "username": unquote(parts.username or ""),
            "password": unquote(parts.password or ""),
        }
        self.host, self.url_with_login = base.host, str(base.copy_with(params=login | self.options))

    def request(self, to: str, text: str) -> httpx.Request:
        sms = {"to": to, "text": text, "charset": "UTF-8", "coding": "0" if is_gsm(text) else "2"}
        return httpx.Request("GET", f"{self.url_with_login}&{urlencode(sms)}")

    def read_answer(self, response: httpx.Response) -> Attempt | None:
        if response.status_code == HTTPStatus.ACCEPTED:
            return SENT
        words = response.text.strip()
        return next((self.codes[start] for start in self.codes if words.startswith(start)), None)
