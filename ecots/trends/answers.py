"""The answers for one series, in the variable's own units.

These classes are the stored form of a review: their field names are the keys of results.json, which
docs/config.md describes. Stored reviews must always open, so a field may be added, with a default, but never
renamed, removed or given another meaning. A figure that cannot be given is None, and `reason` says why.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

Direction = Literal["rising", "falling", "stable", "no clear trend", "too little data"]
Verdict = Literal["high", "low", "usual", "too little data"]


@dataclass(frozen=True)
class Estimate:
    """A figure with its confidence interval."""

    value: float
    lower: float | None = None
    upper: float | None = None

    @classmethod
    def of(cls, value: float, lower: float, upper: float) -> "Estimate | None":
        """From numbers that may be NaN."""
        if not math.isfinite(value):
            return None
        if not (math.isfinite(lower) and math.isfinite(upper)):
            return cls(float(value))
        return cls(float(value), float(min(lower, upper)), float(max(lower, upper)))


@dataclass(frozen=True, kw_only=True)
class TrendAnswer:
    """The trend over one period. Slopes are in units a year.

    `s`, `variance`, `p_hirsch_slack` and `sen_slope` are the seasonal Kendall test's, as agencies quote them.
    `p` and the intervals of `slope` and `percent` allow for `year_rho`, the correlation of successive years.
    """

    direction: Direction = "too little data"
    reason: str = ""
    first_year: int | None = None
    last_year: int | None = None
    years: int = 0
    months: int = 0
    s: int | None = None
    variance: float | None = None
    p: float | None = None
    q: float | None = None
    slope: Estimate | None = None
    percent: Estimate | None = None
    slope_bounds: tuple[float, float] | None = None
    detectable: float | None = None
    detectable_percent: float | None = None
    stable_within: float | None = None
    p_hirsch_slack: float | None = None
    sen_slope: Estimate | None = None
    probability_rising: float | None = None
    year_rho: float | None = None
    censored_months: int = 0

    def judged(self, q: float, alpha: float) -> "TrendAnswer":
        """The answer once its p-value has been adjusted for the other tests made with it."""
        direction: Direction = "no clear trend"
        if q < alpha:
            direction = "rising" if (self.probability_rising or 0) > 0.5 else "falling"
        elif self.slope and self.stable_within is not None:
            furthest = max(abs(self.slope.lower or 0), abs(self.slope.upper or 0))
            direction = "stable" if furthest <= self.stable_within else direction
        return replace(self, q=q, direction=direction)


@dataclass(frozen=True)
class Period:
    """Months, written as 1995-07, during which the smooth trend was clearly moving."""

    start: str
    end: str
    direction: Literal["rising", "falling"]


@dataclass(frozen=True, kw_only=True)
class Shift:
    """A difference in level: in percent for a logged variable, and otherwise in units."""

    size: Estimate
    in_percent: bool
    p: float

    @classmethod
    def of(cls, estimate: float, lower: float, upper: float, p: float, *, log: bool) -> "Shift | None":
        """From the scale of the analysis. None if the data cannot tell."""
        ends = (estimate, lower, upper)
        size = Estimate.of(*(map(in_percent, ends) if log else ends))
        return cls(size=size, in_percent=log, p=float(p)) if size else None

    @property
    def on_scale(self) -> tuple[float, ...]:
        """The size and the ends of its interval, on the scale of the analysis."""
        ends = (self.size.value, self.size.lower or 0, self.size.upper or 0)
        return tuple(math.log1p(end / 100) for end in ends) if self.in_percent else ends


def in_percent(log_ratio: float) -> float:
    """A change on the log scale, in percent. Rounding must not make a fall reach 100%."""
    return log_ratio if math.isnan(log_ratio) else 100 * math.expm1(min(max(log_ratio, -20), 20))


@dataclass(frozen=True, kw_only=True)
class PeriodChange:
    earlier: tuple[int, int]
    later: tuple[int, int]
    shift: Shift
    percent: float | None


@dataclass(frozen=True, kw_only=True)
class MethodStep:
    month: str
    shift: Shift | None


@dataclass(frozen=True, kw_only=True)
class Turn:
    """The smooth trend's peak or trough, with the change up to its `year` and the change since."""

    year: int
    before: Shift
    after: Shift


@dataclass(frozen=True, kw_only=True)
class SmoothAnswer:
    """`rho`, between months, is given only by reviews of format 1."""

    reason: str = ""
    p: float | None = None
    rho: float | None = None
    periods: tuple[Period, ...] = ()
    change: PeriodChange | None = None
    steps: tuple[MethodStep, ...] = ()
    turn: Turn | None = None


