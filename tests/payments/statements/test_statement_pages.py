from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from books.reconciliation import reconcile
from payments.statements.layouts import LayoutChoices
from payments.statements.models import SavedLayout
from payments.statements.queries import waiting_rows
from payments.statements.services import read_with_saved_layout, save_layout
from tests.payments.statements.support import a_waiting_row, run
from tests.support.console import Markup, Operator, browser_page, chromium, text_of, url
from wallets.methods import add_method

HEADER = "reference,date,amount,account"


@pytest.fixture
def owner(world, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    add_method(world.actor(), name="mpesa")
    return Operator(world.owner)


def upload(owner, *rows, header=HEADER):
    file = SimpleUploadedFile("may.csv", "\n".join([header, *rows]).encode())
    return owner.submit("statement", file=file, method="mpesa")


def follow(owner, page, part):
    links = [a.get("href", "") for tag, a in Markup(page).tags if tag == "a"]
    return owner.get(next(link for link in links if part in link.partition("?")[0]), follow=True)


def test_preview_moves_nothing_and_its_button_credits_once_what_it_showed(world, owner):
    bo = world.subscriber(username="bo")
    preview = upload(owner, "A1,2025-05-20,40,bo", "A2,2025-05-20,9,cy")
    assert "Deposit 1 payment" in text_of(preview)
    assert not world.lines.exists()
    cy = world.subscriber(username="cy")
    assert "Deposited $40.00" in text_of(owner.fill(preview))
    assert "No money moved" in text_of(owner.fill(preview))
    assert (world.balance(bo), world.balance(cy), world.lines.get().method) == (40_00, 0, "mpesa")


def test_button_credits_nothing_if_the_layout_changed_since_the_preview(world, owner):
    world.subscriber(username="bo")
    preview = upload(owner, "A1,2025-05-20,40,bo")
    statement = read_with_saved_layout(
        world.actor(), HEADER.encode(), LayoutChoices(unit="hundredths")
    )
    save_layout(world.actor(), statement, name="Cents")
    assert "layout has changed" in text_of(owner.fill(preview))
    assert not world.lines.exists()


def test_owner_keeps_a_row_and_assigns_it_once(world, owner):
    bo = world.subscriber(username="bo")
    kept = owner.fill(upload(owner, "A1,2025-05-20,40,b0"))
    assert "1 statement row waits" in text_of(owner.open("index"))
    form = follow(owner, follow(owner, kept, "/rows/"), "/assign/")
    assert "The statement and the books agree" in text_of(
        owner.fill(form, username="bo", step="confirm")
    )
    assert "not repeated" in text_of(owner.fill(form, username="bo", step="confirm"))
    assert (world.balance(bo), world.lines.get().reference) == (40_00, "A1")


def test_amount_in_another_currency_has_to_be_typed(world, owner):
    kept = owner.fill(upload(owner, "A1,2025-05-20,EUR 40,bo"))
    form = follow(owner, follow(owner, kept, "/rows/"), "/assign/")
    assert Markup(form).prefilled["amount"] == ""


def test_file_with_no_payments_does_not_agree(world, owner):
    text = text_of(upload(owner, "A1,2025-05-20,-40,"))
    assert ("has no payments" in text, "books agree" in text) == (True, False)


def test_layout_is_saved_only_as_its_rows_were_shown(world, owner):
    world.subscriber(username="bo")
    refused = upload(owner, "A1,05/04/2025,40,bo", header="Beleg,date,amount,account")
    assert (refused.status_code, "cannot be told apart" in text_of(refused)) == (400, True)
    choices = {"column_0": "reference", "date_order": "dmy", "step": "save"}
    shown = owner.fill(follow(owner, refused, "/layout/"), **choices)
    assert "Check the rows" in text_of(shown) and "5 Apr 2025" in text_of(shown)
    assert not SavedLayout.of(world.tenant).exists()
    assert "Both 'Beleg' and 'date'" in text_of(owner.fill(shown, **choices, column_1="reference"))
    assert "Deposit 1 payment" in text_of(owner.fill(shown, **choices))


def test_text_of_the_file_stays_text(world, owner):
    page = upload(owner, "<xss>,2025-05-20,4,<xss>1,<xss>,<xss>", header=f"{HEADER},<xss>,type")
    for shown in (page, follow(owner, page, "/layout/")):
        assert "<xss>" in text_of(shown)
        assert "xss" not in [tag for tag, _ in Markup(shown).tags]


@pytest.mark.needs("chromium")
@pytest.mark.only_on("sqlite")
def test_layout_is_settled_once_in_a_browser_and_the_next_file_just_works(world, node):
    bo = world.subscriber(username="bo")
    header = "Ref,Datum,Bedrag,Klant,Af/Bij,Filiaal\n"

    def send(rows, method=""):
        page.goto(url("statement"))
        file = {"name": "bank.csv", "mimeType": "text/csv", "buffer": (header + rows).encode()}
        page.set_input_files("[name=file]", file)
        page.select_option("[name=method]", method)
        page.get_by_role("button", name="Preview").click()

    with chromium() as browser:
        page = browser_page(browser, node.url, world.owner)
        send("A1,2025-05-20,40.50,bo,Bij,x\nA2,2025-05-20,300.00,bo,Af,x")
        page.get_by_role("link", name="Settle the layout").click()
        for column, name in {
            "Bedrag": "amount",
            "Klant": "account",
            "Af/Bij": "direction",
            "Filiaal": "ignore",
        }.items():
            page.get_by_label(column).select_option(name)
        page.get_by_role("button", name="Show the rows").click()
        page.select_option("[name=direction_0]", "in")
        page.select_option("[name=direction_1]", "out")
        page.get_by_role("button", name="Show the rows").click()
        page.get_by_role("button", name="Save the layout").click()
        page.get_by_label("Method").fill("Rabo")
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("button", name="Deposit 1 payment").click()
        page.get_by_text("The statement and the books agree").wait_for()
        send("A3,2025-06-20,2.00,bo,Bij,y", "Rabo")
        page.get_by_role("button", name="Deposit 1 payment").click()
        page.get_by_text("The statement and the books agree").wait_for()
    assert (world.balance(bo), {line.method for line in world.lines}) == (42_50, {"Rabo"})


def upload_with_no_method(owner, *lines):
    file = SimpleUploadedFile("may.csv", "\n".join(lines).encode())
    return owner.submit("statement", file=file, method="")


def test_page_asks_for_the_method_unless_the_layout_gives_it(world, owner):
    world.subscriber(username="bo")
    asked = upload_with_no_method(owner, HEADER, "A1,2025-05-20,40,bo")
    assert "Deposit 1 payment" not in text_of(asked)
    address = f"{asked.request['PATH_INFO']}?{asked.request['QUERY_STRING']}"
    owner.fill(owner.get(f"{address}&method=Equity"))
    mpesa = "Receipt No.,Completion Time,Paid In,Withdrawn,A/C No."
    owner.fill(upload_with_no_method(owner, mpesa, "TB1,2025-05-20,9,,bo"))
    assert [line.method for line in world.lines] == ["Equity", "mpesa"]


def test_page_says_which_days_agree_and_what_was_booked_after_them(world, owner):
    bo = world.subscriber(username="bo")
    paid_at = datetime(2025, 5, 27, 9, tzinfo=UTC)
    world.deposit(bo, 7_00, method="mpesa", reference="INVENTED", paid_at=paid_at)
    done = owner.fill(upload(owner, "A1,2025-05-20,40,bo"))
    assert "books agree" not in text_of(done)
    assert "1 other payment in the books" in text_of(done)
    assert "INVENTED" in text_of(follow(owner, done, "/preview/"))


def test_rows_of_a_file_that_does_not_add_up_can_be_kept(world, owner):
    preview = upload(owner, "A1,2025-05-20,40,bo", "Total,,41,")
    assert "Keep 1 row for review" in text_of(preview)


def test_ticked_rows_are_dismissed_together(world, owner):
    first, second, third = (a_waiting_row(world, f"W{n}") for n in range(3))
    assert url("statement_rows_dismiss") in owner.open("statement_rows").content.decode()
    form = owner.get(f"{url('statement_rows_dismiss')}?ids={first.id}&ids={second.id}")
    assert "2 rows are dismissed" in text_of(owner.fill(form))
    assert "0 rows are dismissed" in text_of(owner.fill(form))
    assert list(waiting_rows(world.actor())) == [third]
    assert reconcile(world.tenant) == []


def test_row_offers_guesses_of_whose_it_is(world, owner):
    world.subscriber(username="wanjiru")
    row = a_waiting_row(world, account="wanjru")
    page = owner.get(url("statement_row", row.id))
    assert "Assign to wanjiru" in text_of(page)
    form = owner.get(url("statement_assign", row.id, username="wanjiru"), follow=True)
    assert Markup(form).prefilled["username"] == "wanjiru"


def test_assign_asks_about_a_line_that_may_be_the_row_mistyped(world, owner):
    bo = world.subscriber(username="bo")
    paid_at = datetime(2025, 5, 20, 9, tzinfo=UTC)
    world.deposit(bo, 40_00, method="mpesa", reference="MPESA TQ71XK4P2W", paid_at=paid_at)
    row = a_waiting_row(world, "TQ71XK4P2W")
    asked = owner.fill(owner.open("statement_assign", row.id), username="bo")
    assert "as MPESA TQ71XK4P2W" in text_of(asked)
    assert world.balance(bo) == 40_00
    assert Markup(follow(owner, asked, "/link/")).prefilled["line"] == str(world.lines.get().id)


def test_assign_of_a_row_with_no_reference_asks_about_a_reported_payment(world, owner):
    world.subscriber(username="bo")
    run(world, "A1,2025-05-20,40,bo", apply=True)
    form = owner.open("statement_assign", a_waiting_row(world, "").id)
    assert "with the reference A1" in text_of(owner.fill(form, username="bo"))
