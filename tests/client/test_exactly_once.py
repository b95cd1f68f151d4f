"""A bad network and a dying client, with the intent store and without it."""

import json
import os
import sys
from collections import Counter, defaultdict
from pathlib import Path

from faults.proxy import Fate, Proxy
from tests.support.node import ROOT, Process, eventually, manage
from xradius_client import IntentStore

ODDS = {Fate.DROP_REQUEST: 0.1, Fate.DROP_REPLY: 0.15, Fate.DELAY_REQUEST: 0.05}


def payer(proxy, token, payments, *store):
    script = Path(__file__).with_name("payer.py")
    in_dollars = [(user_id, f"{cents // 100}.{cents % 100:02}") for user_id, cents in payments]
    command = [sys.executable, script, proxy.url, token, json.dumps(in_dollars), *store]
    return Process(command, os.environ | {"PYTHONPATH": str(ROOT / "client/src")})


def finish(run):
    """The journal ids that the payer was told of."""
    with run:
        assert run.process.wait(timeout=900) == 0
        return json.loads(run.output.splitlines()[-1])


def booked(world):
    """The ids of the journal's lines, by payment."""
    lines = defaultdict(list)
    for *payment, id_ in world.lines.values_list("destination__subscriber_id", "amount", "id"):
        lines[tuple(payment)].append(id_)
    return lines


def test_1000_intents_take_effect_1000_times_where_minted_keys_over_credit(node, world, tmp_path):
    token, store = world.token(world.gateway), tmp_path / "intents.sqlite3"
    subscribers, victim = [world.subscriber() for _ in range(10)], world.subscriber()
    payments = [(subscribers[n % 10].id, 100 + n) for n in range(1000)]
    control = [(victim.id, 100 + n) for n in range(200)]
    left_open = 0

    with Proxy(node.port, seed=5, odds=ODDS, delay_seconds=0.02) as proxy:
        for _ in range(6):
            goal = world.lines.count() + 100
            with payer(proxy, token, payments, store) as run:
                eventually(
                    lambda goal=goal, run=run: (
                        world.lines.count() >= goal or run.process.poll() is not None
                    ),
                    seconds=900,
                )
                assert run.process.poll() in (None, 0)
            left_open += len(IntentStore(store).pending())
        told = finish(payer(proxy, token, payments, store))
        fates = Counter(proxy.fates)
        finish(payer(proxy, token, control))

    assert min(fates[Fate.DROP_REQUEST], fates[Fate.DROP_REPLY]) > 50
    assert left_open > 0, "no kill fell between saving an intent and recording its outcome"
    lines = booked(world)
    assert [lines.pop(payment) for payment in payments] == [[id_] for id_ in told]
    assert sum(map(world.balance, subscribers)) == sum(cents for _, cents in payments)
    assert IntentStore(store).pending() == []

    assert lines.keys() == set(control)
    assert world.balance(victim) > sum(cents for _, cents in control)
    doubled = [ids for ids in lines.values() if len(ids) > 1]
    report = manage("find_duplicates", "--tenant", world.tenant.slug, "--json")
    assert report.returncode == 1, report.stderr
    suspects = [suspect["journal_ids"] for suspect in json.loads(report.stdout)["suspects"]]
    assert sorted(suspects) == sorted(doubled)
    print(f"{dict(fates)}; {left_open} left open by kills; control: {len(doubled)} doubled")
