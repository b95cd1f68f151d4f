"""Each rule of the checker fires on the smallest history that breaks it."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from demo.standins.daraja import Prompt
from faults.checker import check, check_feed, check_memory
from faults.history import (
    Attempt,
    CardSale,
    Checkout,
    Disabling,
    Event,
    Intent,
    Kind,
    PaidCheckout,
    Payer,
    Receipt,
    Renewal,
    Usage,
    VoucherLogin,
)
from faults.operations import LINE
from faults.phone_checks import check_checkouts, check_messages
from faults.radius_checks import check_accounting, check_disconnects, check_vouchers
from faults.upgrade import check_pending_jobs

pytestmark = pytest.mark.only_on("sqlite")

BOOKS = """
CREATE TABLE tenants AS SELECT 1 id, 'acme' slug;
CREATE TABLE manager_journal AS SELECT 5 id, 1 tenant_id, 'k' request_id,
    'deposit' kind, 7 subscriber_id, '' reference, 100 amount;
CREATE TABLE wallets AS SELECT 7 subscriber_id, NULL manager_id, 100 balance;
CREATE TABLE card_batches AS SELECT 1 id, 1 count;
CREATE TABLE cards AS SELECT 1 id, 1 batch_id;
CREATE TABLE user_activations AS SELECT 1 id, 1 tenant_id, 7 subscriber_id, 'a' request_id,
    'wallet' pay_with;
