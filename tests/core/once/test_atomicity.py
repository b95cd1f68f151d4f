"""An operation that fails after any one of its writes leaves no trace, and its key still works."""

from itertools import count

import pytest
from django.db import OperationalError, connection

from tenants.models import Tenant
from tests.support.api import ok, refusal
from tests.support.database import stored_rows
from tests.support.scenes import Scene, handlers, is_keyed, load_scenes
from webhooks.models import Endpoint


def by_card(world, plan, card):
    body = {"plan_id": plan.id, "pay_with": "card", "card_code": card.code}
    return Scene(f"users/{world.subscriber().id}/activation", set(), body)


def by_balance_card(world):
    return by_card(world, world.plan(), world.card(value=150_00))


def by_plan_card(world):
    plan = world.plan()
    return by_card(world, plan, world.card(plan=plan))


def balance_card(world):
    return Scene(
        "cards/redeem", set(), {"code": world.card().code, "user_id": world.subscriber().id}
    )


SCENES = [load_scenes()[route] for route, handler in handlers().items() if is_keyed(handler)]


class FailAfter:
    def __init__(self, writes):
        self.writes_left = writes

    def __call__(self, execute, statement, *rest):
        result = execute(statement, *rest)
        if statement.split()[0] in ("INSERT", "UPDATE", "DELETE", "WITH"):
            self.writes_left -= 1
            if self.writes_left == 0:
                if connection.vendor == "sqlite":  # which counts unread rows as a write in progress
                    rest[-1]["cursor"].fetchall()
                raise OperationalError("injected")
        return result


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("make_scene", [*SCENES, by_balance_card, by_plan_card, balance_card])
def test_a_failure_after_each_write_leaves_no_trace(world, make_scene):
    scene, api = make_scene(world), world.api()
    Endpoint.unscoped.create(tenant=world.tenant, manager=world.owner, url="http://x", secret="s")
    Tenant.objects.update(has_webhooks=True)
    before = stored_rows(world.tenant)

    for writes in count(1):
        failure = FailAfter(writes)
        with connection.execute_wrapper(failure):
            response = api.post(scene.path, **{scene.key_field: "k", **scene.body})
        if failure.writes_left > 0:
            break
        assert (refusal(response), response["Retry-After"]) == ((503, "timeout"), "1")
        assert stored_rows(world.tenant) == before

    assert writes > 1
    assert ok(response) and "Idempotent-Replayed" not in response
