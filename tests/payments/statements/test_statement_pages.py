import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from payments.statements.layouts import LayoutChoices
from payments.statements.models import SavedLayout
from payments.statements.services import read_with_saved_layout, save_layout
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

    def send(rows):
        page.goto(url("statement"))
        file = {"name": "bank.csv", "mimeType": "text/csv", "buffer": (header + rows).encode()}
        page.set_input_files("[name=file]", file)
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
        page.get_by_role("button", name="Deposit 1 payment").click()
        page.get_by_text("The statement and the books agree").wait_for()
        send("A3,2025-06-20,2.00,bo,Bij,y")
        page.get_by_role("button", name="Deposit 1 payment").click()
        page.get_by_text("The statement and the books agree").wait_for()
    assert world.balance(bo) == 42_50
