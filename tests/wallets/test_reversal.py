from tests.support.api import ok, refusal


def reverse(world, line_id):
    return world.api().do(f"journal/{line_id}/reversal")


def test_a_reversal_answers_with_the_wallet_that_the_original_named(world):
    user, to, api = world.subscriber(100_00), world.subscriber(7_00), world.api()
    for verb, body in [("deposit", {}), ("withdraw", {}), ("transfer", {"to_user_id": to.id})]:
        line_id = ok(api.do(f"users/{user.id}/{verb}", amount=10, **body))["journal_id"]
        assert ok(reverse(world, line_id))["new_balance"] == "100.00"
        assert refusal(reverse(world, line_id)) == (409, "already_reversed")
    assert (world.balance(user), world.balance(to), world.lines.count()) == (100_00, 7_00, 8)


def test_a_reversal_takes_back_the_commission_that_was_paid(world):
    reseller = world.manager("reseller", commission_percent=10)
    line = world.deposit(reseller, 100_00)
    taken = ok(world.api().do(f"managers/{reseller.id}/withdraw", amount=10))
    ok(world.api().patch(f"managers/{reseller.id}", commission_percent=50))

    assert ok(reverse(world, taken["journal_id"]))["new_balance"] == "110.00"
    assert ok(reverse(world, line.id))["new_balance"] == "0.00"


def test_a_resellers_deposit_goes_back_to_the_reseller(world):
    world.deposit(world.reseller, 10_00)
    user = world.subscriber(of=world.reseller)
    line = world.deposit(user, 10_00, by=world.reseller)
    ok(world.api().patch(f"users/{user.id}", enabled=False))

    assert ok(reverse(world, line.id))["new_balance"] == "0.00"
    assert world.balance(world.reseller) == 10_00


def test_money_that_is_spent_cannot_be_taken_back(world):
    user = world.subscriber(10_00)
    ok(world.api().do(f"users/{user.id}/withdraw", amount=1))
    assert refusal(reverse(world, world.lines.first().id)) == (402, "insufficient_funds")


def test_legs_and_reversals_are_not_reversible(world):
    world.deposit(world.manager("reseller", commission_percent=10), 100_00)
    world.activate(world.subscriber(), world.plan())
    world.card()
    ok(reverse(world, world.deposit(world.subscriber(), 1_00).id))

    others = world.lines.exclude(kind="deposit")
    assert {line.kind for line in others} == {"commission", "activation", "batch", "reversal"}
    assert {refusal(reverse(world, line.id)) for line in others} == {(409, "not_reversible")}
