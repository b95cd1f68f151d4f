"""Wallets, cards, plans and submissions, with what the manual says that they do to balances.

Each function draws one intent, or None while there is nothing yet for it to act on.
"""

from random import Random

from faults.history import Intent, Json, Kind, Moves
from faults.provider import RATE_CENTS, Batch, Manager, Provider, dollars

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


def deposit(isp: Provider, rng: Random, by: Manager | None = None) -> Intent:
    by = by or rng.choice([isp.cashier, isp.gateway, rng.choice(isp.resellers)])
    user, cents = isp.subscriber(by, rng), rng.randint(1, 2000)
    intent = isp.intent("deposit", LINE, by, f"/api/v1/users/{user}/deposit", amount=dollars(cents))
    intent.event = "deposit.created"
    if by is isp.gateway:
        # Receipt numbers recur under fresh keys, as from a client that mints a key per attempt.
        reference = isp.take("references", rng) if rng.random() < 0.05 else None
        intent.claim = reference or f"R{rng.getrandbits(64)}"
        intent.body |= {"method": "mpesa", "reference": intent.claim}
        isp.keep("references", intent.claim)
    return _line(isp, intent, [(("user", user), cents), *by.pays(cents)])


def withdraw(isp: Provider, rng: Random) -> Intent:
    user, cents = isp.subscriber(isp.cashier, rng), rng.randint(1, 30_000)
    path = f"/api/v1/users/{user}/withdraw"
    intent = isp.intent("withdraw", LINE, isp.cashier, path, amount=dollars(cents))
    return _line(isp, intent, [(("user", user), -cents)])


def transfer(isp: Provider, rng: Random) -> Intent | None:
    payer, payee = isp.subscriber(isp.cashier, rng), isp.subscriber(isp.cashier, rng)
    if payer == payee:
        return None
    path, cents = f"/api/v1/users/{payer}/transfer", rng.randint(1, 5000)
    intent = isp.intent(
        "transfer", LINE, isp.cashier, path, amount=dollars(cents), to_user_id=payee
    )
    return _line(isp, intent, [(("user", payer), -cents), (("user", payee), cents)])


def fund_reseller(isp: Provider, rng: Random) -> Intent:
    reseller, cents = rng.choice(isp.resellers), rng.randint(1, 60_000)
    path = f"/api/v1/managers/{reseller.id}/deposit"
    intent = isp.intent("fund_reseller", LINE, isp.owner, path, amount=dollars(cents))
    return _line(isp, intent, [(reseller.wallet, reseller.with_commission(cents))])


def drain_reseller(isp: Provider, rng: Random) -> Intent:
    """Only one who earns no commission: what is taken back would depend on the order of commits."""
    reseller = rng.choice([each for each in isp.resellers if not each.commission_percent])
    cents = 100 * rng.randint(1, 100)
    path = f"/api/v1/managers/{reseller.id}/withdraw"
    intent = isp.intent("drain_reseller", LINE, isp.owner, path, amount=dollars(cents))
    return _line(isp, intent, [(reseller.wallet, -cents)])


def reverse(isp: Provider, rng: Random) -> Intent | None:
    if not (line := isp.take("lines", rng, again_odds=0.2)):
        return None
    journal_id, moves = line
    intent = isp.intent("reverse", LINE, isp.owner, f"/api/v1/journal/{journal_id}/reversal")
    intent.moves = [(wallet, -cents) for wallet, cents in moves]
    intent.claim, intent.event = f"line {journal_id}", "journal.reversed"
    return intent


def make_batch(isp: Provider, rng: Random) -> Intent:
    by, plan = rng.choice([isp.owner, *isp.resellers]), rng.choice([None, None, *isp.plans])
    count, cents = rng.randint(1, 40), plan.cents if plan else rng.randint(500, 3000)
    what = (
        {"mode": "plan", "plan_id": plan.id}
        if plan
        else {"mode": "balance", "value": dollars(cents)}
    )
    intent = isp.intent("make_batch", BATCH, by, "/api/v1/card-batches", count=count, **what)
    intent.moves, intent.event = by.pays(count * cents), "card_batch.ready"
    intent.then = lambda answer: isp.queue(
        "batches of cards", Batch(answer["batch_id"], cents, plan, by, count)
    )
    return intent


def redeem(isp: Provider, rng: Random) -> Intent | None:
    if not (card := isp.take("cards", rng, again_odds=0.2)):
        return None
    by = rng.choice([isp.gateway, rng.choice(isp.resellers)])
    user = isp.subscriber(by, rng)
    body = {"code": card.code, "user_id": user, "replace_plan": True}
    intent = isp.intent("redeem", REDEMPTION, by, "/api/v1/cards/redeem", **body)
    intent.moves = [] if card.batch.plan else [(("user", user), card.batch.cents)]
    intent.claim, intent.event = f"card {card.id}", "card.redeemed"
    return intent


def void_card(isp: Provider, rng: Random) -> Intent | None:
    card = isp.take("cards", rng, again_odds=0.5)
    return card and _void(isp, "void_card", f"/api/v1/cards/{card.id}/void", card.batch)


def void_batch(isp: Provider, rng: Random) -> Intent | None:
    card = isp.take("cards", rng)
    return card and _void(
        isp, "void_batch", f"/api/v1/card-batches/{card.batch.id}/void", card.batch
    )


