from datetime import UTC, datetime

from core import clock
from tests.support.api import ok


def ids(api, query=""):
    return [line["id"] for line in api.results(f"journal?{query}")]


def test_a_line_names_both_of_its_sides(world):
    user = world.subscriber()
    world.deposit(user, 5_00, method="mpesa", reference="R1", note="hello", request_id="k")

    [line] = world.api().results("journal")

    assert line["source"] == {"type": "cash", "id": None}
    assert line["destination"] == {"type": "user", "id": user.id}
    shown = [line[field] for field in ("kind", "amount", "request_id", "reference", "note")]
    assert shown == ["deposit", "5.00", "k", "R1", "hello"]


def test_from_and_to_are_the_tenants_days_both_included(world):
    user, lines = world.subscriber(), []
    for day, hour in [(1, 20), (1, 21), (2, 20), (2, 21)]:  # Nairobi's midnight is 21:00 UTC
        with clock.fixed_at(datetime(2030, 5, day, hour, tzinfo=UTC)):
            lines.append(world.deposit(user, 1_00).id)

    assert ids(world.api(), "from=2030-05-02&to=2030-05-02") == lines[1:3]
    assert ids(world.api(), "to=2030-05-01T21:00:00Z") == lines[:2]


def test_each_role_sees_its_share_of_the_journal(world):
    mine, theirs = world.subscriber(of=world.reseller), world.subscriber(of=world.rival)
    funding = world.deposit(world.reseller, 9_00).id
    world.deposit(world.rival, 9_00)
    paid_in = world.deposit(theirs, 5_00, by=world.gateway).id
    sent = ok(world.api().do(f"users/{theirs.id}/transfer", amount=1, to_user_id=mine.id))
    back = ok(world.api().do(f"journal/{sent['journal_id']}/reversal"))
    about_mine = [
        sent["journal_id"],
        back["journal_id"],
        world.activate(mine, world.plan()).line_id,
    ]

    assert ids(world.api(world.reseller)) == [funding, *about_mine]
    assert ids(world.api(world.cashier)) == [paid_in, *about_mine]
    assert ids(world.api(world.gateway)) == [paid_in]
    assert ids(world.api(), f"user_id={mine.id}") == about_mine
    assert ids(world.api(), f"manager_id={world.reseller.id}&kind=deposit") == [funding]
