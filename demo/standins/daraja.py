"""M-Pesa's Daraja API for one paybill, as its documentation describes it, and its payers."""

import json
import re
import secrets
from base64 import b64encode
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from hashlib import sha256
from typing import Any
from zoneinfo import ZoneInfo

from core import clock
from demo.standins.server import Deliver, Reply, Request, StandIn, post

NAIROBI = ZoneInfo("Africa/Nairobi")
FORBIDDEN_IN_URLS = re.compile("m-?pesa|safaricom|exe|cmd|sql|query", re.IGNORECASE)
PULL_REACH = timedelta(hours=48)
CANCELLED = 1032
SHORTCODE = "600100"


@dataclass(frozen=True, slots=True)
class Transaction:
    receipt: str
    amount: Decimal
    account: str
    phone: str
    name: str
    made_at: datetime


@dataclass(slots=True)
class Prompt:
    id: str
    phone: str
    amount: int
    account: str
    callback_url: str
    answered: bool = False


def confirmation(made: Transaction, shortcode: str = SHORTCODE) -> dict[str, str]:
    return {
        "TransactionType": "Pay Bill",
        "TransID": made.receipt,
        "TransTime": f"{made.made_at:%Y%m%d%H%M%S}",
        "TransAmount": f"{made.amount:.2f}",
        "BusinessShortCode": shortcode,
        "BillRefNumber": made.account,
        "InvoiceNumber": "",
        "OrgAccountBalance": "",
        "ThirdPartyTransID": "",
        "MSISDN": sha256(made.phone.encode()).hexdigest(),
        "FirstName": made.name,
    }


def error(status: int, code: str, message: str) -> Reply:
    return Reply(status, {"requestId": "1", "errorCode": code, "errorMessage": message})


