"""Wallets, cards, plans and submissions, with what the manual says that they do to balances.

Each function draws one intent, or None while there is nothing yet for it to act on.
"""

from random import Random

from faults.history import Intent, Json, Kind, Moves
from faults.isp import RATE_CENTS, Batch, Isp, Manager, format_cents

LINE = Kind("manager_journal", ("journal_id", "amount", "currency", "new_balance"))
BATCH = Kind("card_batches", ("batch_id",))
REDEMPTION = Kind("card_redemptions", ("card_id", "mode", "effect_applied"), id_column="card_id")
VOID = Kind("card_voids", ("voided", "refunded"), id_column="count")
ACTIVATION = Kind(
    "user_activations",
    ("activation_id", "plan_id", "amount", "expires_at", "quota_bytes", "invoice_number"),
)
REFUND = Kind("activation_refunds", ("refund_id", "refunded"))
EXPORT = Kind("exports", ("id", "request_id"))
BACKUP = Kind("backups", ("id", "request_id"))
SUBMISSION = Kind("submissions", ("submissionId", "type", "price"))
PURCHASE = Kind("credit_purchases", ("intentId", "amount", "reference"))
CANCELLATION = Kind(None, ("submissionId", "status", "refunded", "cancelledAt"))
FAILURE = Kind(None, ("submissionId", "status"))
CONFIRMATION = Kind(None, ("intentId", "status", "amount"))


def deposit(isp: Isp, rng: Random, by: Manager | None = None) -> Intent:
    by = by or rng.choice([isp.cashier, isp.gateway, rng.choice(isp.resellers)])
    user, cents = isp.subscriber(by, rng), rng.randint(1, 2000)
    intent = isp.intent(
        "deposit", LINE, by, f"/api/v1/users/{user}/deposit", amount=format_cents(cents)
    )
    intent.event = "deposit.created"
    if by is isp.gateway:
        # Receipt numbers recur under fresh keys, as from a client that mints a key per attempt.
        reference = isp.take_from_pool("references", rng) if rng.random() < 0.05 else None
        intent.claim = reference or f"R{rng.getrandbits(64)}"
        intent.body |= {"method": "mpesa", "reference": intent.claim}
        isp.add_to_pool("references", intent.claim)
    return _reversible(isp, intent, [(("user", user), cents), *by.pays(cents)])


def withdraw(isp: Isp, rng: Random) -> Intent:
    user, cents = isp.subscriber(isp.cashier, rng), rng.randint(1, 30_000)
    path = f"/api/v1/users/{user}/withdraw"
    intent = isp.intent("withdraw", LINE, isp.cashier, path, amount=format_cents(cents))
    return _reversible(isp, intent, [(("user", user), -cents)])


def transfer(isp: Isp, rng: Random) -> Intent | None:
    payer, payee = isp.subscriber(isp.cashier, rng), isp.subscriber(isp.cashier, rng)
    if payer == payee:
        return None
    path, cents = f"/api/v1/users/{payer}/transfer", rng.randint(1, 5000)
    intent = isp.intent(
        "transfer", LINE, isp.cashier, path, amount=format_cents(cents), to_user_id=payee
    )
    return _reversible(isp, intent, [(("user", payer), -cents), (("user", payee), cents)])


def fund_reseller(isp: Isp, rng: Random) -> Intent:
    reseller, cents = rng.choice(isp.resellers), rng.randint(1, 60_000)
    path = f"/api/v1/managers/{reseller.id}/deposit"
    intent = isp.intent("fund_reseller", LINE, isp.owner, path, amount=format_cents(cents))
    return _reversible(isp, intent, [(reseller.wallet, reseller.with_commission(cents))])


def drain_reseller(isp: Isp, rng: Random) -> Intent:
    """Picks a reseller without commission, since its clawback depends on the order of commits."""
    reseller = rng.choice([each for each in isp.resellers if not each.commission_percent])
    cents = 100 * rng.randint(1, 100)
    path = f"/api/v1/managers/{reseller.id}/withdraw"
    intent = isp.intent("drain_reseller", LINE, isp.owner, path, amount=format_cents(cents))
    return _reversible(isp, intent, [(reseller.wallet, -cents)])


