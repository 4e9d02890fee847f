"""Sending joblib's tasks to a dask cluster. Importing this module needs the dask extra."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from distributed import Client
from joblib import parallel_config
from joblib._dask import DaskDistributedBackend

from ecots.errors import EcotsError

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 120


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def effective_n_jobs(self, n_jobs: int) -> int:
        """joblib would keep the work at home if the cluster had, for now, a single thread."""
        return max(int(super().effective_n_jobs(n_jobs)), 2)


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within the block, `joblib.Parallel` runs on the cluster whose scheduler is at this address."""
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=_SECONDS_TO_CONNECT))  # type: ignore[no-untyped-call]
            backend = _Backend(client=client, wait_for_workers_timeout=_SECONDS_FOR_A_WORKER)
            backend.effective_n_jobs(-1)
        except (OSError, ValueError) as error:
            raise EcotsError(
                f"The dask scheduler at {address} cannot be used: {str(error).splitlines()[0]}. "
                "Check the address, and that the cluster has workers."
            ) from None
        stack.enter_context(parallel_config(backend=backend))
        stack.enter_context(warnings.catch_warnings())
        # The task that writes the workbook needs every series, and there is no smaller way to send them.
        warnings.filterwarnings("ignore", "Sending large graph")
        yield
