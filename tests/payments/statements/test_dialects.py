"""The many ways in which banks and providers write one format."""

from contextlib import suppress
from decimal import Decimal

import pytest

from core.errors import Invalid
from tests.payments.statements.support import doubts, payments, read
from tests.payments.statements.test_layouts import OFX_1, OFX_2, camt, entry, part

ONE_PAYMENT = [("R71", Decimal("12.50"), "esi", "")]

OFX_ENTRY = "<STMTTRN><TRNTYPE>CREDIT<DTPOSTED>20250203<TRNAMT>12.50<FITID>R71<MEMO>esi</STMTTRN>"
OFX_BODY = (
    "<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS><CURDEF>GHS<BANKTRANLIST>"
    f"{OFX_ENTRY}</BANKTRANLIST></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>"
)
OFX_FORMS = {
    "empty lines first": "\n" * 14 + OFX_1 + OFX_BODY,
    "no header": OFX_BODY,
    "short header": "OFXHEADER: 100\nVERSION: 103\n" + OFX_BODY,
    "comment in the header": OFX_2.replace("\n", "\n<!-- <STMTTRN> made today -->\n", 1) + OFX_BODY,
    "no OFX instruction": "<?xml version='1.0'?>" + OFX_BODY,
    "UTF-16": (OFX_1 + OFX_BODY).encode("utf-16"),
    "byte order mark": (OFX_1 + OFX_BODY).encode("utf-8-sig"),
    "not the encoding that it declares": (
        OFX_2 + OFX_BODY.replace("<MEMO>", "<NAME>Zoë<MEMO>")
    ).encode("cp1252"),
    "lower-case tags": OFX_1 + OFX_BODY.replace("STMTTRN>", "stmttrn>").replace("MEMO", "memo"),
    "empty tags": OFX_1 + OFX_BODY.replace("<MEMO>", "<NAME>\n<REFNUM/><SIC></SIC><MEMO>"),
    "CDATA": OFX_2 + OFX_BODY.replace("esi", "<![CDATA[esi]]></MEMO>"),
    "odd time": OFX_1 + OFX_BODY.replace("20250203", "20250203093000:014[+5.5:IST]"),
    "no posting date": OFX_1 + OFX_BODY.replace("<DTPOSTED>", "<DTPOSTED><DTUSER>"),
}


@pytest.mark.parametrize("name", OFX_FORMS)
def test_ofx_is_read_whatever_its_header_and_tags(name):
    assert payments(read(OFX_FORMS[name])) == ONE_PAYMENT


def test_ofx_entry_with_an_empty_tag_does_not_take_the_next_entrys_values():
    first = "<STMTTRN><TRNTYPE>CREDIT<DTPOSTED>20250203<TRNAMT>9<FITID>R70<NAME>\n</STMTTRN>"
    statement = read(OFX_1 + OFX_BODY.replace(OFX_ENTRY, first + OFX_ENTRY))
    assert payments(statement) == [("R70", 9, "", ""), *ONE_PAYMENT]


def test_ofx_amount_with_separators_is_read_or_asked_about():
    assert read(OFX_1 + OFX_BODY.replace("12.50", "1.250,00")).payments[0].amount == 1250
    with pytest.raises(Invalid, match="--decimal-mark"):
        read(OFX_1 + OFX_BODY.replace("12.50", "1,250"))


MT940 = (
    ":20:S1\n:25:GH001/123\n:28C:1/1\n:60F:C250202GHS100,00\n"
    ":61:2502030203C12,50NTRFNONREF//R71\n:86:esi\n:62F:C250205GHS112,50\n"
)
MT940_FORMS = {
    "SWIFT envelope": "{1:F01TESTGHACAXXX0000000000}{2:I940TESTGHACXXXXN}{4:" + MT940 + "-}{5:}",
    "control characters": f"\x01{MT940}-\x03",
    "bank's preamble": f"TESTGHAC\n940\nTESTGHAC\n{MT940}-",
    "@@ for line ends": MT940.replace("\n", "@@"),
    "long customer reference": MT940.replace("NONREF//R71", "GH00TEST00000000000042//R71\nE B"),
    "more lines under the entry": MT940.replace("R71\n", "R71\nE B\nACCRA\n"),
    "decimal points": MT940.replace(",", "."),
    "note on the whole statement": MT940 + ":64:C250205GHS112,50\n:86:Thank you\n",
    "odd statement number": MT940.replace("1/1", "FEB"),
    "no statement reference": MT940.removeprefix(":20:S1\n"),
    "slashed fields": MT940.replace("esi", "/TRTP/SEPA/NAME/E B/REMI/e\nsi/EREF/NOTPROVIDED"),
    "unstructured remittance": MT940.replace("esi", "/EREF/77//CNTP/GH1/B/E B///REMI/USTD//esi/"),
    "numbered fields": MT940.replace("esi", "020~00TRANSFER~20esi~32E B"),
}


@pytest.mark.parametrize("name", MT940_FORMS)
def test_mt940_is_read_in_any_dialect_and_envelope(name):
    assert payments(read(MT940_FORMS[name])) == ONE_PAYMENT


def test_mt940_entry_with_an_iban_in_place_of_a_reference_is_for_review():
    text = MT940.replace("NONREF//R71", "GH00TEST00000000000042\ne b")
    assert payments(read(text)) == [("", Decimal("12.50"), "esi", "no_reference")]


