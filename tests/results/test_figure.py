import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import pytest

import ecots
from ecots.results.figure import images_of

ODD_SETTINGS = {
    "font.size": 30,
    "font.family": "serif",
    "text.usetex": True,
    "axes.facecolor": "black",
    "axes.grid": True,
    "xtick.major.size": 20,
    "lines.marker": "x",
    "figure.dpi": 30,
    "figure.constrained_layout.use": True,
    "savefig.bbox": "tight",
    "savefig.transparent": True,
    "path.sketch": (5, 100, 2),
}


@pytest.fixture(scope="module")
def trend():
    return ecots.trend(ecots.simulate.lake(8).samples, "chl")


def saved(figure):
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()


def test_the_users_settings_neither_change_a_figure_nor_are_changed(trend):
    plain, later = images_of(trend.charts(), ["svg", "png"]), saved(trend.plot())
    made_before = trend.plot()
    with mpl.rc_context(ODD_SETTINGS):
        assert images_of(trend.charts(), ["svg", "png"]) == plain
        assert saved(trend.plot()) == saved(made_before) == later
        assert mpl.rcParams["font.size"] == 30 and mpl.rcParams["savefig.bbox"] == "tight"


def test_threads_draw_the_same_figure_and_leave_the_settings_alone(trend):
    expected, size = saved(trend.plot()), mpl.rcParams["font.size"]
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda _: saved(trend.plot()), range(8))) == {expected}
    assert mpl.rcParams["font.size"] == size


def test_a_figure_pickles(trend):
    assert saved(pickle.loads(pickle.dumps(trend.plot()))) == saved(trend.plot())
