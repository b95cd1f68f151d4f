"""Whatever happens later, the reports of a past period stay as they were, and add up."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random

import pytest
from django.db import connection
from django.db.models import Sum

from books.calendar import Calendar
from books.models import ClosedDay
from books.reconciliation import reconcile
from cards.tasks import make_cards
from core import clock, triggers
from invoices.models import CreditNote, Invoice
from submissions.services import finish
from tests.books.support import closing, exported, hledger_balances, on, report, work
from tests.support.api import key, ok, refusal
from tests.support.submissions import queued
from tests.support.world import World
from wallets.models import Wallet

REPORTS = ("trial-balance", "tax", "revenue", "takings")
ZONES = ["Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu", "America/New_York"]


class Trade:
    """Random business through the API. Much of it is refused, which must change nothing either."""

    def __init__(self, world, dice):
        self.world, self.dice, self.owner = world, dice, world.api()
        self.reseller = world.manager("reseller", commission_percent=7, credit_limit=300_00)
        self.users = [world.subscriber(of=self.reseller) for _ in range(3)]
        self.plans = [
            world.plan(price=33_33, duration=7),
            world.plan(price=99_99, duration=1, duration_unit="months"),
        ]
        self.made = {"lines": [], "activations": [], "payments": [], "charges": [], "batches": []}
        self.done = set()

    def step(self):
        dice, user, owner = self.dice, self.dice.choice(self.users), self.owner
        seller = self.world.api(dice.choice([self.world.cashier, self.reseller]))
        amount, mistake = dice.randint(1, 90), dice.random() < 0.5

        def last(kind):
            return dice.choice(self.made[kind][-2:] or [1])

        sale = {"plan_id": dice.choice(self.plans).id, "replace_plan": True, "pay_with": "manager"}
        payment = {"method": "M-Pesa", "reference": key(), "amount": amount}
        expiry = (clock.now() + timedelta(days=3)).isoformat()
        name, api, path, body = dice.choice(
            [
                ("lines", seller, f"users/{user.id}/deposit", {"amount": amount}),
                ("fund", owner, f"managers/{self.reseller.id}/deposit", {"amount": amount}),
                ("withdraw", owner, f"users/{user.id}/withdraw", {"amount": 5}),
                (
                    "reverse",
                    owner,
                    f"journal/{last('lines')}/reversal",
                    {"allow_debt": True, "mistake": mistake},
                ),
                *[
                    (
                        "activations",
                        seller,
                        f"users/{user.id}/activation",
                        {**sale, "credit_unused": mistake},
                    )
                ]
                * 4,
                *[("refund", owner, f"activations/{last('activations')}/refund", {})] * 2,
                (
                    "gift",
                    owner,
                    f"users/{user.id}/extension",
                    {"duration": 3, "duration_unit": "days"},
                ),
                (
                    "charges",
                    seller,
                    f"users/{user.id}/charges",
                    {"description": "Cable", "amount": amount, "pay_with": "manager"},
                ),
                ("uncharge", owner, f"charges/{last('charges')}/refund", {}),
                (
                    "payments",
                    owner,
                    "payments",
                    {**payment, "account": dice.choice([user.username, "?"])},
                ),
                ("return", owner, f"payments/{last('payments')}/return", {}),
                ("assign", owner, f"payments/{last('payments')}/assign", {"user_id": user.id}),
                ("bad debt", owner, f"users/{user.id}/write-off", {}),
                (
                    "batches",
                    owner,
                    "card-batches",
                    {"count": 3, "mode": "balance", "value": 9, "expires_at": expiry},
                ),
                (
                    "sell",
                    self.world.api(self.world.cashier),
                    f"card-batches/{last('batches')}/sale",
                    {"last_position": 2},
                ),
                ("expire", owner, f"card-batches/{last('batches')}/write-off", {}),
                ("shift", self.world.api(self.world.cashier), "shifts/close", {"counted": amount}),
            ]
        )
        response = api.do(path, **body)
        assert response.status_code < 500 and response.status_code != 400, response.content
        if response.status_code < 300:
            self.done.add(name)
            if name in self.made:
                ids = ("journal_id", "activation_id", "payment_id", "charge_id", "batch_id")
                self.made[name].append(response.json()[ids[list(self.made).index(name)]])
        make_cards()
        if dice.random() < 0.1:
            ok(
                owner.patch(
                    "tenant", timezone=dice.choice(ZONES), tax_percent=dice.choice([0, 16, 7.5])
                )
            )


def assert_adds_up(world, figures):
    accounts, revenue, tax = (
        figures["trial-balance"]["accounts"],
        figures["revenue"],
        figures["tax"],
    )
    for column in ("opening", "closing"):
        assert sum(Decimal(row[column]) for row in accounts) == 0
    change = {r["account"]: Decimal(r["credit"]) - Decimal(r["debit"]) for r in accounts}
    sold, earned, before, after = (
        Decimal(revenue[name])
        for name in ("sold", "earned", "deferred_opening", "deferred_closing")
    )
    assert earned + after - before == sold == Decimal(tax["net"])
    assert (change["earned_revenue"], change["deferred_revenue"]) == (earned, after - before)
    assert (change["tax_owed"], change["uninvoiced_sales"]) == (Decimal(tax["tax"]), 0)
    money = sum(amount for name, amount in change.items() if name.startswith("money:"))
    assert -money == Decimal(figures["takings"]["net"]) + Decimal(figures["takings"]["over_short"])


@pytest.mark.needs("hledger")
@pytest.mark.parametrize("seed", [{"sqlite": 1, "postgresql": 2}[connection.vendor]])
def test_past_reports_never_change_and_always_add_up(world, seed):
    dice, now = Random(seed), datetime(2031, 2, 20, tzinfo=UTC)
    trade, past, first = Trade(world, dice), {}, date(2031, 2, 19)
    for _round in range(6):
        for _ in range(25):
            now += timedelta(minutes=dice.choice([0, 1, 47, 600, 1500]), microseconds=7)
            with clock.fixed_at(now):
                trade.step()
        with clock.fixed_at(now):
            last = Calendar.of(world.tenant).today() - timedelta(days=1)
            past[first, last] = {name: report(world, name, first, last) for name in REPORTS}
            assert_adds_up(world, past[first, last])
            first = last + timedelta(days=1)
            if dice.random() < 0.5:
                work()

    with clock.fixed_at(now + timedelta(days=2)):
        work()
        for days, figures in past.items():
            assert {name: report(world, name, *days) for name in REPORTS} == figures
        balances = closing(world)
        assert hledger_balances(exported(world, kind="ledger", format="journal")) == balances
        gross = Decimal(report(world, "tax")["gross"])
    invoiced, credited = (
        t.of(world.tenant).aggregate(s=Sum("total"))["s"] for t in (Invoice, CreditNote)
    )
    assert gross * 100 == invoiced - credited
    wallets = list(Wallet.of(world.tenant).values_list("balance", flat=True))
    for prefix, total in (
        ("wallets:", sum(b for b in wallets if b > 0)),
        ("debts:", sum(b for b in wallets if b < 0)),
    ):
        assert sum(b for name, b in balances.items() if name.startswith(prefix)) * 100 == -total
    assert len(trade.done) >= 13
    assert closing(world, None, "2032-01-01").get("deferred_revenue") is None
    assert reconcile(world.tenant) == []


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_new_time_zone_moves_no_line_to_another_day(world, zone):
    user = world.subscriber()
    for day, hour, amount in [(9, 23, 1_00), (10, 0, 20_00), (10, 22, 300_00)]:
        with on(day, hour):
            world.deposit(user, amount)
    with on(10, 23):
        ok(world.api().patch("tenant", timezone=zone))
        world.deposit(user, 4000_00)
    with on(14, 12):
        world.deposit(user, 50000_00)
        days = {row["day"][-2:]: row["net"] for row in report(world, "takings")["results"]}
    # Kiritimati is 11 hours ahead of Nairobi, and Pago Pago 14 behind.
    assert (
        days
        == {
            "Pacific/Kiritimati": {"09": "1.00", "10": "320.00", "11": "4000.00", "14": "50000.00"},
            "Pacific/Pago_Pago": {"09": "1.00", "10": "4320.00", "13": "50000.00"},
        }[zone]
    )


def test_a_gift_and_the_refund_of_a_change_leave_the_dates_as_sold(world):
    api, user = world.api(), world.subscriber()
    home, pro = world.plan(price=30_00), world.plan(price=90_00)

    def deferred(day):
        return report(world, "revenue", f"2031-06-{day:02}")["deferred_closing"]

    with on(1):
        world.activate(user, home)
        ok(api.do(f"users/{user.id}/extension", duration=10, duration_unit="days"))
    with on(6):
        world.activate(user, home)  # its dates begin on 11 July, after the gift
    assert [deferred(5), deferred(10)] == ["25.00", "50.00"]
    with on(11):
        world.activate(user, pro, replace_plan=True)  # with no credit, the rest is earned at once
    # The ten given days go over to the new plan, so its dates begin on 21 June.
    assert [deferred(10), deferred(11), deferred(21)] == ["50.00", "90.00", "87.00"]


def test_the_credit_of_a_refunded_change_is_deferred_again(world):
    user, home, pro = world.subscriber(), world.plan(price=30_00), world.plan(price=90_00)
    with on(1):
        world.activate(user, home)
    with on(11):
        change = world.activate(user, pro, replace_plan=True, credit_unused=True)
        ok(world.api().do(f"activations/{change.id}/refund"))
    figures = report(world, "revenue", "2031-06-01", "2031-06-20")
    assert (figures["sold"], figures["earned"]) == ("30.00", "20.00")


def test_the_largest_price_over_the_longest_plan_is_earned_exactly(world):
    with on(1):
        world.activate(world.subscriber(), world.plan(price=10**14, duration=3000))
    assert report(world, "revenue", "2031-06-01")["earned"] == "333333333.33"


def test_a_job_is_sold_when_it_is_done_and_not_when_it_is_paid_for(world):
    world.deposit(world.reseller, 500_00)
    with on(1):
        job = queued(world, world.reseller)
    with on(2):
        finish(world.actor(), submission_id=job.id, status="submitted")
    price = Decimal(job.price) / 100
    assert closing(world, "2031-06-01")["uninvoiced_sales"] == -price
    assert Decimal(report(world, "revenue", "2031-06-02")["earned"]) == price
    assert "uninvoiced_sales" not in closing(world, "2031-06-02")
    assert Decimal(report(world, "tax", "2031-06-02")["gross"]) == price

    triggers.remove()
    Invoice.unscoped.all().delete()  # as under the release that issued none for a job
    assert closing(world, "2031-06-02")["earned_revenue"] == -price
    assert report(world, "tax", "2031-06-02")["gross"] == "0.00"


def test_a_clock_that_jumps_ahead_and_back_closes_no_day_too_early(world):
    user = world.subscriber()
    with on(1, 9):
        world.deposit(user, 1_00)
    with on(20):
        work()
    with on(1, 10):
        world.deposit(user, 2_00)
        assert report(world, "takings", "2031-06-01")["net"] == "3.00"
    with on(20):
        work()
    with on(2, 9):
        work()
    assert list(ClosedDay.unscoped.values_list("day", flat=True)) == [date(2031, 6, 1)]


def test_a_period_may_begin_and_end_within_a_closed_day(world):
    user = world.subscriber()
    for day, hour in [(1, 9), (1, 11), (2, 9), (3, 9), (3, 11)]:
        with on(day, hour):
            world.deposit(user, 1_00)
    with on(9):
        work()
    span = "2031-06-01T07:00:00Z", "2031-06-03T06:00:00Z"
    [cash] = [
        r for r in report(world, "trial-balance", *span)["accounts"] if "money" in r["account"]
    ]
    assert (cash["opening"], cash["debit"]) == ("1.00", "3.00")


def test_changed_totals_of_a_closed_day_are_a_finding(world):
    with on(1):
        world.subscriber(5_00)
    with on(3):
        work()
    ClosedDay.unscoped.update(totals={"transfers": [], "takings": [], "sales": []})
    assert [finding.check for finding in reconcile(world.tenant)] == ["closed_days"]


@pytest.mark.parametrize("name", REPORTS)
def test_a_range_that_is_backwards_or_too_long_is_refused(world, name):
    def refused(query):
        return refusal(world.api().get(f"reports/{name}?{query}"))

    assert refused("from=2031-06-02&to=2031-06-01") == (400, "period_backwards")
    assert refused("from=1900-01-01&to=2031-06-01") == (400, "period_too_long")
    assert refused("to=9000-01-01") == (400, "period_too_long")


def test_a_balance_at_an_instant(world):
    user, api = world.subscriber(), world.api()
    with on(1, 9):
        world.deposit(user, 10_00)
        world.deposit(world.reseller, 7_00)
    with on(2, 9):
        ok(api.do(f"users/{user.id}/withdraw", amount=4))
    instants = ["2031-06-01T05:59:59Z", "2031-06-01T06:00:00Z", "2031-06-01", "2031-06-02"]
    found = [ok(api.get(f"users/{user.id}/balance?at={at}"))["balance"] for at in instants]
    assert found == ["0.00", "10.00", "10.00", "6.00"]
    assert ok(api.get(f"managers/{world.reseller.id}/balance")) == {"balance": "7.00"}


@pytest.mark.needs("hledger")
@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("currency", ["JPY", "KWD"])
def test_hledger_reads_a_currency_with_no_decimals_or_three(db, currency):
    world = World(currency=currency)
    world.deposit(world.subscriber(), 1000, method="ام بيسا", reference="1")
    journal = exported(world, kind="ledger", format="journal")
    assert hledger_balances(journal) == closing(world) != {}