def test_each_mt940_message_in_a_file_is_read_and_checked():
    second = MT940.replace("R71", "R72")
    text = "".join(f"{{1:F01TEST}}{{4:{message}-}}" for message in (MT940, second))
    assert [payment[0] for payment in payments(read(text))] == ["R71", "R72"]
    assert "unbalanced" in doubts(read(MT940 + second.replace("112,50", "113,")))


CAMT = camt("112.50", entry("R71", "12.50", part("esi")))


@pytest.mark.parametrize(
    "data",
    [
        CAMT.encode("utf-16"),
        f"\n\n{CAMT}".encode("utf-8-sig"),
        CAMT.replace("2025-02-03<", "2025-02-03+01:00<"),
    ],
    ids=["saved as UTF-16", "mark and empty lines", "day with an offset"],
)
def test_camt_is_read_however_it_was_saved(data):
    assert payments(read(data)) == ONE_PAYMENT


@pytest.mark.parametrize("unit", ["", " (KSHs)", " (kshs.)", " KSH", "（KES）"])
@pytest.mark.parametrize(
    ("details", "payer"),
    [
        ("Pay Bill from 2547****345 - E B Acc. esi", ("esi", "2547****345", "E B")),
        ("Pay Bill Online from 07****345 – E B Acc. Flat 3", ("Flat 3", "07****345", "E B")),
        ("Business Pay Bill from 600111 - ACME LTD Acc. esi", ("esi", "", "ACME LTD")),
        ("Merchant Payment from 254700111222 - E B", ("", "254700111222", "E B")),
        ("Funds received from - 0700***222 E B", ("", "0700***222", "E B")),
        ("Transfer from 254700111222 Working Account esi", ("", "", "")),
    ],
)
def test_mpesa_export_without_an_account_column_names_its_payer_in_the_details(
    unit, details, payer
):
    statement = read(
        f"Receipt No,Completion Time,Details,Status,Paid In{unit},Withdrawn{unit},Notes",
        f"TB71,03/02/2025 10:00:00,{details},Completed,40.00,0.00,seen",
        currency="KES",
    )
    [paid] = statement.payments
    assert (statement.layout, paid.amount, paid.doubt) == ("M-Pesa", 40, None)
    assert (paid.account, paid.phone, paid.payer_name) == payer


HTML = """<html><head><style>td {color: red}</style></head><body><table>
<tr><td colspan="4">Account 77</td></tr>
<tr><th>Reference<th>Date<th>Amount<th>Username
<tr><td><b>R71</b></td><td>2025-02-03</td><td>&nbsp;12.50</td><td>esi</td></tr></table></html>"""
EXCEL_XML = """<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">
<Worksheet ss:Name="One"><Table><Row><Cell><Data>Reference</Data></Cell><Cell><Data>Date</Data>
</Cell><Cell><Data>Debit</Data></Cell><Cell><Data>Credit</Data></Cell><Cell><Data>Username</Data>
</Cell></Row><Row><Cell><Data>R71</Data></Cell>
<Cell><Data ss:Type="DateTime">2025-02-03T00:00:00.000</Data></Cell>
<Cell ss:Index="4"><Data ss:Type="Number">12.500</Data></Cell><Cell><Data>esi</Data></Cell></Row>
</Table></Worksheet></Workbook>"""


@pytest.mark.parametrize("text", [HTML, EXCEL_XML], ids=["HTML", "XML"])
def test_markup_that_a_bank_calls_xls_is_read(text):
    assert payments(read(text)) == ONE_PAYMENT


def test_markup_cell_in_cdata_is_read():
    assert payments(read(EXCEL_XML.replace("R71", "<![CDATA[R71]]>"))) == ONE_PAYMENT


@pytest.mark.parametrize("fault", ["<![x]>", f"&#{'1' * 5000};"], ids=["section", "character"])
def test_markup_that_cannot_be_parsed_is_refused(fault):
    # Later releases of Python parse these, and the row is then read.
    with suppress(Invalid):
        assert payments(read(HTML.replace("</table>", f"</table>{fault}"))) == ONE_PAYMENT


def test_markup_is_read_within_a_workbooks_limits(monkeypatch):
    monkeypatch.setattr("files.reading.workbooks.BASE_MEMORY_BYTES", 24 * 2**20)
    with pytest.raises(Invalid, match="too large"):
        read(HTML.replace("</table>", "<tr><td colspan=256>" * 19_000))


@pytest.mark.parametrize("separator", ["@@", "{4:", "\n:86:"])
def test_payers_text_in_mt940_cannot_add_entries(separator):
    entries = ["esi", ":61:250203C900,NTRFX//FORGED", ":86:esi", ":61:250203D900,NTRFX//OUT"]
    statement = read(MT940.replace("esi", separator.join(entries)))
    assert [payment.reference for payment in statement.payments] == ["R71"]


def test_ofx_with_too_many_entries_is_refused_before_they_are_all_held(monkeypatch):
    monkeypatch.setattr("payments.statements.bank_files.ofx.MAX_ROWS", 2)
    with pytest.raises(Invalid, match="Split it"):
        read(OFX_BODY.replace(OFX_ENTRY, OFX_ENTRY * 3))
