"""Where the server sends webhooks, and what it has sent."""

from collections.abc import Iterator, Sequence
from typing import TypedDict, Unpack

from ..models import EndpointWithSecret, Resent, WebhookDelivery, WebhookEndpoint
from ..wire import without_none
from .base import Collection, Paging


class EndpointFields(TypedDict, total=False):
    url: str
    events: Sequence[str]
    enabled: bool


class WebhookEndpoints(Collection[WebhookEndpoint]):
    _path = "/api/v1/webhook-endpoints"
    _model = WebhookEndpoint

    def create(
        self, url: str, *, events: Sequence[str] | None = None, enabled: bool = True
    ) -> EndpointWithSecret:
        """Subscribe to `events`, or to all. The answer holds the secret for `verify_webhook`."""
        fields = without_none(url=url, events=events, enabled=enabled)
        return self._transport.write(EndpointWithSecret, "POST", self._path, fields)

    def update(self, id: int, **fields: Unpack[EndpointFields]) -> WebhookEndpoint:
        return self._transport.write(WebhookEndpoint, "PATCH", self._url(id), fields)

    def remove(self, id: int) -> None:
        """Nothing more is sent to it, and its deliveries are deleted."""
        self._transport.send("DELETE", self._url(id))

    def replace_secret(self, id: int) -> EndpointWithSecret:
        return self._transport.write(EndpointWithSecret, "POST", self._url(id, "secret"), {})

    def resend_failed(self, id: int) -> int:
        """Send again each of its deliveries that has failed, and say how many they are."""
        return self._transport.write(Resent, "POST", self._url(id, "resend"), {}).resent


class WebhookDeliveries(Collection[WebhookDelivery]):
    _path = "/api/v1/webhook-deliveries"
    _model = WebhookDelivery

    def list(
        self, *, endpoint_id: int | None = None, status: str | None = None, **paging: Unpack[Paging]
    ) -> Iterator[WebhookDelivery]:
        return self._transport.pages(
            WebhookDelivery, self._path, endpoint_id=endpoint_id, status=status, **paging
        )

    def resend(self, id: int) -> WebhookDelivery:
        """Send it again, under the same delivery id."""
        return self._transport.write(WebhookDelivery, "POST", self._url(id, "resend"), {})
