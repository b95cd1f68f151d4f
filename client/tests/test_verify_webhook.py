from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks.webhooks import Webhook

from xradius_client import InvalidWebhookError, verify_webhook

SECRET = "whsec_" + "A" * 32
BODY = b'{"type": "deposit.created", "timestamp": "2026-04-03T10:00:00Z", "data": {"amount": "5"}}'


def signed(secret=SECRET, age=timedelta()):
    now = datetime.now(UTC) - age
    return {
        "Webhook-Id": "d1",
        "Webhook-Timestamp": str(int(now.timestamp())),
        "Webhook-Signature": Webhook(secret).sign("d1", now, BODY),
    }


def test_a_signed_request_gives_its_event_and_the_signed_id():
    delivery = verify_webhook(SECRET, BODY, signed() | {"X-GFN-Delivery": "unsigned"})
    assert (delivery.id, delivery.type, delivery.data) == ("d1", "deposit.created", {"amount": "5"})


@pytest.mark.parametrize(
    "request_",
    [
        lambda: (BODY.replace(b'"5"', b'"50"'), signed()),
        lambda: (b"\xff", signed()),
        lambda: (BODY, signed("whsec_" + "B" * 32)),
        lambda: (BODY, signed(age=timedelta(minutes=6))),
        lambda: (BODY, signed() | {"Webhook-Id": "d2"}),
        lambda: (BODY, signed() | {"Webhook-Signature": "é"}),
        lambda: (BODY, signed() | {"Webhook-Timestamp": "nan"}),
        lambda: (BODY, {}),
    ],
)
def test_anything_else_is_refused(request_):
    with pytest.raises(InvalidWebhookError):
        verify_webhook(SECRET, *request_())
