"""One call of every client method, by how it may be repeated."""

import inspect
from functools import reduce
from pathlib import Path

from xradius_client.resources.base import Resource

TARGET = object()  # stands for a file to download to

READS = {
    "me": (),
    "health": (),
    "lookup": ("k",),
    "tenant.get": (),
    "audit_log.list": (),
    "users.find": ("amina",),
    "users.get": (1,),
    "users.list": (),
    "users.subscription": (1,),
    "managers.get": (1,),
    "managers.list": (),
    "managers.tokens": (1,),
    "journal.get": (1,),
    "journal.list": (),
    "plans.get": (1,),
    "plans.list": (),
    "activations.get": (1,),
    "activations.list": (),
    "invoices.get": (1,),
    "invoices.list": (),
    "card_batches.get": (1,),
    "card_batches.list": (),
    "card_batches.wait": (1,),
    "card_batches.cards": (1,),
    "exports.get": (1,),
    "exports.list": (),
    "exports.wait": (1,),
    "exports.download": (1, TARGET),
    "backups.get": (1,),
    "backups.list": (),
    "backups.wait": (1,),
    "backups.download": (1, TARGET),
    "webhook_endpoints.get": (1,),
    "webhook_endpoints.list": (),
    "webhook_deliveries.get": (1,),
    "webhook_deliveries.list": (),
    "submissions.get": ("1",),
    "submissions.list": (),
    "submissions.cancel": ("1",),
    "credits.balance": (),
    "credits.get_purchase": ("1",),
    "credits.purchases": (),
    "credits.cancel_purchase": ("1",),
    "rate_card.get": (),
}

WRITES = {
    "tenant.update": (),
    "users.create": (),
    "users.update": (1,),
    "users.set_auto_renew": (1, True),
    "managers.create": (),
    "managers.update": (1,),
    "managers.create_token": (1, "portal"),
    "managers.revoke_token": (1, 1),
    "deposits.create": ([{"user_id": 1, "amount": 5, "request_id": "k"}],),
    "plans.create": (),
    "plans.update": (1,),
    "webhook_endpoints.create": ("https://example.com/hook",),
    "webhook_endpoints.update": (1,),
    "webhook_endpoints.replace_secret": (1,),
    "webhook_endpoints.resend_failed": (1,),
    "webhook_deliveries.resend": (1,),
    "submissions.finish": ("1", "failed"),
    "credits.confirm": ("1",),
    "rate_card.set": ("1", 5),
    "rate_card.remove": ("1",),
}

KEYED = {
    "users.deposit": (1, 5),
    "users.withdraw": (1, 5),
    "users.transfer": (1, 5),
    "users.activate": (1, 1),
    "managers.deposit": (1, 5),
    "managers.withdraw": (1, 5),
    "journal.reverse": (1,),
    "activations.refund": (1,),
    "card_batches.create": (10,),
    "card_batches.void": (1,),
    "cards.redeem": ("1234",),
    "cards.void": (1,),
    "exports.create": ("journal",),
    "backups.create": (),
    "submissions.create": ("install", {}),
    "credits.purchase": (5,),
}

CALLS = READS | WRITES | KEYED


def method(client, name):
    return reduce(getattr, name.split("."), client)


def call(client, name, *, key="k", folder=Path()):
    """Make the call, with its key and any other required keyword, and read a list to its end."""
    function = method(client, name)
    keywords = {
        parameter.name: key if parameter.name in ("request_id", "idempotency_key") else 1
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.default is parameter.empty
    }
    arguments = [folder / "file" if value is TARGET else value for value in CALLS[name]]
    result = function(*arguments, **keywords)
    return list(result) if inspect.isgenerator(result) else result


def public_methods(holder, prefix=""):
    for name, value in inspect.getmembers(holder):
        if isinstance(value, Resource):
            yield from public_methods(value, f"{name}.")
        elif inspect.ismethod(value) and not name.startswith("_"):
            yield prefix + name
