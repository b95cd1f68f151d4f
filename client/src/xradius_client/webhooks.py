"""Check that a webhook came from X-Radius."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Protocol

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from .errors import InvalidWebhookError
from .models import Model


class Headers(Protocol):
    """A request's headers, as any framework holds them."""

    def items(self) -> Iterable[tuple[str, str]]: ...


class Delivery(Model):
    id: str  # the same on every attempt and resend: deduplicate on it
    type: str
    timestamp: datetime
    data: dict[str, Any]


def verify_webhook(secret: str, body: bytes, headers: Headers) -> Delivery:
    """The delivery in a request's raw body, if `secret` signed it in the last five minutes."""
    lowered = {name.lower(): value for name, value in headers.items()}
    try:
        event = Webhook(secret).verify(body, lowered)
    except WebhookVerificationError as error:
        raise InvalidWebhookError(f"{error}. Do not act on this request.") from error
    # X-GFN-Delivery holds the same id, but the signature does not cover that header.
    return Delivery.model_validate(event | {"id": lowered["webhook-id"]})
