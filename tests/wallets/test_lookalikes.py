"""One payment counts once, even when its receipt is typed again with a slip."""

from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from books.duplicates import find_duplicates, reason_for
from submissions.purchases import ask_for_credits
from tests.books.support import on
from tests.payments.support import account, assert_in_order, pay, taken
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of
from tests.support.racing import at_once, statuses
from wallets.pages.lookalikes import lookalike_warning
from web.pages import formats

TRUE, MISREAD = "TAB10K5O2Z", "TAB1OK5O2Z"
SLIPS = ["MPESA TAB10K5O2Z", "TAB1K5O2Z", "TAB10K5O2", "TBA10K5O2Z", "TAB10X5O2Z"]
REFUSED = (409, "duplicate_reference")


@pytest.fixture(autouse=True)
def _noon():
    with on(10, 12):
        yield


def by_mpesa(reference):
    return {"method": "mpesa", "reference": reference}


def api_call(world, road):
    """Makes something that costs 50, and returns a function that pays for it with a receipt."""
    api, user, reseller = world.api(), world.subscriber(), world.reseller

    def purchase(**paid):
        asked = ask_for_credits(world.actor(reseller), request_id=key(), amount=50_00).record
        return api.post(f"/v1/credits/purchase-intent/{asked.id}/confirm", **paid)

    def card_sale(**paid):
        card = world.card()
        return api.do(
            f"card-batches/{card.batch_id}/sale", first_position=1, last_position=1, **paid
        )

    sale = {"plan_id": world.plan(price=50_00).id, "pay_with": "manager"}
    fee = {"description": "Router", "amount": 50, "pay_with": "manager"}
    return {
        "deposit": partial(api.do, f"users/{user.id}/deposit", amount=50),
        "manager": partial(api.do, f"managers/{reseller.id}/deposit", amount=50),
        "sale": partial(api.do, f"users/{user.id}/activation", **sale),
        "charge": partial(api.do, f"users/{user.id}/charges", **fee),
        "purchase": purchase,
        "card sale": card_sale,
    }[road]


@pytest.mark.parametrize("road", ["deposit", "manager", "sale", "charge", "purchase", "card sale"])
def test_look_alike_characters_are_refused_on_every_road(world, road):
    send = api_call(world, road)
    ok(send(**by_mpesa(TRUE)))

    again = send(**by_mpesa(MISREAD))

    assert (refusal(again), taken(world)) == (REFUSED, 50_00)
    assert TRUE in again.json()["message"]


def test_a_bulk_call_refuses_the_look_alike_of_its_own_earlier_item(world):
    user = world.subscriber()
    items = [
        {"request_id": key(), "user_id": user.id, "amount": 50, **by_mpesa(reference)}
        for reference in (TRUE, MISREAD, "tab-l0k-so2z", "TAB10K5O30")
    ]
    results = ok(world.api().post("deposits", deposits=items))["results"]
    assert [result["status"] for result in results] == [200, 409, 409, 200]
    assert world.balance(user) == 100_00


def test_a_batch_of_receipts_costs_no_query_for_each(world):
    user, api = world.subscriber(), world.api()

    def queries(first, count):
        items = [
            {"request_id": key(), "user_id": user.id, "amount": 5, **by_mpesa(f"FT{number}")}
            for number in range(first, first + count)
        ]
        with CaptureQueriesContext(connection) as made:
            ok(api.post("deposits", deposits=items))
        return len(made)

    queries(1000, 2)
    assert queries(2000, 2) == queries(3000, 30)
    assert world.balance(user) == 34 * 5_00


@pytest.mark.parametrize("road", ["deposit", "card sale"])
def test_of_look_alikes_that_come_at_once_one_is_booked(transactional_db, world, road):
    user, api = world.subscriber(), world.api()
    if road == "deposit":
        sends = [partial(api.do, f"users/{user.id}/deposit", amount=50)] * 4
    else:  # no wallet is locked, and each has a batch of its own
        paths = [f"card-batches/{world.card().batch_id}/sale" for _ in range(4)]
        sends = [partial(api.do, path, first_position=1, last_position=1) for path in paths]
    references = [TRUE, MISREAD, "TABI0K5O2Z", "TA810K5022"]

    answers = at_once(partial(s, **by_mpesa(r)) for s, r in zip(sends, references, strict=True))

    assert (statuses(answers)[409], taken(world)) == (3, 50_00)


