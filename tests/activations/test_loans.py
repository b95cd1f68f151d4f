import pytest

from activations.models import Loan
from backups.restoring import restore
from books.reconciliation import reconcile
from tests.activations.support import DAY, HOUR, START, Customer, lapsed_subscriber, work
from tests.backups.test_restore import backup_of, lost_afterwards
from tests.payments.support import pay
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of
from tests.support.database import dump
from tests.support.world import World
from wallets.subscribers import edit_subscriber
from webhooks.models import Delivery
from webhooks.services import add_endpoint

pytestmark = pytest.mark.usefixtures("time")


@pytest.fixture
def plan(world):
    return world.plan(name="Home", price=30_00, quota_bytes=3000)


@pytest.fixture
def customer(world, plan, time):
    """It is day 40, and their plan ended on day 30."""
    customer = Customer(world, of=world.reseller)
    ok(customer.buy(plan, pay_with="manager"))
    customer.use(used_bytes=3000)
    time.set(day(40))
    yield customer
    assert reconcile(world.tenant) == []


def day(number):
    return START + number * DAY


def test_days_are_lent_with_their_share_of_data(world, customer):
    add_endpoint(world.actor(), url="https://example.com/hook")
    answer = ok(customer.borrow(2, by=world.reseller))

    assert answer == {"expires_at": day(42).isoformat(), "replay": False}
    shown = customer.shown
    assert (shown["status"], shown["quota_bytes"], shown["used_bytes"]) == ("active", 200, 0)
    assert (shown["lent_until"], shown["has_unpaid_loan"]) == (answer["expires_at"], True)
    assert (world.lines.count(), Delivery.unscoped.get().type) == (1, "loan.created")


def test_no_more_is_lent_than_the_tenant_allows(world, customer):
    assert ok(world.api().get("tenant"))["grace_days"] == 3
    assert refusal(customer.borrow(4)) == (422, "grace_used")
    assert refusal(customer.borrow(0)) == (400, "invalid")
    assert refusal(world.api().patch("tenant", grace_days=15)) == (400, "invalid")
    ok(world.api().patch("tenant", grace_days=0))
    assert refusal(customer.borrow(1)) == (422, "grace_used")

    ok(world.api().patch("tenant", grace_days=10))
    ok(customer.patch(renewal_plan_id=world.plan(duration=7).id))
    assert refusal(customer.borrow(7)) == (422, "grace_used")
    assert ok(world.api().do(f"users/{customer.id}/grace"))["expires_at"] == day(46).isoformat()


def test_there_is_one_loan_until_it_is_repaid(world, customer, plan, time):
    ok(customer.borrow(1))
    assert refusal(customer.borrow(1)) == (422, "grace_used")
    time.advance(100 * DAY)
    ok(customer.buy(world.plan(duration=1), pay_with="manager"))
    time.advance(2 * DAY)
    assert refusal(customer.borrow(1)) == (422, "grace_used")

    assert ok(customer.buy(plan, pay_with="manager"))["expires_at"] == day(171).isoformat()
    time.set(day(171))
    ok(customer.borrow(1))


def test_nothing_is_lent_to_someone_who_runs_is_new_or_is_disabled(world, customer, plan, time):
    other, day_pass = Customer(world), world.plan(duration=1)
    assert refusal(other.borrow(1)) == (422, "no_plan")
    ok(other.buy(day_pass, pay_with="manager")), ok(other.patch(renewal_plan_id=plan.id))
    assert refusal(other.borrow(1)) == (422, "not_expired")
    time.advance(DAY)
    assert refusal(other.borrow(1)) == (422, "no_plan")

    ok(customer.patch(renewal_plan_id=day_pass.id))
    assert refusal(customer.borrow(1)) == (422, "no_plan")
    ok(customer.patch(renewal_plan_id=plan.id))
    edit_subscriber(world.actor(), customer.id, enabled=False)
    assert refusal(customer.borrow(1)) == (422, "subscriber_disabled")
    assert not Loan.unscoped.exists()


@pytest.mark.parametrize(("paid_on", "ends_on"), [(41, 70), (43, 70), (50, 77)])
def test_a_payment_starts_the_next_period_at_once_less_what_was_used(
    world, customer, time, paid_on, ends_on
):
    ok(customer.borrow(3)), customer.use(used_bytes=120)
    time.set(day(paid_on))
    pay(world, key(), 30_00, customer.username)

    held = customer.subscription
    assert (held.expires_at, held.bytes_left, customer.balance) == (day(ends_on), 2880, 0)
    assert held.activation.invoice.period_start == day(ends_on - 30)
    assert (customer.shown["lent_until"], customer.shown["has_unpaid_loan"]) == (None, False)
    [loan] = ok(world.api().get(f"loans?user_id={customer.id}"))["results"]
    assert loan["repaid_by_activation_id"] == held.activation_id


