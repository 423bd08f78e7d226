"""Test `open_thread_map` and `ConsumerProcess`."""

import subprocess
import sys
from threading import Barrier

import pytest

from mp7gen.parallel.stream_consumer import ConsumerProcess
from mp7gen.parallel.threads import open_thread_map


def test_thread_map_runs_concurrently_and_preserves_order():
    barrier = Barrier(3, timeout=30)

    def compute_square(number):
        barrier.wait()
        return number**2

    with open_thread_map(3) as thread_map:
        assert list(thread_map(compute_square, range(9))) == [number**2 for number in range(9)]


def test_thread_map_reads_ahead_by_at_most_the_thread_count():
    numbers = iter(range(100))
    with open_thread_map(3) as thread_map:
        next(thread_map(abs, numbers))
    assert next(numbers) <= 4


def sum_reciprocals(numbers, listener):
    total = 0
    for number in numbers:
        total += 1 / number
        listener(number, total)
    return total


@pytest.fixture
def consumer():
    yield (process := ConsumerProcess(__name__))
    process.stop_process()


def test_consumer_process_receives_items_and_calls_the_listener(consumer):
    listener_calls = []
    total = consumer.call_function(sum_reciprocals, [1, 2, 4], lambda *call: listener_calls.append(call), "a.mp4")
    assert total == 1.75
    assert listener_calls == [(1, 1), (2, 1.5), (4, 1.75)]


def test_consumer_exception_is_raised_in_the_parent(consumer):
    with pytest.raises(ZeroDivisionError):
        consumer.call_function(sum_reciprocals, range(-1, 100_000), lambda *_: None, "a.mp4")


def test_a_busy_child_exits_when_its_parent_has_closed_the_pipes():
    script = (
        "from mp7gen.parallel.child_process import ParentConnection\n"
        "parent = ParentConnection()\n"
        "while True: parent.send_message(0)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.read(1)
            child.stdout.close()
            assert child.wait(20) == 0
        finally:
            child.kill()
