"""The same roads at the same instant, each on a connection of its own."""

import contextlib
import threading

import pytest

from payments import matching
from payments.models import Payment
from payments.recording import record_payments
from payments.reports import PaymentReport
from tests.payments.support import account, assert_in_order, pay, taken
from tests.support.racing import at_once, statuses
from wallets import booking

pytestmark = [pytest.mark.only_on("postgresql"), pytest.mark.usefixtures("transactional_db")]
ROUNDS = 6


def typing(world, user, reference):
    api, body = world.api(world.cashier), {"amount": 50, "method": "mpesa", "reference": reference}
    return lambda: api.do(f"users/{user.id}/deposit", **body)


def call(world, path, **body):
    api = world.api()
    return lambda: api.do(path, **body)


def test_callbacks_a_statement_and_cashiers_count_one_payment_once(world):
    user, owner = world.subscriber(), world.actor()
    for number in range(ROUNDS):
        reference, typed = f"R{number}", user.username if number % 2 else "mistyped"
        row = PaymentReport("bank", reference, 50_00, user.username, source="statement")
        callback = call(
            world, "payments", method="mpesa", reference=reference, amount=50, account=typed
        )
        cashier = typing(world, user, reference)

        *answers, _verdicts = at_once(
            [callback, cashier] * 2 + [lambda row=row: record_payments(owner, [row])]
        )

        assert set(statuses(answers)) <= {200, 409}
        assert (world.balance(user), taken(world)) == (50_00 * (number + 1),) * 2
    assert Payment.of(world.tenant).count() == ROUNDS
    assert_in_order(world)


@pytest.mark.parametrize(("is_locked", "counted"), [(True, 50_00), (False, 100_00)])
def test_only_the_references_lock_keeps_suspense_from_doubling_a_typed_line(
    world, monkeypatch, is_locked, counted
):
    """A callback that names nobody locks no wallet, so nothing else would make either one wait."""
    both_have_looked = threading.Barrier(2)

    def after_the_other_has_looked(function):
        def wrapper(*args, **options):
            result = function(*args, **options)
            with contextlib.suppress(threading.BrokenBarrierError):
                both_have_looked.wait(0.5 if is_locked else 20)
            return result

        return wrapper

    for holder, name in ((booking.Booking, "__init__"), (matching.Matcher, "__init__")):
        monkeypatch.setattr(holder, name, after_the_other_has_looked(getattr(holder, name)))
    if not is_locked:
        monkeypatch.setattr("wallets.references.run", lambda *_statements: None)
    world.api().post("payment-methods", name="mpesa")

    at_once([typing(world, world.subscriber(), "R1"), lambda: pay(world)])

    assert taken(world) == counted


def test_of_assigning_linking_voiding_and_typing_at_once_one_wins(world):
    users = [world.subscriber() for _ in range(3)]
    for number in range(ROUNDS):
        line, payment = world.deposit(users[2], 50_00), pay(world, f"R{number}")
        path = f"payments/{payment.id}"
        rivals = [
            call(world, f"{path}/assign", user_id=users[0].id),
            call(world, f"{path}/assign", manager_id=world.reseller.id),
            call(world, f"{path}/assign", journal_id=line.id),
            call(world, f"{path}/void"),
            typing(world, users[1], f"R{number}"),
        ]
        assert statuses(at_once(rivals)) == {200: 1, 409: 4}
        assert account(world, "suspense") == 0
    assert_in_order(world)


def test_returns_racing_a_reversal_and_an_assignment_never_pass_the_payment(world):
    user, other = world.subscriber(), world.subscriber()
    for number in range(ROUNDS):
        payment = pay(world, f"R{number}", account=user.username)
        returns = [call(world, f"payments/{payment.id}/return", amount=20)] * 3
        moves = [
            call(world, f"journal/{payment.line_id}/reversal"),
            call(world, f"payments/{payment.id}/assign", user_id=other.id),
        ]

        answers = at_once(returns + moves)

        assert statuses(answers[:3]) == {200: 2, 422: 1}
        assert set(statuses(answers[3:])) <= {200, 409}
        held = world.balance(user) + world.balance(other) + account(world, "suspense")
        assert held == taken(world) == 10_00 * (number + 1)
    assert_in_order(world)


def test_a_callback_racing_the_reversal_of_its_line_ends_in_suspense(world):
    user = world.subscriber()
    for number in range(ROUNDS):
        line = world.deposit(user, 50_00, method="mpesa", reference=f"R{number}")
        callback = call(world, "payments", method="mpesa", reference=f"R{number}", amount=50)
        at_once([callback, call(world, f"journal/{line.id}/reversal")])
    assert (world.balance(user), account(world, "suspense")) == (0, 50_00 * ROUNDS)
    assert_in_order(world)


def test_of_two_corrections_of_one_cash_line_one_is_a_duplicate(world):
    users = [world.subscriber() for _ in range(3)]
    for _ in range(ROUNDS):
        line = world.deposit(users[0], 50_00)
        world.api().do(f"journal/{line.id}/reversal")
        rivals = [call(world, f"users/{u.id}/deposit", amount=5, corrects=line.id) for u in users]
        assert statuses(at_once(rivals)) == {200: 1, 409: 2}
