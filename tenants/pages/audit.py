"""The audit log."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from core.text import fold_for_search
from tenants.models import AuditEntry, Manager
from tenants.pages.audit_words import action_in_words, details_in_words, names_in
from tenants.roles import Action
from wallets.pages.naming import manager_name
from web.pages import ui
from web.pages.fields import IdChoiceField, PeriodForm, offer, within
from web.pages.list_page import ListPage
from web.pages.registry import Menu, Section, page


class AuditFilters(PeriodForm):
    manager = IdChoiceField(label=_("Who"), required=False)
    action = forms.CharField(
        label=_("What"),
        required=False,
        max_length=64,
        widget=forms.TextInput({"placeholder": _("signed in, token, plan…")}),
    )
    subject = forms.CharField(label=_("Subject"), required=False, max_length=200)


@page("audit/", "audit")
class AuditLog(ListPage):
    title = _("Audit log")
    icon = "history"
    menu = Menu(Section.BOOKS, 40)
    action = Action.AUDIT
    filter_form = AuditFilters

    def intro(self) -> ui.Text:
        return _("Who changed a setting, signed in or read card codes. Money is in the journal.")

    def prepare(self, form: forms.Form) -> None:
        offer(form, "manager", Manager.visible_to(self.actor).order_by("username_key"), _("Anyone"))

    def rows(self, filters: dict[str, Any]) -> QuerySet[AuditEntry]:
        rows = AuditEntry.visible_to(self.actor).filter(within(self.actor.tenant, filters))
        if filters["manager"]:
            rows = rows.filter(actor_id=filters["manager"])
        if filters["subject"]:
            rows = rows.filter(subject__icontains=filters["subject"])
        if words := fold_for_search(filters["action"]).split():
            actions = rows.values_list("action", flat=True).distinct()
            shown = {name: fold_for_search(f"{action_in_words(name)} {name}") for name in actions}
            fitting = [name for name, text in shown.items() if all(word in text for word in words)]
            rows = rows.filter(action__in=fitting)
        return rows.select_related("actor")

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        names = names_in(self.actor, rows)

        def what(entry: AuditEntry) -> str:
            return ui.two_lines(action_in_words(entry.action), ui.time(entry.created_at))

        def who(entry: AuditEntry) -> str:
            if entry.actor is None:
                return entry.get_channel_display()
            return ui.two_lines(manager_name(self.actor, entry.actor), entry.get_channel_display())

        return [
            ui.Column(_("What"), what),
            ui.Column(_("Subject"), lambda entry: entry.subject),
            ui.Column(_("Who"), who),
            ui.Column(
                _("Details"), lambda row: ui.isolated(*details_in_words(self.actor, row, names))
            ),
        ]
