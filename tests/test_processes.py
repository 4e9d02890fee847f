import multiprocessing
import os
import signal
import sys
import time
from functools import partial

import pytest

from ecots.errors import EcotsError
from ecots.processes import in_processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker takes a lambda")
MORE_THAN_A_PIPE_HOLDS = 2_000_000


def test_outcomes_come_in_the_order_of_the_tasks():
    def late(place):
        time.sleep(0.05 * (place == 0))
        return place

    with in_processes(2, [partial(late, place) for place in range(20)]) as outcomes:
        assert list(outcomes) == list(range(20))
    assert not multiprocessing.active_children()


def test_work_goes_on_while_the_parent_is_busy():
    last = multiprocessing.Event()
    with in_processes(1, [partial(bytes, MORE_THAN_A_PIPE_HOLDS)] * 2 + [last.set]) as outcomes:
        assert last.wait(30)
        assert len(next(outcomes)) == MORE_THAN_A_PIPE_HOLDS


def test_a_tasks_error_is_raised_in_its_turn():
    with in_processes(2, [int, lambda: 1 / 0]) as outcomes:
        assert next(outcomes) == 0
        with pytest.raises(ZeroDivisionError, match="in <lambda>"):
            next(outcomes)


def test_a_helping_parent_takes_what_is_left_and_raises_in_turn():
    begun, helped = multiprocessing.Event(), multiprocessing.Event()
    tasks = [lambda: begun.set() or helped.wait(30), lambda: 1 / 0, helped.set]
    with in_processes(1, tasks, helping=True) as outcomes:
        assert begun.wait(30)
        assert next(outcomes) is True  # the only worker was held until the parent had done the other two
        with pytest.raises(ZeroDivisionError):
            next(outcomes)


def test_an_interruption_does_not_wait_for_half_an_outcome():
    for pause in range(20):
        large = [partial(bytes, MORE_THAN_A_PIPE_HOLDS)] * 4
        with pytest.raises(KeyboardInterrupt), in_processes(2, large):
            busy_until = time.monotonic() + pause / 1000
            while time.monotonic() < busy_until:
                pass
            raise KeyboardInterrupt
        assert not multiprocessing.active_children()


@pytest.mark.parametrize("end", [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: os._exit(0)])
def test_a_worker_that_dies_in_mid_message_is_reported(end):
    with in_processes(1, [partial(bytes, MORE_THAN_A_PIPE_HOLDS), lambda: time.sleep(0.05), end]) as outcomes:
        for worker in multiprocessing.active_children():
            worker.join(30)
        with pytest.raises(EcotsError, match="A worker was ended"):
            list(outcomes)
