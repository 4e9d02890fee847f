"""ecots demo"""

from pathlib import Path

from ecots.cli.compare import compare
from ecots.reading.options import ReadOptions


def demo(*, out: Path = Path("ecots-demo"), seed: int = 0) -> None:
    """Simulate a lake with known drivers, gaps and non-detects, and write its comparison report.

    Parameters
    ----------
    out
        The folder for the report. The simulated files go in its data folder.
    seed
        Another number gives another lake.
    """
    from ecots import simulate
    from ecots.reports.folder import write_folder

    files = simulate.lake(seed=seed).files()
    write_folder(out / "data", [(name, text.encode()) for name, text in files.items()])
    samples, weather = (out / "data" / name for name in files)
    scatter = "Estimates scatter about the truth, and one 95% interval in twenty misses it: try other seeds."
    opening = "This lake is simulated. The truth, to hold the report against:"
    print("\n".join([opening, *simulate.TRUTH, scatter, ""]))
    drivers = ("log(srp)", "log(daphnia)", "temp", "log(no3)")
    reading = ReadOptions(site_name="A simulated lake")
    compare([samples], response="log(chl)", drivers=drivers, weather=(weather,), out=out, reading=reading)
