"""The base of every edit form. It saves only the edited fields, and detects conflicting edits."""

from copy import copy
from functools import cached_property
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from web.pages.form_page import FormPage

INITIAL_PREFIX = "initial-"  # Django's, for the hidden copy of a field's value when it was opened


class EditPage(FormPage):
    """A form over a row that others may be changing too.

    `initial` gives the values as they are now, and `perform` saves `self.changes()`. The form
    carries what each field held when it was opened, so a field that was left alone is never saved.
    """

    title = gettext_lazy("Edit")
    icon = "edit"

    def values_of(self, row: object) -> dict[str, Any]:
        """For `initial`: the row's value for each of the form's fields, except its secrets."""
        fields = self.form_class.base_fields
        return {name: getattr(row, name) for name, field in fields.items() if not _is_secret(field)}

    @cached_property
    def form(self) -> forms.BaseForm:
        form = self.build_form()
        # A POST without the hidden copies, as from a program, is compared with the row itself.
        if not form.is_bound or any(name.startswith(INITIAL_PREFIX) for name in form.data):
            for name, field in form.fields.items():
                field.show_hidden_initial = name in form.initial and not _is_secret(field)
        if form.is_bound:
            form.data = self._with_absent_choices(form)
        return form

    def _with_absent_choices(self, form: forms.BaseForm) -> QueryDict:
        """A drop-down list that sent no value was hidden, and so was not edited."""
        data: QueryDict = self.request.POST.copy()
        for bound in form:
            if (
                bound.widget_type == "select"
                and bound.name not in data
                and bound.initial is not None
            ):
                data[bound.name] = data.get(bound.html_initial_name, str(bound.initial))
        return data

    def post(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        self.check_subject()
        if self.form.is_valid() and (fixed := self._edited_fixed_fields()):
            for name in fixed:
                self.form.add_error(name, _("This can no longer be changed, so nothing was saved."))
            self._mark_seen(fixed)
            return self.rejected(409)
        if not self.form.is_valid() or not (conflicts := self._conflicting_fields()):
            return super().post(request, **ids)
        for name in conflicts:
            message = _("Someone changed this to “%s” meanwhile. Save again to replace it.")
            self.form.add_error(name, message % value_in_words(self.form[name]))
        self._mark_seen(conflicts)
        return self.rejected(409)

    def changes(self) -> Any:
        """The cleaned values of the fields that were edited."""
        return {name: self.form.cleaned_data[name] for name in self.form.changed_data}

    def _edited_fixed_fields(self) -> list[str]:
        """The fields that were edited, and that were disabled after the form was opened."""
        sent, names = self.request.POST, []
        for bound in self.form:
            if bound.field.disabled and bound.html_name in sent:
                field = copy(bound.field)
                field.disabled = False  # Django takes a disabled field for unchanged
                is_edited = sent[bound.html_name] != sent.get(bound.html_initial_name)
                if is_edited and field.has_changed(bound.initial, bound.data):
                    names.append(bound.name)
        return names

    def _conflicting_fields(self) -> list[str]:
        """The edited fields that now hold neither what was seen nor what was typed."""
        edited = [self.form[name] for name in self.form.changed_data]
        return [
            bound.name
            for bound in edited
            if bound.field.show_hidden_initial
            and _differs(bound, self._value_when_opened(bound))
            and _differs(bound, bound.data)
        ]

    def _value_when_opened(self, bound: forms.BoundField) -> Any:
        hidden = bound.field.hidden_widget()
        return hidden.value_from_datadict(self.form.data, self.form.files, bound.html_initial_name)

    def _mark_seen(self, names: list[str]) -> None:
        """The person has now been told these fields' values, so a second save replaces them."""
        data = self._with_absent_choices(self.form)
        for bound in (self.form[name] for name in names):
            shown = bound.field.hidden_widget().format_value(_as_shown(bound))
            data.setlist(
                bound.html_initial_name, shown if isinstance(shown, list) else [shown or ""]
            )
        self.form.data = data


def _is_secret(field: forms.Field) -> bool:
    return isinstance(field.widget, forms.PasswordInput)


def _differs(bound: forms.BoundField, typed: Any) -> bool:
    """Whether `typed` means something else than the field's value in the database now."""
    if isinstance(typed, str):
        typed = typed.replace("\r\n", "\n")  # browsers send every line break as CR LF
    return bound.field.has_changed(bound.initial, typed)


def _as_shown(bound: forms.BoundField) -> Any:
    return bound.field.prepare_value(bound.initial)


def value_in_words(bound: forms.BoundField) -> str:
    value = _as_shown(bound)
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    labels = {str(key): str(label) for key, label in getattr(bound.field, "choices", [])}
    values = value if isinstance(value, list) else ["" if value is None else value]
    return ", ".join(labels.get(str(item), str(item)) for item in values)