class DarajaStandIn(StandIn):
    shortcode = SHORTCODE
    consumer_key = "stand-in-key"
    consumer_secret = "stand-in-secret"
    passkey = "stand-in-passkey"
    page_size = 1000

    def __init__(self, deliver: Deliver = post) -> None:
        super().__init__(deliver)
        self.token = ""  # only the latest works. Clearing it is how it expires
        self.confirmation_url = self.validation_url = ""
        self.pull_registered = False
        self.prompts: list[Prompt] = []
        self.transactions: list[Transaction] = []

    @property
    def settings(self) -> dict[str, str]:
        """What a provider needs in order to use this stand-in."""
        names = ("shortcode", "consumer_key", "consumer_secret", "passkey")
        return {"api_url": self.url, **{name: getattr(self, name) for name in names}}

    # What a payer does.

    def take(
        self, amount: Decimal | int, account: str, phone: str = "254700000001", name: str = "AMANI"
    ) -> Transaction:
        """Take a payment and tell nobody, as when its callback is lost."""
        receipt = f"T{secrets.token_hex(5).upper()[:9]}"
        made_at = clock.now().astimezone(NAIROBI).replace(microsecond=0)
        self.transactions.append(
            made := Transaction(receipt, Decimal(amount), account, phone, name, made_at)
        )
        return made

    def pay(self, amount: Decimal | int, account: str, **payer: str) -> Transaction:
        """Pay from the phone's paybill menu."""
        self.confirm(made := self.take(amount, account, **payer))
        return made

    def approve(self, prompt: Prompt) -> Transaction:
        """Type the PIN. The payment is reported twice, as a result and as a confirmation."""
        made = self.take(prompt.amount, prompt.account, prompt.phone)
        self.report(prompt, made)
        if self.confirmation_url:
            self.confirm(made)
        return made

    def cancel(self, prompt: Prompt) -> int:
        return self._result(prompt, ResultCode=CANCELLED, ResultDesc="Request cancelled by user")

    # Callbacks. None is signed, and none is sent again.

    def confirm(self, made: Transaction) -> int:
        body = json.dumps(confirmation(made, self.shortcode)).encode()
        return self.deliver(self.confirmation_url, body, {})

    def report(self, prompt: Prompt, made: Transaction) -> int:
        items = [
            {"Name": "Amount", "Value": float(made.amount)},
            {"Name": "MpesaReceiptNumber", "Value": made.receipt},
            {"Name": "Balance"},
            {"Name": "TransactionDate", "Value": int(f"{made.made_at:%Y%m%d%H%M%S}")},
            {"Name": "PhoneNumber", "Value": int(made.phone)},
        ]
        return self._result(prompt, ResultCode=0, ResultDesc="OK", CallbackMetadata={"Item": items})

    def _result(self, prompt: Prompt, **fields: Any) -> int:
        prompt.answered = True
        result = {"MerchantRequestID": "1-1-1", "CheckoutRequestID": prompt.id, **fields}
        body = json.dumps({"Body": {"stkCallback": result}}).encode()
        return self.deliver(prompt.callback_url, body, {})

    # The API.

    def answer(self, request: Request) -> Reply:
        if (request.method, request.path) == ("GET", "/oauth/v1/generate"):
            return self._issue_token(request)
        calls = {
            "/mpesa/c2b/v2/registerurl": self._register_urls,
            "/mpesa/stkpush/v1/processrequest": self._prompt,
            "/pulltransactions/v1/register": self._register_pull,
            "/pulltransactions/v1/query": self._pull,
        }
        if request.method != "POST" or request.path not in calls:
            return error(404, "404.001.01", "Resource not found")
        if not self.token or request.headers["Authorization"] != f"Bearer {self.token}":
            return error(404, "404.001.03", "Invalid Access Token")
        body = json.loads(request.body)
        if str(body.get("ShortCode") or body.get("BusinessShortCode")) != self.shortcode:
            return error(400, "400.002.02", "Bad Request - Invalid ShortCode")
        if any(FORBIDDEN_IN_URLS.search(body[name]) for name in body if name.endswith("URL")):
            return error(400, "400.003.02", "Bad Request - Invalid URL")
        return calls[request.path](body)

    def _issue_token(self, request: Request) -> Reply:
        expected = b64encode(f"{self.consumer_key}:{self.consumer_secret}".encode()).decode()
        if request.query.get("grant_type") != "client_credentials":
            return error(400, "400.008.02", "Invalid grant type passed")
        if request.headers["Authorization"] != f"Basic {expected}":
            return Reply(400)
        self.token = secrets.token_hex(14)
        return Reply(200, {"access_token": self.token, "expires_in": "3599"})

    def _register_urls(self, body: dict[str, Any]) -> Reply:
        if self.confirmation_url:
            return error(500, "500.003.1001", "Urls are already registered")
        self.confirmation_url, self.validation_url = body["ConfirmationURL"], body["ValidationURL"]
        return Reply(200, {"ResponseCode": "0", "ResponseDescription": "Success"})

    def _register_pull(self, _body: dict[str, Any]) -> Reply:
        status, self.pull_registered = "1001" if self.pull_registered else "1000", True
        return Reply(200, {"ResponseStatus": status, "ShortCode": self.shortcode})

    def _prompt(self, body: dict[str, Any]) -> Reply:
        password = b64encode(f"{self.shortcode}{self.passkey}{body['Timestamp']}".encode()).decode()
        if body["Password"] != password:
            return error(500, "500.001.1001", "Wrong credentials")
        patterns = {
            "Amount": "[1-9][0-9]*",
            "PhoneNumber": "254[17][0-9]{8}",
            "AccountReference": ".{1,12}",
            "TransactionDesc": ".{1,13}",
        }
        for name, pattern in patterns.items():
            if not re.fullmatch(pattern, str(body[name])):
                return error(400, "400.002.02", f"Bad Request - Invalid {name}")
        prompt = Prompt(
            id=f"ws_CO_{secrets.token_hex(8)}",
            phone=str(body["PhoneNumber"]),
            amount=int(body["Amount"]),
            account=body["AccountReference"],
            callback_url=body["CallBackURL"],
        )
        self.prompts.append(prompt)
        return Reply(200, {"CheckoutRequestID": prompt.id, "ResponseCode": "0"})

    def _pull(self, body: dict[str, Any]) -> Reply:
        start, end = (
            datetime.fromisoformat(body[name]).replace(tzinfo=NAIROBI)
            for name in ("StartDate", "EndDate")
        )
        start = max(start, clock.now() - PULL_REACH)
        found = [made for made in self.transactions if start <= made.made_at <= end]
        rows = [
            {
                "transactionId": made.receipt,
                "trxDate": made.made_at.isoformat(),
                "msisdn": int(made.phone),
                "sender": "MPESA",
                "transactiontype": "c2b-pay-bill-debit",
                "billreference": made.account,
                "amount": f"{made.amount:.2f}",
            }
            for made in found[int(body["OffSetValue"]) :][: self.page_size]
        ]
        if not rows:
            return Reply(200, {"ResponseCode": "1001", "ResponseMessage": "No records found"})
        return Reply(200, {"ResponseCode": "1000", "Response": [rows]})
