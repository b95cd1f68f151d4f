from queue import SimpleQueue
from threading import Event, get_ident

from tests.support.node import eventually
from xradius.threads import RequestThreads


def test_a_lone_caller_keeps_one_thread_even_after_a_crowd():
    threads, used, go = RequestThreads(3), SimpleQueue(), Event()

    def work():
        used.put(get_ident())
        go.wait()

    def next_used():
        eventually(lambda: len(threads._free) == 3)
        threads.start(work)
        return used.get(timeout=10)

    for _ in range(3):
        threads.start(work)
    assert len({used.get(timeout=10) for _ in range(3)}) == 3
    go.set()
    assert len({next_used() for _ in range(5)}) == 1


def test_waiting_work_is_taken_in_order_even_after_a_failure():
    threads, done, go = RequestThreads(1), SimpleQueue(), Event()
    threads.start(go.wait)
    threads.start(lambda: 1 / 0)
    for number in range(5):
        threads.start(lambda number=number: done.put(number))
    assert done.empty()
    go.set()
    assert [done.get(timeout=10) for _ in range(5)] == list(range(5))
