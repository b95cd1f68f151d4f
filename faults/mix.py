"""How often the clients choose each operation."""

from collections.abc import Callable
from random import Random

from faults import operations, payment_operations, radius_operations, sale_operations
from faults.connected import ConnectedIsp
from faults.history import Intent

Operation = Callable[[ConnectedIsp, Random], Intent | None]

BULK = "bulk_deposit"

_IN_THE_OLD_RELEASE: dict[Operation, float] = {
    operations.deposit: 30,
    operations.withdraw: 8,
    operations.transfer: 8,
    operations.fund_reseller: 4,
    operations.drain_reseller: 2,
    operations.reverse: 4,
    operations.make_batch: 1.5,
    operations.redeem: 10,
    operations.void_card: 1,
    operations.void_batch: 0.3,
    operations.activate: 10,
    operations.activate_by_card: 4,
    operations.refund: 3,
    operations.export: 0.1,
    operations.back_up: 0.02,
    operations.submit: 4,
    operations.cancel_submission: 1.5,
    operations.fail_submission: 1.5,
    operations.order_credits: 2,
    operations.confirm_credits: 2,
}
WEIGHTS: dict[Operation, float] = {
    **_IN_THE_OLD_RELEASE,
    payment_operations.report_payment: 4,
    payment_operations.call_back_payment: 4,
    payment_operations.type_payment: 3,
    payment_operations.apply_statement: 0.15,
    payment_operations.report_stray_payment: 1,
    payment_operations.assign_payment: 1,
    payment_operations.return_payment: 1,
    payment_operations.check_out: 1,
    payment_operations.answer_prompt: 3,
    payment_operations.report_prompt_again: 10,  # mostly there is none, or it races the first
    payment_operations.pay_by_stripe: 1,
    payment_operations.refund_by_stripe: 1,
    payment_operations.switch_renewal_on: 1,
    payment_operations.pay_for_renewal: 1,
    payment_operations.deposit_for_renewal: 1,
    sale_operations.change_plan: 3,
    sale_operations.extend: 1,
    sale_operations.report_outage: 0.02,
    sale_operations.charge: 2,
    sale_operations.refund_charge: 1,
    sale_operations.sell_cards: 1,
    sale_operations.close_shift: 0.2,
    radius_operations.make_vouchers: 0.1,
    radius_operations.log_in_by_voucher: 2,
    radius_operations.log_in: 2,
    radius_operations.account: 10,
    radius_operations.disable: 1,
}
BY_NAME = {operation.__name__: operation for operation in WEIGHTS}
OPERATIONS = frozenset({BULK, *BY_NAME})
RELEASED = frozenset({BULK, *(operation.__name__ for operation in _IN_THE_OLD_RELEASE)})

# These take as long as the books are large. After each, the history must grow by this factor before
# the next, so that together they cost a few times what the last one does.
GROWTH_BETWEEN: dict[Operation, float] = {
    operations.export: 1.1,
    operations.back_up: 2,
    payment_operations.apply_statement: 1.05,
}
# The cards that a client fetches first, if they have run out.
CARD_POOLS: dict[Operation, str] = {
    operations.redeem: "cards",
    radius_operations.log_in_by_voucher: "vouchers",
}
