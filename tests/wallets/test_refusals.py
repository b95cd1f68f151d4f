"""A refusal says what is so, and what to do next."""

from submissions.purchases import ask_for_credits
from tests.payments.support import pay
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of

RECEIPT = {"method": "mpesa", "reference": "TAB10K5O2Z"}


def test_the_receipt_of_a_reversed_deposit_leads_to_correct(world):
    user, owner = world.subscriber(), Operator(world.owner)
    line = world.deposit(user, 50_00, **RECEIPT)
    ok(world.api().do(f"journal/{line.id}/reversal"))

    answer = world.api(world.cashier).do(f"users/{user.id}/deposit", amount=50, **RECEIPT)
    page = owner.submit("deposit", user.id, amount="50", **RECEIPT)

    assert refusal(answer) == (409, "duplicate_reference")
    assert "reversed or refunded" in answer.json()["message"]
    assert "Correct" in answer.json()["message"]
    assert f"/journal/{line.id}/correct/" in page.content.decode()
    assert "already booked" not in text_of(page)


def test_the_receipt_of_a_refunded_sale_leads_to_correct(world):
    user, api = world.subscriber(), world.api()
    sale = {"plan_id": world.plan().id, "pay_with": "manager", **RECEIPT}
    sold = ok(api.do(f"users/{user.id}/activation", **sale))
    ok(api.do(f"activations/{sold['activation_id']}/refund"))
    assert "Correct" in api.do(f"users/{user.id}/activation", **sale).json()["message"]


def test_a_withdrawal_that_its_commission_makes_too_large_says_what_can_be_paid_out(world):
    reseller = world.manager("reseller", commission_percent=10)
    world.deposit(reseller, 2000_00)
    world.deposit(world.subscriber(of=reseller), 525_00, by=reseller)
    path = f"managers/{reseller.id}/withdraw"

    answer = world.api().do(path, amount=1675)

    assert (answer.status_code, world.balance(reseller)) == (402, 1675_00)
    assert "167.50 of commission" in answer.json()["message"]
    assert answer.json()["details"]["available"] == "1522.72"
    assert ok(world.api().do(path, amount="1522.72"))["new_balance"] == "0.00"


def test_a_reversal_that_its_commission_makes_too_large_gives_the_true_balance(world):
    reseller = world.manager("reseller", commission_percent=10)
    line = world.deposit(reseller, 1000_00)
    world.deposit(world.subscriber(of=reseller), 50_00, by=reseller)
    answer = world.api().do(f"journal/{line.id}/reversal")
    assert (answer.status_code, answer.json()["details"]["available"]) == (402, "1050.00")


def test_transfer_finds_the_receiver_by_phone_or_name_and_lists_namesakes(world):
    sender, cashier = world.subscriber(30_00), Operator(world.cashier)
    amina = world.subscriber(username="ml-0047", full_name="Amina Otieno", phone="0722000111")
    world.subscriber(username="ml-0048", full_name="Brian Otieno")

    def send(to, **more):
        return text_of(
            cashier.fill(cashier.open("transfer", sender.id), amount="10", to=to, **more)
        )

    for typed in ("0722 000 111", "amina", "ML 0047"):
        assert "Amina Otieno" in send(typed)
        send(typed, step="confirm")
    several = send("otieno", step="confirm")

    assert ("ml-0047" in several, "ml-0048" in several) == (True, True)
    assert (world.balance(sender), world.balance(amina)) == (0, 30_00)


def test_a_managers_deposit_that_takes_an_unassigned_payment_ends_their_purchase(world):
    reseller = world.reseller
    asked = ask_for_credits(world.actor(reseller), request_id=key(), amount=50_00).record
    pay(world, RECEIPT["reference"], 50_00)

    world.deposit(reseller, 50_00, **RECEIPT)

    asked.refresh_from_db()
    assert (asked.status, world.balance(reseller)) == ("confirmed", 50_00)
