"""Sets up a tenant's SMS channel, webhook endpoint, M-Pesa provider and M-Pesa payers.

The tenant must be in Kenya, as `Installation.create_kenyan_tenant` makes it.
"""

from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from benchmarks.installation import Installation
from benchmarks.isp import Owner, phone_of
from benchmarks.load import post_to
from benchmarks.receiver import Receiver

SHORTCODE = "600100"
PRICE = 1500  # of the lapsed subscribers' plan, in shillings
NAIROBI = ZoneInfo("Africa/Nairobi")


def add_sms_channel(owner: Owner, receiver: Receiver) -> None:
    owner.call("message-channels", {"kind": "sms", "url": receiver.sms_url})


def add_webhook_endpoint(owner: Owner, receiver: Receiver) -> None:
    """It subscribes to every event."""
    owner.call("webhook-endpoints", {"url": receiver.webhook_url})


def add_mpesa(owner: Owner) -> str:
    """Returns the path of its callbacks."""
    provider = {"kind": "mpesa", "method": "M-Pesa", "shortcode": SHORTCODE}
    return str(urlsplit(owner.call("providers", provider)["callback_url"]).path)


def add_lapsed_subscribers(installation: Installation, owner: Owner, count: int) -> None:
    """`lapsed0`, `lapsed1` and so on. Each has a phone, an empty wallet and a plan that ended."""
    owner.call("plans", {"name": "Home", "price": PRICE, "duration": 1, "duration_unit": "months"})
    rows = [f"lapsed{n},{phone_of(n)},Home,2020-01-01" for n in range(count)]
    file = installation.folder / "lapsed-with-phones.csv"
    file.write_text("\n".join(["username,phone,plan,expires_at", *rows]))
    installation.import_subscribers(file, owner.call("tenant")["slug"])


def confirmations(callback_path: str, count: int) -> Iterator[bytes]:
    """M-Pesa's C2B confirmations, by which each lapsed subscriber in turn pays for their plan."""
    for number in range(count):
        confirmation = {
            "TransactionType": "Pay Bill",
            "TransID": f"TB{number:08}",
            "TransTime": f"{datetime.now(NAIROBI):%Y%m%d%H%M%S}",
            "TransAmount": f"{PRICE}.00",
            "BusinessShortCode": SHORTCODE,
            "BillRefNumber": f"lapsed{number}",
            "MSISDN": sha256(phone_of(number).encode()).hexdigest(),
            "FirstName": "AMINA",
        }
        yield post_to(callback_path, confirmation)
