"""A NAK ends no session that still reports, and a repeated request ends no later session."""

import pytest
from pyrad import packet

from faults.router import PPPOE
from radius.models import Router
from tests.radius.router import LAPTOP, Customer, at, probe
from tests.radius.test_disconnects import DAY, Worker, connect, online
from tests.support.api import ok
from tests.support.console import Operator, text_of


@pytest.fixture
def worker():
    return Worker()


@pytest.fixture
def customer(world, played, noon):
    played.add_to(world)
    return online(world, played, world.plan(devices=2))


def disconnect(customer):
    ok(customer.world.api().post(f"sessions/{customer.sessions[0].id}/disconnect"))


def test_nak_from_another_router_ends_no_session_that_still_reports(customer, played, worker):
    played.connections.clear()  # the NAT forwards the port to a router that never had it
    disconnect(customer)
    worker.run()
    assert (customer.sessions[0].ended_at, Router.unscoped.get().disconnect_problem) == (None, "")
    with at(300):
        customer.send("Interim-Update", 300, 0, 5, **customer.named)
        worker.run()
        probe()

        assert (len(played.requests), customer.sessions[0].ended_at) == (2, None)
        assert Router.unscoped.get().disconnect_problem == "refused"
        assert customer.login()["Session-Timeout"] == DAY


@pytest.mark.parametrize("cause", [503, 406, None])
def test_after_a_nak_a_session_ends_once_it_is_silent(customer, played, worker, cause):
    def refuse(request):
        reply = request.CreateReply()
        reply.code = packet.DisconnectNAK
        if cause:
            reply["Error-Cause"] = cause
        return reply

    played.answer_disconnect, ended = refuse, []
    disconnect(customer)
    for seconds in 0, 630, 660:
        with at(seconds):
            worker.run()
        ended.append(customer.sessions[0].end_cause)

    assert (ended, len(played.requests)) == (["", "", "Disconnected"], 1)
    assert Router.unscoped.get().disconnect_problem == ""


def test_request_is_not_repeated_once_they_have_logged_in_again(
    customer, played, worker, impatient
):
    played.matches_by_username, played.loses = True, 4
    first = customer.named
    disconnect(customer)
    worker.run()
    played.connections.clear()  # as if it had obeyed, and its answers and its Stop were lost
    with at(5):
        connect(customer, played, LAPTOP)
        worker.run()
    assert (len(played.connections), len(played.requests)) == (1, 4)

    with at(300):  # a report would show that the first session runs after all
        customer.send("Interim-Update", 300, 0, 5, **{**first, "Class": None})
        worker.run()
    assert len(played.requests) == 5


def test_repeat_is_the_same_packet_from_the_same_port(customer, played, worker, impatient):
    played.loses = 1
    disconnect(customer)
    worker.run()

    assert len({request.raw_packet for request in played.requests}) == 1
    assert (len(played.requests), len(set(played.senders))) == (2, 1)


def test_two_routers_behind_one_address_are_noticed_and_get_short_sessions(world, customer, played):
    neighbour = Customer(world, source=played.address)
    neighbour.connect(NAS_Identifier="hill")
    probe()

    assert neighbour.login(**PPPOE)["Session-Timeout"] == DAY
    assert "more than one router" in text_of(Operator(world.owner).open("router", played.id))


def test_router_that_is_renamed_is_still_one_router(world, customer, played):
    with at(300):
        Customer(world, source=played.address).connect(NAS_Identifier="hill")
        customer.send("Interim-Update", 300, **customer.named, NAS_Identifier="hill")
        probe()

        assert customer.login()["Session-Timeout"] > DAY
