"""Worker processes that end with their parent, and what signals may do to work in hand."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING, Any, cast

from ecots.errors import EcotsError

if TYPE_CHECKING:
    from multiprocessing.sharedctypes import Synchronized

LOST_WORKER = "A worker was ended, perhaps for want of memory. Try fewer --workers."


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
def in_processes(
    count: int, tasks: Sequence[Callable[[], Any]], *, helping: bool = False
) -> Iterator[Iterator[Any]]:
    """Start the tasks on `count` workers at once, and give their outcomes in order.

    On Linux a worker is a copy of this process, with all that it has loaded and worked out. Each has a pipe
    of its own, which closes when it dies. `ProcessPoolExecutor` shares one, and waits for ever on a worker
    that is killed in mid-message. If `helping`, this process takes a task itself rather than wait.
    """
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    taken = context.Value("i", 0)
    workers: dict[Connection, BaseProcess] = {}
    try:
        with uninterrupted(), warnings.catch_warnings():  # a signal in mid-fork would be lost
            # The threads that Python counts are those of BLAS and Arrow, which prepare for a fork.
            warnings.filterwarnings("ignore", "This process .* is multi-threaded")
            for _ in range(min(count, len(tasks))):
                receiver, sender = context.Pipe(duplex=False)
                with sender:
                    worker = context.Process(target=_work, args=(tasks, taken, sender))
                    worker.start()
                workers[receiver] = worker
        yield _in_order(dict(workers), tasks, taken if helping else None)
    finally:
        with uninterrupted():
            for worker in workers.values():
                worker.kill()
            for receiver, worker in workers.items():
                worker.join()
                receiver.close()


@contextmanager
def alongside(task: Callable[[], Any]) -> Iterator[Callable[[], Any]]:
    """Start a task on another core if that is cheap and safe, and give a way to ask for its outcome."""
    if not can_fork() or multiprocessing.parent_process() or len(os.sched_getaffinity(0)) < 2:
        yield task
        return
    with in_processes(1, [task]) as outcomes:
        yield outcomes.__next__


def _in_order(
    working: dict[Connection, BaseProcess],
    tasks: Sequence[Callable[[], Any]],
    taken: "Synchronized[int] | None",
) -> Iterator[Any]:
    arrived: dict[int, tuple[Any, Exception | None]] = {}
    for place in range(len(tasks)):
        while place not in arrived:
            # A worker may have died holding the lock, so it is never waited for.
            if taken and not wait(list(working), 0) and taken.get_lock().acquire(False):
                own, taken.value = taken.value, taken.value + 1
                taken.get_lock().release()
                if own < len(tasks):
                    try:
                        arrived[own] = tasks[own](), None
                    except Exception as failure:
                        arrived[own] = None, failure
                    continue
            for receiver in cast(list[Connection], wait(list(working))):
                try:
                    arrived |= receiver.recv()
                except (EOFError, OSError):
                    (ended := working.pop(receiver)).join()
                    if ended.exitcode or not (working or place in arrived):
                        raise EcotsError(LOST_WORKER) from None
        outcome, error = arrived.pop(place)
        if error is not None:
            raise error
        yield outcome


def _work(tasks: Sequence[Callable[[], Any]], taken: "Synchronized[int]", sender: Connection) -> None:
    """Do the tasks that no other worker has taken. Leave Ctrl-C to the parent, and do not outlive it."""

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()
    # Sent from a thread, so that the work goes on while the parent is too busy to empty the pipe.
    with ThreadPoolExecutor(1) as post:
        while True:
            with taken.get_lock():
                place, taken.value = taken.value, taken.value + 1
            if place >= len(tasks):
                return
            try:
                message = pickle.dumps({place: (tasks[place](), None)})
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                message = pickle.dumps({place: (None, error)})
            post.submit(sender.send_bytes, message)
