from datetime import timedelta

from activations.gifts import extend
from activations.loans import lend
from activations.outages import record_outage
from activations.pauses import pause
from activations.services import refund
from core import clock
from invoices.services import charge
from tests.activations.support import lapsed_subscriber
from tests.support.api import key
from tests.support.scenes import OWNER, READERS, SELLERS, STAFF, Scene, scene

HISTORIANS = READERS - {"gateway"}
OVERSEERS = {"owner", "auditor"}
HOUR = timedelta(hours=1)


def _activation(world, **terms):
    return world.activate(world.subscriber(of=world.reseller), world.plan(**terms))


def _credit_note(world):
    undone = refund(world.actor(), request_id=key(), activation_id=_activation(world).id)
    return undone.record.credit_note


def _extension(world):
    gift = {"subscriber_id": _activation(world).subscriber_id, "duration_unit": "days"}
    return extend(world.actor(), request_id=key(), duration=1, **gift).record


def _loan(world):
    lapsed = lapsed_subscriber(world, of=world.reseller)
    return lend(world.actor(), request_id=key(), subscriber_id=lapsed.id).record


def _charge(world):
    sold = {"subscriber_id": world.subscriber(9_00, of=world.reseller).id, "description": "Cable"}
    return charge(world.actor(), request_id=key(), amount=9_00, **sold).record


def _outage(world):
    now = clock.now()
    return record_outage(
        world.actor(), request_id=key(), started_at=now - HOUR, ended_at=now
    ).record


def _list_and_row(path, id_name, make, roles=READERS, seen_by=HISTORIANS):
    @scene("GET", path)
    def listed(world):
        return Scene(path, roles, seen_by=seen_by, listed={"id": make(world).id})

    @scene("GET", f"{path}/<id:{id_name}>")
    def one(world):
        return Scene(f"{path}/{make(world).id}", roles, seen_by=seen_by)


_list_and_row("credit-notes", "credit_note_id", _credit_note)
_list_and_row("extensions", "extension_id", _extension)
_list_and_row("loans", "loan_id", _loan)
_list_and_row("charges", "charge_id", _charge)
_list_and_row("outages", "outage_id", _outage, OVERSEERS, OVERSEERS)


@scene("GET", "invoices/<id:invoice_id>/pdf")
def invoice_pdf(world):
    return Scene(f"invoices/{_activation(world).invoice.id}/pdf", READERS, seen_by=HISTORIANS)


@scene("GET", "credit-notes/<id:credit_note_id>/pdf")
def credit_note_pdf(world):
    return Scene(f"credit-notes/{_credit_note(world).id}/pdf", READERS, seen_by=HISTORIANS)


@scene("GET", "subscriptions/expiring")
def expiring(world):
    listed = {"user_id": _activation(world, duration=3).subscriber_id}
    return Scene("subscriptions/expiring", READERS, listed=listed)


@scene("GET", "users/<id:user_id>/quote")
def quote(world):
    sale = _activation(world)
    return Scene(f"users/{sale.subscriber_id}/quote?plan_id={sale.plan_id}", SELLERS)


@scene("POST", "users/<id:user_id>/extension")
def give(world):
    path, other = (f"users/{_activation(world).subscriber_id}/extension" for _ in range(2))
    others = [{"duration": 3}, {"duration_unit": "hours"}, {"quota_bytes": 1}, other]
    return Scene(path, OWNER, {"duration": 2, "duration_unit": "days"}, others=others)


@scene("POST", "users/<id:user_id>/pause")
def pause_plan(world):
    path, other = (f"users/{_activation(world).subscriber_id}/pause" for _ in range(2))
    until, later = ((clock.now() + n * HOUR).isoformat() for n in (24, 48))
    return Scene(path, STAFF, {"until": until}, others=[{"until": later}, other])


@scene("POST", "users/<id:user_id>/unpause")
def unpause_plan(world):
    paused = [_activation(world).subscriber_id for _ in range(2)]
    for subscriber_id in paused:
        pause(world.actor(), request_id=key(), subscriber_id=subscriber_id)
    path, other = (f"users/{subscriber_id}/unpause" for subscriber_id in paused)
    return Scene(path, STAFF, {}, others=[other])


@scene("POST", "users/<id:user_id>/grace")
def lend_days(world):
    lapsed = [lapsed_subscriber(world, of=world.reseller) for _ in range(2)]
    path, other = (f"users/{subscriber.id}/grace" for subscriber in lapsed)
    return Scene(path, SELLERS, {"days": 2}, others=[{"days": 3}, other])


@scene("POST", "outages")
def outage(world):
    start, middle, end = ((clock.now() - n * HOUR).isoformat() for n in (3, 2, 1))
    others = [{"started_at": middle}, {"ended_at": middle}, {"plan_id": world.plan().id}]
    body = {"started_at": start, "ended_at": end}
    return Scene("outages", OWNER, body, names_a_row=False, others=others)


@scene("POST", "users/<id:user_id>/charges")
def sell_once(world):
    user = world.subscriber(1000_00, of=world.reseller)
    others = [{"description": "Router"}, {"amount": 6}, {"pay_with": "manager"}]
    body = {"description": "Installation", "amount": 5}
    return Scene(f"users/{user.id}/charges", SELLERS, body, others=others)


@scene("POST", "charges/<id:charge_id>/refund")
def refund_charge(world):
    path, other = (f"charges/{_charge(world).id}/refund" for _ in range(2))
    return Scene(path, OWNER, {}, others=[other, {"mistake": True}])
