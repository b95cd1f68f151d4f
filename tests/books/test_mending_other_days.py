"""A day's own money stands apart from the mending of earlier days' mistakes."""

import csv
import importlib
from io import BytesIO

from django.apps import apps
from openpyxl import load_workbook

from books.models import ClosedDay
from books.reconciliation import reconcile
from tests.books.support import exported, on, report, work
from tests.payments.support import pay
from tests.support.api import ok
from tests.support.console import Operator, text_of


def correct(world, line_id, amount, user):
    answer = world.api().do(f"journal/{line_id}/correction", amount=amount, user_id=user.id)
    return ok(answer)["journal_id"]


def mend_yesterday(world, *, counted=None):
    """6,000 was typed for 600 on 1 June. The 2nd takes 1,000, and corrects that."""
    user = world.subscriber()
    with on(1, 9):
        wrong = world.deposit(user, 6000_00, by=world.cashier)
        if counted:
            ok(world.api(world.cashier).do("shifts/close", counted=counted))
    with on(2, 9):
        world.deposit(user, 1000_00, by=world.cashier)
        return user, correct(world, wrong.id, 600, user)


def figures(world, day):
    takings = report(world, "takings", day)
    return takings["day_net"], takings["mended"], takings["net"]


def test_pages_show_todays_money_apart_from_the_mending_of_yesterday(world):
    mend_yesterday(world, counted=600)
    with on(2, 10):
        cashier, owner = Operator(world.cashier), Operator(world.owner)
        takings, home = text_of(cashier.open("takings")), text_of(cashier.open("index"))
        dashboard = text_of(owner.open("index"))

    for page in (takings, home):
        assert "Taken $1,000.00 Paid out $0.00 Net $1,000.00 Of which cash $1,000.00" in page
        assert "cash 1 $1,000.00 $0.00 $1,000.00 $0.00" in page
        assert "Mending of other days" in page and "cash -$5,400.00 $5,400.00" in page
    assert takings.count("Mends 1 Jun 2031") == 2
    assert "Money taken $1,000.00 Today Mending of other days: -$5,400.00" in dashboard
    assert "30 days $1,600.00" in dashboard


def test_the_api_and_the_files_keep_their_net_and_split_it(world):
    mend_yesterday(world)
    with on(4):
        computed = report(world, "takings", "2031-06-02")
        work()
        assert report(world, "takings", "2031-06-02") == computed
        assert figures(world, "2031-06-02") == ("1000.00", "-5400.00", "-4400.00")
        assert figures(world, "2031-06-01") == ("6000.00", "0.00", "6000.00")
        file = Operator(world.owner).open("month_end_workbook", month="2031-06").getvalue()
        journal = csv.DictReader(exported(world, kind="journal").splitlines())
        assert reconcile(world.tenant) == []

    sheet = load_workbook(BytesIO(file))["Mending of other days"]
    assert list(sheet.values)[1] == ("2031-06-02", 1000, -5400, -4400)
    assert [row["mistake"] for row in journal] == ["false", "false", "true", "true"]


def test_a_mending_belongs_to_the_day_of_the_first_mistake_and_a_payout_to_its_own(world):
    user, correction = mend_yesterday(world)
    with on(1, 9):
        payment = pay(world, "TEST", 50_00)
    with on(2, 10):
        again = correct(world, correction, 60, user)
        correct(world, world.deposit(user, 90_00).id, 9, user)
        ok(world.api().do(f"payments/{payment.id}/void"))
        assert figures(world, "2031-06-02")[:2] == ("1009.00", "-5990.00")
        ok(world.api().do(f"journal/{again}/reversal"))
        assert figures(world, "2031-06-02")[:2] == ("949.00", "-5990.00")


def test_the_upgrade_has_the_days_since_a_mending_added_up_again(world):
    mend_yesterday(world)
    with on(4):
        work()
    migration = importlib.import_module("books.migrations.0006_fill_in_drawers_and_mendings")

    migration.forget_stale_totals(apps, None)

    assert [kept.day.day for kept in ClosedDay.of(world.tenant)] == [1]
