"""Everything under /api/v1."""

from xradius.api import (
    activations,
    audit,
    cards,
    exports,
    journal,
    managers,
    money,
    plans,
    radius,
    users,
    webhooks,
)

# Paths are tried in order, so the busiest come first.
_MODULES = [money, radius, activations, cards, users, managers, plans, journal, audit]
_MODULES += [exports, webhooks]

urlpatterns = [pattern for module in _MODULES for pattern in module.urlpatterns]
