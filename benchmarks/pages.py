"""The pages that `benchmarks.console` opens, and how each is timed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from statistics import median
from time import perf_counter

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from cards.models import Batch, Card
from core import clock
from tenants.actors import Actor
from tenants.models import Manager
from wallets.models import Kind, Line, Subscriber
from web.pages.base import url
from web.pages.registry import PAGES

BUDGET_MS = 300
BUDGETS_MS = {"duplicates": 1000}  # it compares every reference in the journal
RUNS = 5
USERNAMES = ("admin", "cashier", "reseller0")


@dataclass(frozen=True, slots=True)
class Timing:
    queries: int
    first_ms: float
    median_ms: float


def addresses(actor: Actor) -> Iterator[tuple[str, str]]:
    """Every page in the actor's menus, then searches, filters and the pages of single things."""
    reverse("admin:index")  # mounting the site is what registers its pages
    for name, page in PAGES.items():
        if page.menu and page.allows(actor):
            yield name, url(name)
    subscriber = Subscriber.visible_to(actor).latest("id")
    line = Line.of(actor.tenant).filter(subscriber=subscriber).latest("id")
    searches = {
        "a username": subscriber.username,
        "everyone": "user",
        "nobody": "zzzz",
        "a phone": subscriber.phone,
        "a phone's end": subscriber.phone[-6:],
        "a name and 0722": f"{subscriber.username} 0722",
        "a code": Card.of(actor.tenant).latest("id").code,
        "a reference": Line.of(actor.tenant).exclude(reference="").latest("id").reference,
        "a request id": line.request_id,
        "a serial": Card.of(actor.tenant).latest("id").serial,
    }
    for what, words in searches.items():
        yield f"search for {what}", url("search", q=words)
    yield "subscriber", url("subscriber", subscriber.id)
    yield "receipt", url("line", line.id)
    if PAGES["journal"].allows(actor):
        long_ago = (clock.now() - timedelta(days=300)).date()
        yield "journal, long ago", url("journal", last_day=long_ago)
        yield "journal, a rare kind", url("journal", kind=Kind.REFUND)
    if batch := Batch.visible_to(actor).order_by("-count").first():
        yield "batch", url("batch", batch.id)
    if actor.sees_everything:
        reseller = Manager.of(actor.tenant).get(username="reseller0")
        yield "manager", url("manager", reseller.id)


def time_pages(slug: str, username: str, runs: int) -> dict[str, Timing]:
    manager, client = Manager.unscoped.get(tenant__slug=slug, username=username), Client()
    client.force_login(manager)
    return {name: _time(client, address, runs) for name, address in addresses(Actor.of(manager))}


def _time(client: Client, address: str, runs: int) -> Timing:
    times_ms = []
    for _ in range(runs):
        with CaptureQueriesContext(connection) as queries:
            started = perf_counter()
            response = client.get(address, follow=True)
            times_ms.append((perf_counter() - started) * 1000)
        if response.status_code != 200 or response.wsgi_request.path == url("login"):
            raise SystemExit(f"{address} answered {response.status_code}, or asked to sign in.")
    return Timing(len(queries), times_ms[0], median(times_ms))


def compare(small: str, large: str) -> bool:
    """Print the large tenant's timings, and return whether all of them will do."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")  # as autovacuum would have, over the year
    failures = 0
    print(f"{'':<10} {'page':<26} {'queries':>8} {'(small)':>8} {'first ms':>9} {'median ms':>10}")
    for username in USERNAMES:
        few = time_pages(small, username, runs=1)
        for name, timing in time_pages(large, username, RUNS).items():
            is_slow = timing.median_ms >= BUDGETS_MS.get(name, BUDGET_MS)
            failed = is_slow or timing.queries > few[name].queries
            failures += failed
            print(
                f"{username:<10} {name:<26} {timing.queries:>8} {few[name].queries:>8} "
                f"{timing.first_ms:>9.0f} {timing.median_ms:>10.0f}{'  FAILS' if failed else ''}"
            )
    return not failures
