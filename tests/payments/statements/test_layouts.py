"""The exports that come ready, and the banks' own formats."""

# ruff: noqa: E501 - a row of a fixture reads best on one line

from decimal import Decimal

import pytest

from core.errors import Invalid
from payments.statements.layouts import BUILT_IN_LAYOUTS, COLUMN_NAMES, MEANINGS
from tests.files.workbooks import ods
from tests.payments.statements.support import doubts, payments, read


def test_ready_layouts_use_only_known_columns_and_meanings():
    for layout in BUILT_IN_LAYOUTS.values():
        assert layout.columns.headers.keys() == COLUMN_NAMES.keys()
        for name, meanings in layout.meanings.items():
            assert set(meanings.values()) <= set(MEANINGS[name].values)


def test_mpesa():
    statement = read(
        "Short Code:,600111",
        "Receipt No.,Completion Time,Initiation Time,Details,Transaction Status,Paid In,Withdrawn,"
        "Balance,Balance Confirmed,Reason Type,Other Party Info,Linked Transaction ID,A/C No.",
        "TB4,04-02-2025 12:00:00,,Float,Completed,900.00,,1395.00,true,Float Top Up,,,esi",
        "TB3,04-02-2025 11:00:00,,Back,Completed,,-70.00,495.00,true,Pay Utility Reversal,,TB2,",
        "TB2,03-02-2025 10:00:00,,Pay Bill,Completed,70.00,,565.00,true,Pay Bill,,,yaw",
        "TB1,03-02-2025 09:00:00,,Pay Bill,Completed,500.00,,500.00,true,Pay Bill Online,254700111222 - ESI B,,esi",
        "TB1,03-02-2025 09:00:00,,Pay Bill Charge,Completed,,-5.00,495.00,true,Pay Bill Online,,,",
    )
    assert payments(statement) == [
        ("TB4", 900, "esi", "kind_unknown"),
        ("TB2", 70, "yaw", "taken_back"),
        ("TB1", 500, "esi", ""),
    ]
    paid = statement.payments[-1]
    assert (paid.phone, paid.payer_name) == ("254700111222", "ESI B")
    assert paid.period.start.isoformat() == "2025-02-03T06:00:00+00:00"


def test_stripe_report_knows_a_payment_by_its_intent():
    statement = read(
        "balance_transaction_id,created_utc,available_on_utc,currency,gross,fee,net,"
        "reporting_category,source_id,charge_id,payment_intent_id,payment_metadata[username]",
        "txn_1,2025-02-03 09:00:00,,ghs,30.00,1.00,29.00,charge,ch_1,ch_1,pi_1,esi",
        "txn_2,2025-02-03 10:00:00,,ghs,12.00,1.00,11.00,charge,ch_2,ch_2,,yaw",
        "txn_3,2025-02-04 09:00:00,,ghs,-2.00,0.00,-2.00,refund,re_1,ch_2,,",
        "txn_4,2025-02-05 09:00:00,,ghs,99.00,0.00,99.00,topup,tu_1,,,",
    )
    assert payments(statement) == [("pi_1", 30, "esi", ""), ("ch_2", 12, "yaw", "taken_back")]


def test_stripe_balance():
    statement = read(
        "id,Type,Source,Amount,Fee,Net,Currency,Created (UTC),Available On (UTC)",
        "txn_1,charge,ch_1,30.00,1.00,29.00,ghs,2025-02-03 09:00,2025-02-05 00:00",
        "txn_2,payout,po_1,-29.00,0.00,-29.00,ghs,2025-02-05 09:00,2025-02-05 00:00",
    )
    assert payments(statement) == [("ch_1", 30, "", "")]


def test_stripe_payments_hold_what_is_refunded_uncaptured_or_a_test():
    rows = ["0.00,ghs,true,Live,Paid", "5.00,ghs,true,Live,Paid", "0.00,ghs,false,Live,Paid"]
    rows += ["0.00,ghs,true,Test,Paid", "0.00,ghs,false,Live,Failed"]
    statement = read(
        "id,Created date (UTC),Card Last4,Amount,Amount Refunded,Currency,Captured,Mode,Status",
        *(f"ch_{n},2025-02-03 09:00:00,4242,30.00,{row}" for n, row in enumerate(rows)),
    )
    assert doubts(statement) == ["", "taken_back", "column_unread", "column_unread"]


