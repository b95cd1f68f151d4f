from payments.statements.layouts import LayoutChoices
from payments.statements.services import read_with_saved_layout, save_layout
from tests.payments.statements.support import a_waiting_row
from tests.support.scenes import OWNER


def seed(stage):
    world = stage.world
    line = world.deposit(stage.subscriber, 43_21)
    day = line.created_at.date().isoformat()
    row = a_waiting_row(world, stage.text("w1"), "43.21", stage.text("who"), day)
    statement = read_with_saved_layout(
        world.actor(), f"date,amount,{stage.text()}".encode(), LayoutChoices()
    )
    layout = save_layout(world.actor(), statement, name=stage.text("l"))
    stage.ids |= {"row_id": row.id, "layout_id": layout.id}
    stage.post("statement_assign", {"username": stage.subscriber.username}, roles=OWNER)
    stage.post("statement_link", {"line": line.id}, roles=OWNER)
    stage.post("statement_dismiss", {}, roles=OWNER)
    stage.post("statement_rows_dismiss", {}, roles=OWNER, query={"ids": row.id})
    stage.post("statement_layout_delete", {}, roles=OWNER)
