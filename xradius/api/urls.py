"""Everything under /api/v1: the `urlpatterns` of every module in `views`."""

import pkgutil
from importlib import import_module

from xradius.api import views

BUSIEST = ("radius", "money", "payments", "activations", "cards")  # paths are tried in order

_names = [module.name for module in pkgutil.iter_modules(views.__path__)]
urlpatterns = [
    pattern
    for name in dict.fromkeys([*BUSIEST, *_names])
    for pattern in import_module(f"{views.__name__}.{name}").urlpatterns
]
