"""What a page offers for a payment that may have gone to the wrong subscriber."""

from django.utils.translation import gettext as _

from payments.moving import is_movable
from tenants.roles import Action
from wallets.models import Line
from web.pages.base import Page


def move_button(page: Page, line: Line | None) -> str:
    return page.button("payment_move", line.id) if line and _can_move(line) else ""


def wrong_account_advice(page: Page, line: Line | None) -> str:
    """For someone who may not move it themself."""
    if line is None or page.actor.may(Action.CORRECT) or not page.actor.may(Action.DEPOSIT):
        return ""
    advice = _(
        "If it went to the wrong account, ask an owner to move receipt %(number)d. That also "
        "undoes what it bought. Do not book it again."
    )
    return advice % {"number": line.id} if _can_move(line) else ""


def _can_move(line: Line) -> bool:
    return is_movable(line) and not line.reversals.exists()