def reverse(isp: Isp, rng: Random) -> Intent | None:
    if not (line := isp.take_from_pool("lines", rng, again_odds=0.2)):
        return None
    journal_id, moves = line
    intent = isp.intent("reverse", LINE, isp.owner, f"/api/v1/journal/{journal_id}/reversal")
    intent.moves = [(wallet, -cents) for wallet, cents in moves]
    intent.claim, intent.event = f"line {journal_id}", "journal.reversed"
    return intent


def make_batch(isp: Isp, rng: Random) -> Intent:
    by, plan = rng.choice([isp.owner, *isp.resellers]), rng.choice([None, None, *isp.plans])
    count, cents = rng.randint(1, 40), plan.cents if plan else rng.randint(500, 3000)
    what = (
        {"mode": "plan", "plan_id": plan.id}
        if plan
        else {"mode": "balance", "value": format_cents(cents)}
    )
    intent = isp.intent("make_batch", BATCH, by, "/api/v1/card-batches", count=count, **what)
    intent.moves, intent.event = by.pays(count * cents), "card_batch.ready"
    intent.on_acknowledged = lambda answer: isp.queue_in_pool(
        "batches of cards", Batch(answer["batch_id"], cents, plan, by, count)
    )
    return intent


def redeem(isp: Isp, rng: Random) -> Intent | None:
    if not (card := isp.take_from_pool("cards", rng, again_odds=0.2)):
        return None
    by = rng.choice([isp.gateway, rng.choice(isp.resellers)])
    user = isp.subscriber(by, rng)
    body = {"code": card.code, "user_id": user, "replace_plan": True}
    intent = isp.intent("redeem", REDEMPTION, by, "/api/v1/cards/redeem", **body)
    intent.moves = [] if card.batch.plan else [(("user", user), card.batch.cents)]
    intent.claim, intent.event = f"card {card.id}", "card.redeemed"
    return intent


def void_card(isp: Isp, rng: Random) -> Intent | None:
    card = isp.take_from_pool("cards", rng, again_odds=0.5)
    return card and _void(isp, "void_card", f"/api/v1/cards/{card.id}/void", card.batch)


def void_batch(isp: Isp, rng: Random) -> Intent | None:
    card = isp.take_from_pool("cards", rng)
    return card and _void(
        isp, "void_batch", f"/api/v1/card-batches/{card.batch.id}/void", card.batch
    )


def activate(isp: Isp, rng: Random) -> Intent:
    by, plan = rng.choice([isp.cashier, rng.choice(isp.resellers)]), rng.choice(isp.plans)
    user, pay_with = isp.subscriber(by, rng), rng.choice(["wallet", "manager"])
    price: Moves = by.pays(plan.cents) if pay_with == "manager" else [(("user", user), -plan.cents)]
    return _activation(isp, "activate", by, user, price, plan_id=plan.id, pay_with=pay_with)


def activate_by_card(isp: Isp, rng: Random) -> Intent | None:
    if not (card := isp.take_from_pool("cards", rng, again_odds=0.2)):
        return None
    user, plan = isp.subscriber(isp.cashier, rng), card.batch.plan or rng.choice(isp.plans)
    body = {"plan_id": plan.id, "pay_with": "card", "card_code": card.code}
    price: Moves = [(("user", user), -plan.cents)]
    intent = _activation(isp, "activate_by_card", isp.cashier, user, price, **body)
    intent.moves = [*price, (("user", user), card.batch.cents)]
    intent.claim = f"card {card.id}"
    return intent


def refund(isp: Isp, rng: Random) -> Intent | None:
    if not (activation := isp.take_from_pool("activations", rng, again_odds=0.2)):
        return None
    activation_id, price = activation
    intent = isp.intent("refund", REFUND, isp.owner, f"/api/v1/activations/{activation_id}/refund")
    intent.moves = [(wallet, -cents) for wallet, cents in price]
    intent.claim, intent.event = f"activation {activation_id}", "activation.refunded"
    return intent


