"""The question that every form asks before it books what may be in the books already."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils.translation import gettext as _

from core import clock
from core.text import match_key
from payments.lookalikes import find_lookalikes
from tenants.actors import Actor
from tenants.models import Manager
from wallets.lookalikes import CLAIMS_MONEY, Claim, holder_of
from wallets.models import Account, Line, Subscriber
from wallets.references import sees_line
from web.pages import formats, ui
from web.pages.base import url
from web.pages.formats import money

MAX_SHOWN = 3
CASH_REPEATS_WITHIN = timedelta(minutes=10)


def lookalike_warning(
    actor: Actor,
    holder: Subscriber | Manager | None,
    *,
    reference: str,
    method: str,
    amount: int,
    paid_at: datetime | None = None,
    is_reported: bool = False,
) -> str:
    """For a form's `review`. `is_reported` is for money that a provider or a statement lists."""
    claim = Claim(
        key=match_key(reference),
        amount=amount,
        holder=holder_of(
            holder.id if isinstance(holder, Subscriber) else None,
            holder.wallet.id if isinstance(holder, Manager) else None,
        ),
        paid_at=paid_at or clock.now(),
        booked_at=clock.now(),
        is_reported=is_reported,
        reference=reference,
        method=method,
    )
    alike = find_lookalikes(actor, claim)[:MAX_SHOWN]
    return ui.join([_notice(actor, claim, other) for other in alike])


def repeated_cash_warning(actor: Actor, holder: Subscriber | Manager, amount: int) -> str:
    """For money with no reference: a form that is opened anew has a new key."""
    theirs = (
        Q(subscriber=holder) if isinstance(holder, Subscriber) else Q(destination=holder.wallet)
    )
    earlier = Line.visible_to(actor).filter(
        theirs,
        CLAIMS_MONEY,
        ~Line.undone(),
        amount=amount,
        match_key__isnull=True,
        source_account__in=[Account.CASH, Account.MANAGER],
        created_at__gte=clock.now() - CASH_REPEATS_WITHIN,
    )
    if (line := earlier.order_by("id").last()) is None:
        return ""
    warning = _("They paid %(amount)s on %(when)s. Confirm only if they have paid again.")
    words = {"amount": money(amount), "when": formats.when(line.created_at)}
    receipt = ui.link(_("Receipt %(number)d") % {"number": line.id}, url("line", line.id))
    return ui.notice(warning % words, receipt, tone="warn")


def _notice(actor: Actor, claim: Claim, other: Claim) -> str:
    if not claim.is_reported:
        warning = _(
            "A payment of %(amount)s came by %(method)s on %(when)s, with the reference "
            "%(reported)s, and is in the books. Confirm only if %(typed)s is another payment."
        )
    elif other.reference:
        warning = _(
            "A payment of %(amount)s by %(method)s was typed for %(when)s, as %(reported)s. "
            "If that is this very payment, link the two instead, or it will count twice."
        )
    else:
        warning = _(
            "A payment of %(amount)s by %(method)s was typed for %(when)s, with no reference. "
            "If that is this very payment, link the two instead, or it will count twice."
        )
    words = {
        "amount": money(other.amount),
        "method": other.method,
        "when": formats.when(other.paid_at),
        "reported": other.reference,
        "typed": claim.reference,
    }
    see = ""
    if other.payment_id:
        see = ui.link(_("See that payment"), url("payment", other.payment_id))
    elif sees_line(actor, other.line_id):
        see = ui.link(
            _("Receipt %(number)d") % {"number": other.line_id}, url("line", other.line_id)
        )
    return ui.notice(warning % words, see, tone="warn")
