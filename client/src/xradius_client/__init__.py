"""A client for X-Radius that cannot double-charge."""

from . import models
from .client import Client
from .errors import (
    ApiError,
    ConflictError,
    ForbiddenError,
    IdempotencyConflictError,
    InsufficientFundsError,
    IntentMismatchError,
    InvalidRequestError,
    InvalidWebhookError,
    JobError,
    NotFoundError,
    RateLimitedError,
    RefusedError,
    ServerError,
    ServerTimeoutError,
    TemporaryError,
    TerminalStateError,
    TransportError,
    UnauthenticatedError,
    XRadiusError,
)
from .intents import Intent, IntentStore
from .resources.ledger import Deposit
from .retry import Retry
from .webhooks import Delivery, verify_webhook

__all__ = [
    "ApiError",
    "Client",
    "ConflictError",
    "Delivery",
    "Deposit",
    "ForbiddenError",
    "IdempotencyConflictError",
    "InsufficientFundsError",
    "Intent",
    "IntentMismatchError",
    "IntentStore",
    "InvalidRequestError",
    "InvalidWebhookError",
    "JobError",
    "NotFoundError",
    "RateLimitedError",
    "RefusedError",
    "Retry",
    "ServerError",
    "ServerTimeoutError",
    "TemporaryError",
    "TerminalStateError",
    "TransportError",
    "UnauthenticatedError",
    "XRadiusError",
    "models",
    "verify_webhook",
]
