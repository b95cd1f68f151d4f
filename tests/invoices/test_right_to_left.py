"""Arabic PDFs, as poppler finds their words on the page."""

import re
import subprocess
from html import unescape

import pytest
from django.utils import translation

from cards.printing.layout import Voucher, VoucherFace, draw_vouchers
from invoices.pdf import invoice_pdf
from tenants.services import edit_tenant

pytestmark = [pytest.mark.needs("pdftotext"), pytest.mark.only_on("sqlite")]

MIDDLE_PT = 297


def left_edges(pdf):
    """Each word on the page, and where it starts."""
    boxes = subprocess.check_output(["pdftotext", "-bbox", "-", "-"], input=pdf).decode()
    found = re.findall(r'<word xMin="([\d.]+)".*?>(.*?)</word>', boxes)
    return {unescape(word): float(x) for x, word in found}


@pytest.fixture
def invoice(world):
    edit_tenant(world.actor(), language="ar", name="Sahara", tax_id="300-123-456")
    buyer = world.subscriber(username="77.amina", full_name="Buyer", address="هاتف +254 722 000111")
    return world.activate(buyer, world.plan(quota_bytes=50 * 2**30)).invoice


def test_typed_text_and_units_keep_their_order_on_an_arabic_invoice(invoice):
    at = left_edges(invoice_pdf(invoice))
    assert {"300-123-456", "77.amina"} <= at.keys()
    assert at["50"] < at["GiB"]
    assert at["+254"] < at["722"] < at["000111"]


def test_an_arabic_invoice_runs_from_the_right(invoice):
    at = left_edges(invoice_pdf(invoice))
    assert at["USD"] < at["100.00"] < MIDDLE_PT < at["Sahara"]
    assert at["Buyer"] < MIDDLE_PT


def test_an_arabic_voucher_keeps_its_units_and_its_code_in_order():
    face = VoucherFace("Sahara", "Home", "30 يومًا · 50 GiB · USD 7.00", "")
    with translation.override("ar"):
        at = left_edges(draw_vouchers(face, [Voucher("B1-000001", "1111222233334444")]))
    assert at["USD"] < at["7.00"] < at["50"] < at["GiB"] < at["30"]
    assert at["1111"] < at["2222"] < at["3333"] < at["4444"]
