"""Messages that commit with their cause: payments, renewals and codes."""

from datetime import timedelta

import pytest
from django.db import connection

from cards.logins import add_voucher_buyer, issue_login_voucher
from core import clock
from core.rows import insert_new
from notices.models import Message
from payments.recording import record_payments
from payments.reports import PaymentReport
from tests.notices.support import NOON, PHONE, lapsed, messages
from tests.payments.support import pay
from tests.support.api import ok
from tests.support.console import Operator, text_of
from wallets.ledger import lock_wallets
from webhooks.outbox import OutboxEvent, announce


def test_a_payment_is_acknowledged_once_however_often_it_is_reported(world, sms, run_worker):
    amina = world.subscriber(username="amina", phone=PHONE)
    for _ in range(3):
        pay(world, "R1", 1_250_00, "amina")
        run_worker()

    text = (
        f"{world.tenant.name}: We received USD 1,250.00. Your balance is USD 1,250.00. Thank you."
    )
    assert sms.calls == [
        {
            **{"username": "isp", "password": "p@ss", "from": "ISP", "to": "+254722000111"},
            **{"text": text, "charset": "UTF-8", "coding": "0"},
        }
    ]
    [listed] = world.api().results(f"messages?user_id={amina.id}")
    assert listed.items() >= {"event": "payment_received", "status": "sent", "text": text}.items()


def test_a_message_commits_or_rolls_back_with_its_cause(world, sms, monkeypatch):
    amina = world.subscriber(phone=PHONE)

    def store_then_crash(rows):
        insert_new(rows)
        assert Message.of(world.tenant).count() == 1
        raise RuntimeError

    monkeypatch.setattr("notices.receipts.insert_new", store_then_crash)
    with pytest.raises(RuntimeError):
        world.deposit(amina, 5_00)
    assert (world.balance(amina), messages(world)) == (0, [])


def test_a_payment_that_renews_is_one_message(world, gateway, run_worker):
    amina = world.subscriber(username="amina", phone=PHONE)
    world.activate(amina, world.plan(name="Home"))
    with clock.fixed_at(NOON + timedelta(days=40)):
        gateway.serve(world)
        pay(world, "R1", 100_00, "amina")
        run_worker()

    assert messages(world) == [("renewed", "sent")]
    assert (
        "We received USD 100.00. Your plan Home now runs until 12 May 2031, 12:00."
        in gateway.texts[0]
    )


def test_a_renewal_from_the_wallet_is_announced_and_a_first_plan_is_not(world, sms, run_worker):
    amina = world.subscriber(phone=PHONE)
    world.deposit(amina, 100_00, method="goodwill")
    expires_at = world.activate(amina, world.plan()).expires_at
    ok(world.api().patch(f"users/{amina.id}/subscription", auto_renew=True))
    run_worker(expires_at)
    assert messages(world) == [("renewed", "sent")]


def test_a_receipt_for_money_that_went_back_before_it_left_is_dropped(world, sms, run_worker):
    amina, bob = world.subscriber(phone=PHONE), world.subscriber(username="bob", phone=PHONE)
    ok(world.api().do(f"journal/{world.deposit(amina, 5_00).id}/reversal"))
    ok(world.api().do(f"payments/{pay(world, 'R1', 5_00, 'bob').id}/return"))
    run_worker()
    assert sms.texts == []
    assert messages(world, amina) == messages(world, bob) == [("payment_received", "dropped")]


def test_an_old_payment_from_a_statement_is_no_news(world, sms):
    amina = world.subscriber(username="amina", phone=PHONE)
    pay(world, "R1", 5_00, "amina", paid_at=NOON - timedelta(days=9), source="statement")
    assert (world.balance(amina), messages(world)) == (5_00, [])


@pytest.mark.parametrize(("days_ago", "texts"), [(9, 1), (40, 0)])
def test_old_payments_that_leave_someone_offline_get_one_text(
    world, sms, run_worker, days_ago, texts
):
    [amina] = lapsed(world, world.plan(price=100_00))
    paid_at = NOON - timedelta(days=days_ago)
    reports = [PaymentReport("mpesa", ref, 30_00, amina.username, paid_at=paid_at) for ref in "AB"]
    record_payments(world.actor(), reports)
    run_worker()
    assert ["Pay USD 40.00 more to connect" in text for text in sms.texts] == [True] * texts


def test_an_old_payment_is_no_news_to_someone_whose_plan_runs(world, sms):
    amina = world.subscriber(username="amina", phone=PHONE)
    world.activate(amina, world.plan())
    pay(world, "R1", 5_00, "amina", paid_at=NOON - timedelta(days=9), source="statement")
    assert messages(world) == []


def test_a_bought_code_reaches_the_buyer_and_nobody_else(world, sms, run_worker):
    buyer, actor = add_voucher_buyer(world.tenant, phone=PHONE), world.actor()
    world.deposit(buyer, 1_00)
    wallet = lock_wallets(actor, subscribers=[buyer.id]).subscriber(buyer.id)
    intent = actor.make_intent("batch", "sys-voucher-1")
    card = issue_login_voucher(actor, intent, wallet, world.plan(name="1 hour"), 1_00)
    run_worker()

    assert [f"for 1 hour is {card.code}." in text for text in sms.texts] == [True]
    [listed] = world.api().results("messages")
    assert (listed["event"], "is ********." in listed["text"]) == ("voucher", True)
    assert card.code not in text_of(Operator(world.owner).open("messages"))
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM messages")
        assert card.code not in str(cursor.fetchall())


def test_each_person_gets_one_message_by_the_best_way_there_is(world, sms, mailbox, run_worker):
    mail = mailbox()
    mail.serve(world)
    world.subscriber(5_00, phone=PHONE, email="both@home.example")
    world.subscriber(5_00, phone="none", email="mail@home.example")
    unreachable, silent = world.subscriber(5_00, phone="12"), world.subscriber(5_00)
    run_worker()

    assert [call["to"] for call in sms.calls] == ["+254722000111"]
    assert [recipients for recipients, _mail in mail.mails] == [["mail@home.example"]]
    assert messages(world, unreachable) == [("payment_received", "failed")]
    assert messages(world, silent) == []


def test_a_tenant_without_a_channel_makes_no_message_and_no_query(world, django_assert_num_queries):

    with django_assert_num_queries(0):
        announce(world.tenant, OutboxEvent("deposit.created", {"journal_id": 1}, []))
