"""Makes the example call of any client method."""

import inspect
from functools import reduce
from pathlib import Path

from client.tests.examples import KEYED, READS, WRITES
from xradius_client.resources.base import Resource

CALLS = READS | WRITES | KEYED


def method(client, name):
    return reduce(getattr, name.split("."), client)


def call(client, name, *, key="k", folder=Path()):
    """Make the call, with its key and any other required keyword, and read a list to its end."""
    function = method(client, name)
    keywords = {
        parameter.name: key if parameter.name in ("request_id", "idempotency_key") else 1
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.default is parameter.empty
    }
    arguments = [folder / value if isinstance(value, Path) else value for value in CALLS[name]]
    result = function(*arguments, **keywords)
    return list(result) if inspect.isgenerator(result) else result


def public_methods(holder, prefix=""):
    for name, value in inspect.getmembers(holder):
        if isinstance(value, Resource):
            yield from public_methods(value, f"{name}.")
        elif inspect.ismethod(value) and not name.startswith("_"):
            yield prefix + name
