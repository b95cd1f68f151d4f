"""What each role may do. What it may see is each model's `visible_to`."""

from enum import Enum, auto

from django.db import models
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    OWNER = "owner", _("Owner")
    CASHIER = "cashier", _("Cashier")
    RESELLER = "reseller", _("Reseller")
    GATEWAY = "gateway", _("Gateway")
    AUDITOR = "auditor", _("Auditor")
    RADIUS = "radius", _("RADIUS server")


class Action(Enum):
    READ = auto()
    READ_CODES = auto()
    READ_SECRETS = auto()  # tokens' names, backups
    READ_WEBHOOKS = auto()  # an endpoint's URL is often a secret
    AUDIT = auto()  # the audit log, and reports on the whole tenant
    EXPORT = auto()
    EDIT_SUBSCRIBERS = auto()
    DEPOSIT = auto()
    WITHDRAW = auto()
    TRANSFER = auto()
    REDEEM = auto()
    ACTIVATE = auto()
    MAKE_BATCHES = auto()
    ORDER_SUBMISSIONS = auto()
    WORK_SUBMISSIONS = auto()
    MANAGE_WEBHOOKS = auto()
    MANAGE = auto()  # managers, tokens, plans, rates, the tenant, imports, and who resells to whom
    FUND = auto()  # managers' wallets, and goodwill
    CORRECT = auto()  # reversals, refunds, voids and corrected deposits
    BACK_UP = auto()
    SERVE_RADIUS = auto()


# These leave the books as they are, so a paused tenant allows them.
READING = {Action.READ, Action.READ_CODES, Action.READ_SECRETS, Action.READ_WEBHOOKS, Action.AUDIT}

_SELLING = {
    Action.READ,
    Action.EXPORT,
    Action.EDIT_SUBSCRIBERS,
    Action.DEPOSIT,
    Action.REDEEM,
    Action.ACTIVATE,
    Action.ORDER_SUBMISSIONS,
}

ALLOWED: dict[str, set[Action]] = {
    Role.OWNER: set(Action) - {Action.SERVE_RADIUS},
    Role.CASHIER: _SELLING | {Action.WITHDRAW, Action.TRANSFER, Action.WORK_SUBMISSIONS},
    Role.RESELLER: _SELLING
    | {Action.MAKE_BATCHES, Action.READ_CODES, Action.READ_WEBHOOKS, Action.MANAGE_WEBHOOKS},
    Role.GATEWAY: {Action.READ, Action.DEPOSIT, Action.REDEEM},
    Role.AUDITOR: {Action.READ, Action.AUDIT, Action.EXPORT},
    Role.RADIUS: {Action.SERVE_RADIUS},
}
