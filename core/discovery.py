"""Finds the apps' modules by their names, so that a new feature needs no entry in a list."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from django.conf import settings


def app_modules(name: str, apps: Iterable[str] | None = None) -> list[ModuleType]:
    """Import each app's module `name` or, where that is a package, every module in it.

    Without `apps`, it looks in all the project's own, from the lowest layer up.
    """
    found = []
    for app in reversed(settings.OWN_APPS) if apps is None else apps:
        if spec := find_spec(f"{app}.{name}"):
            inside = pkgutil.iter_modules(spec.submodule_search_locations or [], f"{spec.name}.")
            found += [import_module(each) for each in [m.name for m in inside] or [spec.name]]
    return found