def test_paypal_activity_counts_a_held_payment_once():
    statement = read(
        "Date,Time,TimeZone,Type,Status,Currency,Gross,Fee,Net,From Email Address,Transaction ID,"
        "Reference Txn ID,Custom Number,Balance,Balance Impact",
        "02/13/2025,10:00:00,PST,Express Checkout Payment,Completed,GHS,50.00,-2.00,48.00,e@example.org,P1,,esi,48.00,Credit",
        "02/13/2025,10:00:00,PST,Shopping Cart Item,Completed,GHS,50.00,,,e@example.org,P1,,esi,48.00,Memo",
        "02/13/2025,10:00:01,PST,Payment Hold,Completed,GHS,-48.00,0.00,-48.00,,P2,P1,esi,0.00,Debit",
        "02/20/2025,10:00:00,PST,Payment Release,Completed,GHS,48.00,0.00,48.00,,P3,P1,esi,48.00,Credit",
        "02/21/2025,10:00:00,PST,Bank Deposit to PP Account ,Completed,GHS,9.00,0.00,9.00,,P4,,,57.00,Credit",
    )
    assert (payments(statement), statement.questions) == ([("P1", 50, "esi", "")], [])


def test_paypal_report_is_in_hundredths():
    statement = read(
        "RH,2025/02/14 02:00:00 -0800,A,ACCOUNT,011",
        "CH,Transaction ID,PayPal Reference ID,Transaction Event Code,Transaction Completion Date,"
        "Transaction  Debit or Credit,Gross Transaction Amount,Gross Transaction Currency,Fee Amount,Custom Field",
        "SB,P1,,T0006,2025/02/13 10:00:00 -0800,CR,1250,GHS,40,esi",
        "SB,P2,,T0006,2025/02/13 11:00:00 -0800,CR,300,GHS,10,yaw",
        "SB,P3,P2,T1107,2025/02/13 12:00:00 -0800,DR,300,GHS,10,yaw",
        "SF,GHS,1550,300,10,50,CR,0",
        "SC,3",
    )
    assert payments(statement) == [
        ("P1", Decimal("12.50"), "esi", ""),
        ("P2", 3, "yaw", "taken_back"),
    ]


def test_workbook_is_read_like_its_text():
    data = ods(["reference", "date", "amount", "username"], ["A1", "2025-02-03", 12.5, "esi"])
    assert payments(read(data)) == [("A1", Decimal("12.5"), "esi", "")]


OFX_1 = "OFXHEADER:100\nDATA:OFXSGML\nVERSION:102\nSECURITY:NONE\nENCODING:USASCII\nCHARSET:1252\nCOMPRESSION:NONE\nOLDFILEUID:NONE\nNEWFILEUID:NONE\n\n"
OFX_2 = '<?xml version="1.0"?>\n<?OFX OFXHEADER="200" VERSION="211" SECURITY="NONE" OLDFILEUID="NONE" NEWFILEUID="NONE"?>\n'
OFX = """<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS><CURDEF>GHS</CURDEF><BANKTRANLIST>
<STMTTRN><TRNTYPE>CREDIT<DTPOSTED>20250203220000[-5:EST]<TRNAMT>12,50<FITID>F1<NAME>E &amp; B<MEMO>esi</STMTTRN>
<STMTTRN><TRNTYPE>INT<DTPOSTED>20250204<TRNAMT>0.40<FITID>F2</STMTTRN>
<STMTTRN><TRNTYPE>XFER<DTPOSTED>20250204<TRNAMT>900<FITID>F3<MEMO>esi</STMTTRN>
<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>20250204<TRNAMT>-9.00<FITID>F4</STMTTRN>
<STMTTRN><TRNTYPE>DEP<DTPOSTED>20250205<TRNAMT>7<FITID>F5<CURRENCY><CURRATE>9<CURSYM>EUR</CURRENCY></STMTTRN>
</BANKTRANLIST></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>"""


