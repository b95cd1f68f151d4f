"""The hosted SMS gateways. Each is one call to a fixed host of its company's."""

import re
from base64 import b64encode
from urllib.parse import SplitResult, unquote

import httpx

from notices.gateways.base import (
    BAD_LOGIN,
    BAD_NUMBER,
    BAD_SENDER,
    BLOCKED,
    BUSY,
    NO_BALANCE,
    PARTLY_SENT,
    SENT,
    TOO_LONG,
    Gateway,
    gateway_fault,
)
from notices.sms import is_gsm
from webhooks.courier import Attempt

_ACCOUNT = re.compile(r"[\w.-]+", re.ASCII)  # it may become a part of a path
_SECRET = re.compile(r"[!-~]+")
_NUMBER = re.compile(r"\+?[0-9 ()-]{3,}")
_SENDER_NAME = re.compile(r"[\w &.+-]{1,11}", re.ASCII)  # the networks carry no more
_TWILIO_SERVICE = re.compile(r"MG[0-9a-f]{32}")
LONGEST_SHORT_CODE = 8


class AfricasTalking(Gateway):
    title = "Africa's Talking"
    example = "atalk://USERNAME@API_KEY?from=SENDER"
    option_names = frozenset({"from", "mode"})
    codes = {
        **dict.fromkeys(("100", "101", "102"), SENT),
        "402": BAD_SENDER,
        **dict.fromkeys(("403", "404", "407", "502"), BAD_NUMBER),
        "405": NO_BALANCE,
        **dict.fromkeys(("406", "409"), BLOCKED),
        **{str(code): gateway_fault(code) for code in (401, 500, 501)},
    }

    def read_url(self, parts: SplitResult) -> None:
        self.username = _matching(_ACCOUNT, parts.username)
        self.key = _matching(_SECRET, _last_part(parts))
        self.sender = self.options.get("from")
        mode = self.options.get("mode", "bulksms")
        if mode not in ("bulksms", "sandbox"):
            raise ValueError
        self.is_sandbox = "sandbox" in (mode, self.username)

    def request(self, to: str, text: str) -> httpx.Request:
        host = "api.sandbox.africastalking.com" if self.is_sandbox else "api.africastalking.com"
        sms = {"username": self.username, "to": to, "message": text}
        return httpx.Request(
            "POST",
            f"https://{host}/version1/messaging",
            headers={"apiKey": self.key, "Accept": "application/json"},
            data=sms | ({"from": self.sender} if self.sender else {}),
        )

    def read_answer(self, response: httpx.Response) -> Attempt | None:
        answer = response.json()["SMSMessageData"]
        if answer["Message"] == "InvalidSenderId":  # which comes with no recipient
            return BAD_SENDER
        return self.outcome_of_code(answer["Recipients"][0]["statusCode"])


class Twilio(Gateway):
    title = "Twilio"
    example = "twilio://SID:TOKEN@SENDER"
    option_names = frozenset({"from", "apikey"})
    codes = {
        "20003": BAD_LOGIN,
        "20429": BUSY,
        **dict.fromkeys(("21211", "21612", "21614"), BAD_NUMBER),
        **dict.fromkeys(("21212", "21606"), BAD_SENDER),
        "21610": BLOCKED,
    }

    def read_url(self, parts: SplitResult) -> None:
        self.account = _matching(_ACCOUNT, parts.username)
        self.login = _basic(self.options.get("apikey", self.account), parts.password)
        sender = self.options.get("from", _last_part(parts))
        is_service = _TWILIO_SERVICE.fullmatch(sender)
        self.sender = {"MessagingServiceSid": sender} if is_service else {"From": _sender(sender)}

    def request(self, to: str, text: str) -> httpx.Request:
        return httpx.Request(
            "POST",
            f"https://api.twilio.com/2010-04-01/Accounts/{self.account}/Messages.json",
            headers=self.login,
            data=self.sender | {"To": to, "Body": text},
        )

    def read_answer(self, response: httpx.Response) -> Attempt | None:
        answer = response.json()
        if not response.is_success:
            return self.outcome_of_code(answer["code"])
        return self.outcome_of_code(answer["error_code"]) if answer["status"] == "failed" else SENT


