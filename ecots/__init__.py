"""Time-series models and reports for lake and ecosystem monitoring data.

>>> import ecots
>>> lake = ecots.simulate.lake().samples
>>> fit = ecots.Additive("log(chl) ~ s(time) + cyclic(month) + s(log(srp))").fit(lake)
>>> list(fit.tests().columns[:2])
['term', 'hypothesis']
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name loads on first use, so that `import ecots` and `ecots --help` need no pandas.
_HOMES = {
    "Additive": "models.additive",
    "EcotsError": "errors",
    "Regression": "models.regression",
    "Samples": "reading.samples",
    "Spline": "models.spline",
    "Transfer": "models.transfer",
    "Varying": "models.varying",
    "WeightedWindow": "windows.weighted",
    "WindowSearch": "windows.search",
    "compare": "comparison.compare",
    "compare_nested": "models.nested",
    "find_signals": "windows.signals",
    "impute": "models.imputation",
    "plan_windows": "windows.planning",
    "read": "reading.reader",
    "review": "reviews.run",
    "standard_comparison": "comparison.standard",
    "trend": "trends.trend",
    "write_report": "reports.write",
}
__all__ = [*_HOMES, "simulate"]


def __getattr__(name: str) -> Any:
    if name == "simulate":
        return import_module("ecots.simulate")
    if name not in _HOMES:
        raise AttributeError(f"module 'ecots' has no attribute {name!r}")
    return getattr(import_module(f"ecots.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
