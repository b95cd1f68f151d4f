"""What mends a line counts where that line did, whoever clicks."""

import importlib

import pytest
from django.apps import apps

from books.models import ClosedDay
from books.reconciliation import reconcile
from invoices.services import charge
from tests.books.support import on, report, work
from tests.payments.support import pay
from tests.support.api import key, ok
from tests.support.console import Operator, text_of
from wallets.tenders import Tender


def test_a_correction_after_a_plain_reversal_stays_in_the_cashiers_drawer(world):
    user, api = world.subscriber(), world.api()
    wrong = world.deposit(user, 6000_00, by=world.cashier)
    ok(api.do(f"journal/{wrong.id}/reversal"))
    ok(api.do(f"journal/{wrong.id}/correction", amount=600, user_id=user.id))

    assert ok(world.api(world.cashier).do("shifts/close", counted=600))["difference"] == "0.00"
    assert ok(api.do("shifts/close", counted=0))["difference"] == "0.00"
    assert reconcile(world.tenant) == []


@pytest.mark.parametrize("name", ["reverse", "refund", "charge_refund"])
@pytest.mark.parametrize(("answer", "is_mistake"), [("on", True), ("off", False)])
def test_a_form_that_undoes_cash_asks_whether_any_changed_hands(world, name, answer, is_mistake):
    user, cashier, owner = world.subscriber(), world.cashier, Operator(world.owner)
    fee = {"subscriber_id": user.id, "description": "Router", "amount": 5_00, "tender": Tender()}
    record = {
        "reverse": lambda: world.deposit(user, 5_00, by=cashier),
        "refund": lambda: world.activate(user, world.plan(), by=cashier),
        "charge_refund": lambda: charge(world.actor(cashier), request_id=key(), **fee).record,
    }[name]()

    unanswered = owner.submit(name, record.id, note="Wrong")
    assert (unanswered.status_code, world.lines.count()) == (400, 1)
    assert "Say whether money changed hands" in text_of(unanswered)

    owner.submit(name, record.id, note="Wrong", mistake=answer)
    undoing = world.lines.last()
    assert (undoing.mistake, undoing.drawer_id) == (is_mistake, cashier.id)


def test_a_providers_payment_that_is_voided_or_linked_leaves_the_providers_takings(world):
    user, api = world.subscriber(), world.api()
    with on(10, 12):
        typed = world.deposit(user, 20_00, by=world.cashier, method="mpesa", reference="TYPED")
        pay(world, "KEPT", 70_00)
        ok(api.do(f"payments/{pay(world, 'TEST', 50_00).id}/void"))
        ok(api.do(f"payments/{pay(world, 'TRUE', 20_00).id}/assign", journal_id=typed.id))

        rows = report(world, "takings", "2031-06-10")["results"]
        own = text_of(Operator(world.owner).open("takings", manager=world.owner.id))

    by_manager = {row["manager_id"]: (row["payments"], row["taken"]) for row in rows}
    assert by_manager == {None: (1, "70.00"), world.cashier.id: (1, "20.00")}
    assert "Payment voided" not in own


def test_the_upgrade_has_the_days_since_a_voided_payment_added_up_again(world):
    with on(10, 12):
        payment = pay(world)
    with on(11, 12):
        ok(world.api().do(f"payments/{payment.id}/void"))
    with on(13, 12):
        work()
    migration = importlib.import_module("books.migrations.0006_fill_in_drawers_and_mendings")

    migration.forget_stale_totals(apps, None)

    assert [kept.day.day for kept in ClosedDay.of(world.tenant)] == [10]
