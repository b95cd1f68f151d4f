"""What submissions and purchases share: locking, the right to cancel, and their refusals."""

from django.utils.translation import gettext as _

from core.errors import Conflict, Forbidden
from core.once import KeyConflict
from submissions.models import Purchase, Submission
from tenants.actors import Actor
from tenants.models import Manager
from tenants.roles import Action
from wallets.ledger import LockedWallet, lock_wallets


def lock_credits(actor: Actor, maker: Manager | None) -> LockedWallet:
    """The maker's own wallet, whatever their role. It is locked before any row of theirs."""
    if maker is None:
        raise Forbidden(_("Only a manager has credits."))
    return lock_wallets(actor, managers=[maker]).managers[maker.id]


def may_cancel(actor: Actor, row: Submission | Purchase) -> bool:
    is_maker = row.actor_id == actor.manager_id and actor.may(Action.ORDER_SUBMISSIONS)
    return is_maker or actor.may(Action.CORRECT)


def require_may_cancel(actor: Actor, row: Submission | Purchase) -> None:
    if not may_cancel(actor, row):
        raise Forbidden(_("Only its maker or an owner may cancel it."))


def idempotency_key_conflict(actor: Actor, first: Submission | Purchase) -> Conflict:
    """Gives the first request's id, but only to the manager who made it."""
    name = "submissionId" if isinstance(first, Submission) else "intentId"
    return KeyConflict(
        _("This idempotencyKey already names another request. Nothing was changed."),
        "idempotency_key_conflict",
        **({name: str(first.id)} if first.actor_id == actor.manager_id else {}),
    )


def already_ended(row: Submission | Purchase) -> Conflict:
    message = _("It has already ended, as %s. Nothing was changed.")
    return Conflict(message % row.get_status_display().lower(), "terminal_state", status=row.status)
