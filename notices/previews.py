"""Shows an owner each text with example values, and how many SMS it takes."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import translation

from core import clock
from core.errors import NotFound
from notices.outbox import Outbox
from notices.sms import is_gsm, sms_count
from notices.texts import TEMPLATES, fill
from tenants.models import Language, Tenant
from tenants.wording import day_text, money_text, size_text


@dataclass(frozen=True, slots=True)
class Preview:
    name: str  # of the template
    language: str
    text: str
    is_standard: bool
    example: str

    @property
    def event(self) -> str:
        return TEMPLATES[self.name].event

    @property
    def placeholders(self) -> tuple[str, ...]:
        return TEMPLATES[self.name].placeholders

    @property
    def sms_count(self) -> int:
        return sms_count(self.example)

    @property
    def is_gsm(self) -> bool:
        return is_gsm(self.example)


def previews(tenant: Tenant, language: str) -> list[Preview]:
    outbox = Outbox(tenant)
    return [_preview(outbox, name, language, "") for name in TEMPLATES]


def preview(tenant: Tenant, name: str, language: str, draft: str = "") -> Preview:
    """Of `draft` or, without one, of the text in use."""
    if name not in TEMPLATES or language not in Language.values:
        raise NotFound(translation.gettext("There is no such text."))
    return _preview(Outbox(tenant), name, language, draft)


def _preview(outbox: Outbox, name: str, language: str, draft: str) -> Preview:
    with translation.override(language):
        text = draft or outbox.wording(name)
        is_standard = text == str(TEMPLATES[name].default)
        return Preview(name, language, text, is_standard, fill(text, _examples(outbox.tenant)))


def _examples(tenant: Tenant) -> dict[str, str]:
    money = money_text(tenant.currency, 1500 * 10**tenant.currency.exponent)
    day = day_text(clock.now().astimezone(tenant.zone).date() + timedelta(days=3))
    return {
        **dict.fromkeys(("amount", "balance", "price"), money),
        **dict.fromkeys(("expiry", "since"), f"{day}, 14:30"),
        "isp": tenant.name,
        "name": "Amina Hassan",
        "username": "amina.hassan",
        "plan": "Home 10",
        "reference": "SGH7K2L9QX",
        "code": "K7M3XQ9D",
        "left": size_text(5 * 2**30),
        "quota": size_text(50 * 2**30),
        "day": day,
        "count": "3",
        "router": "town-1",
    }
