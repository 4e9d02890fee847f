"""The climate window search."""

from dataclasses import dataclass
from typing import ClassVar

from ecots.data.record import Record
from ecots.numerics.arrays import Bools
from ecots.results.result import Progress, no_progress
from ecots.windows.model import SearchModel
from ecots.windows.preparation import prepare
from ecots.windows.result import WindowResult


@dataclass(frozen=True, eq=False)
class WindowSearch(SearchModel[WindowResult]):
    """Find the stretch of weather that best explains a response, and test it against the whole search.

    Each window's statistic is added to the baseline in turn and scored by ΔAICc = AICc(window) -
    AICc(baseline), as in van de Pol et al. (2016), Methods in Ecology and Evolution 7, 1246-1257. The search
    is then rerun on rearranged weather, and p = (1 + reruns at least as good) / (1 + reruns).

    Lists of variables, statistics, thresholds, shapes and references run as one search with one p-value.

    Attributes:
        formula: The baseline. A response alone gets a trend that can bend and a mean for each site; a
            seasonal cycle and AR(1) errors if its rows are finer than yearly; and a random intercept for rows
            that share their weather, except that replicates of a visit are averaged where errors are AR(1).
            A formula with ~ is used as written.
        weather: Dated rows, daily or coarser. With several sites, each row reads its own site's.
        variables: Columns of the weather; all its numbers by default.
        lags: (closest, furthest) in steps, both included; half a year by default. Lag 0 is the anchor.
        reference: A month and day such as "06-30" anchors every row there (absolute windows); None or
            "relative" anchors it at its own date.
        step: "day", "week" or "month".
        statistic: "mean", "sum", "min", "max", "median", "sd", "slope", or a function of a window's values
            in time order. With a threshold: "days_above", "days_below", "degree_days" (the excess over it),
            "chill_days" (the shortfall), "sum_above" and "sum_below" (whole values, as in climwin). With a
            pair: "days_between" and "excess_between" (the excess over the lower one, where below the upper).
        threshold: A number or a (low, high) pair.
        within_step: How a week's or month's days are combined: "mean", "sum", "min" or "max". By default as
            the statistic if it is one of those, by "sum" after a threshold, and else by "mean".
        threshold_on: "day", or "step" to apply it to the weekly or monthly values.
        shape: "linear", "quadratic", "cubic", "log", "inverse"; or "within", "between" or "within-between"
            for the deviation from a group's mean, that mean, or both.
        centre: The column of groups for those three shapes.
        interaction: A covariate that multiplies the window's terms. It joins the baseline too.
        start_step, length_step, shortest, longest: The spacing and lengths of the windows.
        exclude: (length, distance) drops windows that short or shorter which close beyond that lag.
        cohort: A column whose groups take their earliest year, for seasons that cross New Year.
        family: "gaussian", "poisson", "binomial", "negative-binomial", "gamma" or "cox".
        weights: A column, or an expression, of row weights.
        ar1: True or False overrides the formula's choice of AR(1) errors.
        fill: Short gaps in the weather are filled from their "neighbours" or by "climatology", or "none" are.
        max_gap: The longest gap to fill: 7 days by default, or 3 steps of coarser input.
        zeros: A zero under a log is "half" the smallest positive value, or "missing".
        randomisations: 0 skips the test.
        null: "weather-years" exchanges the anomalies of whole years and keeps any persistence between them;
            "shifts" moves the years round in a circle; "shuffle" is the published shuffle of rows.
        seed: For the randomisations and folds.

    >>> from ecots import simulate
    >>> lake = simulate.lake()
    >>> search = WindowSearch("log(chl)", lake.weather, variables="air_temp", lags=(0, 90), randomisations=99)
    >>> fit = search.fit(lake.samples)
    >>> fit.p_value, list(fit.windows.columns[:6])
    (0.01, ['open', 'close', 'delta_aicc', 'weight', 'slope', 'se'])
    """

    label: ClassVar[str] = "Window search"

    def fit_rows(self, record: Record, rows: Bools, *, progress: Progress = no_progress) -> WindowResult:
        """Fit the baseline. The windows and the test are each computed when first needed."""
        return WindowResult(record, rows, self.parsed, prepare(self, record, rows), progress)
