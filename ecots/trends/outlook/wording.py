"""An outlook in sentences."""

from dataclasses import dataclass

import numpy as np

from ecots.options import ALL_YEAR
from ecots.phrases import MONTHS, amount, chance, counted, percent
from ecots.trends.outlook.answer import BloomAnswer, OutlookAnswer, TrackRecord, YearAhead
from ecots.trends.outlook.history import YEARS_BEFORE_HINDCAST
from ecots.trends.wording import season_name

_FAR_APART = 0.25


def figure_name(answer: OutlookAnswer) -> str:
    """Such as "yearly mean" or "June-September geometric mean"."""
    return f"{'yearly' if answer.season in (ALL_YEAR, ()) else season_name(answer.season)} {answer.statistic}"


def outlook_sentences(
    answer: OutlookAnswer, label: str, unit: str = "", limit: str = "the limit"
) -> list[str]:
    """The findings, the weightiest first. `label` and `limit` are names for the middle of a sentence."""
    if answer.reason:
        return [f"There is too little data for an outlook on {label}: {answer.reason}."]
    words = _OutlookWording(answer, label, unit)
    sentences = [
        words.limit(limit),
        words.level(),
        words.trend(),
        words.bloom(answer.bloom),
        words.track_record(),
    ]
    return [sentence for sentence in sentences if sentence]


@dataclass(frozen=True)
class _OutlookWording:
    answer: OutlookAnswer
    label: str
    unit: str

    def amount(self, value: float, unit: bool = True) -> str:
        """With enough digits to tell the ends of an interval apart."""
        first = self.answer.ahead[0]
        is_narrow = first.upper - first.lower < 0.5 * abs(first.median)
        return amount(value, self.unit * unit, 3 if is_narrow else 2)

    def stated(self, value: float) -> str:
        return f"{value:g} {self.unit}".strip()

    def forecast(self, year: YearAhead) -> str:
        ends = f"{self.amount(year.lower, False)} to {self.amount(year.upper, False)}"
        return f"about {self.amount(year.median)} in {year.year} (range {ends})"

    @property
    def side(self) -> str:
        """Of the limit, on which next year is likelier to lie. Every chance is given for that side."""
        return "above" if (self.answer.ahead[0].p_above or 0) > 0.5 else "below"

    def on_that_side(self, year: YearAhead) -> float:
        return (year.p_above or 0) if self.side == "above" else 1 - (year.p_above or 0)

    @property
    def line_matters(self) -> bool:
        """Whether the last year's chance is so different along the line that it is given with the first."""
        ahead, along = self.answer.ahead, self.answer.with_trend
        return bool(along) and abs(self.on_that_side(ahead[-1]) - self.on_that_side(along[-1])) >= _FAR_APART

    def limit(self, name: str) -> str:
        answer, first, last = self.answer, self.answer.ahead[0], self.answer.ahead[-1]
        if answer.limit is None:
            return ""
        side, sure, then = self.side, self.on_that_side(first), self.on_that_side(last)
        grade = "very likely" if sure >= 0.9 else "likely" if sure >= 2 / 3 else ""
        verdict = f"is {grade} to be {side}" if grade else "could be on either side of"
        later = f", and {chance(then)} in {last.year}" * (last is not first)
        otherwise = ""
        if self.line_matters:
            along = chance(self.on_that_side(answer.with_trend[-1]))
            otherwise = f" Along the line of recent years it is {along} in {last.year}."
        return (
            f"In {first.year} {self.label} {verdict} {name} of {self.stated(answer.limit)}. With no further "
            f"trend, the chance of a {figure_name(answer)} {side} it is {chance(sure)}{later}.{otherwise}"
        )

    def level(self) -> str:
        first, last = self.answer.ahead[0], self.answer.ahead[-1]
        later = f" and {self.forecast(last)}" * (last is not first)
        is_drifting = abs(last.median - first.median) > 0.05 * (first.upper - first.lower)
        return (
            f"With no further trend, the {figure_name(self.answer)} of {self.label} should be "
            f"{self.forecast(first)}{later}{', drifting back towards its long-term average' * is_drifting}."
        )

    def trend(self) -> str:
        """A slope that could be chance is called neither a rise nor a fall."""
        answer, recent = self.answer, self.answer.recent
        if recent is None:
            return "Too few recent years have a figure to carry a trend forward."
        last, is_clear = answer.with_trend[-1], recent.p < 1 - answer.level
        size = percent(abs(recent.slope)) if answer.log else amount(abs(recent.slope), self.unit)
        way, since = "rise" if recent.slope > 0 else "fall", f"since {recent.first_year}"
        text = f"A straight line through the years {since}, whose slope could be chance, gives"
        text = f"If the {way} of {size} a year {since} continues, it would be" if is_clear else text
        text += f" {self.forecast(last)}"
        if answer.limit is not None and not self.line_matters:
            where = f"{self.side} {self.stated(answer.limit)}"
            text += f", and the chance of being {where} then is {chance(self.on_that_side(last))}"
        text += "."
        if is_clear and (last.median - answer.ahead[-1].median) * recent.slope < 0:
            text += (
                f" That is {'lower' if recent.slope > 0 else 'higher'} than with no trend, because the line "
                "does not drift back towards the long-term average."
            )
        if is_clear and recent.reaches_limit:
            text += f" At that rate it would cross the limit in about {recent.reaches_limit}."
        return text

    def bloom(self, bloom: BloomAnswer | None) -> str:
        if bloom is None:
            return ""
        threshold, season = self.stated(bloom.threshold), season_name(bloom.months)
        if bloom.reason:
            return (
                f"There is too little data for the chance of passing {threshold} in {season}: {bloom.reason}."
            )
        first = bloom.years[0]
        past = f"Of the last {counted(bloom.recent, 'such month')}, {bloom.passed or 'none'} did."
        which = f"{'at least one month of ' * (len(bloom.months) > 1)}{season} {first.year}"
        text = f"The chance that {which} passes {threshold} is {chance(first.any_month)}."
        if len(bloom.months) == 1 or first.any_month < 0.01:
            return f"{text} {past}"
        worst = int(np.argmax(bloom.by_month))
        return (
            f"{text} For a single month it is {chance(first.one_month)}, and most in "
            f"{MONTHS[bloom.months[worst] - 1]} ({chance(bloom.by_month[worst])}). {past}"
        )

    def track_record(self) -> str:
        record = self.answer.track_record
        if record is None:
            return "The record is too short to show how such an outlook would have done in past years."
        size = amount(record.error, self.unit)
        if self.answer.log:
            factor = np.exp(record.error)
            size = percent(100 * (factor - 1)) if factor < 1.995 else f"a factor of {amount(factor)}"
        return (
            f"Made a year ahead for {record.years} past years, this outlook's range held the true figure in "
            f"{record.inside}. It was typically out by {size}, {_beside_last_year(record)}."
        )


