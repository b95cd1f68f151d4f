import csv
import io
from datetime import UTC, datetime
from uuid import UUID

import openpyxl
import pytest

from books.models import Export
from books.tasks import make_exports
from core import clock
from tenants.services import edit_manager
from tests.books.trade import trade
from tests.payments.support import pay
from tests.support.api import ok, refusal
from tests.support.console import Operator, text_of
from tests.support.world import World
from wallets.subscribers import edit_subscriber


def exported(api, kind, **details):
    export_id = ok(api.do("exports", kind=kind, **details))["id"]
    assert make_exports()
    return b"".join(api.get(f"exports/{export_id}/download").streaming_content)


def rows(api, kind, **details):
    text = exported(api, kind, **details).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_an_order_without_a_key_gets_one_that_replays(world):
    first = world.api().post("exports", kind="users")
    key = ok(first)["request_id"]
    again = world.api().post("exports", kind="users", format="csv", request_id=key)
    another = world.api().post("exports", kind="users")

    assert (first.status_code, again.status_code, str(UUID(key))) == (202, 200, key)
    assert again.json() == {**first.json(), "replay": True}
    assert (another.status_code, Export.of(world.tenant).count()) == (202, 2)


@pytest.mark.parametrize("kind", ["journal", "users", "activations"])
def test_an_export_holds_the_rows_that_its_maker_sees_in_the_api(world, kind):
    did = trade(world)
    trade(World())
    for manager in (world.owner, world.auditor, world.cashier, did.dealer, world.rival):
        api = world.api(manager)
        listed = [str(row["id"]) for row in api.results(kind)]
        assert [row["id"] for row in rows(api, kind)] == listed
        assert listed or manager == world.rival


def test_no_export_holds_a_secret_and_both_formats_have_every_row(world):
    did = trade(world)
    for kind, count in {"users": 3, "redemptions": 5, "activations": 8}.items():
        found = rows(world.api(), kind)
        book = openpyxl.load_workbook(io.BytesIO(exported(world.api(), kind, format="xlsx")))
        assert (len(found), book.active.max_row - 1) == (count, count)
        assert did.used.code not in str(found)
        assert did.ann.password not in str(found)
    assert rows(world.api(did.dealer), "redemptions") == []


def test_a_payment_has_a_reason_only_while_it_is_unassigned(world):
    pay(world, "R1")
    ok(world.api().do(f"payments/{pay(world, 'R2').id}/return"))

    shown = [(row["status"], row["reason"]) for row in rows(world.api(), "payments")]

    assert shown == [("unassigned", "no_subscriber"), ("returned", "")]


def test_a_line_has_exact_amounts_local_time_and_inert_text(db):
    world = World(currency="KWD")
    subscriber = world.subscriber(username="=cmd")
    with clock.fixed_at(datetime(2031, 3, 1, 22, 30, tzinfo=UTC)):
        world.deposit(subscriber, 10**14 - 1, method="mpesa", reference="007", note="@SUM(1)")

    [line] = rows(world.api(), "journal")

    assert line.items() >= {
        ("created_at", "2031-03-02T01:30:00+03:00"),
        ("amount", "99999999999.999"),
        ("currency", "KWD"),
        ("source_type", "cash"),
        ("destination", "'=cmd"),
        ("reference", "007"),
        ("made_by", "admin"),
        ("note", "'@SUM(1)"),
    }


def test_both_dates_are_included_and_are_the_tenants(world):
    subscriber = world.subscriber()
    for cents, (day, hour) in enumerate([(1, 20), (1, 21), (3, 20), (3, 21)], start=1):
        with clock.fixed_at(datetime(2031, 3, day, hour, tzinfo=UTC)):
            world.deposit(subscriber, cents)

    def amounts(start, end):
        return [r["amount"] for r in rows(world.api(), "journal", **{"from": start, "to": end})]

    assert amounts("2031-03-02", "2031-03-03") == ["0.02", "0.03"]
    assert amounts("2031-03-01T20:00:00Z", "2031-03-01T21:00:00Z") == ["0.01", "0.02"]
    backwards = {"from": "2031-03-03", "to": "2031-03-02"}
    assert refusal(world.api().do("exports", kind="journal", **backwards))[0] == 400


def test_a_reseller_is_not_told_the_name_of_one_who_moved_away(world):
    world.deposit(world.reseller, 10_00)
    subscriber = world.subscriber(of=world.reseller)
    world.deposit(subscriber, 5_00, by=world.reseller)
    edit_subscriber(world.actor(), subscriber.id, manager_id=world.rival.id, username="renamed")

    lines = rows(world.api(world.reseller), "journal")

    assert [line["made_by"] for line in lines] == ["", world.reseller.username]
    assert "renamed" not in str(lines)


def test_a_change_of_role_closes_earlier_exports(world):
    api = world.api(world.cashier)
    exported(api, "users")
    ready, waiting = Export.of(world.tenant).get().id, ok(api.do("exports", kind="users"))["id"]
    edit_manager(world.actor(), world.cashier.id, role="reseller")
    make_exports()

    assert api.get(f"exports/{ready}/download").status_code == 404
    assert ok(world.api().get(f"exports/{waiting}"))["status"] == "failed"


def test_the_form_previews_before_it_orders(world):
    world.subscriber(balance=1_00)
    cashier, fields = Operator(world.cashier), {"kind": "journal", "format": "xlsx"}

    assert "Rows 1 " in text_of(cashier.submit("export_order", **fields, step=""))
    assert not Export.of(world.tenant).exists()
    assert "Being made" in text_of(cashier.submit("export_order", **fields))
    make_exports()

    file = cashier.open("export_download", Export.of(world.tenant).get().id)
    sheet = openpyxl.load_workbook(io.BytesIO(b"".join(file.streaming_content))).active
    assert (sheet["D1"].value, sheet["D2"].value) == ("amount", 1)
