"""Every /api/v1 method, against a real server."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

import xradius_client as xr

pytestmark = pytest.mark.only_on("sqlite")


def test_an_owner_sets_up_an_isp(owner, node):
    owner.health()
    assert (owner.me().role, owner.me().currency) == ("owner", "USD")
    owner.tenant.update(name="Acme", tax_percent="16.5")
    assert (owner.tenant.get().name, owner.tenant.get().tax_percent) == ("Acme", Decimal("16.5"))

    shop = owner.managers.create(username="shop", role="reseller", commission_percent=10)
    assert owner.managers.update(shop.id, credit_limit="50.25").credit_limit == Decimal("50.25")
    assert list(owner.managers.list())[-1] == owner.managers.get(shop.id)

    plan = owner.plans.create(name="Home", price=0, duration=1, duration_unit="months", devices=2)
    plan = owner.plans.update(plan.id, price="19.99", quota_bytes=None)
    assert (plan.price, plan.quota_bytes) == (Decimal("19.99"), None)
    assert list(owner.plans.list()) == [owner.plans.get(plan.id)] == [plan]

    users = [owner.users.create(username=f"José+{n}", manager_id=shop.id) for n in range(5)]
    assert list(owner.users.list(search="é+", page_size=2)) == users
    assert owner.users.find("JOSÉ+3") == owner.users.get(users[3].id) == users[3]
    assert [owner.users.find(name) for name in ("José", " ", "", None)] == [None] * 4
    assert owner.users.update(users[0].id, manager_id=None).manager_id is None
    with pytest.raises(xr.ConflictError, match="username_taken"):
        owner.users.create(username="josé+1")
    with pytest.raises(xr.InvalidRequestError) as raised:
        owner.users.create(username="x", balance=5)
    assert list(raised.value.details["fields"]) == ["balance"]

    token = owner.managers.create_token(shop.id, "till")
    with xr.Client(node.url, token.token) as reseller:
        with pytest.raises(xr.NotFoundError):
            reseller.users.get(users[0].id)
        with pytest.raises(xr.ForbiddenError):
            reseller.plans.update(plan.id, price=1)
        owner.managers.revoke_token(shop.id, token.id)
        with pytest.raises(xr.UnauthenticatedError):
            reseller.me()
    assert [bool(token.revoked_at) for token in owner.managers.tokens(shop.id)] == [True]
    assert "shop" in {entry.subject for entry in owner.audit_log.list(actor_id=owner.me().id)}


def test_money_moves_exactly_and_once(owner, world):
    amina, bo, shop = world.subscriber().id, world.subscriber().id, world.reseller.id
    large = Decimal("900719925474.93")
    paid = {"method": "mpesa", "reference": "QX1"}

    first = owner.users.deposit(amina, large, request_id="pay", **paid)
    again = owner.users.deposit(amina, str(large), request_id="pay", **paid)
    assert (first.new_balance, first.replay) == (large, False)
    assert again == first.model_copy(update={"replay": True})
    with pytest.raises(xr.IdempotencyConflictError):
        owner.users.deposit(amina, 1, request_id="pay")
    with pytest.raises(xr.ConflictError, match="duplicate_reference"):
        owner.users.deposit(amina, large, request_id="minted", **paid)
    assert [(r.table, r.id) for r in owner.lookup("pay")] == [("manager_journal", first.journal_id)]
    assert owner.lookup("minted") == []

    assert owner.journal.reverse(first.journal_id, request_id="undo").new_balance == 0
    mended = owner.users.deposit(amina, 90, request_id="mend", corrects=first.journal_id, **paid)
    assert owner.journal.get(mended.journal_id).corrects == first.journal_id
    assert owner.users.transfer(amina, 30, to_user_id=bo, request_id="move").new_balance == 60
    assert owner.users.withdraw(bo, "0.10", request_id="out").new_balance == Decimal("29.90")
    with pytest.raises(xr.InsufficientFundsError):
        owner.users.withdraw(bo, 30, request_id="more")
    assert owner.managers.deposit(shop, 100, request_id="fund").new_balance == 100
    assert owner.managers.withdraw(shop, 40, request_id="back").new_balance == 60

    since = owner.journal.get(first.journal_id).created_at
    lines = owner.journal.list(user_id=bo, from_=since, page_size=1)
    assert [line.request_id for line in lines] == ["move", "out"]
    assert list(owner.journal.list(to=since.date() - timedelta(days=2))) == []

    fresh, twin, conflict, unknown, wrong = owner.deposits.create(
        {"user_id": user_id, "amount": amount, "request_id": key}
        for user_id, amount, key in [
            (amina, 5, "a"),
            (amina, "5.00", "a"),
            (bo, 5, "a"),
            (bo + 1000, 5, "b"),
            (bo, "0.001", "c"),
        ]
    )
    assert (fresh.new_balance, fresh.replay, twin.new_balance, twin.replay) == (65, False, 65, True)
    assert [type(error) for error in (conflict, unknown, wrong)] == [
        xr.IdempotencyConflictError,
        xr.NotFoundError,
        xr.InvalidRequestError,
    ]


def test_plans_are_sold_renewed_and_refunded(owner, world):
    amina, plan = world.subscriber(balance=100_00).id, world.plan(price=30_00).id
    assert not owner.users.subscription(amina).active

    offer = {"expected_price": 30, "expected_expires_at": None}
    first = owner.users.activate(amina, plan, request_id="jan", **offer)
    assert (first.amount, first.invoice_number, first.replay) == (30, 1, False)
    with pytest.raises(xr.RefusedError, match="offer_changed"):
        owner.users.activate(amina, plan, request_id="feb", **offer)
    second = owner.users.activate(
        amina, plan, request_id="feb", pay_with="manager", expected_expires_at=first.expires_at
    )
    assert owner.users.set_auto_renew(amina, True).auto_renew
    assert owner.users.subscription(amina).expires_at == second.expires_at > first.expires_at

    refund = owner.activations.refund(second.activation_id, request_id="sorry")
    assert (refund.refunded, owner.users.subscription(amina).auto_renew) == (30, False)
    _, undone = owner.activations.list(user_id=amina)
    assert owner.activations.get(second.activation_id) == undone
    assert undone.refund_id == refund.refund_id
    invoice, _ = owner.invoices.list(user_id=amina)
    assert (owner.invoices.get(invoice.id), invoice.total) == (invoice, 30)


def test_cards_are_made_redeemed_and_voided(owner, world):
    amina, plan = world.subscriber().id, world.plan(price=5_00).id
    order = owner.card_batches.create(6, value=5, expires_at=date(2999, 1, 1), request_id="b")
    batch = owner.card_batches.wait(order.batch_id)
    assert (batch.counts.unused, list(owner.card_batches.list())) == (6, [batch])
    first, second, third, *_ = owner.card_batches.cards(batch.batch_id, page_size=2)

    fresh, again = (owner.cards.redeem(first.code, user_id=amina, request_id="r") for _ in "12")
    assert (fresh.effect_applied.amount, fresh.new_balance, fresh.replay) == (5, 5, False)
    assert (again.effect_applied.amount, again.new_balance, again.replay) == (5, None, True)
    owner.users.activate(amina, plan, pay_with="card", card_code=second.code, request_id="a")
    assert owner.cards.void(third.card_id, request_id="v").refunded == 5
    assert owner.card_batches.void(batch.batch_id, first_position=5, request_id="w").voided == 2
    assert dict(owner.card_batches.get(batch.batch_id).counts) == {
        "unused": 1,
        "used": 2,
        "void": 3,
    }

    order = owner.card_batches.create(1, plan_id=plan, request_id="p")
    [card] = owner.card_batches.cards(owner.card_batches.wait(order.batch_id).batch_id)
    effect = owner.cards.redeem(card.code, user_id=amina, request_id="s").effect_applied
    assert (effect.plan_id, effect.expires_at) == (plan, owner.users.subscription(amina).expires_at)

    for guess in range(10):
        with pytest.raises(xr.NotFoundError, match="card_not_found"):
            owner.cards.redeem(f"{guess:016}", user_id=amina, request_id="guess")
    with pytest.raises(xr.RateLimitedError) as raised:
        owner.cards.redeem("1" * 16, user_id=amina, request_id="guess")
    assert 0 < raised.value.retry_after <= 601
