from payments.statements.layouts import LayoutChoices
from payments.statements.services import read_with_saved_layout, save_layout
from tests.payments.statements.support import HEADER, a_waiting_row, as_base64
from tests.support.scenes import OWNER, Scene, scene

AUDITING = {"owner", "auditor"}
FILE = {"file": as_base64(HEADER, "A1,2025-05-20,40,bo")}


def a_layout(world):
    statement = read_with_saved_layout(world.actor(), HEADER.encode(), LayoutChoices())
    return save_layout(world.actor(), statement, name="Bank")


@scene("POST", "statements/check")
def checking_a_statement(world):
    return Scene("statements/check", AUDITING, FILE, names_a_row=False)


@scene("POST", "statements/apply")
def applying_a_statement(world):
    world.subscriber(username="bo")
    return Scene("statements/apply", OWNER, FILE, names_a_row=False)


@scene("POST", "statement-layouts")
def saving_a_layout(world):
    return Scene("statement-layouts", OWNER, {**FILE, "name": "Bank"}, names_a_row=False)


@scene("GET", "statement-layouts")
def listing_layouts(world):
    return Scene("statement-layouts", AUDITING, listed={"id": a_layout(world).id})


@scene("GET", "statement-layouts/<id:layout_id>")
def reading_a_layout(world):
    return Scene(f"statement-layouts/{a_layout(world).id}", AUDITING)


@scene("DELETE", "statement-layouts/<id:layout_id>")
def deleting_a_layout(world):
    return Scene(f"statement-layouts/{a_layout(world).id}", OWNER)


@scene("GET", "statement-rows")
def listing_rows(world):
    return Scene("statement-rows", AUDITING, listed={"id": a_waiting_row(world).id})


@scene("GET", "statement-rows/<id:row_id>")
def reading_a_row(world):
    return Scene(f"statement-rows/{a_waiting_row(world).id}", AUDITING)


def deciding(world, action, body, *others):
    first, second = (f"statement-rows/{a_waiting_row(world, r).id}/{action}" for r in ("W1", "W2"))
    return Scene(first, OWNER, body, others=[second, *others])


@scene("POST", "statement-rows/<id:row_id>/assign")
def assigning_a_row(world):
    body, other = ({"user_id": world.subscriber().id} for _ in range(2))
    return deciding(world, "assign", body, other, {"amount": "1"})


@scene("POST", "statement-rows/<id:row_id>/link")
def linking_a_row(world):
    body, other = ({"journal_id": world.deposit(world.subscriber(), 40_00).id} for _ in range(2))
    return deciding(world, "link", body, other)


@scene("POST", "statement-rows/<id:row_id>/dismiss")
def dismissing_a_row(world):
    return deciding(world, "dismiss", {})


@scene("POST", "statement-rows/dismiss")
def dismissing_rows(world):
    return Scene("statement-rows/dismiss", OWNER, {"row_ids": [a_waiting_row(world).id]})
