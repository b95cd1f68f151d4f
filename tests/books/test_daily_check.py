"""The command, the worker's nightly run, and what the owner sees of them."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command

from books.models import Reconciliation
from books.tasks import reconcile_daily
from core import clock
from core.checks import MAX_FINDINGS_PER_CHECK
from core.jobs import recover_from_clock_jump
from tenants.models import Tenant
from tests.support.api import ok
from tests.support.console import Operator, text_of
from tests.support.world import World
from wallets.models import Wallet

EVENING = datetime(2031, 3, 1, 18, tzinfo=UTC)
THREE_IN_NAIROBI = datetime(2031, 3, 2, 0, tzinfo=UTC)


def damage(world):
    wallet = world.subscriber(balance=10_00).wallet
    Wallet.of(world.tenant).filter(id=wallet.id).update(balance=99_00)
    return wallet


def worked_at(instant):
    with clock.fixed_at(instant):
        return reconcile_daily()


def command(capsys, *arguments):
    try:
        call_command("reconcile", *arguments)
    except SystemExit as stop:
        return stop.code, capsys.readouterr().out
    return 0, capsys.readouterr().out


def test_the_command_checks_every_tenant_unless_one_is_named(world, capsys):
    wallet, clean = damage(world), World().tenant

    status, output = command(capsys, "--json")
    clean_status, clean_output = command(capsys, "--json", "--tenant", clean.slug)

    row = {"tenant": world.tenant.slug, "check": "balances", "table": "wallets", "id": wallet.id}
    finding = {**row, "what": "balance", "expected": "10.00", "found": "99.00"}
    result = json.loads(output)
    assert (status, result["ok"], result["findings"]) == (1, False, [finding])
    assert (clean_status, json.loads(clean_output)["ok"]) == (0, True)
    assert "has 1 finding" in text_of(Operator(world.owner).open("index"))


def test_the_command_cannot_run_for_an_unknown_tenant(world):
    with pytest.raises(CommandError) as error:
        call_command("reconcile", "--tenant", "nobody")
    assert error.value.returncode == 2


def test_wide_damage_gives_a_bounded_table_that_says_so(world, capsys):
    for _ in range(MAX_FINDINGS_PER_CHECK + 1):
        world.subscriber()
    Wallet.of(world.tenant).update(balance=7_77)

    status, output = command(capsys)

    assert (status, output.count("7.77")) == (1, MAX_FINDINGS_PER_CHECK)
    assert f"stops after {MAX_FINDINGS_PER_CHECK}" in output


def test_the_worker_checks_once_a_night_on_the_tenants_clock(world):
    second, day = timedelta(seconds=1), timedelta(days=1)
    night = THREE_IN_NAIROBI
    instants = [EVENING, night - second, night, night + day - second]
    assert [worked_at(instant) for instant in instants] == [False, False, True, False]
    wallet = damage(world)

    assert worked_at(night + day)

    last = Reconciliation.of(world.tenant).get()
    assert (last.checked_at, [f["id"] for f in last.findings]) == (night + day, [wallet.id])


def test_the_worker_leaves_a_paused_tenant_alone(world):
    worked_at(EVENING)
    Tenant.objects.update(paused=True)

    assert not worked_at(THREE_IN_NAIROBI)
    assert "paused" in text_of(Operator(world.owner).submit("reconcile"))


def test_the_owner_asks_for_a_check_and_sees_its_findings(world):
    owner, wallet = Operator(world.owner), damage(world)
    assert "not been checked yet" in text_of(owner.open("index"))

    assert "Checking now" in text_of(owner.submit("reconcile"))
    assert (reconcile_daily(), reconcile_daily()) == (True, False)

    page = text_of(owner.open("reconcile"))
    assert f"wallets {wallet.id} balances balance 10.00 99.00" in page
    assert "Checking now" not in page
    assert "finding" not in text_of(Operator(world.cashier).open("index"))


def test_the_dashboard_warns_when_the_nightly_check_has_stopped(world):
    worked_at(EVENING)
    worked_at(THREE_IN_NAIROBI)

    def dashboard(days_later):
        with clock.fixed_at(THREE_IN_NAIROBI + timedelta(days=days_later)):
            return text_of(Operator(world.owner).open("index"))

    said = [("in order" in text, "is late" in text) for text in map(dashboard, [1, 2, -1])]
    assert said == [(True, False), (False, True), (False, True)]


def test_the_nightly_check_recovers_when_the_clock_has_jumped_a_year_and_come_back(world):
    worked_at(EVENING)
    assert worked_at(EVENING + timedelta(days=365))
    wallet = damage(world)

    with clock.fixed_at(EVENING):
        assert ok(world.api().get("reconciliation"))["status"] == "stale"
        recover_from_clock_jump(Reconciliation)
        assert reconcile_daily()
        last = ok(world.api().get("reconciliation"))
    assert (last["status"], [f["id"] for f in last["findings"]]) == ("findings", [wallet.id])


def test_a_check_is_asked_for_and_read_through_the_api(world):
    api = world.api(world.auditor)
    world.subscriber(1_00)
    assert ok(api.get("reconciliation"))["status"] == "unchecked"
    assert api.post("reconciliation").json()["asked_at"]
    reconcile_daily()
    assert {"status": "ok", "asked_at": None}.items() <= ok(api.get("reconciliation")).items()
