"""Sends the codes by which subscribers sign in to the portal."""

from datetime import datetime
from uuid import uuid4

from core.db import write_transaction
from notices.models import CodeToSend, MessageEvent
from notices.outbox import Outbox
from notices.sending import MAX_MESSAGE_AGE
from tenants.models import Tenant
from wallets.models import Subscriber


def send_sign_in_code(
    tenant: Tenant, subscriber: Subscriber, code: str, *, expires_at: datetime
) -> bool:
    """Queue `code` ahead of every other message. Returns False if no channel can reach them.

    It takes the place of any earlier code of theirs that has not left. The caller limits the rate.
    """
    event = MessageEvent.SIGN_IN_CODE
    message = Outbox(tenant).draft(
        event, f"{event}:{uuid4().hex}", subscriber, about_time=expires_at
    )
    if message.channel_id is None:
        return False
    # The courier takes first what has been due the longest.
    message.due_at = message.created_at - 2 * MAX_MESSAGE_AGE
    with write_transaction():
        CodeToSend.of(tenant).filter(message__subscriber=subscriber).delete()
        message.save()
        CodeToSend.unscoped.create(tenant=tenant, message=message, code=code)
    return True
