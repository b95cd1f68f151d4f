"""Fingerprints are stored for ever. If one of these changes, old keys stop replaying."""

import hashlib

from core.once import fingerprint
from tenants.tables import record_tables
from tests.support.api import ok


def test_the_recipe_is_pinned():
    digest = fingerprint(7, "deposit", {"user": 3, "amount": 25000, "reference": "é"})
    text = '[7,"deposit",{"amount":25000,"reference":"\\u00e9","user":3}]'
    assert digest == hashlib.sha256(text.encode()).hexdigest()


def test_an_option_that_is_added_later_leaves_old_fingerprints_alone():
    old = fingerprint(1, "x", {"a": 0})
    assert fingerprint(1, "x", {"a": 0, "b": None, "c": False, "d": ""}) == old
    assert fingerprint(1, "x", {}) != old


def test_what_each_operation_means_is_pinned(world):
    api, reseller, plan = world.api(), world.reseller.id, world.plan().id
    user, to = world.subscriber(1000_00).id, world.subscriber().id
    cards = world.cards(4, value=100_00)

    def pinned(path, body, operation, meaning):
        key = f"{path} {sorted(body)}"
        answer = ok(api.post(path, request_id=key, note="never counts", **body))
        [record] = [r for t in record_tables() for r in t.of(world.tenant).filter(request_id=key)]
        text = f'[{world.owner.id},"{operation}",{{{meaning}}}]'
        assert record.fingerprint == hashlib.sha256(text.encode()).hexdigest(), path
        return answer

    one, paid = {"amount": 1}, {"method": "MPESA", "reference": " Ab1 "}
    meaning = f'"amount":100,"method":"mpesa","reference":"ab1","user":{user}'
    line = pinned(f"users/{user}/deposit", one | paid, "deposit", meaning)["journal_id"]
    pinned(f"journal/{line}/reversal", {}, "reversal", f'"line":{line}')
    pinned(f"users/{user}/withdraw", one, "withdraw", f'"amount":100,"user":{user}')
    meaning = f'"amount":100,"to_user":{to},"user":{user}'
    pinned(f"users/{user}/transfer", one | {"to_user_id": to}, "transfer", meaning)
    pinned(f"managers/{reseller}/deposit", one, "deposit", f'"amount":100,"manager":{reseller}')
    pinned(f"managers/{reseller}/withdraw", one, "withdraw", f'"amount":100,"manager":{reseller}')

    body = {"count": 2, "mode": "balance", "value": 1, "name": "A", "expires_at": "2099-01-31"}
    meaning = '"count":2,"expires_at":"2099-01-31","name":"A","value":100'
    pinned("card-batches", body, "batch", meaning)
    body = {"code": cards[0].code, "user_id": user, "replace_plan": True}
    pinned(
        "cards/redeem", body, "redeem", f'"card":{cards[0].id},"replace_plan":true,"user":{user}'
    )
    pinned(f"cards/{cards[1].id}/void", {}, "void", f'"card":{cards[1].id}')

    path, bought = f"users/{user}/activation", f'"plan":{plan},"user":{user}'
    pinned(path, {"plan_id": plan}, "activation", f'"pay_with":"wallet",{bought}')
    body = {"plan_id": plan, "pay_with": "card", "card_code": cards[2].code}
    meaning = f'"card":{cards[2].id},"pay_with":"card",{bought}'
    sold = pinned(path, body, "activation", meaning)["activation_id"]
    pinned(f"activations/{sold}/refund", {}, "refund", f'"activation":{sold}')
    pinned(f"card-batches/{cards[0].batch_id}/void", {}, "void", f'"batch":{cards[0].batch_id}')
