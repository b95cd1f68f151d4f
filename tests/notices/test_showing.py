"""What the page and the API show of a message that has not left."""

from datetime import timedelta
from io import BytesIO

from openpyxl import load_workbook

from tests.notices.support import NOON, PHONE, lapsed
from tests.payments.support import pay
from tests.support.api import ok
from tests.support.console import Operator, text_of


def shown(world):
    """Each message's text without the ISP's name, once the page is seen to agree with the API."""
    texts = [row["text"] for row in world.api().results("messages")]
    page = text_of(Operator(world.owner).open("messages"))
    assert [text for text in texts if text not in page] == []
    return [text.removeprefix(f"{world.tenant.name}: ") for text in texts]


def test_a_waiting_message_shows_the_text_that_would_leave_now(world, sms, run_worker):
    amina = world.subscriber(5_00, phone=PHONE)
    assert shown(world) == ["We received USD 5.00. Your balance is USD 5.00. Thank you."]

    world.deposit(amina, 2_00, method="goodwill")
    ok(world.api().call("PUT", "message-texts/payment_received", {"text": "{amount}, {balance}"}))
    assert shown(world) == ["USD 5.00, USD 7.00"]
    assert "USD 5.00, USD 7.00" in text_of(Operator(world.owner).open("subscriber", amina.id))

    run_worker()
    world.deposit(amina, 2_00, method="goodwill")
    assert shown(world) == sms.texts == ["USD 5.00, USD 7.00"]


def test_a_waiting_message_is_shown_in_its_persons_language(world, sms, run_worker):
    world.subscriber(5_00, phone=PHONE, language="fr")
    [waiting] = world.api().results("messages")
    run_worker()
    assert [waiting["text"]] == sms.texts
    assert "5,00 USD" in waiting["text"]


def test_a_waiting_message_that_became_untrue_says_that_it_will_not_go(world, sms, run_worker):
    amina = world.subscriber(phone=PHONE)
    ok(world.api().do(f"journal/{world.deposit(amina, 5_00).id}/reversal"))
    page = text_of(Operator(world.owner).open("messages"))
    assert ("will not be sent" in page, "Goes at" in page) == (True, False)

    run_worker()
    assert shown(world) == ["We received USD 5.00. Your balance is USD 5.00. Thank you."]
    assert sms.texts == []


def test_a_receipt_that_never_left_keeps_the_figures_of_its_cause(world, sms, run_worker):
    plan = world.plan(name="Home", price=100_00)
    [amina] = lapsed(world, plan)
    pay(world, "R1", 120_00, amina.username)
    text = {"text": "{amount}, {plan} to {expiry}, {balance}"}
    ok(world.api().call("PUT", "message-texts/paid_and_renewed", text))
    run_worker(NOON + timedelta(days=3))
    world.deposit(amina, 2_00, method="goodwill")

    assert [row["status"] for row in world.api().results("messages")] == ["failed"]
    assert shown(world) == ["USD 120.00, Home to 2 Apr 2031, 12:00, USD 20.00"]


def test_an_export_holds_no_pay_link(world, sms):
    ok(world.api().patch("tenant", portal_enabled=True))
    [amina] = lapsed(world, world.plan())
    pay(world, "R1", 5_00, amina.username)
    owner = Operator(world.owner)
    assert amina.pay_token in text_of(owner.open("messages"))
    sheet = load_workbook(BytesIO(owner.open("messages", export="xlsx").getvalue())).active
    cells = str(list(sheet.values))
    assert ("/p/********" in cells, amina.pay_token in cells) == (True, False)
