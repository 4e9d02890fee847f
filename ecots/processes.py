"""Worker processes that end with their parent, and what signals may do to work in hand."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

from ecots.errors import EcotsError

# In a worker, the tasks that it was started for.
_inherited: list[Callable[[], Any]] = []


class Terminated(KeyboardInterrupt):
    """The process was asked to end."""


@contextmanager
def terminable() -> Iterator[None]:
    """Within the block, SIGTERM unwinds the work before it ends the process, unless it has a handler."""

    def stop(*_: object) -> None:
        raise Terminated

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    except Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def can_fork() -> bool:
    """A copy needs no imports and no data sent to it, but is safe only on Linux and with no other thread."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and termination until the block ends."""
    held: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {stop: signal.signal(stop, lambda number, _: held.append(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        for number in held:
            signal.raise_signal(number)


@contextmanager
def lost_workers_reported() -> Iterator[None]:
    try:
        yield
    except BrokenProcessPool:
        raise EcotsError("A worker was ended, perhaps for want of memory. Try fewer --workers.") from None


@contextmanager
def in_processes(count: int, tasks: Sequence[Callable[[], Any]]) -> Iterator[Iterator[Any]]:
    """Start the tasks on `count` workers at once, and give their outcomes in order.

    On Linux a worker is a copy of this process, with all that it has loaded and worked out.
    """
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(min(count, len(tasks)), context, _adopt, (tasks,))
    with lost_workers_reported(), pool:
        try:
            with uninterrupted(), warnings.catch_warnings():  # a signal in mid-fork would be lost
                # The threads that Python counts are those of BLAS and Arrow, which prepare for a fork.
                warnings.filterwarnings("ignore", "This process .* is multi-threaded")
                futures = deque(pool.submit(_inherited_task, place) for place in range(len(tasks)))
            yield (futures.popleft().result() for _ in tasks)
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


@contextmanager
def alongside(task: Callable[[], Any]) -> Iterator[Callable[[], Any]]:
    """Start a task on another core if that is cheap and safe, and give a way to ask for its outcome."""
    if not can_fork() or multiprocessing.parent_process() or len(os.sched_getaffinity(0)) < 2:
        yield task
        return
    with in_processes(1, [task]) as outcomes:
        yield outcomes.__next__


def _adopt(tasks: Sequence[Callable[[], Any]]) -> None:
    """Make this process a worker, which leaves Ctrl-C to its parent and does not outlive it."""

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    _inherited[:] = tasks
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _inherited_task(place: int) -> Any:
    return _inherited[place]()