def _beside_last_year(record: TrackRecord) -> str:
    ratio = record.against_last_year
    how = "better than" if ratio < 0.9 else "worse than" if ratio > 1.1 else "about the same as"
    return f"which is {how} repeating the year before"


def outlook_methods(level: float = 0.95, recent_years: int = 10, *, bloom: bool = False) -> list[str]:
    paragraphs = [
        "An outlook forecasts each year's figure: the mean of its months' departures from their usual "
        "values, added to the usual year, so that missed months do not move it. The figures are taken to "
        "be a level that wanders, as an autoregression of order one, plus noise that is larger in thinly "
        "sampled years. The forecast is averaged over the persistence and the share of noise, weighted by "
        "restricted likelihood. With no trend it starts near the latest years and drifts towards the "
        f"long-term mean. With the trend it continues a straight line through the last {recent_years} "
        f"years. Each {100 * level:g}% interval is for the figure that the year's samples will give, and "
        "assumes no new kind of change.",
        f"The track record forecasts each well sampled year, after the first {YEARS_BEFORE_HINDCAST}, from "
        "the figures of earlier years only and with no trend.",
    ]
    if bloom:
        paragraphs.append(
            "The chance for single months combines the forecast of the season's level with the way in which "
            "the months of each past season stood above or below their own level, so it keeps the record's "
            "skew and the length of its blooms. A month passes if the mean of its visits does."
        )
    return paragraphs
