from urllib.parse import quote

import pytest

from activations.services import refund
from cards.guesses import MANAGER_GUESSES
from cards.services import redeem
from tests.support.api import ok
from tests.support.console import Operator, text_of


def found(manager, words):
    return text_of(Operator(manager).open("search", q=words))


@pytest.mark.parametrize(
    "words",
    ["JOSE.M", "josé", "muñoz josé", "0712345678", "0712-345-678", "+254 712 345678", "5678"],
)
def test_a_subscriber_is_found_however_they_are_typed(world, words):
    world.subscriber(username="jose.m", full_name="JOSÉ Muñoz", phone="+254 712 345678")
    world.subscriber(username="other", phone="0799000111")
    results = found(world.cashier, words)
    assert "jose.m" in results
    assert "0799000111" not in results


def test_an_exact_username_is_not_crowded_out(world):
    world.subscriber(username="ann", full_name="The very one")
    for number in range(25):
        world.subscriber(username=f"ann{number}")
    results = found(world.cashier, "Ann")
    assert results.index("The very one") < results.index("ann24")
    assert "See all" in results


def test_a_payment_is_found_by_reference_number_or_request_id(world):
    line = world.deposit(
        world.subscriber(), 12_34, method="bank", reference="FT-9", request_id="order 77"
    )
    for words in ("ft-9", str(line.id), "order 77", " order 77 "):
        assert "$12.34" in found(world.cashier, words), words
    assert "Nothing was found" in found(world.reseller, "FT-9")


def test_each_kind_of_record_is_found_by_its_request_id(world):
    subscriber, card = world.subscriber(), world.card(value=7_00, name="Kiosk")
    sale = world.activate(subscriber, world.plan(name="Home"))
    refund(world.actor(), request_id="undo", activation_id=sale.id)
    redeem(world.actor(), request_id="spend", subscriber_id=subscriber.id, code=card.code)
    assert "Home" in found(world.owner, sale.request_id)
    assert "Kiosk" in found(world.owner, card.batch.request_id)
    assert "$100.00" in found(world.owner, "undo")
    assert "$7.00" in found(world.owner, "spend")


def test_a_serial_tells_a_cashier_who_used_the_card(world):
    subscriber, card = world.subscriber(username="amina"), world.card()
    assert "Unused" in found(world.owner, card.serial)
    redeem(world.actor(), request_id="spend", subscriber_id=subscriber.id, code=card.code)
    assert "amina" in found(world.cashier, card.serial.lower())
    assert "Nothing was found" in found(world.reseller, card.serial)


def hits(world, words, manager=None):
    results = world.api(manager).results(f"search?q={quote(words)}")
    return {(hit["type"], hit["id"]) for hit in results}


@pytest.mark.parametrize("words", ["2", "#2", "Invoice 2", "INV-0002", "invoice no. 2"])
def test_an_invoice_is_found_by_its_number(world, words):
    plan = world.plan()
    _first, second = (world.activate(world.subscriber(username=n), plan) for n in ("ann", "bob"))
    assert "Invoice 2" in found(world.cashier, words)
    assert ("invoice", second.invoice.id) in hits(world, words)
    assert "Invoice 2" not in found(world.reseller, words)
    assert hits(world, words, world.reseller) == set()


def test_a_batch_is_found_by_its_number_or_its_name(world):
    batch, other = world.card(name="Café du marché").batch, world.card(name="Kiosk").batch
    for words in (f"b{batch.id}", f"batch {batch.id}", "marche CAFE"):
        assert "Café du marché" in found(world.owner, words), words
        assert hits(world, words) == {("card_batch", batch.id)}
    assert hits(world, f"B{other.id}", world.reseller) == set()


@pytest.mark.parametrize(
    ("words", "usernames"),
    [
        ("000111", {"amina"}),
        ("000 111", {"amina"}),
        ("amina 0722", {"amina"}),
        ("0722 amina", {"amina"}),
        ("amina +254 722", {"amina"}),
        ("amina 0722 000 111", {"amina"}),
        ("0722 000 111", {"amina"}),
        ("0722", {"amina", "brian"}),
        ("Otieno, Brian", {"brian"}),
        ("Otieno,Brian", {"brian"}),
        ("B. Otieno", {"brian"}),
        (",", set()),
    ],
)
def test_a_search_finds_who_was_meant_and_no_stranger(world, words, usernames):
    people = [
        world.subscriber(username="amina", phone="+254 722 000111"),
        world.subscriber(username="amina2", phone="+254 733 722999"),
        world.subscriber(username="brian", full_name="Brian Otieno", phone="0722 111 000"),
        world.subscriber(username="carol", phone="0111 222333"),
    ]
    meant = {("user", person.id) for person in people if person.username in usernames}
    assert hits(world, words) == meant


def test_the_end_of_a_phone_is_not_taken_for_a_number_or_another_payers_phone(world):
    world.activate(world.subscriber(username="ann"), world.plan())
    paid = {"method": "bank", "reference": "X", "amount": 5, "phone": "0711 222333"}
    ok(world.api().post("payments", request_id="paid", **paid))
    for words in ("000001", "000011"):
        assert "Nothing was found" in found(world.owner, words), words


@pytest.mark.parametrize("login", [False, True])
def test_a_code_finds_its_card_for_those_who_may_see_it(world, login):
    card = world.card(plan=world.plan(), login=login)
    typed = f"{card.code[:4]} {card.code[4:]}".lower()
    assert card.serial in found(world.owner, typed)
    for manager in (world.cashier, world.reseller, world.auditor, world.gateway):
        assert hits(world, typed, manager) == set(), manager.role

    subscriber = world.subscriber(username="amina")
    redeem(world.actor(), request_id="spend", subscriber_id=subscriber.id, code=card.code)

    assert "amina" in found(world.cashier, typed)
    assert hits(world, typed, world.reseller) == set()


def test_searching_for_codes_spends_the_managers_guesses(world):
    card, subscriber = world.card(), world.subscriber(username="jeanette")
    assert hits(world, card.code) == {("card", card.id)}
    for number in range(MANAGER_GUESSES.max_tries):
        assert hits(world, f"{number:016d}") == hits(world, f"{number + 22222222}") == set()

    assert "too many unknown codes" in found(world.owner, card.code)
    assert card.serial not in found(world.owner, card.code)
    assert world.api().get(f"search?q={card.code}").status_code == 429
    assert hits(world, "jeanette") == {("user", subscriber.id)}  # a name that could be a code
