"""The sabotages that are made in the worker. `town/sabotage.py` names them all."""

from typing import Any

from activations import tasks
from notices import sending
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
    send = vars(sending)["send"]

    async def twice(channel: Any, envelope: Any) -> Any:
        if "We received" in envelope.text:
            await send(channel, envelope)
        return await send(channel, envelope)

    vars(sending)["send"] = twice