@dataclass(frozen=True, kw_only=True)
class ChangePoint:
    """`year` is the first of the new level. The p-value of the `shift` allows for the search."""

    year: int
    earliest: int
    latest: int
    shift: Shift


@dataclass(frozen=True, kw_only=True)
class ChangesAnswer:
    """`p` tests that there is no abrupt change at all."""

    reason: str = ""
    p: float | None = None
    points: tuple[ChangePoint, ...] = ()


@dataclass(frozen=True, kw_only=True)
class EventAnswer:
    """`shift` is the full response, beside what would have happened anyway. `controls` are those used."""

    name: str
    date: str
    until: str | None = None
    controls: tuple[str, ...] = ()
    reason: str = ""
    shift: Shift | None = None


@dataclass(frozen=True, kw_only=True)
class SeasonTrend:
    """`rate` is the change in a year."""

    months: tuple[int, ...]
    years: int
    rate: Shift


@dataclass(frozen=True, kw_only=True)
class SeasonsAnswer:
    """`p` tests that all seasons have the same trend."""

    reason: str = ""
    p: float | None = None
    trends: tuple[SeasonTrend, ...] = ()


@dataclass(frozen=True, kw_only=True)
class YearComparison:
    """The year beside what other years predict. The ends of `expected` enclose an ordinary year."""

    verdict: Verdict = "too little data"
    reason: str = ""
    first_year: int | None = None
    last_year: int | None = None
    years: int = 0
    expected: Estimate | None = None
    difference: float | None = None
    percent: float | None = None
    p: float | None = None
    q: float | None = None


@dataclass(frozen=True, kw_only=True)
class YearAnswer:
    """`rank` is 1 for the highest of the `ranked_years`."""

    figure: float | None = None
    months: int = 0
    rank: int | None = None
    ranked_years: int = 0
    baseline: YearComparison = YearComparison()
    trend: YearComparison = YearComparison()


@dataclass(frozen=True, kw_only=True)
class StatusAnswer:
    """`classes` and `probabilities` run from the lowest values to the highest.

    Where too many results lie beyond a limit for a `mean`, it may still be known to be `at_most` or
    `at_least` some value.
    """

    reason: str = ""
    statistic: str = "mean"
    season: tuple[int, ...] = ()
    first_year: int | None = None
    last_year: int | None = None
    years: int = 0
    months: int = 0
    mean: Estimate | None = None
    limits: tuple[float, ...] = ()
    classes: tuple[str, ...] = ()
    class_name: str | None = None
    probabilities: tuple[float, ...] = ()
    carlson: Estimate | None = None
    trophic_state: str | None = None
    at_most: float | None = None
    at_least: float | None = None

    @property
    def confidence(self) -> float | None:
        """The probability of the class that was assigned."""
        return dict(zip(self.classes, self.probabilities, strict=False)).get(self.class_name or "")


@dataclass(frozen=True, kw_only=True)
class YearOfData:
    """`digest` is a fingerprint of the year's monthly values, by which a later review sees corrections."""

    year: int
    months: int
    non_detects: int
    figure: float | None
    digest: str


@dataclass(frozen=True, kw_only=True)
class AdjustedAnswer:
    """The trend and the year with the effect of `variables` taken out.

    The shares are those that they explain: of a clear trend, and of the variance of years about the trend.
    """

    variables: tuple[str, ...]
    trend: TrendAnswer = TrendAnswer()
    year: YearAnswer = YearAnswer()
    share_of_trend: float | None = None
    share_of_variance: float | None = None


@dataclass(frozen=True, kw_only=True)
class WithoutSuspects:
    """The answers without the suspect values, which `values` names."""

    values: str
    trend: TrendAnswer
    recent: TrendAnswer
    year: YearAnswer
    status: StatusAnswer


@dataclass(frozen=True, kw_only=True)
class Answers:
    trend: TrendAnswer = TrendAnswer()
    recent: TrendAnswer = TrendAnswer()
    smooth: SmoothAnswer = SmoothAnswer()
    year: YearAnswer = YearAnswer()
    status: StatusAnswer = StatusAnswer()
    record: tuple[YearOfData, ...] = ()
    notes: tuple[str, ...] = ()
    changes: ChangesAnswer = ChangesAnswer()
    events: tuple[EventAnswer, ...] = ()
    seasons: SeasonsAnswer = SeasonsAnswer()
    adjusted: AdjustedAnswer | None = None
    without_suspects: WithoutSuspects | None = None
