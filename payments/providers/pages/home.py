"""Tells owners, on Home, of the providers that are not known to work."""

from django.utils.translation import gettext as _

from payments.providers.models import Provider
from payments.providers.status import ProviderStatus, health_of
from tenants.roles import Action
from web.pages import ui
from web.pages.base import Page, url
from web.pages.registry import Place, panel


@panel(Place.HOME, order=6, action=Action.MANAGE)
def failing_providers(home: Page) -> str:
    return _notices(home, ProviderStatus.FAILING, "warn")


@panel(Place.HOME, order=60, action=Action.MANAGE)
def unproven_providers(home: Page) -> str:
    return _notices(home, ProviderStatus.UNPROVEN, "info")


def _notices(home: Page, status: ProviderStatus, tone: ui.Tone) -> str:
    notices = []
    for provider in Provider.visible_to(home.actor).select_related("tenant").order_by("id"):
        if (health := health_of(provider)).status == status:
            unproven = _("It has reported no payment since it was set up or changed.")
            name = ui.link(str(provider), url("provider", provider.id))
            notices.append(ui.notice(name, *health.problems or [unproven], tone=tone))
    return ui.join(notices)