CREATE TABLE invoices AS SELECT 1 activation_id, 1 number, 1 tenant_id;
"""
FIRST = Attempt(0, 1, 200, {"journal_id": 5, "new_balance": "1.00", "replay": False})
REPLAY = Attempt(2, 3, 200, {**FIRST.body, "replay": True})
EVENT = Event("acme", "deposit.created", "k")


def rules(damage="", attempts=(FIRST, REPLAY), events=(EVENT,), **details):
    intent = Intent("deposit", LINE, "acme", "token", "k", "/", {}, [(("user", 7), 100)])
    intent = replace(intent, event="deposit.created", attempts=list(attempts), **details)
    return found(BOOKS + damage, lambda query: check([intent], query, events))


def found(tables, checking):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(tables)
        return {finding.rule for finding in checking(lambda sql: database.execute(sql).fetchall())}


def acknowledged(subject=None, *receipts):
    intent = Intent("any", Kind(None, ()), "acme", "token", "key", "/", {}, attempts=[REPLAY])
    return replace(intent, subject=subject, receipts=receipts)


def test_sound_history_has_no_findings():
    timeout = Attempt(0, 9, 503, {"code": "ERR_TIMEOUT"}, "1")
    assert rules(attempts=[Attempt(0, 0), Attempt(0, 0, 402), timeout, FIRST, REPLAY]) == set()


@pytest.mark.parametrize(
    ("rule", "damage"),
    [
        ("lost", "DELETE FROM manager_journal"),
        ("lost", "UPDATE manager_journal SET id = 6"),
        ("doubled", "INSERT INTO manager_journal (id, tenant_id, request_id) VALUES (6, 1, 'k')"),
        (
            "unasked",
            "INSERT INTO manager_journal (id, tenant_id, request_id) VALUES (6, 1, 'other')",
        ),
        (
            "unasked",
            "INSERT INTO manager_journal (id, tenant_id, request_id) VALUES (6, 1, 'other:wallet')",
        ),
        ("balance", "UPDATE wallets SET balance = 101"),
        ("cards", "DELETE FROM cards"),
        ("invoices", "UPDATE invoices SET number = 2"),
        ("invoices", "DELETE FROM invoices"),
    ],
)
def test_damaged_database_is_found(rule, damage):
    assert rules(damage) == {rule}


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("doubled", FIRST),
        ("replay", replace(REPLAY, body={**REPLAY.body, "new_balance": "2.00"})),
        ("replay", Attempt(2, 3, 402)),
        ("replay", Attempt(0, 1, 409)),
        ("answer", Attempt(2, 3, 500)),
        ("answer", Attempt(2, 3, 503, {"code": "ERR_TIMEOUT"})),
        ("slow", replace(REPLAY, ended_at=13)),
    ],
)
def test_wrong_answer_is_found(rule, later):
    assert rules(attempts=[FIRST, later]) == {rule}


def test_effect_of_a_refused_intent_is_found():
    assert rules(attempts=[Attempt(0, 1, 402)]) == {"unasked", "balance", "event"}


def test_key_that_takes_another_meaning_is_found():
    assert rules(key_reuses=[REPLAY]) == {"conflict"}


@pytest.mark.parametrize("events", [[], [EVENT, EVENT]])
def test_event_that_is_missing_or_comes_under_two_ids_is_found(events):
    assert rules(events=events) == {"event"}


@pytest.mark.parametrize(
    ("read", "is_found"),
    [
        ([(1, 6), (2, 5)], False),
        ([(1, 5)], True),
        ([(1, 5), (3, 6)], True),
        ([(1, 5), (2, 5)], True),
    ],
    ids=["whole", "missed", "gap", "repeat"],
)
def test_feed_that_misses_or_repeats_a_line_is_found(read, is_found):
    assert bool(list(check_feed("acme", read, lambda _sql: [(5,), (6,)]))) is is_found


AMINA = Payer(7, "amina", "+254712000007")
RECEIPT = Receipt("R1", 150, AMINA)
# One payment by two sources, which pays for one renewal.
RENEWING = [
    acknowledged(Renewal(AMINA, 50)),
    acknowledged(None, RECEIPT),
    acknowledged(None, RECEIPT),
]
RENEWED = """
UPDATE manager_journal SET reference = 'R1', amount = 150;
UPDATE user_activations SET request_id = 'sys-renew-1';
"""


@pytest.mark.parametrize(
    ("broken", "damage"),
    [
        (set(), ""),
        ({"lost"}, "UPDATE manager_journal SET subscriber_id = 8"),
        ({"doubled"}, "INSERT INTO manager_journal SELECT * FROM manager_journal"),
        ({"renewal"}, "INSERT INTO user_activations SELECT * FROM user_activations"),
        ({"renewal"}, "DELETE FROM user_activations"),
        ({"renewal"}, "INSERT INTO user_activations VALUES (1, 1, 8, 'sys-renew-2', 'wallet')"),
        ({"balance"}, "UPDATE wallets SET balance = 150"),
        ({"balance"}, "UPDATE wallets SET balance = 50"),
    ],
)
def test_payment_by_two_roads_is_credited_once_and_renews_once(broken, damage):
    assert found(BOOKS + RENEWED + damage, lambda query: check(RENEWING, query, [])) == broken


@pytest.mark.parametrize(("balance", "broken"), [(90, set()), (30, {"balance"})])
def test_refund_that_two_events_report_counts_once(balance, broken):
    refund = Receipt("re_1", -60, AMINA)
    history = [acknowledged(None, each) for each in (refund, RECEIPT, refund)]
    books = f"""{BOOKS} UPDATE manager_journal SET reference = 'R1', amount = 150;
        UPDATE wallets SET balance = {balance}"""
    assert found(books, lambda query: check(history, query, [])) == broken


@pytest.mark.parametrize(
    ("second", "booked", "broken"),
    [(range(3, 5), 100, set()), (range(2, 4), 100, {"doubled"}), (range(3, 5), 150, {"cards"})],
)
def test_card_that_is_sold_or_booked_twice_is_found(second, booked, broken):
    history = [acknowledged(CardSale(1, cards, 50)) for cards in (range(1, 3), second)]
    books = f"""{BOOKS} UPDATE manager_journal SET kind = 'card_sale', amount = {booked};
        UPDATE wallets SET balance = 0"""
    assert found(books, lambda query: check(history, query, [])) == broken


PROMPT = Prompt("ws_1", "254722000001", 5, "CODE", "/")
CHECKOUTS = """CREATE TABLE checkouts AS
    SELECT 1 tenant_id, 'CODE' code, 'paid' status, 'ws_1' external_id;"""


@pytest.mark.parametrize(
    ("prompts", "damage", "is_found"),
    [
        ([PROMPT], "", False),
        ([PROMPT, PROMPT], "", True),
        ([replace(PROMPT, amount=6)], "", True),
        ([], "", True),
        ([PROMPT], "UPDATE checkouts SET status = 'pending'", True),
        ([PROMPT], "INSERT INTO checkouts VALUES (1, 'OTHER', 'paid', '')", True),
    ],
    ids=["sound", "twice", "unasked", "never sent", "left unpaid", "paid by nobody"],
)
def test_checkout_that_prompts_twice_or_ends_wrongly_is_found(prompts, damage, is_found):
    history = [acknowledged(Checkout(PROMPT.phone, 500)), acknowledged(PaidCheckout("CODE"))]
    tables = BOOKS + CHECKOUTS + damage
    broken = found(tables, lambda query: check_checkouts("acme", history, prompts, query))
    assert broken == ({"checkout"} if is_found else set())


PAID = (AMINA.phone, "paid R1 KES 1.50")
MESSAGES = f"""CREATE TABLE messages AS
    SELECT 1 tenant_id, 'sent' status, '{PAID[0]}' recipient, '{PAID[1]}' text;"""


@pytest.mark.parametrize(
    ("messages", "is_found"),
    [
        ([PAID, (AMINA.phone, "renewed")], False),
        ([PAID, PAID], True),
        ([PAID, (AMINA.phone, "paid R1 KES 1.50;renewed")], True),
        ([PAID, (AMINA.phone, "paid R2 KES 1.50")], True),
        ([PAID, (AMINA.phone, "paid R1 KES 15.00")], True),
        ([PAID, ("+254712000008", "renewed")], True),
        ([], True),
    ],
    ids=["sound", "twice", "also merged", "unpaid", "wrong amount", "wrong phone", "never sent"],
)
def test_message_that_is_repeated_or_untrue_is_found(messages, is_found):
    broken = found(
        BOOKS + MESSAGES, lambda query: check_messages("acme", RENEWING, messages, query)
    )
    assert broken == ({"message"} if is_found else set())


VOUCHERS = """
CREATE TABLE subscribers AS SELECT 7 id, 1 walk_in;
CREATE TABLE card_redemptions AS SELECT 1 card_id, 7 subscriber_id;
"""


@pytest.mark.parametrize(
    "damage",
    [
        "",
        "DELETE FROM subscribers",
        "INSERT INTO subscribers VALUES (8, 1)",
        "INSERT INTO user_activations SELECT * FROM user_activations",
        "INSERT INTO subscribers VALUES (8, 1); INSERT INTO card_redemptions VALUES (2, 8)",
    ],
)
def test_voucher_that_is_not_redeemed_exactly_once_is_found(damage):
    logins = [acknowledged(VoucherLogin(1))] * 2
    broken = found(BOOKS + VOUCHERS + damage, lambda query: check_vouchers(logins, query))
    assert broken == ({"voucher"} if damage else set())


START = acknowledged(Usage(7, "s", "Start", 0, 0))
STOP = acknowledged(Usage(7, "s", "Stop", 30, 400))
SESSIONS = """
CREATE TABLE radius_sessions AS
    SELECT 7 subscriber_id, 's' acct_session_id, 30 upload_bytes, 400 download_bytes, 1 ended_at;