@pytest.mark.parametrize("header", [OFX_1, OFX_2], ids=["1", "2"])
def test_ofx(header):
    statement = read(header + OFX)
    assert payments(statement) == [
        ("F1", Decimal("12.50"), "esi", ""),
        ("F3", 900, "esi", "kind_unknown"),
        ("F5", 7, "", "other_currency"),
    ]
    first = statement.payments[0]
    assert (first.payer_name, first.period.start.isoformat()) == (
        "E & B",
        "2025-02-04T03:00:00+00:00",
    )


def camt(closing, *entries):
    def balance(code, amount):
        kind = f"<Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp>"
        return f'<Bal>{kind}<Amt Ccy="GHS">{amount}</Amt><CdtDbtInd>CRDT</CdtDbtInd></Bal>'

    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><Stmt>\n'
        f"{balance('OPBD', 100)}{balance('CLBD', closing)}{''.join(entries)}"
        "</Stmt></BkToCstmrStmt></Document>"
    )


def entry(reference, amount, *parts, way="CRDT", status="BOOK", code="RCDT ESCT"):
    family, member = code.split()
    return (
        f'<Ntry><Amt Ccy="GHS">{amount}</Amt><CdtDbtInd>{way}</CdtDbtInd><Sts><Cd>{status}</Cd></Sts>'
        f"<BookgDt><Dt>2025-02-03</Dt></BookgDt><AcctSvcrRef>{reference}</AcctSvcrRef><BkTxCd><Domn>"
        f"<Cd>PMNT</Cd><Fmly><Cd>{family}</Cd><SubFmlyCd>{member}</SubFmlyCd></Fmly></Domn></BkTxCd>"
        f"<NtryDtls>{''.join(parts)}</NtryDtls></Ntry>\n"
    )


def part(words, amount=""):
    return f"<TxDtls>{amount}<RmtInf><Ustrd>{words}</Ustrd></RmtInf></TxDtls>"


CAMT_ENTRIES = [
    entry(
        "C1",
        "12.50",
        part("esi", '<AmtDtls><InstdAmt><Amt Ccy="JPY">900</Amt></InstdAmt></AmtDtls>'),
    ),
    entry("C2", 30, part("esi", '<Amt Ccy="GHS">10</Amt>'), part("yaw", '<Amt Ccy="GHS">20</Amt>')),
    entry("C3", 8, part("esi"), part("yaw")),
    entry("C4", 5, part("esi"), status="PDNG"),
    entry("C5", 6, part("esi"), way="DBIT", code="ICDT ESCT"),
    entry("C6", 6, part("esi"), code="ICDT RRTN"),
]


def test_camt_gives_what_was_booked_and_splits_only_a_batch_that_adds_up():
    assert payments(read(camt("150.50", *CAMT_ENTRIES))) == [
        ("C1", Decimal("12.50"), "esi", ""),
        ("C2/1", 10, "esi", ""),
        ("C2/2", 20, "yaw", ""),
        ("C3", 8, "", ""),
        ("C6", 6, "esi", "taken_back"),
    ]


MT940 = """:20:S1
:25:GH001/123
:28C:1/1
:60F:C250202GHS100,00
:61:2502030203C12,50NTRFNONREF//M1
:86:esi
:61:250203C7,00NTRFNONREF//M2
:86:yaw
:61:250204RC7,00NTRFNONREF//M2
:61:250204C3,00NTRFwifi
:86:esi
:61:250205D9,00NCHGNONREF//M3
:62F:C250205GHS106,50
-"""


def test_mt940():
    assert payments(read(MT940)) == [
        ("M1", Decimal("12.50"), "esi", ""),
        ("M2", 7, "yaw", "taken_back"),
        ("", 3, "esi", "no_reference"),
    ]


@pytest.mark.parametrize(
    "text", [camt("99", CAMT_ENTRIES[0]), MT940.replace("106,50", "99,")], ids=["camt", "MT940"]
)
def test_bank_file_that_does_not_reach_its_closing_balance_is_held(text):
    assert doubts(read(text))[0] == "unbalanced"


@pytest.mark.parametrize(
    "text",
    [
        (OFX_1 + OFX)[:-130],
        camt("112.50", CAMT_ENTRIES[0])[:-60],
        MT940[:-30],
        MT940.replace("C7,00", "X"),
    ],
    ids=range(4),
)
def test_bank_file_that_is_cut_short_or_damaged_is_refused(text):
    with pytest.raises(Invalid, match="not valid"):
        read(text)
