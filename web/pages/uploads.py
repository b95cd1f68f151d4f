"""Bases for the pages that take a file: one to upload it, and those that then read it."""

from collections.abc import Sequence
from typing import IO, Any, ClassVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from core.deadlines import allow_long_work
from core.errors import Invalid, NotFound
from files.reading.decoding import MAX_FILE_BYTES
from files.uploads import open_upload, store_upload
from tenants.roles import Action
from web.pages import formats, ui
from web.pages.base import Page, url
from web.pages.form_page import FormPage

MAX_UPLOAD_BYTES = MAX_FILE_BYTES + 2**20  # with room for the rest of the form
ROWS_SHOWN = 200
AUTOMATIC = ("", _("Automatic"))
ENCODINGS = [
    ("", _("Unicode")),
    ("cp1252", _("Windows, Western")),
    ("cp1250", _("Windows, Central European")),
    ("cp1251", _("Windows, Cyrillic")),
    ("cp1254", _("Windows, Turkish")),
    ("cp1256", _("Windows, Arabic")),
    ("gb18030", _("Chinese, simplified")),
    ("cp932", _("Japanese")),
    ("utf-16", "UTF-16"),
]


class FileInput(forms.FileInput):
    """Unfold writes a chosen file's name into the first text input within three levels of it.

    It gets one of its own, or it would fill in another field of the form.
    """

    def render(self, *args: Any, **kwargs: Any) -> SafeString:
        markup = '<div><div><div>{}</div></div><p hidden><input type="text"></p></div>'
        return format_html(markup, super().render(*args, **kwargs))


class FileField(forms.FileField):
    """A file of at most `max_bytes`. The browser checks that too, before it sends anything."""

    widget = FileInput

    def __init__(self, *, max_bytes: int, too_large: ui.Text, **options: Any) -> None:
        """`too_large` is the refusal, with `%(size)s` for the limit."""
        self.max_bytes, self.too_large = max_bytes, too_large
        super().__init__(**options)

    def get_bound_field(self, form: forms.BaseForm, field_name: str) -> forms.BoundField:
        self.widget.attrs |= {"data-max-bytes": self.max_bytes, "data-too-large": self._refusal()}
        return super().get_bound_field(form, field_name)

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value and value.size > self.max_bytes:
            raise forms.ValidationError(self._refusal())

    def _refusal(self) -> str:
        return str(self.too_large % {"size": formats.size(self.max_bytes)})


class UploadForm(forms.Form):
    file = FileField(
        label=_("File"),
        max_bytes=MAX_FILE_BYTES,
        too_large=_("The file is over %(size)s. Split it."),
    )


class UploadPage(FormPage):
    action = Action.MANAGE
    form_class: type[forms.Form] = UploadForm
    submit = _("Preview")
    max_body_bytes = MAX_UPLOAD_BYTES
    preview: ClassVar[str]

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        query = {**data, "file": store_upload(self.actor.manager_id, data["file"])}
        return HttpResponseRedirect(url(self.preview, **query), status=303)


class ReadingForm(forms.Form):
    """What a file may not say for itself."""

    encoding = forms.ChoiceField(label=_("Encoding"), required=False, choices=ENCODINGS)
    sheet = forms.CharField(label=_("Sheet"), required=False, max_length=100)
    date_order = forms.ChoiceField(
        label=_("Dates"),
        required=False,
        choices=[AUTOMATIC, ("dmy", _("Day first")), ("mdy", _("Month first"))],
    )
    month_language = forms.CharField(
        label=_("Language of months"),
        required=False,
        max_length=3,
        help_text=_("Its code, such as pl. Only if you are asked."),
    )
    decimal_mark = forms.ChoiceField(
        label=_("Decimal mark"),
        required=False,
        choices=[AUTOMATIC, (".", _("Point: 1,234.50")), (",", _("Comma: 1.234,50"))],
    )


class UploadedFilePage(Page):
    """A page about the upload whose ticket is in its address."""

    action = Action.MANAGE
    upload: ClassVar[str]  # the page that takes another

    file: IO[bytes]

    def respond(self) -> HttpResponseBase:
        """Answer a GET or a POST, with `self.file` open."""
        raise NotImplementedError

    @property
    def ticket(self) -> str:
        return self.request.GET.get("file", "")

    def subject_link(self) -> ui.Link:
        return ui.Link(_("Another file"), url(self.upload))

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        try:
            self.file = open_upload(self.actor.manager_id, self.ticket)
        except NotFound as error:
            messages.info(request, error.message)
            return HttpResponseRedirect(url(self.upload), status=303)
        allow_long_work()
        with self.file:
            return self.respond()

    post = get

    def confirm(self, label: ui.Text, **hidden: str) -> str:
        return self.include("console/parts/resend.html", label=label, entered=hidden.items())


def unreadable_notice(error: Invalid, advice: ui.Text) -> str:
    """A reader's complaint, with `advice` in place of the command line's option."""
    cause = error.details.get("cause", error.message)
    helps = error.details.get("has_option")
    return ui.notice(cause, advice if helps else "", _("Nothing was changed."), tone="bad")


def columns_read(columns: dict[str, str]) -> str:
    return ui.join((ui.route(header, name) for name, header in columns.items()), " · ")


def first_rows(title: ui.Text, columns: Sequence[ui.Column], rows: Sequence[Any]) -> str:
    """A card with the start of a list that may be very long, or nothing if it is empty."""
    if not rows:
        return ""
    counts = {"shown": formats.number(ROWS_SHOWN), "all": formats.number(len(rows))}
    more = len(rows) > ROWS_SHOWN and ui.paragraph(_("The first %(shown)s of %(all)s.") % counts)
    return ui.card(title, ui.table(columns, rows[:ROWS_SHOWN]), more or "")
