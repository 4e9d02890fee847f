"""The answers for one series, in the variable's own units.

These classes are the stored form of a review: their field names are the keys of results.json, which
docs/config.md describes. Stored reviews must always open, so a field may be added, with a default, but never
renamed, removed or given another meaning. A figure that cannot be given is None, and `reason` says why.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from ecots.variables import Better
from ecots.wording.effect import Effect
from ecots.wording.numbers import amount, likelihood, share

Direction = Literal["rising", "falling", "stable", "no clear trend", "too little data"]
Verdict = Literal["high", "low", "usual", "too little data"]
Way = Literal["rising", "falling"]
Shape = Literal["flat", "line", "step", "transition", "there and back"]
EventShape = Literal["step", "gradual", "pulse"]


@dataclass(frozen=True)
class Level:
    """A level in the variable's own units or, where nearly all results lie beyond a limit, a bound on it."""

    value: float
    bound: Literal["", "at most", "at least"] = ""


@dataclass(frozen=True)
class Estimate:
    """A figure with its confidence interval."""

    value: float
    lower: float | None = None
    upper: float | None = None

    @property
    def figures(self) -> tuple[float, float, float]:
        """With zero for an end that is not known."""
        return self.value, self.lower or 0, self.upper or 0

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
    `p` decides the `direction`, and `q` is the same adjusted for the other series of a review. `year_rho` is
    the correlation of successive years about the course. The `outliers` are years that the course leaves out.
    If it `has_censored_end`, a first or last year of non-detects, the rate rests on a guess at what lay
    beyond the limit.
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
    outliers: tuple[int, ...] = ()
    has_censored_end: bool = False

    @property
    def is_clear(self) -> bool:
        return self.direction in ("rising", "falling")

    @property
    def late_outliers(self) -> list[int]:
        """The last two years, if the course leaves out both: a third would make them a change."""
        late = [year for year in self.outliers if year >= (self.last_year or 0) - 1]
        return late if late[1:] else []

    @property
    def likelier(self) -> Way:
        return "rising" if (self.probability_rising or 0) > 0.5 else "falling"

    @property
    def certainty(self) -> float:
        """The chance of the `likelier` direction. The grades from "very likely" up are kept for a verdict."""
        if self.probability_rising is None or self.direction in ("stable", "too little data"):
            return 0.5
        return min(0.5 + abs(self.probability_rising - 0.5), 1 if self.is_clear else 0.949)

    def in_words(self, better: Better = "neither") -> str:
        """Such as "very likely improving"; "" if neither direction is much likelier."""
        return f"{grade} {judged(self.likelier, better)}" if (grade := likelihood(self.certainty)) else ""


def judged(direction: str, better: Better) -> str:
    """A rise or a fall as "improving" or "worsening", if one way is better. Anything else stays as it is.

    >>> judged("rising", "lower"), judged("rising", "neither"), judged("stable", "lower")
    ('worsening', 'rising', 'stable')
    """
    if better == "neither" or direction not in ("rising", "falling"):
        return direction
    return "improving" if (direction == "rising") == (better == "higher") else "worsening"


@dataclass(frozen=True)
class Period:
    """Months, written as 1995-07, during which the course was clearly moving."""

    start: str
    end: str
    direction: Way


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
        ends = self.size.figures
        return tuple(math.log1p(end / 100) for end in ends) if self.in_percent else ends

    def effect(self, unit: str, level: float) -> Effect:
        estimate, lower, upper = self.on_scale
        return Effect(estimate, lower, upper, self.in_percent, unit, level)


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
    """`rho`, between months, is given only by reviews of format 1, and `p` and `turn` up to format 2."""

    reason: str = ""
    p: float | None = None
    rho: float | None = None
    periods: tuple[Period, ...] = ()
    change: PeriodChange | None = None
    steps: tuple[MethodStep, ...] = ()
    turn: Turn | None = None


@dataclass(frozen=True, kw_only=True)
class ChangePoint:
    """`start` is the first year to leave the old level, and `year` the first of the new one.

    That lies from `earliest` to `latest`. The p-value of the `shift` allows for the search.
    """

    year: int
    earliest: int
    latest: int
    shift: Shift
    start: int | None = None
    before: Level | None = None
    after: Level | None = None

    @property
    def direction(self) -> Way:
        return "rising" if self.shift.size.value > 0 else "falling"