def activate(isp: Provider, rng: Random) -> Intent:
    by, plan = rng.choice([isp.cashier, rng.choice(isp.resellers)]), rng.choice(isp.plans)
    user, pay_with = isp.subscriber(by, rng), rng.choice(["wallet", "manager"])
    price: Moves = by.pays(plan.cents) if pay_with == "manager" else [(("user", user), -plan.cents)]
    return _activation(isp, "activate", by, user, price, plan_id=plan.id, pay_with=pay_with)


def activate_by_card(isp: Provider, rng: Random) -> Intent | None:
    if not (card := isp.take("cards", rng, again_odds=0.2)):
        return None
    user, plan = isp.subscriber(isp.cashier, rng), card.batch.plan or rng.choice(isp.plans)
    body = {"plan_id": plan.id, "pay_with": "card", "card_code": card.code}
    price: Moves = [(("user", user), -plan.cents)]
    intent = _activation(isp, "activate_by_card", isp.cashier, user, price, **body)
    intent.moves = [*price, (("user", user), card.batch.cents)]
    intent.claim = f"card {card.id}"
    return intent


def refund(isp: Provider, rng: Random) -> Intent | None:
    if not (activation := isp.take("activations", rng, again_odds=0.2)):
        return None
    activation_id, price = activation
    intent = isp.intent("refund", REFUND, isp.owner, f"/api/v1/activations/{activation_id}/refund")
    intent.moves = [(wallet, -cents) for wallet, cents in price]
    intent.claim, intent.event = f"activation {activation_id}", "activation.refunded"
    return intent


def export(isp: Provider, rng: Random) -> Intent:
    kind = rng.choice(["journal", "users", "activations", "redemptions"])
    body = {"kind": kind, "format": rng.choice(["csv", "xlsx"])}
    return isp.intent("export", EXPORT, isp.resellers[-1], "/api/v1/exports", **body)


def back_up(isp: Provider, rng: Random) -> Intent:
    return isp.intent("back_up", BACKUP, isp.owner, "/api/v1/backups")


def submit(isp: Provider, rng: Random) -> Intent:
    by, body = rng.choice(isp.resellers), {"type": "installation", "payload": {"n": rng.random()}}
    intent = isp.intent("submit", SUBMISSION, by, "/v1/submissions", **body)
    intent.moves = by.pays(RATE_CENTS)

    def contend(answer: Json) -> None:
        for pool in ("to cancel", "to fail"):
            isp.keep(pool, (answer["submissionId"], by))

    intent.then = contend
    return intent


def cancel_submission(isp: Provider, rng: Random) -> Intent | None:
    if not (submission := isp.take("to cancel", rng)):
        return None
    submission_id, maker = submission
    path = f"/v1/submissions/{submission_id}/cancel"
    intent = isp.intent("cancel_submission", CANCELLATION, maker, path)
    return _ending(intent, submission_id, maker, "submission.cancelled")


def fail_submission(isp: Provider, rng: Random) -> Intent | None:
    if not (submission := isp.take("to fail", rng)):
        return None
    submission_id, maker = submission
    path, body = f"/v1/submissions/{submission_id}/result", {"status": "failed", "result": {}}
    intent = isp.intent("fail_submission", FAILURE, isp.cashier, path, **body)
    return _ending(intent, submission_id, maker, "submission.failed")


def order_credits(isp: Provider, rng: Random) -> Intent:
    by, cents = rng.choice(isp.resellers), rng.randint(1, 20_000)
    path = "/v1/credits/purchase-intent"
    intent = isp.intent("order_credits", PURCHASE, by, path, amount=dollars(cents))
    intent.then = lambda answer: isp.keep("purchases", (answer["intentId"], by, cents))
    return intent


def confirm_credits(isp: Provider, rng: Random) -> Intent | None:
    if not (purchase := isp.take("purchases", rng)):
        return None
    purchase_id, buyer, cents = purchase
    path = f"/v1/credits/purchase-intent/{purchase_id}/confirm"
    intent = isp.intent("confirm_credits", CONFIRMATION, isp.owner, path)
    intent.key, intent.event = purchase_id, "credits.purchased"
    intent.moves = [(buyer.wallet, buyer.with_commission(cents))]
    return intent


def _line(isp: Provider, intent: Intent, moves: Moves) -> Intent:
    intent.moves = moves
    intent.then = lambda answer: isp.keep("lines", (answer["journal_id"], moves))
    return intent


def _void(isp: Provider, operation: str, path: str, batch: Batch) -> Intent:
    intent = isp.intent(operation, VOID, isp.owner, path)
    intent.then = lambda answer: intent.moves.extend(
        batch.maker.pays(-answer["voided"] * batch.cents)
    )
    return intent


def _activation(
    isp: Provider, operation: str, by: Manager, user: int, price: Moves, **body: object
) -> Intent:
    path = f"/api/v1/users/{user}/activation"
    intent = isp.intent(operation, ACTIVATION, by, path, replace_plan=True, **body)
    intent.moves, intent.event = price, "activation.created"
    intent.then = lambda answer: isp.keep("activations", (answer["activation_id"], price))
    return intent


def _ending(intent: Intent, submission_id: str, maker: Manager, event: str) -> Intent:
    intent.key, intent.claim, intent.event = submission_id, f"submission {submission_id}", event
    intent.moves = maker.pays(-RATE_CENTS)
    return intent
