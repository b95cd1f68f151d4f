"""Compares work that is done together with the same work done one call after another."""

from django.db import transaction

from books.reconciliation import reconcile
from core.errors import DomainError
from core.shared_commits import ALONE
from tenants.models import Tenant
from tests.support.database import dump
from webhooks.models import Endpoint

# Ids are drawn afresh in each run. `reconcile` proves that the rows are linked rightly.
DRAWN = {"id", "line_id", "received_line_id", "activation_id", "previous_id", "uuid", "body"}


def listen(world):
    """Give the tenant a webhook endpoint, so that events are compared too."""
    whose = {"tenant": world.tenant, "manager": world.owner, "whole_tenant": True}
    Endpoint.unscoped.create(**whose, url="http://127.0.0.1:9", secret="s")
    Tenant.objects.update(has_webhooks=True)


def assert_same_as_alone(world, alone, together, calls):
    """Returns how many calls were shared. Those that were not must have left no trace."""

    def answer(result):
        if isinstance(result, DomainError):
            return result.reason
        return result.record.request_id, result.replay

    def left_behind():
        assert reconcile(world.tenant) == []
        tables = {
            table: sorted(repr({k: v for k, v in row.items() if k not in DRAWN}) for row in rows)
            for table, rows in dump(world.tenant).items()
        }
        transaction.set_rollback(True)
        return tables

    with transaction.atomic():
        shared = [pair for pair in zip(calls, together(calls), strict=True) if pair[1] is not ALONE]
        tables = left_behind()
    with transaction.atomic():
        assert [answer(alone(*call)) for call, _ in shared] == [answer(r) for _, r in shared]
        assert left_behind() == tables
    return len(shared)
