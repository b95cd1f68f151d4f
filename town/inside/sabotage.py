"""The sabotages that are made in the worker. `town/sabotage.py` names them all."""

from typing import Any

from activations import tasks
from notices.models import MessageEvent
from notices.sending import MessageCourier
from town.sabotage import DOUBLE_RECEIPT, SKIPPED_RENEWAL


def apply(sabotage: str) -> None:
    if sabotage == SKIPPED_RENEWAL:
        _skip_some_renewals()
    elif sabotage == DOUBLE_RECEIPT:
        _send_receipts_twice()


def _skip_some_renewals() -> None:
    renew = vars(tasks)["renew"]
    vars(tasks)["renew"] = lambda tenant, ids: renew(tenant, [each for each in ids if each % 2])


def _send_receipts_twice() -> None:
    attempt = MessageCourier.attempt

    async def twice(self: MessageCourier, destination: Any, job: Any) -> Any:
        if job.event == MessageEvent.PAYMENT_RECEIVED:
            await attempt(self, destination, job)
        return await attempt(self, destination, job)

    MessageCourier.attempt = twice  # type: ignore[method-assign]
