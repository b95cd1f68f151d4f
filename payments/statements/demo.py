"""The demo's bank statement: its saved layout, and the rows that it leaves for review."""

from datetime import timedelta

from core import clock
from demo.trade import Trade, key
from payments.statements.layouts import Direction, LayoutChoices
from payments.statements.review import dismiss_row
from payments.statements.services import read_with_saved_layout, reconcile_statement, save_layout

LAYOUT = LayoutChoices(
    columns={"reference": "Bank Ref", "account": "Customer Ref", "direction": "In/Out"},
    ignored=("Branch",),
    meanings={"direction": {"I": Direction.IN, "O": Direction.OUT}},
)


def finish(trade: Trade) -> None:
    owner, customer = trade.isp.owner, trade.customers[0]
    day = (clock.now() - timedelta(days=2)).astimezone(owner.tenant.zone).date()
    statement = "\n".join(
        [
            "Date,Bank Ref,Customer Ref,Details,Amount,In/Out,Branch",
            f"{day},FT40117,,LOAN DISBURSEMENT,250000.00,I,Nakuru",
            f"{day},FT40122,{customer.username},TRANSFER,3150.00,I,Nakuru",
            f"{day},FT40136,house 14 wifi,TRANSFER,2500.00,I,Nakuru",
            f"{day},FT40140,,MAST RENT,18000.00,O,Nakuru",
        ]
    ).encode()
    save_layout(owner, read_with_saved_layout(owner, statement, LAYOUT), name="The bank")
    loan = reconcile_statement(owner, statement, method="bank", apply=True).needs_review[0]
    dismiss_row(owner, request_id=key(), row_id=loan.row_id or 0, note="A loan for the new mast")
