"""Edges of an upgrade and a restore, and defaults that keep a caller's work from being lost."""

import asyncio
import json
import re

import pytest
from django.db import connection

from backups.contents import ID_GAP, backed_up_models, highest_value
from backups.older_releases import _renumber_new_rows
from core import clock
from tests.payments.statements.support import lists, run
from tests.support.api import ok
from tests.support.asgi import ask
from tests.support.console import Operator
from tests.support.submissions import pending
from tests.upgrades.released import Database, Release
from wallets.models import PaymentMethod
from webhooks.models import Endpoint
from xradius.front import Front
from xradius.startup import migrated
from xradius_client import TemporaryError
from xradius_client.errors import error_for

DISABLING = """
    INSERT INTO audit_log (tenant_id, actor_id, channel, action, subject_type, subject_id,
        subject, details, created_at)
    SELECT tenant_id, %s, 'api', 'webhook_endpoint.changed', 'endpoint', id,
        '', '{"enabled": false}', created_at
    FROM webhook_endpoints WHERE NOT whole_tenant
"""


def test_an_endpoint_that_an_owner_disabled_before_the_upgrade_stays_so(django_db_blocker):
    release, database = Release("0.1.0", connection.vendor), Database("0.1.0")
    try:
        with django_db_blocker.unblock(), database.as_default():
            with connection.cursor() as cursor:
                cursor.execute("UPDATE webhook_endpoints SET enabled = FALSE")
                cursor.execute(DISABLING, [release.ids["owner"]])
            with migrated():
                theirs = Endpoint.of(release.tenant).get(whole_tenant=False)
            answer = release.api("reseller").patch(f"webhook-endpoints/{theirs.id}", enabled=True)
    finally:
        database.drop()

    assert answer.status_code == 403


def test_an_older_backup_leaves_room_for_a_later_one_of_the_same_installation(world):
    """That installation's own upgrade gave the first ids of each new table to some tenant."""
    ok(world.api().post("payment-methods", name="bank"))
    in_backup = {
        model._meta.db_table: highest_value(model._base_manager) for model in backed_up_models()
    }
    nothing_taken = dict.fromkeys(in_backup, 0)
    del in_backup[PaymentMethod._meta.db_table]

    _renumber_new_rows(in_backup, nothing_taken)

    assert PaymentMethod.of(world.tenant).earliest("id").id > ID_GAP


@pytest.mark.parametrize("path", ["/api/v1/users/1/deposit", "/v1/submissions"])
def test_the_client_tries_again_when_its_body_stalled(path):
    answer = asyncio.run(ask(Front(), "POST", path, body=b"{", content_length="9"))

    assert answer.status == 408
    assert isinstance(error_for(408, json.loads(answer.content)), TemporaryError)


def test_the_export_form_starts_on_the_format_that_keeps_a_phones_zero(world):
    page = Operator(world.cashier).open("export_order").content.decode()

    assert re.search(r'<option value="xlsx"[^>]* selected', page)


def test_a_statement_finds_a_confirmed_credit_purchase(world):
    path = f"/v1/credits/purchase-intent/{pending(world).id}/confirm"
    ok(world.api().post(path, method="bank", reference="P1"))
    row = f"P1,{clock.now().date()},200,{world.reseller.username}"

    assert lists(run(world, row)) == {"matched": ["P1"]}
