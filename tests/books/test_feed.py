import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from threading import Event

import pytest
from django.core.management import CommandError, call_command
from django.db import connections, transaction

from books import chain
from books.models import Chain, Link
from books.seals import SEALED_COLUMNS, next_digest
from books.tasks import chain_lines
from core import triggers
from core.signals import series_opened
from tenants.models import Tenant
from tests.support.api import ok, refusal
from tests.support.world import World
from wallets.models import Line, Wallet


def feed(world, after=0):
    return [(row["position"], row["id"]) for row in world.api().results(f"feed?after={after}")]


def reconcile_command(capsys, *arguments):
    try:
        call_command("reconcile", "--json", *arguments)
    except SystemExit as stop:
        return stop.code, json.loads(capsys.readouterr().out)
    return 0, json.loads(capsys.readouterr().out)


@contextmanager
def held_open(work):
    """Does `work` in a transaction of another connection, which commits when the block ends."""
    worked, may_commit = Event(), Event()

    def hold():
        try:
            with transaction.atomic():
                work()
                worked.set()
                may_commit.wait()
        finally:
            worked.set()
            connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        holding = pool.submit(hold)
        worked.wait()
        try:
            yield
        finally:
            may_commit.set()
            holding.result()


def test_positions_count_from_one_for_each_tenant_a_page_at_a_time(world, monkeypatch):
    monkeypatch.setattr(chain, "LINES_AT_ONCE", 2)
    user, other, ids = world.subscriber(), World(), []
    for _ in range(5):
        other.subscriber(1_00)
        ids.append(world.deposit(user, 1_00).id)
    assert [chain_lines() for _ in range(4)] == [True, True, False, False]

    first = ok(world.api().get("feed?page_size=3"))
    second = ok(world.api().get(first["next"]))

    rows = [*first["results"], *second["results"]]
    assert [(row["position"], row["id"]) for row in rows] == list(enumerate(ids, start=1))
    assert (second["next"], second["series"], rows[0]["amount"]) == (None, 1, "1.00")
    assert feed(world, after=5) == []
    assert refusal(world.api().get("feed?after=6")) == (400, "unknown_position")
    assert not chain.tenants_with_new_lines().exists()


@pytest.mark.only_on("postgresql")
def test_a_line_that_commits_after_later_ones_is_neither_missed_nor_repeated(
    transactional_db, world
):
    slow, slower, quick = (world.subscriber() for _ in range(3))
    read = []

    def go_on():
        for _ in range(3):
            world.deposit(quick, 1_00)
            chain_lines()
            read.extend(feed(world, after=len(read)))

    with held_open(lambda: world.deposit(slower, 7_00)):
        go_on()
        with held_open(lambda: world.deposit(slow, 5_00)):
            go_on()
        go_on()
    go_on()

    ids = list(world.lines.values_list("id", flat=True))
    assert [position for position, _id in read] == list(range(1, 15))
    assert sorted(line_id for _position, line_id in read) == ids
    assert read[10] == (11, ids[0])
    assert Chain.unscoped.get().settled_id == ids[-1]


@pytest.mark.only_on("postgresql")
def test_the_search_for_new_lines_moves_on_while_some_transaction_is_always_open(
    transactional_db, world
):
    one, two, quick = (world.subscriber() for _ in range(3))
    with held_open(lambda: world.deposit(one, 1_00)):
        seen = world.deposit(quick, 1_00)
        chain_lines()
    with held_open(lambda: world.deposit(two, 1_00)):
        world.deposit(quick, 1_00)
        chain_lines()
        assert Chain.unscoped.get().settled_id == seen.id
    assert len(feed(world)) == 4


@pytest.mark.only_on("postgresql")
def test_a_deposit_does_not_wait_for_the_chain(transactional_db, world):
    user = world.subscriber(1_00)
    with held_open(lambda: chain.extend_chain(world.tenant)):
        assert ok(world.api().do(f"users/{user.id}/deposit", amount=1))["new_balance"] == "2.00"


def test_an_older_series_is_told_the_last_position_that_it_shares(world):
    user, tenant = world.subscriber(), world.tenant
    for tenant.series in (500, 900):
        world.deposit(user, 1_00)
        chain_lines()
        tenant.save()
        series_opened.send(sender=Tenant, tenant=tenant, previous_series=1)
    world.deposit(user, 1_00)

    answers = [world.api().get(f"feed?after=3&series={series}") for series in (1, 499, 500)]

    assert {refusal(answer) for answer in answers} == {(409, "series_changed")}
    assert [answer.json()["details"]["position"] for answer in answers] == [1, 1, 2]
    assert ok(world.api().get("feed?after=2&series=900"))["results"][0]["position"] == 3
    assert refusal(world.api().get("feed?series=901")) == (400, "unknown_series")


