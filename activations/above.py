"""An app that imports `activations`, so `activations` imports it only on first use."""

from typing import TYPE_CHECKING

from core.lazy import lazy_module

if TYPE_CHECKING:
    from radius import interface as radius
else:
    radius = lazy_module("radius.interface")

__all__ = ["radius"]
