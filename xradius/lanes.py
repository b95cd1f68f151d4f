"""Each kind of caller has threads of its own in a web process, so that none can starve another.

A request's lane is chosen from its path and headers, before any credential has been checked. The
lane decides only where the request waits, and gives it no right.
"""

import re
from collections import Counter
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from core.shared_commits import SharingThread

RADIUS_WAIT_SECONDS = 4  # after this, FreeRADIUS has stopped listening
PUBLIC_WAIT_SECONDS = 5

# The API's calls that share commits. Their views wait for a lock only inside `share`.
MONEY_PATHS = re.compile(r"/api/v1/(users/[0-9]+/(deposit|activation)|cards/redeem|payments)")
SIGN_IN_PATH = "/admin/login/"
MONITORING_PATHS = ("/healthz", "/metrics")


class LaneFull(Exception):
    """The request must be turned away at once."""


@dataclass(eq=False)
class Lane:
    """Only the event loop's thread may use it."""

    executor: Executor
    # A request that has not started by then is turned away. With None, it is always run.
    wait_seconds: float | None
    # Its caller is told to try again after this long, although the work may still commit.
    answer_seconds: float | None = None
    max_requests: int = 4096
    max_requests_per_network: int = 4096
    _taken: int = 0
    _taken_by_network: Counter[str] = field(default_factory=Counter)

    def take_slot(self, network: str) -> None:
        is_full = self._taken >= self.max_requests
        if is_full or self._taken_by_network[network] >= self.max_requests_per_network:
            raise LaneFull
        self._taken += 1
        self._taken_by_network[network] += 1

    def free_slot(self, network: str) -> None:
        self._taken -= 1
        self._taken_by_network[network] -= 1
        if not self._taken_by_network[network]:
            del self._taken_by_network[network]


class Lanes:
    """One web process's lanes. Each thread starts when it is first needed, and has a connection."""

    def __init__(self) -> None:
        wait_seconds = settings.DATABASE_WAIT_SECONDS
        answer_seconds = wait_seconds + 1
        self.logins = Lane(SharingThread("logins"), RADIUS_WAIT_SECONDS, answer_seconds)
        self.accounting = Lane(SharingThread("accounting"), RADIUS_WAIT_SECONDS, answer_seconds)
        self.other_radius = Lane(ThreadPoolExecutor(2, "radius"), RADIUS_WAIT_SECONDS)
        # M-Pesa never sends a callback again, so one is run however long it has waited.
        self.callbacks = Lane(SharingThread("callbacks"), None, answer_seconds)
        self.money = Lane(SharingThread("money", waiting_threads=2), wait_seconds, answer_seconds)
        self.signed_in = Lane(ThreadPoolExecutor(5, "signed-in"), wait_seconds)
        # These only read, so they never wait behind a request that waits for a lock.
        self.checks = Lane(ThreadPoolExecutor(1, "checks"), wait_seconds)
        self.public_pages = _public_lane("pages")
        self.public_forms = _public_lane("forms")

    def of(self, environ: dict[str, Any]) -> Lane:
        path, is_post = environ["PATH_INFO"], environ["REQUEST_METHOD"] == "POST"
        if path.startswith(("/api/v1/", "/v1/")) and "HTTP_AUTHORIZATION" in environ:
            if is_post and path == "/api/v1/radius/login":
                return self.logins
            if is_post and path == "/api/v1/radius/accounting":
                return self.accounting
            if path.startswith("/api/v1/radius/"):
                return self.other_radius
            return self.money if is_post and MONEY_PATHS.fullmatch(path) else self.signed_in
        if is_post and path.startswith("/callbacks/"):
            return self.checks if path.endswith("/validation") else self.callbacks
        if path in MONITORING_PATHS:
            return self.checks
        if _is_a_managers_page(path, environ.get("HTTP_COOKIE", "")):
            return self.signed_in
        return self.public_forms if is_post else self.public_pages


def _public_lane(name: str) -> Lane:
    threads = ThreadPoolExecutor(2, name)
    return Lane(threads, PUBLIC_WAIT_SECONDS, max_requests=512, max_requests_per_network=128)


def _is_a_managers_page(path: str, cookies: str) -> bool:
    """A made-up session costs one query here. Signing in hashes a password, so that is public."""
    is_admin = path.startswith(("/admin/", settings.STATIC_URL)) and path != SIGN_IN_PATH
    return is_admin and f"{settings.SESSION_COOKIE_NAME}=" in cookies