CREATE TABLE subscriptions AS SELECT 7 subscriber_id, 430 used_bytes;
CREATE TABLE radius_daily_use AS SELECT 7 subscriber_id, 30 upload_bytes, 400 download_bytes;
"""


@pytest.mark.parametrize(
    "damage",
    [
        "",
        "DELETE FROM radius_sessions",
        "INSERT INTO radius_sessions SELECT * FROM radius_sessions",
        "INSERT INTO radius_sessions VALUES (7, 'other', 0, 0, NULL)",
        "UPDATE radius_sessions SET download_bytes = 200",
        "UPDATE radius_sessions SET ended_at = NULL",
        "UPDATE subscriptions SET used_bytes = 860",
        "INSERT INTO radius_daily_use SELECT * FROM radius_daily_use",
    ],
)
def test_session_or_byte_that_is_not_counted_exactly_once_is_found(damage):
    packets = [STOP, acknowledged(Usage(7, "s", "Interim-Update", 10, 200)), STOP, START]
    broken = found(SESSIONS + damage, lambda query: check_accounting(packets, query))
    assert broken == ({"accounting"} if damage else set())


DISABLING = acknowledged(Disabling(7))  # sent at 2


@pytest.mark.parametrize(
    ("history", "asked_at", "ended", "is_found"),
    [
        ([START, DISABLING], {"s": 3}, {"s"}, False),
        ([START, STOP, DISABLING], {}, set(), False),
        ([START, DISABLING], {"s": 3}, set(), True),
        ([START, DISABLING], {"s": 1}, {"s"}, True),
        ([START], {"s": 3}, {"s"}, True),
    ],
    ids=["ended", "stopped by itself", "given up on", "too early", "in good standing"],
)
def test_disconnect_that_is_missing_or_undeserved_is_found(history, asked_at, ended, is_found):
    assert bool(list(check_disconnects(history, asked_at, ended))) is is_found


@pytest.mark.parametrize(
    ("pending_jobs", "broken"), [({1}, set()), ({1, 2}, {"upgrade"}), (set(), {"upgrade"})]
)
def test_work_that_an_upgrade_drops_or_never_had_is_found(pending_jobs, broken):
    exports = "CREATE TABLE exports AS SELECT 1 id, 'ready' status UNION SELECT 2, 'failed'"
    assert (
        found(exports, lambda query: check_pending_jobs({"exports": pending_jobs}, query)) == broken
    )


@pytest.mark.parametrize(("megabytes", "is_found"), [(150, False), (151, True)])
def test_web_process_that_grows_too_large_is_found(megabytes, is_found):
    assert bool(list(check_memory(megabytes << 20))) is is_found
