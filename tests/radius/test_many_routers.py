"""Many routers at once, each with its own address and secret, through a real FreeRADIUS."""

import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from activations.models import Subscription
from core import clock
from demo.standins.daraja import DarajaStandIn
from faults.programs import find_program
from faults.router import PPPOE
from radius import configuration
from radius.models import RejectReason, Router, Session, UnknownAddress
from tests.radius.freeradius import CLIENTS, SECRET, configure, running, serving
from tests.radius.played_router import PlayedRouter
from tests.radius.router import report
from tests.support.node import Node, eventually
from tests.support.providers import connect
from tests.support.world import World

pytestmark = pytest.mark.needs("freeradius")

ONCE = {"tries": 1, "wait_seconds": 1.5}
# FreeRADIUS, SQLite or JSON could take any of these for something else.
AWKWARD_SECRETS = ["007", "0x41", " %{User-Name} ", '"${x}" `y` #;', "%41%", "null", "~" * 128]


@pytest.fixture
def play():
    """Plays a router at 127.0.0.N until the test ends."""
    with ExitStack() as stack:

        def play(number, secret, server=None):
            router = stack.enter_context(PlayedRouter(f"127.0.0.{number}", secret))
            router.server = server
            return router

        yield play


def add_routers(world, play, server, count):
    """Each has a subscriber of its own, who is named after its address."""
    secrets = [*AWKWARD_SECRETS, *(f"secret {n}" for n in range(count))][:count]
    routers = [play(n, secret, server).add_to(world) for n, secret in enumerate(secrets, 2)]
    plan = world.plan()
    for router in routers:
        world.activate(world.subscriber(username=router.address, password="secret"), plan)
    return routers


def at_once(act, routers):
    with ThreadPoolExecutor(len(routers)) as pool:
        return list(pool.map(act, routers))


def copied_addresses(server):
    with closing(sqlite3.connect(server.folder / "spool/routers/routers.sqlite")) as copy:
        return {address for [address] in copy.execute("SELECT address FROM routers")}


def test_twenty_routers_are_served_at_once_and_a_payment_puts_a_lapsed_subscriber_online(
    transactional_db, play, tmp_path
):
    world, node = World(currency="KES"), Node.on_test_database()
    server = configure(world.tenant, node.url, tmp_path)
    routers = add_routers(world, play, server, 20)
    strangers = [play(100 + n, router.secret, server) for n, router in enumerate(routers)]
    impostor = play(2, routers[1].secret, server)
    ann = world.subscriber(username="ann", password="secret")
    with clock.fixed_at(clock.now() - timedelta(days=40)):
        world.activate(ann, world.plan(price=1500_00))

    def serve(router):
        # PAP works only if both ends have the same secret.
        connection = router.connect(router.address, method="pap")
        router.report(connection, down=1000 + router.id)

    with node, running(server), DarajaStandIn() as daraja:
        at_once(serve, routers)
        unanswered = [*strangers, impostor]
        assert not any(at_once(lambda r: r.login("127.0.0.2", "secret", **ONCE), unanswered))
        assert not any(at_once(lambda r: r.account(report("ann", "Start"), **ONCE), unanswered))
        eventually(lambda: UnknownAddress.unscoped.count() == len(strangers))

        tower = routers[13]
        assert tower.login("ann", "secret", more=PPPOE).refusal.startswith(
            str(RejectReason.EXPIRED.label)
        )
        connect(world, daraja, origin=node.url)
        assert daraja.confirm(daraja.take(1500, "ann")) == 200
        tower.connect("ann")
        eventually(lambda: not server.spooled)

    sessions = Session.unscoped.values_list("subscriber__username", "router_id", "download_bytes")
    expected = [(router.address, router.id, 1000 + router.id) for router in routers]
    assert sorted(sessions) == sorted([*expected, ("ann", tower.id, 0)])
    assert (ann.activations.count(), world.balance(ann)) == (2, 0)


def test_routers_keep_their_secrets_while_either_program_restarts(
    transactional_db, world, play, tmp_path
):
    node = Node.on_test_database()
    server = configure(world.tenant, node.url, tmp_path)
    routers = add_routers(world, play, server, 9)
    stranger = play(99, routers[-1].secret, server)

    def report_all(down):
        at_once(lambda router: router.report(*router.connections.values(), down=down), routers)
        assert not stranger.account(report("amina", "Start"), **ONCE)

    def used():
        return set(Subscription.unscoped.values_list("used_bytes", flat=True))

    with running(server):
        with node:
            at_once(lambda router: router.connect(router.address, method="pap"), routers)
        report_all(10)
    with running(server):  # X-Radius is still down
        report_all(20)
        assert not any(at_once(lambda r: r.login(r.address, "secret", **ONCE), routers))
        assert used() == {0}
        with node:
            eventually(lambda: used() == {20})
            assert all(at_once(lambda r: r.login(r.address, "secret").accepted, routers))
        server.process.terminate()
        assert server.process.wait(60) == 0


