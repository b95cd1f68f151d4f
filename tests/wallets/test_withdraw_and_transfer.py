from tests.support.api import ok, refusal


def test_a_subscribers_wallet_never_goes_below_zero(world):
    user, to, api = world.subscriber(10_00), world.subscriber(), world.api(world.cashier)
    too_much = {"amount": "10.01"}
    assert api.do(f"users/{user.id}/withdraw", **too_much).status_code == 402
    assert api.do(f"users/{user.id}/transfer", **too_much, to_user_id=to.id).status_code == 402

    assert ok(api.do(f"users/{user.id}/withdraw", amount=3))["new_balance"] == "7.00"
    sent = ok(api.do(f"users/{user.id}/transfer", amount=7, to_user_id=to.id))
    assert (sent["new_balance"], world.balance(user), world.balance(to)) == ("0.00", 0, 7_00)


def test_a_transfer_to_oneself_is_refused(world):
    user = world.subscriber(10_00)
    response = world.api().do(f"users/{user.id}/transfer", amount=1, to_user_id=user.id)
    assert (response.status_code, world.lines.count()) == (400, 1)


def test_only_an_owner_empties_a_disabled_subscribers_wallet(world):
    user, other, api = world.subscriber(10_00), world.subscriber(10_00), world.api()
    ok(api.patch(f"users/{user.id}", enabled=False))
    answers = [
        world.api(world.cashier).do(f"users/{user.id}/withdraw", amount=1),
        api.do(f"users/{user.id}/transfer", amount=1, to_user_id=other.id),
        api.do(f"users/{other.id}/transfer", amount=1, to_user_id=user.id),
    ]

    assert set(map(refusal, answers)) == {(422, "subscriber_disabled")}
    assert ok(api.do(f"users/{user.id}/withdraw", amount=10))["new_balance"] == "0.00"
