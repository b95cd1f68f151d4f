"""The journal in the order of its chain, for a reader who keeps only the last position."""

from django.db.models import Min, QuerySet
from django.utils.translation import gettext as _

from books.chain import catch_up
from books.models import Link, SeriesStart
from books.seals import last_position
from core.errors import Conflict, Invalid
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action


def read_feed(actor: Actor, *, after: int = 0, series: int | None = None) -> QuerySet[Link]:
    """The links after a position, in order. Give the `series` under which it was read."""
    actor.require(Action.AUDIT)
    tenant = actor.tenant
    if series is not None and series != tenant.series:
        raise _wrong_series_error(tenant, series)
    catch_up(tenant)
    if after > (last := last_position(tenant)):
        message = _("The feed has no such position. Its last is %(position)d.") % {"position": last}
        raise Invalid.field("after", message, "unknown_position")
    return Link.of(tenant).filter(position__gt=after).order_by("position")


def start_series(tenant: Tenant) -> None:
    """As a restored tenant is resumed: record the position at which its series starts.

    It runs in the caller's transaction.
    """
    SeriesStart.unscoped.create(tenant=tenant, series=tenant.series, position=last_position(tenant))


def _wrong_series_error(tenant: Tenant, series: int) -> Conflict | Invalid:
    if series > tenant.series:
        message = _("There is no such series. The latest is %(series)d.")
        return Invalid.field("series", message % {"series": tenant.series}, "unknown_series")
    since = SeriesStart.of(tenant).filter(series__gt=series)
    shared = since.aggregate(position=Min("position", default=0))["position"]
    message = _(
        "The books were restored from a backup. Drop what you read after position %(position)d, "
        "and go on from there under series %(series)d."
    )
    details = {"series": tenant.series, "position": shared}
    return Conflict(message % details, "series_changed", **details)
