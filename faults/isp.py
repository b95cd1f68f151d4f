"""One tenant as the clients know it: its people, its plans, and pools of things to act on."""

import itertools
import random
from collections import defaultdict, deque
from dataclasses import dataclass
from threading import Lock
from typing import Any

from faults.caller import Caller, NodeConnection
from faults.history import Intent, Json, Kind, Moves, Wallet

CARDS_IN_A_SALE = 4
COMMISSION_PERCENT = 5
RATE_CENTS = 700


def format_cents(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


@dataclass(frozen=True)
class Manager:
    id: int
    role: str
    token: str
    commission_percent: int = 0

    @property
    def wallet(self) -> Wallet:
        return ("manager", self.id)

    def with_commission(self, cents: int) -> int:
        return cents + cents * self.commission_percent // 100

    def pays(self, cents: int) -> Moves:
        """Only a reseller pays from a wallet. The others pay from the tenant's cash."""
        return [(self.wallet, -cents)] if self.role == "reseller" else []


@dataclass(frozen=True)
class Plan:
    id: int
    cents: int


@dataclass(frozen=True)
class Batch:
    id: int
    cents: int
    plan: Plan | None
    maker: Manager
    count: int


@dataclass(frozen=True)
class Card:
    id: int
    code: str
    batch: Batch


class Isp:
    def __init__(
        self, slug: str, owner_token: str, connection: NodeConnection, *, subscribers: int
    ) -> None:
        self.slug, self._connection, self._token = slug, connection, owner_token
        self._numbers = itertools.count()
        self._pools: defaultdict[str, deque[Any]] = defaultdict(deque)
        self.owner = Manager(self.call("GET", "/api/v1/me")["id"], "owner", owner_token)
        self.cashier, self.gateway = self.add_manager("cashier"), self.add_manager("gateway")
        self.resellers = [self.add_manager("reseller", n) for n in range(1 + subscribers // 20)]
        self.customers = {
            reseller: [
                self._add_subscriber(reseller) for _ in range(subscribers // len(self.resellers))
            ]
            for reseller in self.resellers
        }
        self.subscribers = list(itertools.chain(*self.customers.values()))
        self.plans = [self.add_plan(f"Plan {cents}", cents) for cents in (1000, 2500)]
        self.call("PUT", "/v1/rate-card/installation", price=format_cents(RATE_CENTS))
        self.feed: list[tuple[int, int]] = []  # each line's position and id, as they were read
        self._reading_feed = Lock()

    def call(self, method: str, path: str, /, **body: object) -> Json:
        """Call the API as the owner, with no retry. Use it only before the faults begin."""
        attempt = self._connection.request(method, path, self._token, body or None)
        if not attempt.acknowledged:
            raise RuntimeError(f"{method} {path} answered {attempt.status}: {attempt.body}")
        return attempt.body

    def intent(
        self, operation: str, kind: Kind, by: Manager, path: str, /, **body: object
    ) -> Intent:
        """Make an intent with a new key. Every tenant counts from 0, so tenants share keys."""
        number = next(self._numbers)
        key = f"k{number}" if number % 50 else f"k{number} é".ljust(255, "x")
        if kind.table:
            body["idempotencyKey" if path.startswith("/v1") else "request_id"] = key
        return Intent(operation, kind, self.slug, by.token, key, path, body)

    def next_number(self) -> int:
        return next(self._numbers)

    def follow_feed(self, caller: Caller) -> bool:
        """Read on from the last position, as an accounting system would. True if there was more."""
        if not self._reading_feed.acquire(blocking=False):
            return False
        try:
            after = self.feed[-1][0] if self.feed else 0
            page = caller.read(f"/api/v1/feed?after={after}&page_size=1000", self._token)
            self.feed += [(line["position"], line["id"]) for line in page.get("results", [])]
            return bool(page.get("results"))
        finally:
            self._reading_feed.release()

    def subscriber(self, by: Manager, rng: random.Random) -> int:
        """A subscriber whom the manager sees. The first few come up often, to contend for locks."""
        candidates = self.customers.get(by, self.subscribers)
        return candidates[int(len(candidates) * rng.random() ** 3)]

    def add_to_pool(self, pool: str, item: object) -> None:
        self._pools[pool].append(item)

    def take_from_pool(self, pool: str, rng: random.Random, *, again_odds: float = 0) -> Any:
        """Take a pool's newest item, or None. With `again_odds` it stays, for a second intent."""
        try:
            item = self._pools[pool].pop()
        except IndexError:
            return None
        if rng.random() < again_odds:
            self.add_to_pool(pool, item)
        return item

    def queue_in_pool(self, pool: str, item: object) -> None:
        """Add an item that is taken only after all that are in the pool now."""
        self._pools[pool].appendleft(item)

    def collect_cards(self, pool: str, caller: Caller, rng: random.Random) -> None:
        """Once cards run out, fetch those of the batch that has waited longest, if it is ready."""
        if self._pools[pool] or not (batch := self.take_from_pool(f"batches of {pool}", rng)):
            return
        path = f"/api/v1/card-batches/{batch.id}"
        ready = caller.read(path, self._token).get("status") == "ready"
        if not (ready and (page := caller.read(f"{path}/cards?page_size=1000", self._token))):
            self.queue_in_pool(f"batches of {pool}", batch)
            return
        for card in page["results"]:
            self.add_to_pool(pool, Card(card["card_id"], card["code"], batch))
        if batch.maker is self.owner:
            for first in range(1, batch.count + 1, CARDS_IN_A_SALE):
                self.add_to_pool("stock", (batch, first))

    def add_plan(self, name: str, cents: int, **terms: object) -> Plan:
        fields = {"name": name, "duration": 1, "duration_unit": "days", **terms}
        return Plan(
            self.call("POST", "/api/v1/plans", price=format_cents(cents), **fields)["id"], cents
        )

    def add_manager(self, role: str, number: int = 0) -> Manager:
        fields: Json = {"username": f"{role}{number}", "role": role}
        percent = COMMISSION_PERCENT if role == "reseller" and number % 2 else 0
        if role == "reseller":
            fields |= {"credit_limit": 5000, "commission_percent": percent}
        manager_id = self.call("POST", "/api/v1/managers", **fields)["id"]
        token = self.call("POST", f"/api/v1/managers/{manager_id}/tokens", name="faults")["token"]
        return Manager(manager_id, role, token, percent)

    def _add_subscriber(self, reseller: Manager) -> int:
        username = f"subscriber{next(self._numbers)}"
        return int(
            self.call("POST", "/api/v1/users", username=username, manager_id=reseller.id)["id"]
        )