@pytest.mark.parametrize(
    "references",
    [("TAB10K5O2Y", "TAB10K5O2Z", "TAB10K5O30"), ("FT27001008", "FT27001009", "FT27001010")],
)
def test_consecutive_receipts_are_accepted_and_are_no_duplicates(world, references):
    user = world.subscriber()
    for reference in references:
        world.deposit(user, 50_00, **by_mpesa(reference))
    assert [pay(world, r, 50_00, user.username).status for r in references] == ["matched"] * 3
    assert (world.balance(user), find_duplicates(world.actor())) == (150_00, [])


def test_another_amount_person_or_day_is_accepted_and_so_is_a_retyping_after_a_reversal(world):
    ann, ben = world.subscriber(), world.subscriber()
    first = world.deposit(ann, 50_00, **by_mpesa(MISREAD))
    world.deposit(ann, 60_00, **by_mpesa("TABI0K5O2Z"))
    world.deposit(ben, 50_00, **by_mpesa("TA810K5O2Z"))
    ok(world.api().do(f"journal/{first.id}/reversal", mistake=True))
    world.deposit(ann, 50_00, **by_mpesa(TRUE))
    with on(11, 12):
        world.deposit(ann, 50_00, **by_mpesa("TAB10KSO2Z"))
        paid = {"paid_at": "2031-06-10", "amount": 50, **by_mpesa("TAB10K502Z")}
        assert refusal(world.api().do(f"users/{ann.id}/deposit", **paid)) == REFUSED
    assert (world.balance(ann), world.balance(ben)) == (160_00, 50_00)


def test_a_correction_cannot_turn_a_line_into_a_look_alike(world):
    user = world.subscriber()
    world.deposit(user, 50_00, **by_mpesa(TRUE))
    wrong = world.deposit(user, 500_00, **by_mpesa(MISREAD))
    answer = world.api().do(f"journal/{wrong.id}/correction", amount=50, user_id=user.id)
    assert (refusal(answer), world.balance(user)) == (REFUSED, 550_00)


@pytest.mark.parametrize("typed_account", ["ann", "nobody"])
def test_the_look_alike_of_a_reported_payment_is_refused(world, typed_account):
    user = world.subscriber(username="ann")
    pay(world, TRUE, 50_00, typed_account)
    answer = world.api().do(f"users/{user.id}/deposit", amount=50, **by_mpesa(MISREAD))
    assert (refusal(answer), taken(world)) == (REFUSED, 50_00)


@pytest.mark.parametrize(
    ("typed", "method", "whose", "day"),
    [
        (MISREAD, "bank", "ann", 10),
        (MISREAD, "mpesa", "ben", 10),
        ("TAB1K5O2Z", "bank", "ann", 10),
        ("MPESA TAB10K5O2Z", "mpesa", "ann", 13),
    ],
)
def test_a_true_report_after_a_mistyped_receipt_waits_and_is_not_credited_again(
    world, typed, method, whose, day
):
    people = {name: world.subscriber(username=name) for name in ("ann", "ben")}
    line = world.deposit(people[whose], 50_00, method=method, reference=typed)

    with on(day, 13):
        payment = pay(world, TRUE, 50_00, "ann")
        assert (payment.status, payment.reason) == ("unassigned", "looks_booked")
        assert f"It is receipt {line.id}" in text_of(Operator(world.cashier).open("payment_inbox"))
        ok(world.api().do(f"payments/{payment.id}/assign", journal_id=line.id))

    assert (taken(world), account(world, "suspense")) == (50_00, 0)
    assert_in_order(world)


def test_the_waiting_report_of_a_misread_receipt_can_be_neither_assigned_nor_typed(world):
    user, api = world.subscriber(), world.api()
    world.deposit(user, 50_00, **by_mpesa(MISREAD))
    payment = pay(world, TRUE, 50_00, user.username)

    assert refusal(api.do(f"payments/{payment.id}/assign", user_id=user.id)) == REFUSED
    assert refusal(api.do(f"users/{user.id}/deposit", amount=50, **by_mpesa(TRUE))) == REFUSED
    assert world.balance(user) == 50_00

    pay(world, MISREAD, 50_00, user.username)  # the provider says that there were two
    ok(api.do(f"payments/{payment.id}/assign", user_id=user.id))
    assert world.balance(user) == 100_00


