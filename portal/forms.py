from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core.money import MAX_AMOUNT
from portal.refusals import BY_FIELD
from web.pages.fields import AmountField

# Usernames, codes and numbers run left to right in every language.
AS_TYPED = {"autocapitalize": "none", "autocorrect": "off", "spellcheck": "false", "dir": "ltr"}
CODE = {**AS_TYPED, "autocapitalize": "characters", "autocomplete": "off"}


def _text(label: Any, attributes: dict[str, str], **options: Any) -> forms.CharField:
    return forms.CharField(
        label=label, max_length=128, widget=forms.TextInput(attributes), **options
    )


def _password(label: Any, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete, "dir": "ltr"})
    return forms.CharField(label=label, max_length=128, strip=False, widget=widget, **options)


def _phone(**options: Any) -> forms.CharField:
    attributes = {"type": "tel", "autocomplete": "tel", "dir": "ltr", "placeholder": "0712 345 678"}
    return _text(_("M-Pesa phone number"), attributes, **options)


def _shown_figure(min_value: int = 0, **options: Any) -> forms.IntegerField:
    """A hidden amount, in minor units, that the page showed. Nobody is charged another."""
    return forms.IntegerField(
        min_value=min_value, max_value=MAX_AMOUNT, widget=forms.HiddenInput, **options
    )


class PortalAmountField(AmountField):
    def to_python(self, value: Any) -> Any:
        try:
            return super().to_python(value)
        except forms.ValidationError:
            raise forms.ValidationError(BY_FIELD["amount"]) from None


class PortalSignInForm(forms.Form):
    username = _text(_("Username"), {**AS_TYPED, "autocomplete": "username"})
    password = _password(_("Password"), "current-password")


class PortalPasswordForm(forms.Form):
    current = _password(_("Current password"), "current-password")
    password = _password(_("New password"), "new-password", min_length=6)


class TopUpForm(forms.Form):
    amount = PortalAmountField(label=_("Amount"))
    phone = _phone(required=False)


class OfferForm(forms.Form):
    price = _shown_figure()
    credit = _shown_figure()
    expires_at = forms.DateTimeField(required=False, widget=forms.HiddenInput)
    replace_plan = forms.BooleanField(required=False, widget=forms.HiddenInput)


class PayForPlanForm(forms.Form):
    amount = _shown_figure(min_value=1)
    expires_at = forms.DateTimeField(required=False, widget=forms.HiddenInput)
    price = _shown_figure()
    replace_plan = forms.BooleanField(required=False, widget=forms.HiddenInput)
    phone = _phone(required=False)


class CardForm(forms.Form):
    code = _text(_("Card code"), CODE)
    # Filled in only by the page that asks before a card replaces a plan.
    replace_plan = forms.BooleanField(required=False, widget=forms.HiddenInput)
    credit = _shown_figure(required=False)


class BundleForm(forms.Form):
    price = _shown_figure()
    phone = _phone()


class HotspotLoginForm(forms.Form):
    username = _text(_("Code or username"), AS_TYPED)
    password = _password(
        _("Password"), "current-password", required=False, help_text=_("A code needs none.")
    )


class FindVoucherForm(forms.Form):
    receipt = _text(_("M-Pesa receipt"), CODE, help_text=_("It begins M-Pesa's text message."))
    phone = _phone()
