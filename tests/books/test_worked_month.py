"""The month that docs/guide/books.md works through by hand. The figures are read from that page."""

import csv
from collections import Counter
from datetime import date
from decimal import Decimal
from io import BytesIO
from pathlib import Path

import pytest
from openpyxl import load_workbook
from pypdf import PdfReader

from books.reconciliation import reconcile
from tests.books.support import closing, exported, hledger, hledger_balances, on, report, work
from tests.support.api import ok
from tests.support.console import Markup, Operator, text_of

JUNE = "2031-06-01", "2031-06-30"


def documented(first_heading):
    """The rows of the manual's table that starts with a heading."""
    text = (Path(__file__).parents[2] / "docs/guide/books.md").read_text()
    _before, table = text.split(f"\n| {first_heading} |")
    lines = table.partition("\n\n")[0].splitlines()[2:]
    return [[cell.strip(" `*") for cell in line.strip("|").split("|")] for line in lines]


@pytest.fixture
def june(world):
    owner, cleo = world.api(), world.api(world.cashier)
    rita = world.manager("reseller", commission_percent=10)
    amina, ben, dana = (world.subscriber(username=name) for name in ("amina", "ben", "dana"))
    ok(owner.patch("tenant", tax_percent=25))
    home, pro = world.plan(name="Home", price=75_00), world.plan(name="Pro", price=150_00)

    def buy(api, who, plan, pay_with="wallet", **terms):
        return ok(api.do(f"users/{who.id}/activation", plan_id=plan.id, pay_with=pay_with, **terms))

    with on(1):
        world.deposit(rita, 500_00, method="mpesa", reference="M1")
        ritas = world.cards(4, value=25_00, by=rita, expires_at=date(2031, 6, 20))
        own = world.cards(10, value=25_00, expires_at=date(2031, 6, 20))
        buy(cleo, amina, home, "manager")
    with on(6):
        ok(cleo.do(f"card-batches/{own[0].batch_id}/sale", first_position=1, last_position=4))
        for card in own[:3]:
            ok(cleo.do("cards/redeem", code=card.code, user_id=ben.id))
        buy(cleo, ben, home)
    with on(11):
        world.deposit(amina, 100_00, by=world.cashier, method="M-Pesa", reference="M2")
        buy(cleo, amina, pro, replace_plan=True, credit_unused=True)
    with on(16):
        sale = world.activate(world.subscriber(of=rita), home, by=rita)
    with on(17):
        ok(owner.do(f"activations/{sale.id}/refund"))
    with on(21):
        paid = ok(owner.do("payments", method="card", reference="C1", amount=150, account="dana"))
        buy(cleo, dana, pro)
    with on(26):
        ok(owner.do(f"payments/{paid['payment_id']}/return"))
    with on(27):
        ok(owner.do("payments", method="mpesa", reference="M3", amount=30, account="nobody"))
    with on(28):
        for cards in (own, ritas):
            ok(owner.do(f"card-batches/{cards[0].batch_id}/write-off"))
    with on(30, 18):
        ok(cleo.do("shifts/close", counted=170))
    with on(3, month=7):
        yield {home.id: "Home", pro.id: "Pro"}


def test_every_figure_of_the_manual_is_what_the_reports_give(world, june):
    def check():
        accounts = report(world, "trial-balance", *JUNE)["accounts"]
        moved = [row for row in accounts if Decimal(row["debit"]) or Decimal(row["credit"])]
        assert [[r["account"], r["debit"], r["credit"], r["closing"]] for r in moved] == [
            row[:4] for row in documented("Ledger account")
        ]
        revenue = report(world, "revenue", *JUNE)
        assert [
            [june.get(r.get("plan_id"), "In all"), r["sold"], r["earned"], r["deferred_closing"]]
            for r in [*revenue["by_plan"], revenue]
        ] == [row[:4] for row in documented("Plan")]
        [rate] = report(world, "tax", *JUNE)["by_rate"]
        assert [rate["net"], rate["tax"], rate["gross"]] == documented("At 25%")[-1][1:]
        taken = Counter()
        for row in report(world, "takings", *JUNE)["results"]:
            taken.update({(row["method"], n): Decimal(row[n]) for n in ("taken", "paid_out")})
            taken[row["method"], "over_short"] += Decimal(row["over_short"])
        assert taken == {
            (method, name): Decimal(figure)
            for method, *figures in documented("Method")
            for name, figure in zip(("taken", "paid_out", "over_short"), figures, strict=True)
        }

    check()
    work()  # from here on, the days are closed
    check()
    july = report(world, "revenue", "2031-07-01", "2031-07-31")
    assert (july["deferred_opening"], july["earned"], july["sold"]) == ("130.00", "130.00", "0.00")
    assert reconcile(world.tenant) == []


