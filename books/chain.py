"""Gives each committed line the next position and its digest, after the fact.

A line's id cannot serve as its position: ids have gaps, and on PostgreSQL a lower one may commit
later. Numbering lines as they are written would make every deposit of a tenant wait for one row.
"""

from contextlib import suppress
from itertools import count, islice
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from books.models import Chain, ClosedDay, Link
from books.seals import SEALED_COLUMNS, first_digest, last_link, next_digest
from core.bulk_load import insert_rows
from core.db import write_transaction
from tenants.models import Tenant
from wallets.models import Line

LINES_AT_ONCE = 1000
ROUNDS_IN_A_REQUEST = 5

_CREATED_AT = list(SEALED_COLUMNS).index("created_at")

# A transaction that draws an id holds this lock on the sequence until it ends.
_TRANSACTIONS_WITH_IDS = """
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = (SELECT pg_get_serial_sequence(%s, 'id')::regclass)
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND mode = 'RowExclusiveLock' AND pid IS DISTINCT FROM pg_backend_pid()
"""


def lock_chain(tenant: Tenant) -> Chain:
    """In a transaction: lock the tenant's chain, creating it if needed. Lock any wallets first."""
    chains = Chain.of(tenant).select_for_update(no_key=True)
    for chain in chains:
        return chain
    Chain.unscoped.bulk_create([Chain(tenant=tenant)], ignore_conflicts=True)
    return chains.get()


def unchained_lines(tenant: Tenant, chain: Chain | None = None) -> QuerySet[Line]:
    chain = chain or Chain.of(tenant).first() or Chain()
    links = Link.unscoped.filter(line_id=OuterRef("id"), line_id__gt=chain.settled_id)
    return Line.of(tenant).filter(~Exists(links), id__gt=chain.settled_id)


def tenants_with_new_lines() -> QuerySet[Tenant]:
    """The tenants with lines to chain. A paused one's chain stays as it was in its backup."""
    settled = Chain.unscoped.filter(tenant=OuterRef("id")).values("settled_id")
    last = Line.unscoped.filter(tenant=OuterRef("id")).order_by("-id").values("id")[:1]
    tenants = Tenant.objects.filter(paused=False).alias(settled=Coalesce(settled, 0))
    return tenants.filter(settled__lt=last)


def extend_chain(tenant: Tenant) -> bool:
    """Chain the next committed lines, in order of id. Returns whether more may be waiting."""
    with write_transaction():
        chain = lock_chain(tenant)
        # These three reads must be in this order. A line with an id up to `highest` is then either
        # visible to the third, or belongs to a transaction that the second found.
        highest = Line.of(tenant).aggregate(id=Max("id", default=0))["id"]
        in_flight = _transactions_in_flight()
        lines = _next_lines(tenant, chain)

        _add_links(tenant, lines)
        is_full = len(lines) == LINES_AT_ONCE
        _advance_settled_id(
            chain, highest, in_flight, chained_to=lines[-1][0] if is_full else highest
        )
    return is_full


def catch_up(tenant: Tenant, *, rounds: int | None = ROUNDS_IN_A_REQUEST) -> None:
    """Chain what the worker has not reached yet. A read-only database is left as it is."""
    if tenant.paused or not unchained_lines(tenant).exists():
        return
    with suppress(DatabaseError):
        for _round in islice(count(), rounds):
            if not extend_chain(tenant):
                return


def _next_lines(tenant: Tenant, chain: Chain) -> list[tuple[Any, ...]]:
    # The ids are picked apart from the joins. PostgreSQL underrates how many lines are new, and
    # would otherwise join and sort the whole backlog in every round.
    ids = unchained_lines(tenant, chain).order_by("id").values("id")[:LINES_AT_ONCE]
    return list(
        Line.unscoped.filter(id__in=ids).order_by("id").values_list(*SEALED_COLUMNS.values())
    )


def _transactions_in_flight() -> set[str]:
    """The other transactions that have drawn a line's id. On SQLite there can be none."""
    if connection.vendor != "postgresql":
        return set()
    with connection.cursor() as cursor:
        cursor.execute(_TRANSACTIONS_WITH_IDS, [Line._meta.db_table])
        return {name for (name,) in cursor.fetchall()}


def _add_links(tenant: Tenant, lines: list[tuple[Any, ...]]) -> None:
    if not lines:
        return
    last = last_link(tenant)
    position, digest = (last.position, last.digest) if last else (0, first_digest(tenant))
    links = []
    for line in lines:
        position, digest = position + 1, next_digest(digest, line)
        links.append((tenant.id, position, line[0], digest))
    insert_rows(Link, ["tenant_id", "position", "line_id", "digest"], links)
    # If the clock was set back, lines may fall on closed days. Delete those days' stored totals.
    earliest = min(line[_CREATED_AT] for line in lines)
    ClosedDay.of(tenant).filter(ends_at__gt=earliest).delete()


def _advance_settled_id(chain: Chain, highest: int, in_flight: set[str], chained_to: int) -> None:
    """Advance `settled_id` to the highest id below which no line can still commit."""
    if not in_flight:
        chain.settled_id = max(chain.settled_id, chained_to)
    elif in_flight.isdisjoint(chain.awaited_transactions):
        chain.settled_id = max(chain.settled_id, min(chain.awaited_id, chained_to))
    if chain.awaited_id <= chain.settled_id:
        chain.awaited_id, chain.awaited_transactions = highest, sorted(in_flight)
    chain.save(update_fields=["settled_id", "awaited_id", "awaited_transactions"])
