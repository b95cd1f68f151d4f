"""A router's packets, handed to the API in this process as FreeRADIUS would hand them."""

from datetime import UTC, datetime, timedelta

from activations.models import Subscription
from core import clock
from radius.models import Session

GIB = 2**30
NOON = datetime(2031, 3, 3, 9, tzinfo=UTC)  # in Nairobi
PHONE, LAPTOP = "AA:BB:CC:00:00:01", "AA:BB:CC:00:00:02"


def at(seconds):
    """Hold the clock this long after NOON."""
    return clock.fixed_at(NOON + timedelta(seconds=seconds))


def body(attributes):
    return {
        name: {"type": "integer" if isinstance(value, int) else "string", "value": [value]}
        for name, value in attributes.items()
    }


def report(username, status, seconds=0, up=0, down=0, **more):
    """An accounting packet. `more` adds attributes, or takes them away with None."""
    attributes = {
        "User-Name": username,
        "Acct-Status-Type": status,
        "Acct-Session-Id": "81000001",
        "NAS-IP-Address": "192.0.2.1",
        "NAS-Identifier": "tower",
        "Calling-Station-Id": PHONE,
    }
    if status != "Start":
        attributes["Acct-Session-Time"] = seconds
        for direction, count in ("Input", up), ("Output", down):
            high, low = divmod(count, 2**32)
            attributes |= {f"Acct-{direction}-Gigawords": high, f"Acct-{direction}-Octets": low}
    attributes |= {name.replace("_", "-"): value for name, value in more.items()}
    return {name: value for name, value in attributes.items() if value is not None}


class Customer:
    """A subscriber who buys a plan now, and their router, which may send our Class back."""

    def __init__(self, world, plan=None, echoes=True, **details):
        self.world, self.echoes, self.stamp = world, echoes, None
        self.api = world.api(world.radius)
        self.subscriber = world.subscriber(**{"password": "secret", **details})
        self.plan = plan or world.plan(quota_bytes=10 * GIB)
        self.activation = world.activate(self.subscriber, self.plan)

    def login(self, device=PHONE):
        """The reply's attributes, whether it accepts or rejects."""
        request = {"User-Name": self.subscriber.username, "Calling-Station-Id": device}
        response = self.api.call("POST", "radius/authorize", body(request))
        reply = {name.partition(":")[2]: v["value"][0] for name, v in response.json().items()}
        assert response.status_code == (401 if "Reply-Message" in reply else 200)
        self.stamp = reply.get("Class", self.stamp) if self.echoes else None
        return reply

    def refusal(self, device=PHONE):
        return self.login(device).get("Reply-Message")

    def packet(self, status, *counters, **more):
        return report(self.subscriber.username, status, *counters, **{"Class": self.stamp, **more})

    def deliver(self, packet, delay=0):
        delayed = {**packet, "Acct-Delay-Time": delay}
        assert self.api.call("POST", "radius/accounting", body(delayed)).status_code == 204

    def send(self, status, *counters, delay=0, **more):
        self.deliver(self.packet(status, *counters, **more), delay)

    def connect(self, device=PHONE, **more):
        assert self.refusal(device) is None
        self.send("Start", Calling_Station_Id=device, **more)

    def restart(self, delay=0, status="Accounting-On", address="192.0.2.1", name="tower"):
        router = {"NAS-IP-Address": address, "NAS-Identifier": name}
        self.deliver({"Acct-Status-Type": status, **router}, delay)

    def start_afresh(self):
        plan = self.world.plan(quota_bytes=10 * GIB)
        return self.world.activate(self.subscriber, plan, replace_plan=True)

    @property
    def used(self):
        return Subscription.unscoped.get(subscriber=self.subscriber).used_bytes

    @property
    def sessions(self):
        return list(Session.unscoped.filter(subscriber=self.subscriber).order_by("started_at"))
