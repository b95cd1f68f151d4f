"""The generated models match today's server, and still read the last release's answers."""

import re
from contextlib import suppress

import httpx

from client.tests.calls import CALLS, call
from tests.upgrades.released import VERSIONS, Release
from tools.client_models import TARGET, render_models
from xradius_client import Client, NotFoundError, Retry


def test_the_generated_models_are_up_to_date():
    assert TARGET.read_text() == render_models(), "Run `make models`."


def route(method, path):
    return method, re.sub(r"/\d+", "/1", path.partition("?")[0].removeprefix("/api/v1/"))


def test_the_client_reads_what_the_last_release_answered(tmp_path):
    """If a new field fails this, give it a default in `FIELD_CHANGES` of tools/client_models.py."""
    release = Release(VERSIONS[-1], "sqlite")
    recorded = {
        route(method, exchange["path"]): exchange["answer"]
        for method, exchanges in [("GET", release.reads), ("POST", release.requests)]
        for exchange in exchanges
        if exchange["who"] == "owner"
    }
    served = set()

    def answer(request):
        if (key := route(request.method, request.url.path)) not in recorded:
            return httpx.Response(404)
        served.add(key)
        return httpx.Response(200, json=recorded[key])

    transport = httpx.MockTransport(answer)
    with Client("http://testserver", "t", retry=Retry(1), http_transport=transport) as client:
        for name in CALLS:
            with suppress(NotFoundError):
                call(client, name, folder=tmp_path)

    assert served == set(recorded)
