"""A form with an idempotency key, which takes effect once however often it is sent.

The key is made when the form is opened and kept in its URL. A hidden field would not do, since
Back draws an uncached page afresh, and would make a second key for the same operation.
"""

import re
import uuid
from typing import Any, Generic, TypeVar

from django.contrib import messages
from django.db import models
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils.translation import gettext as _

from core.errors import DomainError, NotFound
from core.once import Outcome
from web.pages import ui
from web.pages.form_page import FormPage

KEY = re.compile(r"ui-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

R = TypeVar("R", bound=models.Model)


class KeyedPage(FormPage, Generic[R]):
    """A form for an operation, whose record is a row of `record_model`."""

    record_model: type[R]

    def operate(self, data: dict[str, Any]) -> Outcome[R]:
        """Call the operation, with `self.key` as its key."""
        raise NotImplementedError

    def describe(self, record: R) -> str:
        """One sentence on what was done, read from the record."""
        raise NotImplementedError

    def result_url(self, record: R) -> str:
        raise NotImplementedError

    @property
    def key(self) -> str:
        key = self.request.GET.get("key", "")
        return key if KEY.fullmatch(key) else ""

    def record(self) -> R | None:
        """What this form has already done, if anything."""
        rows = self.record_model._base_manager.filter(tenant_id=self.actor.tenant.id)
        return rows.filter(request_id=self.key).first() if self.key else None

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        if not self.key:
            self.check_subject()
            return HttpResponseRedirect(self._address(f"ui-{uuid.uuid4()}"))
        if record := self.record():
            fresh = ui.link(_("Start a fresh form"), self._address())
            used = _("This form has been used, and sending it again does nothing more.")
            return self.render_form(
                ui.notice(used, self._what_was_done(record), fresh, tone="warn")
            )
        return self.render_form()

    def post(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        if not self.key:
            problem = ui.notice(
                _("This form's address has lost its key. No money moved."), tone="bad"
            )
            return self.render(problem, ui.buttons(self._fresh_button()), status=400)
        return super().post(request, **ids)

    def form_url(self) -> str:
        # If a POST to the page's very address fails, Chromium's error page takes the form's place
        # in the history. Back would then skip the form, and the operator would open a new one.
        return f"{self._address(self.key)}&sent"

    def to_confirm(self, data: dict[str, Any]) -> ui.Text:
        question = "" if self.record() else self.review(data)
        # The first click of a double click may have committed meanwhile, and be what it asks about.
        return "" if question and self.record() else question

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        outcome = self.operate(data)
        what, address = self.describe(outcome.record), self.result_url(outcome.record)
        if not outcome.replay:
            return self.done(what, address)
        messages.info(self.request, " ".join([_("Already done, and not repeated."), str(what)]))
        return HttpResponseRedirect(address, status=303)

    # If the key has been used, the page says so in place of any refusal. An operator who is told
    # only "no such plan" or "no such subscriber" would think that nothing has been done.

    def rejected(self, status: int) -> HttpResponse:
        record = self.record()
        return self._already_used(record) if record else super().rejected(status)

    def refused(self, refusal: DomainError) -> HttpResponse:
        record = self.record() if isinstance(refusal, NotFound) else None
        return self._already_used(record) if record else super().refused(refusal)

    def unavailable(self) -> HttpResponse:
        if self.request.method != "POST":
            return super().unavailable()
        advice = _(
            "The database did not answer in time, so this may or may not have been done. "
            "Send it again from here: it takes effect only once."
        )
        parts = ui.notice(advice, tone="warn"), self.resend(_("Send again"))
        return self.render_plain(self.title, *parts, status=503)

    def _already_used(self, record: R) -> HttpResponse:
        unchanged = _(
            "Nothing more was done. If you mean a second, separate one, use a fresh form."
        )
        result = self._is_mine(record) and ui.button(
            _("See what was done"), self.result_url(record)
        )
        return self.render_plain(
            _("This form was already used"),
            ui.card(
                "",
                ui.notice(self._what_was_done(record), tone="warn"),
                ui.paragraph(unchanged),
                ui.buttons(result, self._fresh_button()),
            ),
            status=409,
        )

    def _is_mine(self, record: R) -> bool:
        return bool(record.serializable_value("actor_id") == self.actor.manager_id)

    def _what_was_done(self, record: R) -> str:
        if not self._is_mine(record):
            return _("Another manager used it.")
        return " ".join([_("Already done:"), str(self.describe(record))])

    def _fresh_button(self) -> str:
        return ui.button(_("Start a fresh form"), self._address(), primary=True)

    def _address(self, key: str = "") -> str:
        query = self.request.GET.copy()
        for name in ("key", "sent"):
            query.pop(name, None)
        if key:
            query["key"] = key
        return f"{self.request.path}?{query.urlencode()}".removesuffix("?")
