"""The flags of `ecots windows`, in the groups that its help shows. The library holds their defaults."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Parameter


@dataclass(frozen=True, kw_only=True)
class WindowFlags:
    """What is searched.

    Parameters
    ----------
    variables
        The weather variables to search. By default, all of them.
    lags
        The closest and the furthest lag, in steps. Half a year by default.
    reference
        Count back from a month and day, such as 06-30, rather than from each row's date ("relative").
    step
        The unit of the lags. A day by default.
    statistic
        mean (the default), sum, min, max, median, sd or slope. With --threshold: days_above, days_below,
        degree_days, chill_days, sum_above or sum_below. With --between: days_between or excess_between.
    threshold
        One or more limits for those statistics.
    between
        One or more pairs of a lower and an upper limit.
    within_step
        How the days of a week or a month are combined.
    threshold_on
        Apply thresholds to each day (the default), or to the weekly or monthly values.
    start_step
        The spacing of the windows' starts.
    length_step
        The spacing of their lengths.
    shortest
        The length of the shortest window.
    longest
        The length of the longest.
    exclude
        A length and a lag: drop windows that short or shorter which close beyond that lag.
    fill
        Where values for short gaps in the weather come from. Their neighbours by default.
    max_gap
        The longest gap to fill: 7 days by default, or 3 steps of coarser input.
    """

    variables: tuple[str, ...] = ()
    lags: tuple[int, int] | None = None
    reference: tuple[str, ...] = ()
    step: Literal["day", "week", "month"] | None = None
    statistic: tuple[str, ...] = ()
    threshold: tuple[float, ...] = ()
    between: tuple[tuple[float, float], ...] = ()
    within_step: Literal["mean", "sum", "min", "max"] | None = None
    threshold_on: Literal["day", "step"] | None = None
    start_step: int | None = None
    length_step: int | None = None
    shortest: int | None = None
    longest: int | None = None
    exclude: tuple[int, int] | None = None
    fill: Literal["neighbours", "climatology", "none"] | None = None
    max_gap: int | None = None


@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    """How a window enters the model, and how the search is tested.

    Parameters
    ----------
    shape
        linear (the default), quadratic, cubic, log or inverse. With --centre: within, between or
        within-between.
    centre
        The column of groups in which the weather is centred.
    interaction
        A covariate that multiplies the window's terms.
    cohort
        A column whose groups take their earliest year, for seasons that cross New Year.
    family
        The distribution of the response. Gaussian by default.
    weights
        A column of row weights.
    ar1
        Turn AR(1) errors on or off, whatever the baseline would choose.
    zeros
        A zero under a log is half the smallest positive value (the default), or missing.
    randomisations
        How many times the search is rerun on rearranged weather: 999 by default, or 0 for no test.
    null
        How it is rearranged: weather-years by default. shuffle is the published test, which holds only for
        exchangeable rows.
    """

    shape: tuple[str, ...] = ()
    centre: str | None = None
    interaction: str | None = None
    cohort: str | None = None
    family: Literal["gaussian", "poisson", "binomial", "negative-binomial", "gamma", "cox"] | None = None
    weights: str | None = None
    ar1: Annotated[bool | None, Parameter(negative="--no-ar1")] = None
    zeros: Literal["half", "missing"] | None = None
    randomisations: int | None = None
    null: Literal["weather-years", "shifts", "shuffle"] | None = None


@dataclass(frozen=True, kw_only=True)
class CheckFlags:
    """Additions to the report of a plain search.

    Parameters
    ----------
    folds
        Also rank the windows by their fit to this many folds of held-out years.
    checks
        Add the split-half check, C and P_C, and the best window as an ordinary model.
    against
        Map the correlation of the winning variable with this one.
    against_statistic
        The statistic of that second variable. Its mean by default.
    limits
        The ends of the colour scale of the map of AICc.
    all_windows
        Add a table of every window.
    """

    folds: int | None = None
    checks: bool = False
    against: str | None = None
    against_statistic: str | None = None
    limits: tuple[float, float] | None = None
    all_windows: bool = False


@dataclass(frozen=True, kw_only=True)
class CurveFlags:
    """A curve of weights in place of a first and a last day.

    Parameters
    ----------
    curve
        Fit a weighted window: weibull, gev or both.
    starts
        How many times each curve is optimised. 4 by default.
    """

    curve: tuple[str, ...] = ()
    starts: int | None = None


@dataclass(frozen=True, kw_only=True)
class SignalFlags:
    """More than one window.

    Parameters
    ----------
    signals
        Add each winner to the baseline and search again, then choose among the signals.
    alpha
        The largest p-value that counts as a signal. 0.05 by default.
    most
        Stop at this many signals. 5 by default.
    no_interactions
        Leave the signals' two-way interactions out of the models.
    """

    signals: bool = False
    alpha: float | None = None
    most: int | None = None
    no_interactions: bool = False


@dataclass(frozen=True, kw_only=True)
class PlanFlags:
    """Simulated searches.

    Parameters
    ----------
    plan
        Simulate power and precision, on --weather or on simulated weather. It takes no samples.
    window
        The closest and the furthest lag of the true window.
    years
        The record lengths to try. 15 30 60 by default.
    r_squared
        The shares of variance that the true window explains. 0.2 0.35 0.5 by default.
    baseline
        What the simulated searches allow for. A trend by default.
    runs
        Simulated records for each length. 200 by default.
    """

    plan: bool = False
    window: tuple[int, int] | None = None
    years: tuple[int, ...] = ()
    r_squared: tuple[float, ...] = ()
    baseline: Literal["trend", "mean"] | None = None
    runs: int | None = None
