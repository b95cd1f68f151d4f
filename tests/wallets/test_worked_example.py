"""The worked example in docs/guide/commission.md is what the ledger really does."""

from tests.support.api import ok
from tests.support.node import ROOT


def test_the_manuals_table_is_the_journal(world):
    rita, plan = world.manager("reseller", commission_percent=10), world.plan(price=40_00)
    amina = world.subscriber(of=rita)
    world.deposit(rita, 100_00)
    world.deposit(amina, 25_00, by=rita)
    card = world.cards(3, value=20_00, by=rita)[0]
    by_card = {"plan_id": plan.id, "pay_with": "card", "card_code": card.code}
    ok(world.api(rita).do(f"users/{amina.id}/activation", **by_card))
    ok(world.api().do(f"card-batches/{card.batch_id}/void"))

    page = (ROOT / "docs/guide/commission.md").read_text()
    names = {"manager": "Rita", "user": "Amina"}
    balances = {"manager": 0, "user": 0}
    for line in world.lines:
        sides = [line.source_account, line.destination_account]
        balances |= zip(sides, [line.source_balance, line.destination_balance], strict=True)
        amounts = map(world.tenant.currency.text, [line.amount, *map(balances.get, names)])
        assert " | ".join([f"`{line.kind}`", *(names.get(s, s) for s in sides), *amounts]) in page
    assert world.lines.count() == 7
