"""Compiled queries and quick writes give what the ORM gives."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.db.models import Q

from activations.models import Plan
from core import clock
from core.rows import insert_new, new_row, update_rows
from core.sql import MAX_PREPARED_LIST_LENGTH, compiled, run
from tenants.models import AuditEntry, Manager
from tests.support.world import World
from wallets.models import Line, Subscriber

AWKWARD = 'Zoë\'s "$1" 100%s \\x00 \\ ;\t{a,b} \U0001f600 NULL'


def lines_of(tenant, subscriber_ids, amounts, since):
    lines = Line.of(tenant).filter(Q(subscriber_id__in=subscriber_ids) | Q(amount__in=amounts))
    lines = lines.filter(created_at__gte=since, kind__startswith="dep").order_by("id")
    return Line.marking_undone(lines).select_related("subscriber", "source")


def shown(lines):
    def columns(row):
        return row and {name: value for name, value in vars(row).items() if name != "_state"}

    return [(columns(line), columns(line.subscriber), columns(line.source)) for line in lines]


def test_a_compiled_query_follows_its_arguments(world):
    quick, other = compiled(lines_of), World()
    ids = [world.subscriber(balance=n + 1, password="Zoë").id for n in range(5)]
    other.subscriber(balance=1)
    now, day = clock.now(), timedelta(days=1)
    many = [*range(10**12, 10**12 + MAX_PREPARED_LIST_LENGTH), ids[0]]

    for arguments, count in [
        ((world.tenant, ids[:3], {5}, now - day), 4),
        ((world.tenant, [], {1}, now - day), 1),
        ((world.tenant, many, [], now - day), 1),
        ((world.tenant, ids, [], now + day), 0),
        ((world.tenant, [], set(), now - day), 0),
        ((other.tenant, ids, [1], now - day), 1),
    ]:
        found = quick(*arguments)
        assert (shown(found), len(found)) == (shown(lines_of(*arguments)), count)


def test_text_stays_text(db):
    assert run("SELECT CAST(%s AS TEXT), '%%' WHERE 'b' IN (%s)", AWKWARD, ["a", "b", AWKWARD]) == [
        (AWKWARD, "%")
    ]


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (Subscriber, {"password": AWKWARD, "full_name": AWKWARD, "ip_address": "192.0.2.7"}),
        (Manager, {"commission_percent": Decimal("12.50"), "credit_limit": 2**62}),
        (Plan, {"price": 1, "duration": 1, "sold_by": [AWKWARD], "router_ids": [1]}),
        (AuditEntry, {"subject_id": 1, "details": {AWKWARD: [None, 1.5, True]}}),
    ],
)
def test_quick_writes_store_what_the_orm_stores(world, model, columns):
    at = datetime(2031, 3, 4, 5, 6, 7, 89, UTC).astimezone(world.tenant.zone)
    columns = {**columns, "created_at": at}
    by_orm = model.unscoped.create(tenant=World().tenant, **columns)
    inserted = [
        new_row(model, tenant=tenant, **columns) for tenant in (world.tenant, World().tenant)
    ]

    insert_new(inserted)
    if not model.append_only:
        update_rows(inserted)

    def stored(row):
        return {
            **model.unscoped.values().get(id=row.id, tenant=row.tenant),
            "id": 0,
            "tenant_id": 0,
            "pay_token": "",  # which is random
        }

    assert [stored(row) for row in inserted] == [stored(by_orm)] * 2


def test_an_update_can_clear_a_column_and_leaves_the_others(world):
    first, second = world.subscriber(of=world.reseller), world.subscriber(of=world.reseller)
    first.manager_id, first.full_name = None, "Not stored"

    update_rows([first], "manager_id")

    rows = Subscriber.of(world.tenant).order_by("id").values_list("manager_id", "full_name")
    assert list(rows) == [(None, ""), (world.reseller.id, second.full_name)]


def test_new_rows_share_no_default(db):
    assert new_row(Plan).router_ids is not new_row(Plan).router_ids


@pytest.mark.only_on("postgresql")
def test_only_short_statements_of_ours_are_prepared(world):
    for length in [*range(1, 2 * MAX_PREPARED_LIST_LENGTH), 10**4]:
        run(
            "SELECT 'counted' WHERE 1 IN (%s)",
            [10**n for n in range(12)][:length] + [1] * (length - 12),
        )
        Subscriber.unscoped.filter(username="counted").exists()

    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_prepared_statements WHERE statement ~ 'counted'")
        assert cursor.fetchone() == (6,)  # for 1, 2, 4, 8, 16 and 32 values
