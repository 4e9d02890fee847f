"""Running a review's tasks in this process, on several cores, or on a dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config

from ecots.errors import EcotsError
from ecots.results.result import Progress

Outcome = TypeVar("Outcome")
# Starting a worker costs about as much as analysing this many series.
_SERIES_A_WORKER = 150


@dataclass(frozen=True)
class Workers:
    """`count` is joblib's `n_jobs`."""

    count: int
    progress: Progress

    def run(self, name: str, tasks: Sequence[Callable[[], Outcome]]) -> Iterator[Outcome]:
        """Each task's outcome, in the order of the tasks however they are shared out."""
        if not tasks:
            return
        self.progress(name, 0, len(tasks))
        with closing(
            Parallel(self.count, return_as="generator")(delayed(task)() for task in tasks)
        ) as outcomes:
            for done, outcome in enumerate(outcomes, start=1):
                self.progress(name, done, len(tasks))
                yield outcome


def workers_for(effort: float) -> int:
    """As many workers as repay their start, for work worth `effort` analyses of a series."""
    return max(min(int(cpu_count()), int(effort / _SERIES_A_WORKER)), 1)


@contextmanager
def start_workers(count: int, scheduler: str | None, progress: Progress) -> Iterator[Workers]:
    if scheduler is None:
        with parallel_config(backend="loky", inner_max_num_threads=1):
            yield Workers(count, progress)
        return
    try:
        from ecots.reviews.cluster import on_cluster
    except ImportError:
        raise EcotsError('A scheduler needs dask. Install it with: pip install "dask[distributed]"') from None
    with on_cluster(scheduler):
        yield Workers(-1, progress)
