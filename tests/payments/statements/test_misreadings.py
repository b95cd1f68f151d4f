"""Statements whose plain reading would credit too much, and clean ones that must not be held."""

import pytest

from payments.statements.layouts import LayoutChoices
from tests.payments.statements.support import doubts, read, run
from tests.payments.statements.test_layouts import camt, entry, part

PLAIN = "reference,date,amount,username"
PAID = "AB12345,2025-02-03,45.00,esi"
BANK = "Date,Reference,Details,Debit,Credit,Balance,Username"
BANK_PAID = "2025-02-03,A1,,,45.00,145.00,esi"


@pytest.mark.parametrize(
    "lines",
    [
        [
            "id,amount,amount_refunded,created,currency,status,username",
            "ch_1,2500,0,1738573200,ghs,succeeded,esi",
        ],
        [
            "id,type,source,amount,net,currency,created,available_on,username",
            "txn_1,charge,ch_1,2500,2400,ghs,1738573200,1738573200,esi",
        ],
        ["Montants en centimes", "reference;date;montant;compte", "A1;2025-02-03;2500;esi"],
        ["Valores em centavos", "referencia;data;valor;conta", "A1;2025-02-03;2500;esi"],
    ],
)
def test_cents_are_not_credited_as_whole_units(lines):
    assert doubts(read(*lines)) == ["unit_unknown"]


@pytest.mark.parametrize(
    "lines",
    [
        [f"{PLAIN},type", f"{PAID},Payment", "A2,2025-02-04,45.00,esi,Refund"],
        [f"{PLAIN},type", f"{PAID},Payment", "A2,2025-02-04,-45.00,esi,Reembolso"],
        [f"{PLAIN},details", PAID, "A2,2025-02-04,-45.00,,Storno AB12345"],
        [f"{PLAIN},details", f"{PAID},Internet fee", "AB12345,2025-02-04,-45.00,esi,Internet fee"],
        [
            *(":20:S1", ":25:GH001/123", ":28C:1", ":60F:C250202GHS100,00"),
            *(":61:250203C45,00NTRFNONREF//M1", ":86:esi"),
            *(":61:250204RC45,00NTRFNONREF//M2", ":86:STORNO esi"),
            ":62F:C250205GHS100,00",
        ],
        [
            camt(
                100,
                entry("C1", 45, part("esi")),
                entry("C2", 45, part("Retour esi"), way="DBIT", code="RCDT RRTN"),
            )
        ],
    ],
    ids=["unsigned", "unknown kind", "named in words", "called a fee", "MT940", "camt"],
)
def test_payment_that_its_own_file_undoes_is_held(lines):
    assert doubts(read(*lines))[0] == "taken_back"


@pytest.mark.parametrize(
    "lines",
    [
        ["reference,date,Amount (EUR),username,currency", f"{PAID},GHS"],
        ["reference,date,Amount€,username", PAID],
        ["reference,date,Amount ₽,username", PAID],
        ["EUR account statement", PLAIN, PAID],
        ["Currency:,Euro", PLAIN, PAID],
        ["Currency:,eur", PLAIN, PAID],
        ["Currency:,US DOLLAR", PLAIN, PAID],
        ["Devise : €", PLAIN, PAID],
    ],
)
def test_foreign_money_is_held_however_the_file_names_its_currency(lines):
    assert doubts(read(*lines)) == ["other_currency"]


def test_status_codes_are_not_taken_for_row_numbers():
    rows = [f"A{n},2025-02-03,5.00,esi,{n}" for n in (1, 2, 3)]
    assert doubts(read(f"{PLAIN},Stato", *rows)) == ["column_unread"] * 3


@pytest.mark.parametrize("remark", ["Payment failed", "Cancelled - insufficient funds"])
def test_remark_that_a_payment_failed_holds_it(remark):
    assert doubts(read(f"{PLAIN},Remarks", f"{PAID},{remark}")) == ["kind_unknown"]


@pytest.mark.parametrize("text", ["internet", "N/A", "NOTPROVIDED"])
def test_next_days_payment_is_not_matched_by_a_word_in_its_reference(world, text):
    world.subscriber(username="esi")
    terms = {"header": f"ID,{PLAIN}", "choices": LayoutChoices(), "apply": True}
    run(world, f"TR-1,{text},2025-02-03,5.00,esi", **terms)
    assert not run(world, f"TR-2,{text},2025-02-04,5.00,esi", **terms).lists["matched"]


@pytest.mark.parametrize(
    "lines",
    [
        [
            *("Opening balance,100.00", "Closing balance,145.00", BANK),
            *("2025-02-01,,Balance b/f,,,100.00,", BANK_PAID, "2025-02-28,,Balance c/f,,,145.00,"),
        ],
        [BANK, "Opening balance,,,,,100.00,", BANK_PAID, "Closing balance,,,,45.00,145.00,"],
        [BANK, BANK_PAID, "Closing balance,,,0.00,0.00,145.00,"],
    ],
)
def test_statement_that_adds_up_is_not_held_over_its_balance_rows(lines):
    assert doubts(read(*lines)) == [""]


def test_balances_are_checked_when_each_shares_a_cell_with_its_label():
    titles = ["Opening balance: 100.00", "Closing balance: 105.00"]
    assert doubts(read(*titles, PLAIN, PAID, "A2,2025-02-03,40.00,yaw")) == ["unbalanced"] * 2


def test_zone_in_the_header_of_the_time_applies():
    [payment] = read("reference,date,Time (EAT),amount", "A1,2025-02-03,01:00,5").payments
    assert payment.period.start.isoformat() == "2025-02-02T22:00:00+00:00"


MPESA = "Receipt No.,Completion Time,Details,Paid In,Withdrawn"
STRIPE = "payment_intent_id,source_id,created,gross,reporting_category,description"


@pytest.mark.parametrize(
    "lines",
    [
        [MPESA, "TB1,2025-02-03,Pay Bill from 254700111222 - REFUND OKOTH Acc. esi,45.00,"],
        [MPESA, "TB1,2025-02-03,Pay Bill from 254700111222 - E B Acc. cancelled,45.00,"],
        [f"{PLAIN},name,details", f"{PAID},Refund Okoth,REFUND OKOTH transfer"],
        [f"{PLAIN},details", f"{PAID},Transfer from Refund Okoth"],
        [f"{PLAIN},details", f"{PAID},Refundo Travers"],
        [STRIPE, "pi_1,ch_1,2025-02-03,45.00,charge,Refund Okoth"],
    ],
)
def test_payers_name_or_account_does_not_make_a_payment_a_reversal(lines):
    assert doubts(read(*lines)) == [""]


@pytest.mark.parametrize(
    ("intent", "doubt"), [("pi_2", ""), ("pi_1", "taken_back"), ("", "taken_back")]
)
def test_dispute_holds_a_charge_of_its_amount_unless_it_names_another(intent, doubt):
    rows = ["pi_1,ch_1,2025-02-03,45.00,charge,", f"{intent},dp_2,2025-02-04,-45.00,dispute,"]
    assert doubts(read(STRIPE, *rows)) == [doubt]
