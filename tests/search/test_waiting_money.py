"""Money that was reported and is not booked is found by whoever a customer would ask about it."""

import pytest

from payments.providers.models import Callback
from payments.providers.services import dismiss_callback, edit_provider
from tests.payments.statements.support import a_waiting_row
from tests.support.console import Operator, text_of, url
from tests.support.provider_fixtures import *  # noqa: F403
from tests.support.world import World

WAITING = "Not booked yet"


def found(manager, words):
    return text_of(Operator(manager).open("search", q=words))


def test_a_cashier_finds_a_paid_callback_in_review(world, mpesa, daraja):
    edit_provider(world.actor(), mpesa.id, enabled=False)
    receipt = daraja.pay(500, "wanjiru", phone="254722000111").receipt
    callback = Callback.of(world.tenant).get(status="review")

    for words in (receipt.lower(), "Wanjiru"):
        assert "the provider was switched off" in found(world.cashier, words), words
    for words in ("somebody else", "TransID"):
        assert WAITING not in found(world.cashier, words), words
    for stranger in (world.reseller, World().owner):
        assert WAITING not in found(stranger, receipt)
    link = url("callback", callback.id)
    assert link in Operator(world.owner).open("search", q=receipt).text
    assert link not in Operator(world.cashier).open("search", q=receipt).text
    [hit] = world.api(world.cashier).results(f"search?q={receipt}")
    assert (hit["type"], hit["id"]) == ("callback", callback.id)
    assert world.api(world.gateway).results(f"search?q={receipt}") == []

    dismiss_callback(world.actor(), callback.id)
    assert WAITING not in found(world.cashier, receipt)


@pytest.mark.parametrize("words", ["ft-2209", "JOSE"])
def test_a_cashier_finds_a_statement_row_that_waits(world, words):
    a_waiting_row(world, "FT2209", "43.21", "José")
    a_waiting_row(world, "FT7777", "50", "Otieno")
    shown = found(world.cashier, words)
    assert (WAITING in shown, "43.21" in shown, "FT7777" in shown) == (True, True, False)
    assert "FT2209" not in found(world.reseller, "JOSE")
