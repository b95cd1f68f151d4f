"""Lets an app's `above.py` name a higher app's `interface`, which it cannot import at load time."""

from functools import partial
from importlib import import_module

from django.utils.functional import SimpleLazyObject


def lazy_module(name: str) -> object:
    """Stands for a module, which is imported when it is first used."""
    return SimpleLazyObject(partial(import_module, name))
