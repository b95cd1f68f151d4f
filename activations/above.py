"""Apps that import `activations`, so `activations` imports them only on first use."""

from typing import TYPE_CHECKING

from core.lazy import lazy_module

if TYPE_CHECKING:
    from payments.providers import queries as providers
    from radius import interface as radius
else:
    providers = lazy_module("payments.providers.queries")
    radius = lazy_module("radius.interface")

__all__ = ["providers", "radius"]
