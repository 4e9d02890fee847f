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
    """The seasonal Kendall test over one period. Slopes are in units a year."""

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

    def judged(self, q: float, alpha: float) -> "TrendAnswer":
        """The answer once its p-value has been adjusted for the other tests made with it."""
        direction: Direction = "no clear trend"
        if q < alpha:
            direction = "rising" if (self.s or 0) > 0 else "falling"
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
class SmoothAnswer:
    reason: str = ""
    p: float | None = None
    rho: float | None = None
    periods: tuple[Period, ...] = ()
    change: PeriodChange | None = None
    steps: tuple[MethodStep, ...] = ()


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
    """`classes` and `probabilities` run from the lowest values to the highest."""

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
class Answers:
    trend: TrendAnswer = TrendAnswer()
    recent: TrendAnswer = TrendAnswer()
    smooth: SmoothAnswer = SmoothAnswer()
    year: YearAnswer = YearAnswer()
    status: StatusAnswer = StatusAnswer()
    record: tuple[YearOfData, ...] = ()
    notes: tuple[str, ...] = ()