@pytest.mark.only_on("sqlite")
@pytest.mark.needs("hledger")
@pytest.mark.parametrize("days", [JUNE, ("2031-06-12", "2031-08-02"), (None, "2031-07-02")])
def test_hledger_accepts_the_ledger_and_computes_the_same_balances(world, june, days):
    ok(world.api().patch("account-codes", codes={"tax_owed": "VAT: out, type: A"}))
    period = {end: day for end, day in zip(("from", "to"), days, strict=True) if day}
    journal = exported(world, kind="ledger", format="journal", **period)

    assert hledger_balances(journal) == closing(world, *days)
    assert hledger(journal, "check", "ordereddates").returncode == 0
    assert "tax_owed" in hledger(journal, "balancesheet").stdout.partition("Liabilities")[2]
    entries = journal.split("\n\n")
    tampered = "\n\n".join(entry for entry in entries if not entry.startswith("2031-06-27"))
    assert "balance assertion" in hledger(tampered, "check").stderr


@pytest.mark.only_on("sqlite")
def test_manual_journals_balance_under_the_owners_codes(world, june):
    api = world.api()
    ok(api.patch("account-codes", codes={"money:mpesa": "091", "earned_revenue": "=200"}))
    assert api.patch("account-codes", codes={"tax_owed": "1", "nonsense": "2"}).status_code == 400
    text = exported(world, kind="ledger", format="csv", **{"from": JUNE[0], "to": JUNE[1]})

    journals, accounts, codes = Counter(), Counter(), {}
    for row in csv.DictReader(text.splitlines()):
        amount = Decimal(row["debit"]) - Decimal(row["credit"])
        journals[row["journal"]] += amount
        accounts[row["account"]] += amount
        codes[row["account"]] = row["account_code"]
    assert set(journals.values()) == {0}
    assert {name: amount for name, amount in accounts.items() if amount} == closing(world, *JUNE)
    assert [codes[n] for n in ("money:mpesa", "earned_revenue", "tax_owed")] == [
        "091",
        "'=200",
        "2500",
    ]


def test_invoices_credit_notes_and_payments_are_exported(world, june):
    invoices, notes, payments = (
        list(csv.DictReader(exported(world, kind=kind).splitlines()))
        for kind in ("invoices", "credit_notes", "payments")
    )
    first = {name: invoices[0][name] for name in ("number", "buyer", "net", "tax", "credited")}
    assert first == {
        "number": "1",
        "buyer": "amina",
        "net": "60.00",
        "tax": "15.00",
        "credited": "50.00",
    }
    assert (len(invoices), [note["total"] for note in notes]) == (5, ["50.00", "75.00"])
    assert [(p["reference"], p["status"], p["returned"]) for p in payments] == [
        ("C1", "returned", "150.00"),
        ("M3", "unassigned", "0.00"),
    ]
    assert exported(world, by=world.rival, kind="invoices").count("\n") == 1
    assert world.api(world.cashier).do("exports", kind="ledger").status_code == 403
    assert world.api().do("exports", kind="users", format="journal").status_code == 400


@pytest.mark.only_on("postgresql")
def test_the_month_end_page_its_files_and_the_lines_behind_each_figure(world, june):
    auditor = Operator(world.auditor)
    page = auditor.open("month_end")
    text = text_of(page)
    assert "1 payment waits in suspense $30.00" in text
    assert "Earned $190.00" in text and "Home $0.00 $80.00 $70.00 $10.00" in text
    assert report(world, "tax", *JUNE)["seal"] in text

    addresses = {a.get("href", "") for tag, a in Markup(page).tags if tag == "a"}
    links = {address for address in addresses if "day=" in address}
    opened = {link: text_of(auditor.get(link, follow=True)) for link in links}
    assert len(opened) > 30
    assert [link for link, shown in opened.items() if "Nothing matches" in shown] == []
    assert any("Returned" in s or "returned" in s for link, s in opened.items() if "debts" in link)

    pdf = PdfReader(BytesIO(auditor.open("month_end_pdf", month="2031-06").getvalue()))
    assert "Earned revenue 0.00 0.00 190.00 -190.00" in " ".join(
        pdf.pages[0].extract_text().split()
    )
    book = load_workbook(BytesIO(auditor.open("month_end_workbook", month="2031-06").getvalue()))
    assert list(book["Tax"].values)[1] == ("25%", 320, 80, 400)
    assert auditor.open("month_end", month="1999-01").status_code == 400
