"""Apps that import `activations`, so `activations` imports them only on first use."""

from typing import TYPE_CHECKING

from core.lazy import lazy_module

if TYPE_CHECKING:
    from notices import interface as notices
    from payments.providers import queries as providers
    from radius import interface as radius
else:
    notices = lazy_module("notices.interface")
    providers = lazy_module("payments.providers.queries")
    radius = lazy_module("radius.interface")

__all__ = ["notices", "providers", "radius"]