class Vonage(Gateway):
    title = "Vonage"
    example = "vonage://KEY:SECRET@SENDER"
    codes = {
        "0": SENT,
        **dict.fromkeys(("1", "10"), BUSY),
        **dict.fromkeys(("4", "8"), BAD_LOGIN),
        "5": gateway_fault(5),
        **dict.fromkeys(("6", "33"), BAD_NUMBER),
        "7": BLOCKED,
        "9": NO_BALANCE,
        "12": TOO_LONG,
        "15": BAD_SENDER,
    }

    def read_url(self, parts: SplitResult) -> None:
        self.login = _basic(parts.username, parts.password)
        self.sender = _sender(self.options.get("from", _last_part(parts))).removeprefix("+")

    def request(self, to: str, text: str) -> httpx.Request:
        """It alone must be told of a text outside the GSM alphabet."""
        sms = {"from": self.sender, "to": to.removeprefix("+"), "text": text}
        return httpx.Request(
            "POST",
            "https://rest.nexmo.com/sms/json",
            headers=self.login,
            data=sms | {"type": "text" if is_gsm(text) else "unicode"},
        )

    def read_answer(self, response: httpx.Response) -> Attempt | None:
        """Each part of a long text has its own status."""
        parts = [self.outcome_of_code(part["status"]) for part in response.json()["messages"]]
        return PARTLY_SENT if SENT in parts and len(set(parts)) > 1 else parts[0]


class Plivo(Gateway):
    title = "Plivo"
    example = "plivo://AUTH_ID@TOKEN/SENDER"

    def read_url(self, parts: SplitResult) -> None:
        self.account = _matching(_ACCOUNT, parts.username)
        self.login = _basic(self.account, parts.netloc.rpartition("@")[2])
        self.sender = _sender(self.options.get("from") or unquote(parts.path.strip("/")))

    def request(self, to: str, text: str) -> httpx.Request:
        return httpx.Request(
            "POST",
            f"https://api.plivo.com/v1/Account/{self.account}/Message/",
            headers=self.login,
            json={"src": self.sender, "dst": to, "text": text},
        )

    def read_answer(self, response: httpx.Response) -> Attempt | None:
        """Its refusals have no codes, beyond their HTTP status."""
        return SENT if response.is_success and response.json()["message_uuid"] else None


class Telnyx(Gateway):
    title = "Telnyx"
    example = "telnyx://API_KEY@SENDER?profile=PROFILE_ID"
    option_names = frozenset({"from", "profile"})
    codes = {
        **dict.fromkeys(("10009", "10010"), BAD_LOGIN),
        "10011": BUSY,
        "20100": NO_BALANCE,
        **dict.fromkeys(("40001", "40310"), BAD_NUMBER),
        "40300": BLOCKED,
        "40305": BAD_SENDER,
    }

    def read_url(self, parts: SplitResult) -> None:
        self.key = _matching(_SECRET, parts.username)
        sender = self.options.get("from", _last_part(parts))
        self.sender = {"from": _sender(sender)}
        if "profile" in self.options:
            self.sender["messaging_profile_id"] = self.options["profile"]
        elif not _NUMBER.fullmatch(sender):  # a number has its profile, and a name has none
            raise ValueError

    def request(self, to: str, text: str) -> httpx.Request:
        return httpx.Request(
            "POST",
            "https://api.telnyx.com/v2/messages",
            headers={"Authorization": f"Bearer {self.key}"},
            json=self.sender | {"to": to, "text": text},
        )

    def read_answer(self, response: httpx.Response) -> Attempt | None:
        if response.is_success:
            return SENT if response.json()["data"]["id"] else None
        return self.outcome_of_code(response.json()["errors"][0]["code"])


def _last_part(parts: SplitResult) -> str:
    """What follows the @, with its case kept. Nothing may come after it but options."""
    if parts.path.strip("/"):
        raise ValueError
    return unquote(parts.netloc.rpartition("@")[2])


def _matching(pattern: re.Pattern[str], encoded: str | None) -> str:
    if not pattern.fullmatch(text := unquote(encoded or "")):
        raise ValueError
    return text


def _basic(user: str | None, password: str | None) -> dict[str, str]:
    login = f"{_matching(_ACCOUNT, user)}:{_matching(_SECRET, password)}"
    return {"Authorization": f"Basic {b64encode(login.encode()).decode()}"}


def _sender(text: str) -> str:
    """A phone number in E.164 form, a short code, or a name."""
    if not _NUMBER.fullmatch(text):
        return _matching(_SENDER_NAME, text)
    digits = re.sub(r"\D", "", text)
    return f"+{digits}" if text.startswith("+") or len(digits) > LONGEST_SHORT_CODE else digits
