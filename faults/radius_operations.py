"""Logins, vouchers and accounting, in the JSON that FreeRADIUS's rlm_rest would send."""

from random import Random

from faults.connected import DEVICES, PASSWORD, ConnectedIsp
from faults.history import Disabling, Intent, Json, Kind, Usage, VoucherLogin
from faults.isp import Batch
from faults.operations import BATCH
from faults.programs import HOST

LOGIN = Kind(None, (), replays=False)
ACKNOWLEDGEMENT = Kind(None, ())
EDIT = Kind(None, ("id", "enabled"))
GIGAWORD = 2**32
VOUCHERS_IN_A_BATCH = 12


def make_vouchers(isp: ConnectedIsp, rng: Random) -> Intent:
    plan, count = isp.voucher_plan, VOUCHERS_IN_A_BATCH
    body = {"mode": "plan", "plan_id": plan.id, "login": True, "count": count}
    intent = isp.intent("make_vouchers", BATCH, isp.owner, "/api/v1/card-batches", **body)
    intent.event = "card_batch.ready"
    intent.on_acknowledged = lambda answer: isp.queue_in_pool(
        "batches of vouchers", Batch(answer["batch_id"], plan.cents, plan, isp.owner, count)
    )
    return intent


def log_in_by_voucher(isp: ConnectedIsp, rng: Random) -> Intent | None:
    """The call that redeems it, which follows FreeRADIUS's check of the password."""
    if not (card := isp.take_from_pool("vouchers", rng, again_odds=0.5)):
        return None
    attributes = {
        "User-Name": card.code,
        "User-Password": card.code,
        "Calling-Station-Id": _device(rng.randrange(3)),
        "Tmp-String-1": "right",
    }
    intent = _request(isp, "log_in_by_voucher", ACKNOWLEDGEMENT, "login-checked", attributes)
    intent.subject = VoucherLogin(card.id)
    return intent


def log_in(isp: ConnectedIsp, rng: Random) -> Intent | None:
    """Each of a subscriber's devices logs in once. After the last, most of them are disabled."""
    if not (offline := isp.take_from_pool("offline", rng)):
        return None
    user, device = offline
    who = {"User-Name": user.username, "Calling-Station-Id": _device(device)}
    intent = _request(isp, "log_in", LOGIN, "login", who | {"User-Password": PASSWORD})

    def begin_session(answer: Json) -> None:
        stamped = who | {"Class": answer["reply:Class"]["value"][0]}
        for packet in _packets(user.id, f"{user.id}-{device}", rng):
            isp.add_to_pool("packets", (*packet, stamped))
        if device + 1 < DEVICES:
            isp.add_to_pool("offline", (user, device + 1))
        elif rng.random() < 0.7:
            isp.add_to_pool("to disable", user.id)

    intent.on_acknowledged = begin_session
    return intent


def account(isp: ConnectedIsp, rng: Random) -> Intent | None:
    if not (packet := isp.take_from_pool("packets", rng, again_odds=0.15)):
        return None
    usage, seconds, stamped = packet
    attributes = stamped | {
        "Acct-Status-Type": usage.status,
        "Acct-Session-Id": usage.session,
        "Acct-Session-Time": seconds,
    }
    for way, count in (("Input", usage.upload_bytes), ("Output", usage.download_bytes)):
        gigawords, octets = divmod(count, GIGAWORD)
        attributes |= {f"Acct-{way}-Gigawords": gigawords, f"Acct-{way}-Octets": octets}
    intent = _request(isp, "account", ACKNOWLEDGEMENT, "accounting", attributes)
    intent.subject = usage
    return intent


def disable(isp: ConnectedIsp, rng: Random) -> Intent | None:
    if not (user := isp.take_from_pool("to disable", rng)):
        return None
    intent = isp.intent("disable", EDIT, isp.owner, f"/api/v1/users/{user}", enabled=False)
    intent.method, intent.subject = "PATCH", Disabling(user)
    return intent


def _packets(user: int, session: str, rng: Random) -> list[tuple[Usage, int]]:
    """A session's packets in any order, each with its seconds. Half of all sessions never stop."""
    statuses = ["Start", *["Interim-Update"] * rng.randint(0, 4), *["Stop"] * rng.randint(0, 1)]
    packets, upload, download = [], 0, 0
    for seconds, status in enumerate(statuses):
        packets.append((Usage(user, session, status, upload, download), seconds))
        upload, download = upload + rng.randrange(10**9), download + rng.randrange(10**10)
    return rng.sample(packets, len(packets))


def _device(number: int) -> str:
    return f"02:00:00:00:00:{number:02}"


def _request(isp: ConnectedIsp, operation: str, kind: Kind, call: str, attributes: Json) -> Intent:
    origin = {"Tmp-String-0": HOST, "NAS-Identifier": "tower", "Configuration-Version": 1}
    body = {name: {"value": [value]} for name, value in (attributes | origin).items()}
    return isp.intent(operation, kind, isp.radius, f"/api/v1/radius/{call}", **body)
