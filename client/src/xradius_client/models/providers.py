"""Payment providers, their callbacks, and checkouts."""

from datetime import datetime
from decimal import Decimal

from pydantic import Field

from .base import Model, Outcome


class Provider(Model):
    """The fields that may be None by default are shown only to owners."""

    id: int
    kind: str
    method: str
    enabled: bool
    shortcode: str
    takes_checkouts: bool
    last_heard_at: datetime | None
    callback_url: str | None = Field(default=None, repr=False)
    api_url: str | None = None
    nominated_number: str | None = None
    allowed_addresses: list[str] | None = None
    problem: str | None = None


class ProviderCallback(Model):
    id: int
    provider_id: int
    status: str
    reference: str
    problem: str
    body: str
    created_at: datetime


class CheckoutResult(Outcome):
    checkout_id: int


class Checkout(Model):
    id: int
    provider_id: int
    user_id: int | None  # a hotspot order has none until it is paid
    amount: Decimal
    phone: str
    plan_id: int | None
    account: str
    status: str
    url: str | None
    payment_id: int | None
    activation_id: int | None
    problem: str
    created_at: datetime