@pytest.mark.only_on("sqlite")
def test_added_changed_and_disabled_routers_take_effect(
    live_server, world, play, tmp_path, monkeypatch
):
    monkeypatch.setattr(configuration, "SECRET_LIFETIME_SECONDS", 1)
    server = configure(world.tenant, live_server.url, tmp_path)
    kept, rekeyed, moved, disabled = before = add_routers(world, play, server, 4)

    def is_answered(router):
        return router.account(report("nobody", "Start"), **ONCE)

    with running(server):
        eventually(lambda: all(at_once(is_answered, before)))
        world.api().patch(f"routers/{rekeyed.id}", secret="a new one")
        world.api().patch(f"routers/{moved.id}", address="127.0.0.50")
        world.api().patch(f"routers/{disabled.id}", enabled=False)
        after = [kept, play(3, "a new one", server), play(50, moved.secret, server)]
        after.append(play(51, "added", server).add_to(world))

        eventually(lambda: all(at_once(is_answered, after)))
        eventually(lambda: not any(at_once(is_answered, [rekeyed, moved, disabled])))
        assert copied_addresses(server) == {router.address for router in after}


@pytest.mark.only_on("sqlite")
def test_thousands_of_routers_are_copied_beside_a_flood_of_strangers(
    live_server, world, play, tmp_path
):
    Router.unscoped.bulk_create(
        Router(tenant=world.tenant, address=f"127.1.{n // 250}.{n % 250 + 1}", secret=f"{n:/>128}")
        for n in range(2000)
    )
    server = configure(world.tenant, live_server.url, tmp_path)
    [router] = add_routers(world, play, server, 1)

    def flood():
        for n in range(4000):
            with socket.socket(type=socket.SOCK_DGRAM) as line:
                line.bind((f"127.{1 + n % 2}.{n // 500}.{n // 2 % 250 + 1}", 0))
                line.sendto(b"\1\1\0\x14" + bytes(16), ("127.0.0.1", server.port))
        return Router.unscoped.filter(last_looked_up_at__isnull=False).count() > 100

    with running(server):
        eventually(flood)
        assert router.login(router.address, "secret").accepted

    assert (len(copied_addresses(server)), UnknownAddress.unscoped.exists()) == (2001, True)


@pytest.mark.only_on("sqlite")
def test_no_packet_waits_for_x_radius_to_find_a_secret(live_server, world, play, tmp_path):
    server = configure(world.tenant, live_server.url, tmp_path)
    routers = add_routers(world, play, server, 9)
    with running(server):
        assert all(at_once(lambda router: router.account(report("nobody", "Start")), routers))
    callers, released = set(), Event()

    class Hanging(BaseHTTPRequestHandler):
        def do_POST(self):
            callers.add(self.headers["X-FreeRADIUS-Server"])
            released.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Hanging) as hanging:
        Thread(target=hanging.serve_forever, daemon=True).start()
        try:
            with serving(world.tenant, f"http://127.0.0.1:{hanging.server_port}", tmp_path) as new:
                senders = [play(n, r.secret, new) for n, r in enumerate(routers * 2, 2)]
                start = report("nobody", "Start")
                answered = at_once(lambda r: r.account(start, tries=2, wait_seconds=4), senders)
        finally:
            released.set()
            hanging.shutdown()

    assert answered == [True] * 9 + [False] * 9
    # The virtual server that finds secrets runs on FreeRADIUS's main thread.
    assert ("xradius-timer" in callers, "xradius-routers" in callers) == (True, False)


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("word", ["yes", "True"])
def test_catch_all_that_requires_signed_logins_is_obeyed(live_server, world, play, tmp_path, word):
    world.activate(world.subscriber(username="amina", password="secret"), world.plan())
    strict = CLIENTS.replace("127.0.0.1", f"0.0.0.0/0\nrequire_message_authenticator = {word}")
    with serving(world.tenant, live_server.url, tmp_path, strict) as server:
        router = play(2, SECRET, server)

        assert router.login("amina", "secret").accepted
        assert router.login("amina", "secret", signed=False, **ONCE) is None


@pytest.mark.only_on("sqlite")
def test_router_is_served_over_ipv6(live_server, world, tmp_path):
    world.activate(world.subscriber(username="amina", password="secret"), world.plan())
    try:
        router = PlayedRouter("::1", claims="192.0.2.1")
    except OSError:
        pytest.skip("This machine has no IPv6.")
    server = configure(world.tenant, live_server.url, tmp_path, listen="::1")
    with router, running(server):
        router.add_to(world).server = server
        router.connect("amina")

    assert Session.unscoped.get().router_id == router.id


@pytest.mark.only_on("sqlite")
def test_configuration_passes_the_check_that_debians_service_makes(world, tmp_path):
    configure(world.tenant, "http://127.0.0.1:8000", tmp_path / "with a space")
    check = [find_program("freeradius"), "-d", tmp_path / "with a space", "-n", "xradius"]
    checked = subprocess.run([*check, "-Cx", "-lstdout"], capture_output=True, text=True)

    assert (checked.returncode, "appears to be OK" in checked.stdout) == (0, True)
