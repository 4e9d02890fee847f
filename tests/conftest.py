import json
import signal
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from ecots import simulate
from ecots.cli.app import run

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "quick", derandomize=True, max_examples=15, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
# A run in the background inherits an ignored Ctrl-C, and the tests of interruptions need it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference results that may lie beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("no shared folder beside the checkout")
    return folder


@pytest.fixture(scope="session")
def r_results():
    """Frozen numbers from R on the simulated record in `r_data`."""
    return json.loads((ROOT / "tests/reference/reference.json").read_text())


@pytest.fixture
def r_data():
    return pd.read_csv(ROOT / "tests/reference/reference_data.csv")


@pytest.fixture(scope="session")
def lake():
    """The simulated lake of data/: `.samples` and `.weather`. Copy them before changing them."""
    return simulate.lake()


@pytest.fixture(scope="session")
def lake_csv():
    return ROOT / "data/simulated_lake.csv"


@pytest.fixture(scope="session")
def weather_csv():
    return ROOT / "data/simulated_weather.csv"


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    """Run the command line in this process: command("trend", path).code, .out, .err."""

    def call(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return call
