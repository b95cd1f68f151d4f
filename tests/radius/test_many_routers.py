"""Many routers at once, each with its own address and secret, through a real FreeRADIUS."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.radius.freeradius import serving
from tests.radius.played_router import PlayedRouter

pytestmark = pytest.mark.needs("freeradius")

ONCE = {"tries": 1, "wait_seconds": 1.5}


@pytest.mark.only_on("sqlite")
def test_each_router_has_its_own_secret_and_an_unknown_address_has_none(
    live_server, world, tmp_path
):
    world.activate(world.subscriber(username="amina", password="secret"), world.plan())
    with ExitStack() as stack:
        routers = [
            stack.enter_context(PlayedRouter(f"127.0.0.{n}", f"secret of {n}")).add_to(world)
            for n in range(2, 11)
        ]
        strangers = [stack.enter_context(PlayedRouter("127.0.0.99", r.secret)) for r in routers]
        server = stack.enter_context(serving(world.tenant, live_server.url, tmp_path))
        for router in routers + strangers:
            router.server = server

        with ThreadPoolExecutor(18) as pool:
            replies = list(pool.map(lambda r: r.login("amina", "secret", tries=1), routers * 2))
            to_strangers = list(pool.map(lambda r: r.login("amina", "secret", **ONCE), strangers))

    assert [reply and reply.accepted for reply in replies] == [True] * 18
    assert to_strangers == [None] * 9
