"""What the server answers. A field that a newer server adds is kept, and reads as an attribute."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, model_validator
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    model_config = ConfigDict(
        extra="allow", frozen=True, hide_input_in_errors=True, defer_build=True
    )


M = TypeVar("M", bound=Model)


class Page(Model, Generic[M]):
    results: list[M]
    next: str | None = None


class Outcome(Model):
    """The answer to a keyed call. `replay` is true when an earlier attempt had the effect."""

    replay: bool = False

    @model_validator(mode="before")
    @classmethod
    def _mark_replay(cls, data: Any, info: ValidationInfo) -> Any:
        # A redemption's body has no flag, and the intent store keeps the first answer's.
        if isinstance(data, dict) and info.context and info.context["replay"]:
            return data | {cls.model_fields["replay"].alias or "replay": True}
        return data


class Health(Model):
    ok: bool


class Manager(Model):
    id: int
    username: str
    role: str
    credit_limit: Decimal
    commission_percent: Decimal
    enabled: bool
    balance: Decimal


class Me(Manager):
    tenant: str
    currency: str
    timezone: str


class Tenant(Model):
    slug: str
    name: str
    currency: str
    timezone: str
    address: str
    tax_id: str
    tax_percent: Decimal
    paused: bool


class Token(Model):
    id: int
    name: str
    created_at: datetime
    revoked_at: datetime | None


class NewToken(Model):
    id: int
    token: str = Field(repr=False)


class AuditEntry(Model):
    id: int
    actor_id: int | None
    channel: str
    action: str
    subject_type: str
    subject_id: int
    subject: str
    details: dict[str, Any]
    created_at: datetime


class User(Model):
    id: int
    username: str
    full_name: str
    phone: str
    email: str
    manager_id: int | None
    enabled: bool
    balance: Decimal


class Plan(Model):
    id: int
    name: str
    price: Decimal
    duration: int
    duration_unit: str
    quota_bytes: int | None
    download_kbps: int | None
    upload_kbps: int | None
    devices: int
    retired: bool


class Subscription(Model):
    plan_id: int | None
    expires_at: datetime | None
    quota_bytes: int | None
    used_bytes: int
    active: bool
    auto_renew: bool


class Party(Model):
    type: str
    id: int | None


class JournalLine(Model):
    id: int
    kind: str
    amount: Decimal
    request_id: str
    method: str
    reference: str
    note: str
    actor_id: int | None
    reverses: int | None
    corrects: int | None
    created_at: datetime
    source: Party
    destination: Party


class Record(Model):
    table: str
    id: int
    request_id: str


class MoneyResult(Outcome):
    journal_id: int
    amount: Decimal
    currency: str
    new_balance: Decimal


class BulkAnswer(Model):
    status: int
    body: dict[str, Any]


class CommitResult(Outcome):
    activation_id: int
    plan_id: int
    amount: Decimal
    expires_at: datetime
    quota_bytes: int | None
    invoice_number: int | None


class Activation(Model):
    id: int
    user_id: int
    plan_id: int
    pay_with: str
    amount: Decimal
    expires_at: datetime
    quota_bytes: int | None
    invoice_number: int | None
    refund_id: int | None
    request_id: str
    note: str
    created_at: datetime


class RefundResult(Outcome):
    refund_id: int
    refunded: Decimal


class Invoice(Model):
    id: int
    number: int
    activation_id: int
    user_id: int
    description: str
    total: Decimal
    tax: Decimal
    credit_note_number: int | None
    issued_at: datetime


class Job(Model):
    """Work that the server does in the background."""

    status: str


class BatchResult(Outcome):
    batch_id: int


class CardCounts(Model):
    unused: int
    used: int
    void: int


class CardBatch(Job):
    batch_id: int
    name: str
    mode: str
    value: Decimal
    plan_id: int | None
    count: int
    counts: CardCounts
    expires_at: datetime | None
    created_at: datetime


class Card(Model):
    card_id: int
    serial: str
    code: str = Field(repr=False)
    state: str


class CardEffect(Model):
    """`amount` for a balance card, and the other three for a plan card."""

    amount: Decimal | None = None
    plan_id: int | None = None
    activation_id: int | None = None
    expires_at: datetime | None = None


class Redemption(Outcome):
    card_id: int
    mode: str
    effect_applied: CardEffect
    new_balance: Decimal | None = None  # the server leaves it out of a replay


class VoidResult(Outcome):
    voided: int
    refunded: Decimal


class FileResult(Outcome):
    id: int
    request_id: str


class FileJob(Job):
    """A backup, or what an export has in common with one."""

    id: int
    request_id: str
    size_bytes: int | None
    expired: bool
    expires_at: datetime | None
    created_at: datetime


class Export(FileJob):
    kind: str
    format: str


class WebhookEndpoint(Model):
    id: int
    url: str
    events: list[str]
    enabled: bool
    manager_id: int
    failing_since: datetime | None
    created_at: datetime


class EndpointWithSecret(WebhookEndpoint):
    secret: str = Field(repr=False)


class Resent(Model):
    resent: int


class WebhookDelivery(Model):
    id: int
    delivery_id: str
    endpoint_id: int
    event: str
    status: str
    attempts: int
    last_error: str
    next_attempt_at: datetime | None
    created_at: datetime
    ended_at: datetime | None


class CamelModel(Model):
    """`/v1` spells its fields in camelCase."""

    model_config = ConfigDict(alias_generator=to_camel)


class CamelOutcome(CamelModel, Outcome):
    replay: bool = Field(default=False, alias="idempotent")

    @property
    def idempotent(self) -> bool:
        """`replay`, by the name that `/v1` gives it."""
        return self.replay


class Submission(CamelOutcome):
    submission_id: str
    idempotency_key: str
    status: str
    type: str
    price: Decimal
    currency: str
    payload: dict[str, Any]
    result: dict[str, Any] | None
    refunded: Decimal
    manager_id: str
    created_at: datetime
    ended_at: datetime | None


class Cancellation(CamelModel):
    submission_id: str
    status: str
    refunded: Decimal
    cancelled_at: datetime


class Balance(CamelModel):
    balance: Decimal
    currency: str


class Rate(CamelModel):
    type: str
    price: Decimal


class RateCard(CamelModel):
    currency: str
    rates: list[Rate]


class Purchase(CamelOutcome):
    intent_id: str
    idempotency_key: str
    status: str
    amount: Decimal
    currency: str
    reference: str
    manager_id: str
    created_at: datetime
    confirmed_at: datetime | None