def export(isp: Isp, rng: Random) -> Intent:
    kind = rng.choice(["journal", "users", "activations", "redemptions"])
    body = {"kind": kind, "format": rng.choice(["csv", "xlsx"])}
    return isp.intent("export", EXPORT, isp.resellers[-1], "/api/v1/exports", **body)


def back_up(isp: Isp, rng: Random) -> Intent:
    return isp.intent("back_up", BACKUP, isp.owner, "/api/v1/backups")


def submit(isp: Isp, rng: Random) -> Intent:
    by, body = rng.choice(isp.resellers), {"type": "installation", "payload": {"n": rng.random()}}
    intent = isp.intent("submit", SUBMISSION, by, "/v1/submissions", **body)
    intent.moves = by.pays(RATE_CENTS)

    def contend(answer: Json) -> None:
        for pool in ("to cancel", "to fail"):
            isp.add_to_pool(pool, (answer["submissionId"], by))

    intent.on_acknowledged = contend
    return intent


def cancel_submission(isp: Isp, rng: Random) -> Intent | None:
    if not (submission := isp.take_from_pool("to cancel", rng)):
        return None
    submission_id, maker = submission
    path = f"/v1/submissions/{submission_id}/cancel"
    intent = isp.intent("cancel_submission", CANCELLATION, maker, path)
    return _end_submission(intent, submission_id, maker, "submission.cancelled")


def fail_submission(isp: Isp, rng: Random) -> Intent | None:
    if not (submission := isp.take_from_pool("to fail", rng)):
        return None
    submission_id, maker = submission
    path, body = f"/v1/submissions/{submission_id}/result", {"status": "failed", "result": {}}
    intent = isp.intent("fail_submission", FAILURE, isp.cashier, path, **body)
    return _end_submission(intent, submission_id, maker, "submission.failed")


def order_credits(isp: Isp, rng: Random) -> Intent:
    by, cents = rng.choice(isp.resellers), rng.randint(1, 20_000)
    path = "/v1/credits/purchase-intent"
    intent = isp.intent("order_credits", PURCHASE, by, path, amount=format_cents(cents))
    intent.on_acknowledged = lambda answer: isp.add_to_pool(
        "purchases", (answer["intentId"], by, cents)
    )
    return intent


def confirm_credits(isp: Isp, rng: Random) -> Intent | None:
    if not (purchase := isp.take_from_pool("purchases", rng)):
        return None
    purchase_id, buyer, cents = purchase
    path = f"/v1/credits/purchase-intent/{purchase_id}/confirm"
    intent = isp.intent("confirm_credits", CONFIRMATION, isp.owner, path)
    intent.key, intent.event = purchase_id, "credits.purchased"
    intent.moves = [(buyer.wallet, buyer.with_commission(cents))]
    return intent


def _reversible(isp: Isp, intent: Intent, moves: Moves) -> Intent:
    intent.moves = moves
    intent.on_acknowledged = lambda answer: isp.add_to_pool("lines", (answer["journal_id"], moves))
    return intent


def _void(isp: Isp, operation: str, path: str, batch: Batch) -> Intent:
    intent = isp.intent(operation, VOID, isp.owner, path)
    intent.on_acknowledged = lambda answer: intent.moves.extend(
        batch.maker.pays(-answer["voided"] * batch.cents)
    )
    return intent


def _activation(
    isp: Isp, operation: str, by: Manager, user: int, price: Moves, **body: object
) -> Intent:
    path = f"/api/v1/users/{user}/activation"
    intent = isp.intent(operation, ACTIVATION, by, path, replace_plan=True, **body)
    intent.moves, intent.event = price, "activation.created"
    intent.on_acknowledged = lambda answer: isp.add_to_pool(
        "activations", (answer["activation_id"], price)
    )
    return intent


def _end_submission(intent: Intent, submission_id: str, maker: Manager, event: str) -> Intent:
    intent.key, intent.claim, intent.event = submission_id, f"submission {submission_id}", event
    intent.moves = maker.pays(-RATE_CENTS)
    return intent
