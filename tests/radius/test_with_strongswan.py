"""A RADIUS client that we did not write, through the real FreeRADIUS, server and worker."""

import os

import pytest

from activations.models import Subscription
from activations.renewals import set_renewal
from radius.models import RefusedLogin, Session
from tests.radius import strongswan
from tests.radius.freeradius import configure, running
from tests.radius.router import add_router
from tests.support.api import ok
from tests.support.node import Node, Process, eventually

pytestmark = [
    pytest.mark.needs("freeradius", "swanctl", strongswan.CHARON, "ip", "unshare", "nsenter"),
    pytest.mark.only_on("sqlite"),  # whose file can be opened from another network namespace
    pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to make network namespaces"),
]


def test_whoever_has_paid_is_let_in_counted_and_disconnected(transactional_db, world, tmp_path):
    plan, api = world.plan(price=100_00), world.api()
    for name in "amina", "baraka":
        subscriber = world.subscriber(username=name, password="secret")
        set_renewal(world.actor(), subscriber_id=subscriber.id, renewal_plan_id=plan.id)
    paid = {"method": "mpesa", "reference": "SGH7K2L9QX", "amount": "100", "account": "amina"}
    assert ok(world.api(world.gateway).do("payments", **paid))["status"] == "credited"
    port, node = strongswan.DISCONNECT_PORT, Node.on_test_database()
    router = add_router(world, "127.0.0.1", kind="other", disconnect_port=port)
    freeradius = configure(world.tenant, node.url, tmp_path / "freeradius", clients="")

    def shown():
        return ok(api.get(f"routers/{router.id}"))

    with strongswan.linked_namespaces() as (isp, home):
        client, freeradius.prefix = strongswan.Client(home, tmp_path), isp.prefix
        with (
            strongswan.running_gateway(isp, tmp_path, freeradius.port, router.secret),
            Process([*isp.prefix, *node.command], node.env),
            running(freeradius),
            client.running(),
        ):
            eventually(lambda: shown()["reachable"])
            assert "initiate completed successfully" not in client.connect("baraka", "secret")
            refused = RefusedLogin.unscoped.get()
            assert (refused.subscriber.username, refused.reason) == ("baraka", "no_plan")

            assert "initiate completed successfully" in client.connect("amina", "secret")
            session = eventually(Session.unscoped.first)
            assert (session.timeout_at - session.admitted_at).days == 29
            assert (shown()["status"], client.is_connected) == ("working", True)
            client.upload(1200)

            ok(api.post(f"sessions/{session.id}/disconnect"))
            eventually(lambda: not client.is_connected)
            eventually(
                lambda: Session.unscoped.filter(end_cause="Disconnected", upload_bytes__gt=0)
            )

    session = Session.unscoped.get()
    assert (session.subscriber.username, session.upload_bytes >= 1200) == ("amina", True)
    assert Subscription.unscoped.get(plan=plan).used_bytes == session.total_bytes
