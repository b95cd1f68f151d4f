import pytest
from django.apps import apps
from django.db.models import Model

from tenants import audit
from tenants.models import AuditEntry, TenantOwned
from tests.support.api import ok
from tests.support.console import Operator, text_of


def log(manager, **filters):
    return text_of(Operator(manager).open("audit", **filters))


def test_an_auditor_is_not_told_a_tokens_name(world):
    path = f"managers/{world.gateway.id}/tokens"
    made = ok(world.api().post(path, name="till-at-kiosk"))
    world.api().call("DELETE", f"{path}/{made['id']}")
    for manager, is_told in [(world.owner, True), (world.auditor, False)]:
        assert ("till-at-kiosk" in log(manager)) is is_told
        assert ("till-at-kiosk" in world.api(manager).get("audit-log").text) is is_told


def test_a_change_shows_before_and_after_in_words(world):
    changes = {
        "role": "reseller",
        "credit_limit": 50,
        "enabled": False,
        "password": "a long secret",
    }
    ok(world.api().patch(f"managers/{world.cashier.id}", **changes))
    ok(world.api().patch(f"users/{world.subscriber().id}", manager_id=world.reseller.id))

    shown = log(world.auditor)

    assert "Role: from Cashier to Reseller" in shown
    assert "Credit limit: from 0.00 to 50.00" in shown
    assert "Enabled: from yes to no" in shown
    assert "Password: changed" in shown
    assert f"from none to {world.reseller.username}" in shown
    [entry] = ok(world.api().get("audit-log?action=manager.changed"))["results"]
    assert entry["before"] == {"role": "cashier", "credit_limit": "0.00", "enabled": True}
    assert entry["details"] == {**changes, "credit_limit": "50.00", "password": "changed"}


def test_no_secret_is_logged_as_an_old_value(world):
    path = f"users/{world.subscriber(password='first-secret').id}"
    ok(world.api().patch(path, password="second-secret"))
    made = ok(world.api().post("webhook-endpoints", url="https://a.invalid/first-secret"))
    ok(world.api().patch(f"webhook-endpoints/{made['id']}", url="https://b.invalid/second-secret"))
    assert "-secret" not in world.api().get("audit-log").text
    assert "from a.invalid to b.invalid" in log(world.owner)


@pytest.mark.parametrize(
    ("typed", "action"),
    [("signed in", "signed_in"), ("Locked Out", "locked_out"), ("manager.signed_in", "signed_in")],
)
def test_the_filter_matches_the_words_that_are_shown(world, typed, action):
    audit.record(world.actor(), f"manager.{action}", world.cashier)
    shown = log(world.auditor, action=typed)
    assert f"Manager {action.replace('_', ' ')}" in shown
    assert "Manager created" not in shown


def test_no_table_leaves_the_naming_of_its_rows_to_django():
    tables = [table for table in apps.get_models() if issubclass(table, TenantOwned)]
    assert [table.__name__ for table in tables if table.__str__ is Model.__str__] == []


def test_a_line_is_named_in_words_also_in_an_entry_of_an_older_release(world):
    line = world.deposit(world.subscriber(), 5_00)
    audit.record(world.actor(), "duplicate.dismissed", line)
    older = AuditEntry.of(world.tenant).latest("id")
    assert older.subject == f"Journal line {line.id}"
    older.pk, older.subject = None, f"Line object ({line.id})"
    older.save()
    assert log(world.auditor).count(f"Journal line {line.id}") == 2
