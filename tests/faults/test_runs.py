"""Short forms of `make faults`, and proof that it can fail."""

import warnings

import pytest

from faults import upgrade
from faults.mix import OPERATIONS
from faults.run import Options, run
from faults.sabotage import DROP_CONSTRAINT, EARLY_ANSWER, SPLIT_COMMIT

KILLS = ("kill_node", "kill_node_process")
# tests/xradius/server checks a database that hangs, without the wait for a whole system.
DATABASE_FAULTS = ("drop_commit_replies", "crash_primary", "promote_standby", "lose_standby")
MONEY_MOVES = ("bulk_deposit", "deposit", "withdraw", "transfer", "fund_reseller", "activate")

on_sqlite = pytest.mark.only_on("sqlite")
on_postgresql = pytest.mark.only_on("postgresql")
with_pgbouncer = pytest.mark.needs("postgres", "pgbouncer")


def assert_promise_holds(database, faults, *, upgrade):
    result = run(
        Options(
            database, 1500, len(faults), clients=12, only=faults, upgrade=upgrade, bulk_share=0.5
        )
    )
    # The suite shares its cores, so only `make faults` holds every answer to a time.
    findings = [f"{each.rule}: {each.detail}" for each in result.findings if each.rule != "slow"]
    assert not findings, "\n".join(findings[:20])
    assert set(result.faults) == set(faults)
    assert {intent.operation for intent in result.history if intent.answers} == OPERATIONS
    assert any(attempt.status == 503 for intent in result.history for attempt in intent.attempts)
    assert {"webhooks", "prompts", "messages", "disconnects", "renewals"} <= set(+result.effects)
    assert result.web_memory_bytes > 30 << 20


def rules_broken(sabotage, fault, *, intents=500, faults=1, operations=MONEY_MOVES):
    options = Options(
        intents=intents,
        faults=faults,
        clients=12,
        bulk_share=0.5,
        upgrade=False,
        only=[fault],
        operations=operations,
        sabotage=sabotage,
    )
    return {finding.rule for finding in run(options).findings}


@on_postgresql
@with_pgbouncer
def test_nothing_is_lost_or_doubled_on_postgresql():
    assert_promise_holds("postgresql", KILLS + DATABASE_FAULTS, upgrade=False)


@on_sqlite
def test_nothing_is_lost_or_doubled_on_sqlite():
    """It begins on the last release, unless this is a shallow clone or an unpacked archive."""
    if not upgrade.has_release():
        warnings.warn(f"The upgrade was not tried. {upgrade.MISSING}", stacklevel=1)
    assert_promise_holds("sqlite", (*KILLS, "fill_disk"), upgrade=upgrade.has_release())


@on_postgresql
@with_pgbouncer
def test_harness_fails_without_the_unique_constraint():
    """A deposit also reads its key under the wallet's lock. The others have only the constraint."""
    operations = ("deposit", "withdraw", "transfer")
    broken = rules_broken(DROP_CONSTRAINT, "kill_worker", intents=600, operations=operations)
    assert {"doubled", "balance"} <= broken


@on_postgresql
@with_pgbouncer
def test_harness_fails_when_an_effect_commits_apart_from_its_record():
    assert {"balance", "reconcile"} <= rules_broken(SPLIT_COMMIT, "drop_commit_replies")


@on_postgresql
@with_pgbouncer
def test_harness_fails_when_a_shared_transaction_is_answered_before_its_commit():
    broken = rules_broken(
        EARLY_ANSWER, "kill_pgbouncer", intents=100, faults=4, operations=["deposit"]
    )
    assert {"lost", "balance"} <= broken
