"""An owner's one step for a payment that went to the wrong subscriber."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext, pgettext
from django.utils.translation import gettext_lazy as _

from core.errors import DomainError
from core.once import Outcome
from payments.models import PaymentMove
from payments.moving import accepted_preview, check_movable, move_payment, preview_move
from tenants.roles import Action
from wallets.pages import naming
from wallets.pages.corrections import AllowDebtForm
from wallets.pages.journal import AboutLine
from wallets.pages.subjects import HOW_TO_NAME, named_subscriber
from web.pages import formats, ui
from web.pages.base import url
from web.pages.fields import ExpectedField, NoteField, UsernameField
from web.pages.formats import money
from web.pages.keyed import KeyedPage
from web.pages.registry import page


class MoveForm(AllowDebtForm):
    username = UsernameField(label=_("Whom it was meant for"), help_text=HOW_TO_NAME)
    note = NoteField(label=_("Reason"))
    expected_refund = ExpectedField()
    field_order = ["username", "note"]


@page("journal/<int:line_id>/move/", "payment_move")
class MovePayment(AboutLine, KeyedPage[PaymentMove]):
    title = _("Move to another subscriber")
    submit = _("Continue")
    icon = "swap_horiz"
    action = Action.CORRECT
    form_class = MoveForm
    record_model = PaymentMove
    field_aliases = {"user_id": "username"}
    intro = _(
        "For a payment that went to the wrong account. Any plan that it bought is refunded, and "
        "it then renews the right subscriber as any payment does."
    )

    def prepare(self, form: forms.BaseForm) -> None:
        # A form that was sent keeps it, so that sending it again means the same.
        if not form.data.get("allow_debt") and (self._obstacle() or not self._makes_debt()):
            del form.fields["allow_debt"]

    def parts(self) -> Sequence[ui.Text]:
        line = self.line
        facts = ui.facts(
            (line.get_kind_display(), formats.when(line.created_at)),
            (_("Amount"), money(line.amount)),
            (_("Method"), ui.isolated(line.method, line.reference)),
            (_("For"), line.subscriber and naming.subscriber_cell(self.actor, line.subscriber)),
        )
        obstacle = "" if self.form.is_bound or self.record() else self._obstacle()
        return [obstacle and ui.notice(obstacle, tone="warn"), ui.card("", facts)]

    def review(self, data: dict[str, Any]) -> ui.Text:
        receiver = named_subscriber(self.actor, data["username"], "username")
        allow_debt = data.get("allow_debt", False)
        preview = accepted_preview(self.actor, self.line, receiver.id, allow_debt=allow_debt)
        self.confirm_with(expected_refund=preview.refunded)
        assert self.line.subscriber
        refunds = [
            (
                _("Refunded"),
                ui.two_lines(
                    sale.plan.name, ui.isolated(money(sale.amount), ui.time(sale.created_at))
                ),
            )
            for sale in preview.refunds
        ]
        facts = ui.facts(
            (_("Amount"), money(preview.amount)),
            (pgettext("party", "From"), naming.subscriber_cell(self.actor, self.line.subscriber)),
            *refunds,
            (_("Left owing"), money(preview.debt) if preview.debt else ""),
            (pgettext("party", "To"), naming.subscriber_cell(self.actor, receiver)),
        )
        warning = gettext("%(name)s loses the time that is refunded, and may go offline.")
        words = {"name": self.line.subscriber.username}
        return ui.join([ui.notice(warning % words, tone="warn") if refunds else "", facts])

    def operate(self, data: dict[str, Any]) -> Outcome[PaymentMove]:
        return move_payment(
            self.actor,
            request_id=self.key,
            line_id=self.line.id,
            subscriber_id=named_subscriber(self.actor, data["username"], "username").id,
            allow_debt=data.get("allow_debt", False),
            expected_refund=data["expected_refund"],
            note=data["note"],
        )

    def describe(self, record: PaymentMove) -> str:
        words = {
            "amount": money(record.line.amount),
            "from": record.wrong_line.subscriber,
            "to": record.line.subscriber,
            "refunded": money(record.refunded),
            "plan": record.activation and record.activation.plan.name,
        }
        sentences = [
            gettext("Moved %(amount)s from %(from)s to %(to)s."),
            record.refunded and gettext("Refunded %(refunded)s that it had bought for %(from)s."),
            record.activation and gettext("It bought %(plan)s for %(to)s."),
        ]
        return " ".join(sentence % words for sentence in sentences if sentence)

    def result_url(self, record: PaymentMove) -> str:
        return url("subscriber", record.line.subscriber_id)

    def _obstacle(self) -> str:
        try:
            check_movable(self.line)
        except DomainError as refusal:
            return refusal.message
        return ""

    def _makes_debt(self) -> bool:
        return preview_move(self.line).debt > 0
