"""A scripted stand-in for the network, and answers to script it with."""

import json

import httpx

from xradius_client import Client, Retry

ME = {
    "id": 1,
    "username": "till",
    "role": "cashier",
    "credit_limit": "0.00",
    "commission_percent": "0.00",
    "enabled": True,
    "balance": "0.00",
    "tenant": "acme",
    "currency": "USD",
    "timezone": "UTC",
}
PAID = {
    "journal_id": 9,
    "amount": "250.00",
    "currency": "USD",
    "new_balance": "250.00",
    "replay": False,
}


def ok(body, **headers):
    return lambda request: httpx.Response(200, json=body, headers=headers)


def refusal(status, reason="why", code="ERR_X", headers=None, **extra):
    """An error in the shape of the surface that was called."""

    def answer(request):
        if request.url.path.startswith("/v1"):
            body = {"error": reason, "message": "No.", **extra}
        else:
            body = {"code": code, "message": "No.", "details": {"reason": reason}}
        return httpx.Response(status, json=body, headers=headers)

    return answer


def page(status):
    """What a proxy or a captive portal says."""
    return lambda request: httpx.Response(status, html="<h1>Hello</h1>")


def broken(error):
    def answer(request):
        raise error("broken")

    return answer


def cut_short(request):
    def chunks():
        yield b'{"journal_id":'
        raise httpx.ReadError("reset")

    return httpx.Response(200, content=chunks())


class Stub:
    """Gives its answers in turn, and the last one for ever. With `me`, it answers /me apart."""

    def __init__(self, *answers, me=None, attempts=3):
        self.answers = list(answers)
        self.me = me
        self.requests = []
        self.client = Client(
            "https://billing.test",
            "token",
            retry=Retry(attempts),
            http_transport=httpx.MockTransport(self._answer),
        )

    @property
    def bodies(self):
        return [json.loads(request.content) for request in self.requests]

    def _answer(self, request):
        if self.me and request.url.path == "/api/v1/me":
            return self.me(request)
        self.requests.append(request)
        return (self.answers.pop(0) if self.answers[1:] else self.answers[0])(request)
