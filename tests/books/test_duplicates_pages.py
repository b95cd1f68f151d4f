import pytest

from tests.support.console import Markup, Operator, text_of


def links(page, part):
    return [a["href"] for tag, a in Markup(page).tags if tag == "a" and part in a.get("href", "")]


@pytest.mark.parametrize(("remedy", "balance"), [("/reverse/", 5_00), ("/dismiss/", 10_00)])
def test_owner_settles_a_suspect(world, remedy, balance):
    bo = world.subscriber(5_00)
    world.deposit(bo, 5_00)
    assert not links(Operator(world.auditor).open("duplicates"), remedy)
    owner = Operator(world.owner)
    [address] = links(owner.open("duplicates"), remedy)
    owner.fill(owner.get(address, follow=True), note="sent twice", mistake="on", step="confirm")
    assert "No deposit looks like a duplicate" in text_of(owner.open("duplicates"))
    assert world.balance(bo) == balance