def test_another_long_plan_repays_it_unasked_and_keeps_most_of_its_data(world, customer, time):
    ok(customer.borrow(3)), customer.use(used_bytes=300)
    time.advance(2 * DAY)
    ok(customer.buy(world.plan(duration=7, quota_bytes=70), pay_with="manager"))

    assert (customer.expiry, customer.subscription.bytes_left) == (day(47), 40)


def test_days_that_a_short_plan_replaced_are_not_owed(world, customer, plan, time):
    ok(customer.borrow(3))
    time.advance(DAY)
    ok(customer.buy(world.plan(duration=5), pay_with="manager", replace_plan=True))
    time.set(day(50))

    assert ok(customer.buy(plan, pay_with="manager"))["expires_at"] == day(79).isoformat()


def test_lent_time_that_was_used_is_not_credited(world, customer, time):
    ok(customer.borrow(3))
    time.advance(3 * DAY)
    ok(customer.buy(world.plan(price=30_00), pay_with="manager"))

    assert ok(customer.change_to(world.plan(), pay_with="manager"))["credited"] == "27.00"


def test_a_refund_revives_the_loan(world, customer, plan, time):
    owner = Operator(world.owner)
    ok(customer.borrow(3))
    time.advance(DAY)
    assert "Lent time used so far: 24 hours" in text_of(owner.open("renew", customer.id))
    sold = ok(customer.buy(plan, pay_with="manager"))
    assert "are owed again" in text_of(owner.open("refund", sold["activation_id"]))
    ok(customer.refund())

    assert (customer.expiry, customer.shown["has_unpaid_loan"]) == (day(43), True)
    time.set(day(45))
    assert refusal(customer.borrow(1)) == (422, "grace_used")
    assert ok(customer.buy(plan, pay_with="manager"))["expires_at"] == day(72).isoformat()


def test_a_loan_that_is_revived_beside_a_later_one_is_owed_with_it(customer, plan, time):
    ok(customer.borrow(3))
    time.set(day(43))
    ok(customer.buy(plan, pay_with="manager"))
    time.set(day(70))
    ok(customer.borrow(3))
    time.set(day(72))
    ok(customer.refund())

    assert customer.shown["status"] == "expired"
    assert ok(customer.buy(plan, pay_with="manager"))["expires_at"] == day(97).isoformat()


def test_lent_days_cannot_be_paused_even_by_way_of_a_refund(customer, plan, time):
    ok(customer.borrow(3))
    assert refusal(customer.pause(DAY)) == (422, "lent_days")
    time.advance(DAY)
    ok(customer.buy(plan, pay_with="manager")), ok(customer.pause(100 * DAY))
    time.advance(10 * DAY)
    ok(customer.refund())

    assert (customer.shown["status"], customer.expiry) == ("active", day(53))


def test_what_is_given_during_lent_days_outlasts_them(world, customer, plan, time):
    ok(customer.borrow(3)), ok(customer.give(2, quota_bytes=50))
    time.advance(DAY)
    down = {"started_at": day(40).isoformat(), "ended_at": (day(40) + HOUR).isoformat()}
    world.api().do("outages", **down), work()
    ok(customer.buy(plan, pay_with="manager"))

    assert (customer.expiry, customer.subscription.bytes_left) == (day(72) + HOUR, 3050)


def test_a_reseller_lends_from_the_subscribers_page(world, customer, time):
    reseller = Operator(world.reseller)
    assert "Lend days" in text_of(reseller.open("subscriber", customer.id))
    assert "At most 3 days can be lent" in text_of(reseller.submit("lend", customer.id, days=5))

    page = text_of(reseller.submit("lend", customer.id))
    assert "Home runs on lent days until 15 Apr 2031" in page
    assert "Lend days" not in page
    time.advance(4 * DAY)
    assert "that were lent ended on 15 Apr" in text_of(reseller.open("subscriber", customer.id))


def test_a_loan_and_a_pause_survive_a_backup(db, time):
    with lost_afterwards():
        world = World()
        borrower, traveller = (lapsed_subscriber(world) for _ in range(2))
        for subscriber in (borrower, traveller):
            ok(world.api().do(f"users/{subscriber.id}/grace"))
        time.advance(DAY)
        world.activate(traveller, world.plan())
        ok(world.api().do(f"users/{traveller.id}/pause"))
        file, before = backup_of(world.tenant), dump(world.tenant)
    restore(file)

    after = dump(world.tenant)
    for table, count in {"loans": 2, "extensions": 3, "subscriptions": 2}.items():
        assert (after[table], len(after[table])) == (before[table], count)
