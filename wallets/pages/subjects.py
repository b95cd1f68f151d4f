"""Bases for the pages that are about one subscriber or one manager."""

from functools import cached_property

from django.utils.translation import gettext as _

from activations.models import Subscription
from activations.queries import subscription_of
from core.errors import Invalid
from core.text import fold
from tenants.actors import Actor
from tenants.models import Manager
from wallets.models import Subscriber
from web.pages import ui
from web.pages.base import Page, url
from web.pages.formats import money


class AboutSubscriber(Page):
    """For a route with `<int:subscriber_id>`. List it before the kind of page."""

    @cached_property
    def subscriber(self) -> Subscriber:
        return Subscriber.find(self.actor, self.kwargs["subscriber_id"])

    @cached_property
    def subscription(self) -> Subscription:
        return subscription_of(self.actor, self.subscriber.id)

    def back(self) -> ui.Link | None:
        return ui.Link(self.subscriber.username, url("subscriber", self.subscriber.id))

    def whose_wallet(self) -> str:
        """Who a form is for, so that the money goes to the right person."""
        subscriber = self.subscriber
        name = subscriber.full_name or subscriber.username
        return ui.stats(
            ui.stat(_("Subscriber"), name, subscriber.username),
            ui.stat(_("Balance"), money(subscriber.wallet.balance)),
        )


class AboutManager(Page):
    """For a route with `<int:manager_id>`."""

    @cached_property
    def manager(self) -> Manager:
        return Manager.find(self.actor, self.kwargs["manager_id"])

    def back(self) -> ui.Link | None:
        return ui.Link(self.manager.username, url("manager", self.manager.id))


def subscriber_called(actor: Actor, username: str, field: str) -> Subscriber:
    """The subscriber whose username was typed into `field`."""
    subscriber = Subscriber.visible_to(actor).filter(username_key=fold(username)).first()
    if subscriber is None:
        raise Invalid.field(field, _("No subscriber has this username."))
    return subscriber