def test_the_recipe_of_a_digest_never_changes():
    line = dict.fromkeys(SEALED_COLUMNS) | {
        "id": 7,
        "created_at": datetime(2031, 6, 1, tzinfo=UTC),
        "amount": 100,
        "destination_balance": 0,
        "mistake": False,
        "note": "é",
    }
    text = (
        '["USD/2",{"amount":100,"created_at":"2031-06-01T00:00:00.000000+00:00",'
        '"destination_balance":0,"id":7,"note":"é"}]'
    )
    assert next_digest("USD/2", list(line.values())) == sha256(text.encode()).hexdigest()


def test_a_digest_can_be_worked_out_with_another_json_library():
    note = "".join(map(chr, [*range(1, 0x800), 0x2028, 0xFFFF, 0x1F600]))
    line = {"amount": 10**15, "mistake": True, "note": note}
    text = json.dumps(["USD/2", line], ensure_ascii=False, separators=(",", ":"))
    values = [line.get(name) for name in SEALED_COLUMNS]
    assert next_digest("USD/2", values) == sha256(text.encode()).hexdigest()


def change_amount(lines):
    Line.unscoped.filter(id=lines[2].id).update(amount=1, destination_balance=1)
    Wallet.unscoped.filter(id=lines[2].destination_id).update(balance=1)


def remove(lines):
    Line.unscoped.filter(id=lines[1].id).delete()
    Wallet.unscoped.filter(id=lines[1].destination_id).update(balance=0)


def remove_the_last(lines):
    remove(lines[1:])


def reorder(lines):
    Line.unscoped.filter(id=lines[0].id).update(id=lines[2].id + 1)


def backdate(lines):
    Line.unscoped.filter(id=lines[0].id).update(created_at=datetime(2020, 1, 1, tzinfo=UTC))


def swap_holders(lines):
    wallets = [Wallet.unscoped.filter(id=line.destination_id) for line in lines[:2]]
    spare = World().subscriber()
    Wallet.unscoped.filter(subscriber=spare).delete()
    wallets[0].update(subscriber=spare)
    wallets[1].update(subscriber=lines[0].subscriber_id)
    wallets[0].update(subscriber=lines[1].subscriber_id)


@pytest.mark.only_on("postgresql")
@pytest.mark.parametrize(
    "tamper", [change_amount, remove, remove_the_last, reorder, backdate, swap_holders]
)
def test_a_kept_seal_catches_a_rewrite_in_which_every_table_agrees(world, capsys, tamper):
    lines = [world.deposit(world.subscriber(), amount) for amount in (1_00, 2_00, 3_00)]
    only = "--tenant", world.tenant.slug
    seal = reconcile_command(capsys)[1]["seal"]
    assert seal == ok(world.api().get("reports/tax"))["seal"]
    assert reconcile_command(capsys, "--seal", seal)[0] == 0

    def checks(*arguments):
        found = reconcile_command(capsys, *only, *arguments)[1]["findings"]
        return {finding["check"] for finding in found} - {"guards"}

    triggers.remove()
    tamper(lines)
    assert "seals" in checks()
    Link.unscoped.all().delete()
    Chain.unscoped.all().delete()  # the command chains the rewritten lines afresh

    assert checks() == set()
    assert checks("--seal", seal) == {"seal"}


def test_a_seal_holds_after_more_trade_and_finds_its_own_tenant(world, capsys):
    world.subscriber(1_00)
    call_command("reconcile")
    seal = Link.unscoped.get().seal
    assert seal in capsys.readouterr().out
    world.subscriber(2_00), World().subscriber(3_00)

    status, result = reconcile_command(capsys, "--seal", f" {seal[:30]}\n{seal[30:].upper()}")

    assert (status, result["tenants"], result["seal"][:2]) == (0, [world.tenant.slug], "2-")
    assert reconcile_command(capsys, "--seal", f"9{seal}")[0] == 1
    with pytest.raises(CommandError, match="A seal is a position") as error:
        call_command("reconcile", "--seal", "nonsense")
    assert error.value.returncode == 2


def test_a_line_slipped_in_below_the_chain_is_a_finding(world, capsys):
    line = world.deposit(world.subscriber(), 1_00)
    Chain.unscoped.create(tenant=world.tenant, settled_id=line.id)
    [finding] = reconcile_command(capsys)[1]["findings"]
    assert (finding["check"], finding["id"], finding["what"]) == ("seals", line.id, "link")
