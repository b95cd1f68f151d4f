"""What the caller sees when the server has acted and its reply is lost."""

import pytest

import xradius_client as xr
from faults.proxy import Fate, Proxy


def test_a_plain_call_raises_and_its_key_then_replays(connect, node, world):
    amina = world.subscriber()
    with Proxy(node.port) as proxy:
        client = connect(url=proxy.url)
        proxy.script(Fate.DROP_REPLY)
        with pytest.raises(xr.TransportError, match="may or may not have taken effect"):
            client.users.deposit(amina.id, 5, request_id="pay")
        assert (proxy.fates.total(), world.balance(amina)) == (1, 5_00)
        assert client.users.deposit(amina.id, 5, request_id="pay").replay
    assert (world.lines.count(), world.balance(amina)) == (1, 5_00)


def test_an_intent_that_committed_outlives_its_token(connect, owner, node, world, intents):
    amina = world.subscriber()
    with Proxy(node.port, only=b"POST ", odds={Fate.DROP_REPLY: 1}) as proxy:
        till = connect(world.cashier, proxy.url)
        with pytest.raises(xr.TransportError):
            till.users.deposit(amina.id, 5, request_id=intents.named("payment-1"))
        proxy.odds = {}
        [token] = owner.managers.tokens(world.cashier.id)
        owner.managers.revoke_token(world.cashier.id, token.id)
        with pytest.raises(xr.UnauthenticatedError):
            till.users.deposit(amina.id, 5, request_id=intents.named("payment-1"))

    assert isinstance(intents.resume(owner)["payment-1"], xr.IntentMismatchError)
    assert intents.resume(connect(world.cashier))["payment-1"].replay
    assert (intents.pending(), world.lines.count(), world.balance(amina)) == ([], 1, 5_00)
