"""The login page of a MikroTik hotspot, as its manual describes it, with CHAP."""

import re
import secrets
from collections.abc import Callable
from urllib.parse import quote_plus

from demo.standins.server import Reply, Request, StandIn

MAC = "02:00:5E:10:00:2A"

# Given the username, the CHAP id and response as RADIUS carries them, and the challenge.
Authorize = Callable[[str, bytes, bytes], bool]


class HotspotStandIn(StandIn):
    """`/login` serves the owner's `login.html`, and logs in whoever brings a username."""

    def __init__(self, login_html: str, authorize: Authorize) -> None:
        super().__init__()
        self.login_html, self.authorize = login_html, authorize
        self.chap_id = self.challenge = b""

    def answer(self, request: Request) -> Reply:
        if request.path != "/login":
            return Reply(404)
        if "username" not in request.query:
            return self._login_page()
        response = request.query.get("password", "")
        if not re.fullmatch("[0-9a-f]{32}", response):
            return self._login_page("web browser did not send challenge response")
        proof = self.chap_id + bytes.fromhex(response)
        if not self.authorize(request.query["username"], proof, self.challenge):
            return self._login_page("invalid username or password")
        return Reply(200, "<!doctype html><title>Hotspot</title><h1>You are logged in</h1>")

    def _login_page(self, error: str = "") -> Reply:
        self.chap_id, self.challenge = secrets.token_bytes(1), secrets.token_bytes(16)
        variables = {
            "link-login-only": f"{self.url}/login",
            "mac": MAC,
            "chap-id": _octal(self.chap_id),
            "chap-challenge": _octal(self.challenge),
            "error": error,
        }
        page = re.sub(
            r"\$\(([a-z-]+)-esc\)", lambda m: quote_plus(variables[m[1]]), self.login_html
        )
        return Reply(200, page)


def _octal(data: bytes) -> str:
    return "".join(f"\\{byte:03o}" for byte in data)
