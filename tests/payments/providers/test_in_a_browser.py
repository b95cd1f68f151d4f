"""From connecting M-Pesa to the month's statement, against a real server and its worker."""

import pytest

from demo.standins.daraja import DarajaStandIn
from payments.models import Payment
from tests.payments.support import account, taken
from tests.support.console import browser_page, chromium
from tests.support.node import Node, eventually
from tests.web.pages.test_days import Desk

pytestmark = [pytest.mark.needs("chromium"), pytest.mark.only_on("sqlite")]


def statement_of(daraja):
    rows = [
        f"{paid.receipt},{paid.made_at:%Y-%m-%d %H:%M:%S},Pay Bill,Completed,"
        f"{paid.amount},,{paid.account}"
        for paid in daraja.transactions
    ]
    header = "Receipt No.,Completion Time,Details,Transaction Status,Paid In,Withdrawn,A/C No."
    return {
        "name": "month.csv",
        "mimeType": "text/csv",
        "buffer": "\n".join([header, *rows]).encode(),
    }


@pytest.mark.usefixtures("transactional_db", "books_in_order")
def test_a_mistyped_payment_is_assigned_and_the_statement_then_agrees(world):
    wanjiru, otieno = world.subscriber(username="wanjiru"), world.subscriber(username="otieno")
    node = Node.on_test_database(XRADIUS_WEBHOOK_ALLOWED_HOSTS="127.0.0.1")
    with node, DarajaStandIn() as daraja, chromium() as browser:
        owner, cashier = (
            Desk(browser_page(browser, node.url, m)) for m in (world.owner, world.cashier)
        )
        daraja.take(200, "otieno")  # its callback is lost

        owner.page.goto("/admin/providers/")
        owner.go("Connect M-Pesa")
        owner.press("Continue", **daraja.settings)
        owner.sees("Not seen to work yet")
        for step in ("Test the connection", "Register the URL"):
            owner.go(step)
            owner.press(step)
        owner.sees("Registered. Make a small payment")

        daraja.pay(800, "otieno")
        mistyped = daraja.pay(1500, "wanjru")
        owner.page.reload()
        owner.sees("Receiving payments")
        eventually(lambda: world.balance(otieno) == 1000_00)

        cashier.page.goto("/admin/")
        cashier.page.locator('#content a[href$="/payments/unassigned/"]').first.click()
        cashier.sees(mistyped.receipt, "wanjru")
        cashier.press("Assign to wanjiru")
        cashier.sees("Assigned payment")

        owner.page.goto("/admin/statements/")
        owner.page.locator("#content input[type=file]").set_input_files(statement_of(daraja))
        owner.page.locator("#content [name=method]").select_option("M-Pesa")
        owner.press("Preview")
        owner.sees("The statement and the books agree")

    assert (world.balance(wanjiru), world.balance(otieno)) == (1500_00, 1000_00)
    assert (Payment.of(world.tenant).count(), taken(world), account(world, "suspense")) == (
        3,
        2500_00,
        0,
    )
