"""What operators see of the guarantee at work."""

import logging

logger = logging.getLogger("xradius.intents")


def outcome(table: str, tenant_id: int, request_id: str, result: str) -> None:
    """Note that an intent ended as an `effect`, a `replay`, a `conflict` or a `refusal`."""
    logger.debug("%s table=%s tenant=%s request_id=%r", result, table, tenant_id, request_id)