def test_a_report_that_a_person_has_assigned_is_held_only_for_a_misreading(world):
    ann, ben = world.subscriber(), world.subscriber()
    world.deposit(ann, 50_00, **by_mpesa(MISREAD))
    world.deposit(ben, 50_00, **by_mpesa("TAC77QW81"))
    terms = {"amount": 50_00, "method": "mpesa", "is_reported": True}

    with formats.using(world.tenant, ""):
        asked = lookalike_warning(world.actor(), ben, reference="TAC77QW81M", **terms)

    assert "TAC77QW81." in asked
    assert pay(world, TRUE, subscriber_id=ann.id).reason == "looks_booked"
    assert pay(world, "TAC77QW81M", subscriber_id=ben.id).status == "credited"


@pytest.mark.only_on("sqlite")
def test_look_alikes_are_found_by_an_index(world):
    with CaptureQueriesContext(connection) as made:
        world.deposit(world.subscriber(), 50_00, **by_mpesa(TRUE))
    with connection.cursor() as cursor:
        by_shape = [query["sql"] for query in made if "REPLACE(" in query["sql"]]
        plans = str([cursor.execute(f"EXPLAIN QUERY PLAN {sql}").fetchall() for sql in by_shape])
    assert ("journal_by_shape" in plans, "payment_by_shape" in plans) == (True, True), plans


def test_two_reports_are_never_taken_for_one(world):
    user = world.subscriber()
    assert [pay(world, r, 50_00, user.username).status for r in (TRUE, MISREAD)] == ["credited"] * 2


def form_for(world, name):
    """Opens a form that takes 50, and returns a function that sends it with a receipt."""
    user, reseller, owner = world.subscriber(), world.reseller, Operator(world.owner)
    plan = world.plan(price=50_00)
    pay(world, "FIRST", 1_00)  # lists the method

    def send(reference, **more):
        ids, fields = [user.id], {"amount": "50", "description": "Router", "plan_id": plan.id}
        if name == "manager_deposit":
            ids = [reseller.id]
        elif name == "purchase_confirm":
            ids = [ask_for_credits(world.actor(reseller), request_id=key(), amount=50_00).record.id]
        elif name == "card_sale":
            ids, fields = [], {"first": f"B{world.card().batch_id}-000001"}
        fields |= {"pay_with": "manager", **by_mpesa(reference), **more}
        return text_of(owner.fill(owner.open(name, *ids), **fields))

    return send


@pytest.mark.parametrize(
    "name", ["deposit", "renew", "charge", "manager_deposit", "purchase_confirm", "card_sale"]
)
def test_every_form_asks_about_a_slip_and_books_it_once_confirmed(world, name):
    send = form_for(world, name)
    send(TRUE, step="confirm")

    assert "Confirm only if TAB1K5O2Z is another payment" in send("TAB1K5O2Z")
    assert "No money moved" in send(MISREAD, step="confirm")
    assert taken(world) == 51_00
    send("TAB1K5O2Z", step="confirm")
    assert taken(world) == 101_00


def test_a_form_asks_about_each_kind_of_slip_and_not_about_another_receipt(world):
    send = form_for(world, "deposit")
    send(TRUE)
    with on(12, 9):
        assert [slip for slip in [*SLIPS, MISREAD] if "Confirm only if" not in send(slip)] == []
        assert "Deposited" in send("TAC77QW81M")


@pytest.mark.parametrize("slip", [*SLIPS, MISREAD])
def test_duplicates_lists_a_receipt_that_was_typed_again_with_a_slip(world, slip):
    user = world.subscriber()
    first = world.deposit(user, 50_00, **by_mpesa(TRUE))
    world.deposit(user, 50_00, **by_mpesa("TAC77QW81M"))
    with on(12, 9):
        second = world.deposit(user, 50_00, by=world.cashier, **by_mpesa(slip))

    [group] = find_duplicates(world.actor())

    assert (group, reason_for(group)) == ([first, second], "similar_reference")


def test_duplicates_leaves_out_serial_numbers_that_one_person_typed(world):
    user = world.subscriber()
    for reference in ("FT27001007", "FT27001008", "FT27001010"):
        world.deposit(user, 50_00, method="bank", reference=reference)
    assert find_duplicates(world.actor()) == []
