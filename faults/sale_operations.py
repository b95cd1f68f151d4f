"""Changes of plan, gifts, charges, card sales and shifts."""

from datetime import UTC, datetime, timedelta
from random import Random

from faults.history import CardSale, Intent, Json, Kind, Moves
from faults.isp import CARDS_IN_A_SALE, Isp, format_cents
from faults.operations import ACTIVATION

EXTENSION = Kind("extensions", ("extension_id", "expires_at", "quota_bytes"))
OUTAGE = Kind("outages", ("outage_id",))
CHARGE = Kind("charges", ("charge_id", "invoice_number"))
CHARGE_REFUND = Kind("charge_refunds", ("refund_id", "refunded"))
CARD_SALE = Kind("card_sales", ("sale_id", "journal_id", "count", "amount"))
SHIFT = Kind("shifts", ("shift_id", "expected", "counted", "difference"))


def change_plan(isp: Isp, rng: Random) -> Intent:
    """What is unused depends on the moment, so the credit is taken from the answer."""
    user, plan = isp.subscriber(isp.cashier, rng), rng.choice(isp.plans)
    body = {"plan_id": plan.id, "replace_plan": True, "credit_unused": True}
    path = f"/api/v1/users/{user}/activation"
    intent = isp.intent("change_plan", ACTIVATION, isp.cashier, path, **body)
    intent.moves, intent.event = [(("user", user), -plan.cents)], "activation.created"

    def add_credit(answer: Json) -> None:
        intent.moves.append((("user", user), int(answer["credited"].replace(".", ""))))
        isp.add_to_pool("activations", (answer["activation_id"], intent.moves))

    intent.on_acknowledged = add_credit
    return intent


def extend(isp: Isp, rng: Random) -> Intent:
    path = f"/api/v1/users/{isp.subscriber(isp.owner, rng)}/extension"
    intent = isp.intent("extend", EXTENSION, isp.owner, path, duration=1, duration_unit="hours")
    intent.event = "extension.created"
    return intent


def report_outage(isp: Isp, rng: Random) -> Intent:
    ended_at = datetime.now(UTC) - timedelta(seconds=2)
    started_at = ended_at - timedelta(seconds=rng.randint(1, 60))
    times = {"started_at": started_at.isoformat(), "ended_at": ended_at.isoformat()}
    intent = isp.intent("report_outage", OUTAGE, isp.owner, "/api/v1/outages", **times)
    intent.event = "outage.completed"
    return intent


def charge(isp: Isp, rng: Random) -> Intent:
    user, cents = isp.subscriber(isp.cashier, rng), rng.randint(1, 3000)
    body = {"description": "Cable", "amount": format_cents(cents), "pay_with": "wallet"}
    intent = isp.intent("charge", CHARGE, isp.cashier, f"/api/v1/users/{user}/charges", **body)
    price: Moves = [(("user", user), -cents)]
    intent.moves, intent.event = price, "charge.created"
    intent.on_acknowledged = lambda answer: isp.add_to_pool(
        "charges", (answer["charge_id"], user, cents)
    )
    return intent


def refund_charge(isp: Isp, rng: Random) -> Intent | None:
    if not (sold := isp.take_from_pool("charges", rng, again_odds=0.3)):
        return None
    charge_id, user, cents = sold
    path = f"/api/v1/charges/{charge_id}/refund"
    intent = isp.intent("refund_charge", CHARGE_REFUND, isp.owner, path)
    intent.moves, intent.claim = [(("user", user), cents)], f"charge {charge_id}"
    intent.event = "charge.refunded"
    return intent


def sell_cards(isp: Isp, rng: Random) -> Intent | None:
    """Some ranges are sold again, and some reach into the next."""
    if not (stock := isp.take_from_pool("stock", rng, again_odds=0.3)):
        return None
    batch, first = stock
    last = min(first + rng.randint(0, CARDS_IN_A_SALE), batch.count)
    path, body = f"/api/v1/card-batches/{batch.id}/sale", {"first_position": first}
    intent = isp.intent("sell_cards", CARD_SALE, isp.cashier, path, **body, last_position=last)
    positions = range(first, last + 1)
    intent.subject = CardSale(batch.id, positions, len(positions) * batch.cents)
    intent.event = "cards.sold"
    return intent


def close_shift(isp: Isp, rng: Random) -> Intent:
    counted = format_cents(rng.randint(0, 50_000))
    intent = isp.intent("close_shift", SHIFT, isp.cashier, "/api/v1/shifts/close", counted=counted)
    intent.event = "shift.closed"
    return intent
