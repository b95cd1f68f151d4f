"""The general ledger in the columns and sizes that Xero's import of manual journals takes."""

import csv
from collections import Counter
from datetime import datetime
from decimal import Decimal
from io import BytesIO
from zipfile import ZipFile

from books.tasks import make_exports
from tests.books.support import closing, on
from tests.support.api import ok, refusal
from tests.support.world import World

TEMPLATE = (
    "*Narration,*Date,Description,*AccountCode,*TaxRate,*Amount,"
    "TrackingName1,TrackingOption1,TrackingName2,TrackingOption2"
)


def files(world, **order):
    """The lines of each file."""
    export_id = ok(world.api().do("exports", kind="ledger", format="xero", **order))["id"]
    make_exports()
    response = world.api().get(f"exports/{export_id}/download")
    assert response["Content-Type"] == "application/zip"
    with ZipFile(BytesIO(response.getvalue())) as archive:
        return [archive.read(name).decode().splitlines() for name in archive.namelist()]


def test_each_file_has_the_template_whole_journals_and_at_most_300_lines(world):
    user = world.subscriber()
    plan = world.plan(duration=1, duration_unit="days")
    for month, day in [(month, day) for month in (5, 6) for day in range(1, 28)]:
        with on(day, 9, month=month):
            world.deposit(user, 7_25)
            world.activate(user, plan)
    with on(30):
        made, balances = files(world), closing(world)

    assert [(lines[0], len(lines) <= 300) for lines in made] == [(TEMPLATE, True)] * 2
    accounts, seen = Counter(), set()
    for lines in made:
        journals = Counter()
        for row in csv.DictReader(lines):
            day = datetime.strptime(row["*Date"], "%d %b %Y")  # noqa: DTZ007
            journals[row["*Narration"], day] += Decimal(row["*Amount"])
            accounts[row["Description"]] += Decimal(row["*Amount"])
            assert (row["*AccountCode"].isdigit(), row["*TaxRate"]) == (True, "Tax Exempt")
        assert (set(journals.values()), seen & journals.keys()) == ({0}, set())
        seen |= journals.keys()
    assert {name: amount for name, amount in accounts.items() if amount} == balances


def test_the_tax_rate_follows_the_country_unless_it_is_given(db):
    world = World(timezone="Europe/London")
    world.subscriber(balance=5_00)
    assert ",No VAT,5.00," in files(world)[0][1]
    assert ",Exempt (0%),5.00," in files(world, tax_rate="Exempt (0%)")[0][1]


def test_what_xero_could_not_take_is_refused(world):
    for api, order in [
        (world.api(), {"kind": "users", "format": "xero"}),
        (World(currency="KWD").api(), {"kind": "ledger", "format": "xero"}),
    ]:
        assert refusal(api.do("exports", **order)) == (400, "invalid")
        assert api.results("exports") == []
