"""The ISP under load: its requests, and the balances that they must leave."""

import random
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import cycle
from typing import Any
from uuid import uuid4

import httpx

from benchmarks.installation import Server
from benchmarks.load import post
from faults.programs import HOST, wait_until

RESELLERS, SUBSCRIBERS, BULK_SIZE = 50, 1000, 500
FUNDS = 10**9


def phone_of(number: int) -> str:
    """A Kenyan mobile number, as its subscriber would write it."""
    return f"072{number:07}"


class Owner:
    """Calls the API with a tenant's owner's token."""

    def __init__(self, server: Server, owner_token: str) -> None:
        self.server = server
        self.api = httpx.Client(
            headers={"Authorization": f"Bearer {owner_token}"}, timeout=60, trust_env=False
        )

    def call(self, path: str, body: Any = None) -> Any:
        url = path if "://" in path else f"http://{HOST}:{self.server.port}/api/v1/{path}"
        return self.api.request("POST" if body else "GET", url, json=body).raise_for_status().json()


class Isp(Owner):
    """Makes streams of requests. Each moves 1.00, and is added to `expected` when it is made."""

    def __init__(self, server: Server, owner_token: str, *, with_phones: bool = False) -> None:
        super().__init__(server, owner_token)
        self.random = random.Random(1)
        self.expected: Counter[str] = Counter()
        self.resellers = [self._add_reseller(n) for n in range(RESELLERS)]
        self.subscribers: list[list[int]] = [[] for _ in self.resellers]
        for n in range(SUBSCRIBERS):
            details = {"username": f"loaded{n}", "manager_id": self.resellers[n % RESELLERS][0]}
            if with_phones:
                details["phone"] = phone_of(9_000_000 + n)
            self.subscribers[n % RESELLERS].append(self.call("users", details)["id"])
        plan = {"name": "Hour", "price": 1, "duration": 1, "duration_unit": "hours"}
        self.plan_id = self.call("plans", plan)["id"]

    def _add_reseller(self, n: int) -> tuple[int, str]:
        manager_id = self.call("managers", {"username": f"loaded{n}", "role": "reseller"})["id"]
        self.call(f"managers/{manager_id}/deposit", _keyed(amount=FUNDS))
        self.expected[f"managers/{manager_id}"] = FUNDS
        token = self.call(f"managers/{manager_id}/tokens", {"name": "load"})["token"]
        return manager_id, f"Bearer {token}"

    def _pick_and_expect(self, reseller: int, *, pays: int, gets: int) -> int:
        user_id = self.random.choice(self.subscribers[reseller])
        self.expected[f"managers/{self.resellers[reseller][0]}"] -= pays
        self.expected[f"users/{user_id}"] += gets
        return user_id

    def _resellers(self, count: int = RESELLERS) -> Iterator[tuple[int, str]]:
        while True:
            reseller = self.random.randrange(count)
            yield reseller, self.resellers[reseller][1]

    def deposits(self, resellers: int = RESELLERS) -> Iterator[bytes]:
        for reseller, token in self._resellers(resellers):
            user_id = self._pick_and_expect(reseller, pays=1, gets=1)
            yield post(f"users/{user_id}/deposit", token, _keyed(amount="1.00"))

    def replays(self, send: Any) -> Iterator[bytes]:
        """A thousand deposits that `send` has made, again and again."""
        made = [request for _, request in zip(range(1000), self.deposits(), strict=False)]
        send(iter(made))
        return cycle(made)

    def bulk_deposits(self) -> Iterator[bytes]:
        for reseller, token in self._resellers():
            user_ids = [self._pick_and_expect(reseller, pays=1, gets=1) for _ in range(BULK_SIZE)]
            items = [_keyed(user_id=user_id, amount="1.00") for user_id in user_ids]
            yield post("deposits", token, {"deposits": items})

    def activations(self) -> Iterator[bytes]:
        for reseller, token in self._resellers():
            body = _keyed(plan_id=self.plan_id, pay_with="manager")
            user_id = self._pick_and_expect(reseller, pays=1, gets=0)
            yield post(f"users/{user_id}/activation", token, body)

    def redemptions(self, count: int) -> Iterator[bytes]:
        batch = self.call("card-batches", _keyed(count=count, mode="balance", value=1))
        path = f"card-batches/{batch['batch_id']}"
        wait_until(lambda: self.call(path)["status"] == "ready", "the cards")
        codes = [card["code"] for card in self._all(f"{path}/cards")]
        return (
            post(
                "cards/redeem",
                token,
                _keyed(code=code, user_id=self._pick_and_expect(n, pays=0, gets=1)),
            )
            for code, (n, token) in zip(codes, self._resellers(), strict=False)
        )

    def _all(self, path: str) -> Iterator[Any]:
        url = f"{path}?page_size=1000"
        while url:
            page = self.call(url)
            yield from page["results"]
            url = page["next"]

    def check_balances(self) -> None:
        for path, expected in self.expected.items():
            if (found := Decimal(self.call(path)["balance"])) != expected:
                raise SystemExit(f"{path} holds {found}, and should hold {expected}.")


def _keyed(**body: Any) -> dict[str, Any]:
    return {"request_id": str(uuid4()), **body}
