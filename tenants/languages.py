"""Which language a person is addressed in."""

from typing import Protocol

from tenants.models import Tenant

DEFAULT_LANGUAGE = "en"
ADMIN_LANGUAGES = ("en", "ar", "es")  # the admin UI is not translated into the others


class HasLanguage(Protocol):
    """A subscriber or a manager."""

    @property
    def language(self) -> str: ...


def language_of(tenant: Tenant, person: HasLanguage | None = None) -> str:
    """The person's own language, or else the tenant's."""
    return (person.language if person else "") or tenant.language or DEFAULT_LANGUAGE


def admin_language_of(tenant: Tenant, person: HasLanguage | None = None) -> str:
    language = language_of(tenant, person)
    return language if language in ADMIN_LANGUAGES else DEFAULT_LANGUAGE
