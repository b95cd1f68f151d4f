from collections import namedtuple

from core.blocked_calls import BlockedCalls

Call = namedtuple("Call", "group caller subject give_up_at", defaults=[9])


def blocked(*calls):
    queues = BlockedCalls()
    for call in calls:
        queues.add(call)
    return queues


def turns_in_vain(queues, count):
    taken = []
    for _ in range(count):
        taken.append(queues.start_turn())
        queues.end_turn_still_blocked(taken[-1])
    return taken


def test_one_resellers_many_wallets_leave_another_caller_every_second_turn():
    owners = Call("isp", "owner", "wallet")
    queues = blocked(*(Call("isp", "reseller", number) for number in range(40)), owners)

    taken = turns_in_vain(queues, 6)

    assert (taken[1::2], [call.subject for call in taken[::2]]) == ([owners] * 3, [0, 1, 2])


def test_one_tenants_many_callers_leave_another_tenant_every_second_turn():
    others = Call("other", "owner", "wallet")
    queues = blocked(*(Call("isp", number, number) for number in range(40)), others)

    assert turns_in_vain(queues, 6)[1::2] == [others] * 3


def test_calls_for_one_wallet_wait_behind_the_first_and_go_on_when_it_does():
    first, second = Call("isp", "owner", 1), Call("isp", "cashier", 1)
    queues = blocked(first, second)

    assert (queues.start_turn(), queues.start_turn()) == (first, None)
    assert (queues.end_turn(first), len(queues)) == ([second], 0)


def test_a_call_expires_without_a_turn_but_not_during_one():
    trying, old, young = Call("isp", 1, 1, 5), Call("isp", 1, 2, 5), Call("isp", 1, 2, 7)
    queues = blocked(trying, old, young)
    queues.start_turn()

    assert (queues.take_expired(now=6), queues.start_turn()) == ([old], young)