@dataclass(frozen=True, kw_only=True)
class ChangesAnswer:
    """The course, from its `first` level to its `last`, through the dated `points` and any `steady` slope.

    `p` tests that it is flat; up to format 2, that there is no abrupt change. `q` is the p-value of the
    latest change, adjusted for the other series of a review. It `has_held` if the last two years lie near it.
    """

    reason: str = ""
    p: float | None = None
    points: tuple[ChangePoint, ...] = ()
    q: float | None = None
    shape: Shape | None = None
    first: Level | None = None
    last: Level | None = None
    steady: Way | None = None
    is_under_way: bool = False
    has_held: bool = False

    @property
    def has_changed(self) -> bool:
        return self.shape not in (None, "flat")


@dataclass(frozen=True, kw_only=True)
class EventAnswer:
    """`shift` is the full response, beside what would have happened anyway. `controls` are those used.

    A gradual response took `years` to grow, and a pulse that long to fade. `before` and `after` are the
    site's own plain means.
    """

    name: str
    date: str
    until: str | None = None
    controls: tuple[str, ...] = ()
    reason: str = ""
    shift: Shift | None = None
    shape: EventShape | None = None
    years: float | None = None
    before: Level | None = None
    after: Level | None = None

    def is_clear(self, alpha: float) -> bool:
        return self.shift is not None and self.shift.p < alpha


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

    def differ(self, alpha: float) -> bool:
        return self.p is not None and self.p < alpha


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
    """`rank` is 1 for the highest of the `ranked_years`. A year of non-detects has only a `bound`."""

    figure: float | None = None
    months: int = 0
    rank: int | None = None
    ranked_years: int = 0
    baseline: YearComparison = YearComparison()
    trend: YearComparison = YearComparison()
    bound: Level | None = None

    @property
    def level(self) -> Level | None:
        return self.bound or (None if self.figure is None else Level(self.figure))


@dataclass(frozen=True, kw_only=True)
class StatusAnswer:
    """`classes` and `probabilities` run from the lowest values to the highest.

    `mean` is the figure, whatever the `statistic`. Where results beyond a limit hide it, it may still be
    known to be `at_most` or `at_least` some value. `figure_before` and `class_before` are those of the
    previous review, or else of the years that end one earlier. Carlson's index is of the `trophic_season`,
    if that is not the status's own.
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
    figure_before: float | None = None
    class_before: str | None = None
    target: float | None = None
    trophic_season: tuple[int, ...] = ()

    @property
    def is_share(self) -> bool:
        return self.statistic.startswith("share")

    def written(self, value: float | None = None, unit: str = "", digits: int = 3) -> str:
        """A value of this statistic, by default its own figure or bound; "" if it has none."""
        if (level := self.level if value is None else Level(value)) is None:
            return ""
        text = share(level.value) if self.is_share else amount(level.value, unit, digits)
        return f"{level.bound} {text}".strip()

    @property
    def confidence(self) -> float | None:
        """The probability of the class that was assigned."""
        return dict(zip(self.classes, self.probabilities, strict=False)).get(self.class_name or "")

    @property
    def level(self) -> Level | None:
        """The mean, or else any bound on it."""
        if self.at_most is not None:
            return Level(self.at_most, "at most")
        if self.at_least is not None:
            return Level(self.at_least, "at least")
        return Level(self.mean.value) if self.mean else None

    def differs_from(self, other: "StatusAnswer") -> bool:
        """Whether the class or trophic state differs, or the mean lies outside the other's interval."""
        if (self.class_name, self.trophic_state) != (other.class_name, other.trophic_state):
            return True
        if self.mean is None or other.mean is None or other.mean.lower is None or other.mean.upper is None:
            return False
        return not other.mean.lower <= self.mean.value <= other.mean.upper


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
    changes: ChangesAnswer = ChangesAnswer()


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

    @property
    def has_ended(self) -> bool:
        """Whether the record stops before the years of its status."""
        return not self.status.years and any(
            last.year < (self.status.first_year or 0) for last in self.record[-1:]
        )

    @property
    def has_returned(self) -> bool:
        """Whether it changed, and yet its end is not clearly apart from its start."""
        return self.changes.shape == "there and back" and not self.trend.is_clear

    @property
    def cleaned(self) -> "Answers | None":
        """The answers without the suspect values, if there are any."""
        other = self.without_suspects
        return replace(self, without_suspects=None, adjusted=None, **verdicts_of(other)) if other else None


def verdicts_of(answers: Answers | WithoutSuspects) -> dict[str, Any]:
    """The answers that are reached again without the suspect values."""
    return {name: getattr(answers, name) for name in ("trend", "recent", "year", "status", "changes")}
