import sys

import pytest
from joblib.externals.loky import get_reusable_executor

from ecots.errors import EcotsError
from ecots.reviews.run import review


@pytest.fixture
def stored(configure, tmp_path):
    path = configure("")

    def run(**options):
        review(path, out=tmp_path / "out", formats="csv", **options)
        return [(tmp_path / "out" / name).read_bytes() for name in ("results.json", "tables/trends.csv")]

    return run


def test_the_number_of_workers_changes_nothing(stored):
    steps = []
    try:
        assert stored(workers=2, progress=lambda *step: steps.append(step)) == stored(workers=1)
    finally:
        get_reusable_executor().shutdown()
    assert [done for task, done, _ in steps if task == "Analysing series"] == [0, 1, 2, 3, 4]


def test_a_dask_cluster_does_the_same_work(stored):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster:
        assert stored(scheduler=cluster.scheduler_address) == stored(workers=1)
        assert cluster.workers[0].state.executed_count >= 2


def test_a_scheduler_that_cannot_be_used_is_explained(stored, monkeypatch):
    def refuse(*_, **__):
        raise OSError("Timed out")

    monkeypatch.setattr(pytest.importorskip("distributed"), "Client", refuse)
    with pytest.raises(EcotsError, match="scheduler at somewhere cannot be used"):
        stored(scheduler="somewhere")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(EcotsError, match=r"dask\[distributed\]"):
        stored(scheduler="somewhere")
