"""A tenant with payment providers, a router and an SMS gateway, and subscribers who use them.

Release 0.1.0 had none of these, so they are made after the upgrade.
"""

import contextlib
import itertools
import threading
import time
from collections.abc import Iterator
from typing import Self
from urllib.parse import urlsplit

from faults.caller import NodeConnection
from faults.history import Payer
from faults.isp import Isp
from faults.nodes import Installation
from faults.phone_checks import MESSAGE_TEXTS
from faults.programs import HOST
from faults.standins import Mpesa, Router, SmsGateway

STRIPE_SECRET = "whsec_of_the_harness"
PASSWORD = "password-of-a-subscriber"
PAYERS = 10
DEVICES = 2
RENEWAL_CENTS = 50  # any payment covers two periods, so one that is bought twice would show
LAPSED_ON = "2020-01-31"
CHECKOUT_PAUSE_SECONDS = 0.75  # two managers take turns, and each may make 60 a minute


class ConnectedIsp(Isp):
    """Its stand-ins listen for the length of a `with` block."""

    def __init__(
        self, slug: str, token: str, connection: NodeConnection, *, subscribers: int, seed: int
    ) -> None:
        super().__init__(slug, token, connection, subscribers=subscribers)
        self.mpesa, self.router, self.sms = Mpesa(seed), Router(seed), SmsGateway(seed)
        self.prompted: dict[str, Payer] = {}  # whose checkout each phone is asked to pay
        self.checkout_makers = itertools.cycle([self.cashier, self.gateway])
        self._checkout_at, self._checkout_lock = 0.0, threading.Lock()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            for stand_in in (self.mpesa, self.router, self.sms):
                stack.enter_context(stand_in)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def connect(self, installation: Installation, *, people: int, messages: bool) -> None:
        """Add `people` subscribers whose plan has lapsed, and as many whose plan is running."""
        with contextlib.closing(self._connection):
            self._connect_providers()
            self.radius = self.add_manager("radius")
            router = {"name": "Tower", "address": HOST, "secret": self.router.secret}
            self.call("POST", "/api/v1/routers", **router, disconnect_port=self.router.port)
            self.voucher_plan = self.add_plan("Voucher", 100)
            self.add_plan("Lapsed", RENEWAL_CENTS, duration=30)
            self.add_plan("Running", 100, duration=30, devices=DEVICES, quota_bytes=10**15)
        self._import_people(installation, people)
        with contextlib.closing(self._connection):
            everyone = list(self._list_subscribers())
            if messages:
                self._connect_sms()
        self.payers = [payer for payer in everyone if payer.username.startswith("payer")]
        for payer in everyone:
            if payer.username.startswith("lapsed"):
                self.add_to_pool("lapsed", payer)
            elif payer.username.startswith("running"):
                self.add_to_pool("offline", (payer, 0))

    def take_checkout_slot(self) -> bool:
        with self._checkout_lock:
            if is_time := time.monotonic() > self._checkout_at + CHECKOUT_PAUSE_SECONDS:
                self._checkout_at = time.monotonic()
            return is_time

    def _connect_providers(self) -> None:
        def add(kind: str, **fields: str) -> tuple[int, str]:
            body = {"kind": kind, "method": kind, "api_url": self.mpesa.url, **fields}
            provider = self.call("POST", "/api/v1/providers", **body)
            return provider["id"], urlsplit(provider["callback_url"]).path

        self.mpesa_id, self.mpesa_path = add("mpesa", **self.mpesa.settings)
        # With no secret key, this one makes no call out.
        _id, self.stripe_path = add("stripe", webhook_secret=STRIPE_SECRET)

    def _connect_sms(self) -> None:
        for name, text in MESSAGE_TEXTS.items():
            self.call("PUT", f"/api/v1/message-texts/{name}", text=text, language="en")
        self.call("POST", "/api/v1/message-channels", kind="sms", url=self.sms.channel_url)

    def _import_people(self, installation: Installation, people: int) -> None:
        """Only an import can give someone a plan that has lapsed already."""
        phones = (f"+254712{number:06}" for number in itertools.count())
        rows = [
            "username,password,phone,plan,expires_at",
            *(f"payer{n},,{next(phones)},," for n in range(PAYERS)),
            *(f"lapsed{n},,{next(phones)},Lapsed,{LAPSED_ON}" for n in range(people)),
            *(f"running{n},{PASSWORD},,Running,2099-01-31" for n in range(people)),
        ]
        file = installation.folder / f"{self.slug}.csv"
        file.write_text("\n".join(rows))
        report = installation.report("import_subscribers", str(file), f"--tenant={self.slug}")
        if not report["ok"]:
            raise RuntimeError(f"The import failed: {report}")
        time.sleep(1)  # or a payment dated in whole seconds would seem to be from before the import

    def _list_subscribers(self) -> Iterator[Payer]:
        path = "/api/v1/users?page_size=1000"
        while path:
            page = self.call("GET", path)
            yield from (Payer(row["id"], row["username"], row["phone"]) for row in page["results"])
            path = page["next"] and f"/api/v1/users?{urlsplit(page['next']).query}"
