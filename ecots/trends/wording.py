"""The answers for one series as sentences that an analyst can paste, and the methods as paragraphs."""

from dataclasses import dataclass

from ecots.phrases import MONTHS, counted, listing, number, p_phrase, probability
from ecots.trends.answers import (
    Answers,
    Estimate,
    Shift,
    StatusAnswer,
    TrendAnswer,
    YearAnswer,
    YearComparison,
)
from ecots.trends.options import ALL_YEAR, Better, Plan

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def span(first: int | None, last: int | None) -> str:
    """
    >>> span(1985, 2004), span(2004, 2004)
    ('1985-2004', '2004')
    """
    return "" if first is None else str(first) if first == last else f"{first}-{last}"


def season_name(months: tuple[int, ...]) -> str:
    """
    >>> season_name((12, 1, 2)), season_name((3, 7)), season_name(ALL_YEAR)
    ('December-February', 'March and July', 'all year')
    """
    if months == ALL_YEAR:
        return "all year"
    if len(months) > 1 and (months[-1] - months[0]) % 12 == len(months) - 1:
        return f"{MONTHS[months[0] - 1]}-{MONTHS[months[-1] - 1]}"
    return listing(MONTHS[month - 1] for month in months)


def percent(value: float) -> str:
    """
    >>> percent(57.3), percent(-4.77)
    ('57%', '-4.8%')
    """
    return f"{value:,.0f}%" if abs(value) >= 10 else f"{value:.1f}%"


def chance(value: float) -> str:
    """A probability, never rounded to certainty."""
    return "over 99%" if value > 0.99 else "under 1%" if value < 0.01 else f"{value:.0%}"


def is_improvement(rose: bool, better: Better) -> bool | None:
    """None when neither direction is the better one."""
    return None if better == "neither" else rose == (better == "higher")


@dataclass(frozen=True)
class Wording:
    """Sentences about `subject`, such as "Chlorophyll at North Basin"."""

    subject: str
    plan: Plan
    better: Better = "neither"

    def everything(self, answers: Answers) -> list[str]:
        return [self.year(answers.year), *self.trends(answers), self.status(answers.status)]

    def trends(self, answers: Answers) -> list[str]:
        """The whole period, the recent one if it is shorter, and what the smooth trend adds."""
        sentences = [self.trend(answers.trend)]
        if not answers.trend.reason and answers.recent.months < answers.trend.months:
            recent = Wording("More recently it", self.plan, self.better)
            sentences.append(recent.trend(answers.recent))
        return sentences + self._smooth(answers)

    def amount(self, value: float) -> str:
        return f"{number(value)} {self.plan.unit}".strip()

    def _interval(self, estimate: Estimate, sign: int = 1) -> str:
        if estimate.lower is None or estimate.upper is None:
            return "no interval can be given"
        lower, upper = sorted((sign * estimate.lower, sign * estimate.upper))
        return f"{100 * self.plan.level:g}% interval {number(lower)} to {number(upper)}"

    def trend(self, trend: TrendAnswer) -> str:
        if trend.direction == "too little data" or trend.p is None:
            return f"{self.subject} has too little data for a trend: {trend.reason}."
        years, evidence = span(trend.first_year, trend.last_year), p_phrase(trend.p)
        if trend.q is not None and probability(trend.q) != probability(trend.p):
            evidence += f", adjusted {probability(trend.q)}"
        if trend.direction == "stable":
            margin = self.amount(trend.stable_within or 0)
            return f"{self.subject} was stable over {years}: any trend is no more than {margin} a year."
        if trend.direction == "no clear trend":
            sentence = f"{self.subject} shows no clear trend over {years} ({evidence})"
            if trend.detectable is not None:
                sentence += f"; a trend under {self.amount(trend.detectable)} a year could be missed"
            return f"{sentence}.{self._withheld(trend)}"
        sign = 1 if trend.direction == "rising" else -1
        size = ""
        if trend.slope and trend.slope.value:
            share = f" ({percent(abs(trend.percent.value))})" if self.plan.log and trend.percent else ""
            size = f" by {self.amount(abs(trend.slope.value))}{share} a year"
            evidence = f"{self._interval(trend.slope, sign)}; {evidence}"
        judgement = {None: "", True: ", an improvement", False: ", a deterioration"}
        return (
            f"{self.subject} {'rose' if sign > 0 else 'fell'}{size} over {years}"
            f"{judgement[is_improvement(sign > 0, self.better)]} ({evidence}).{self._withheld(trend)}"
        )

    def _withheld(self, trend: TrendAnswer) -> str:
        if trend.slope_bounds is None:
            return ""
        least, greatest = trend.slope_bounds
        return (
            f" The slope is withheld: non-detects leave it anywhere from {number(least)} to "
            f"{self.amount(greatest)} a year."
        )

    def _smooth(self, answers: Answers) -> list[str]:
        smooth, sentences = answers.smooth, []
        if smooth.periods:
            spells = (
                f"{spell.direction} in {span(int(spell.start[:4]), int(spell.end[:4]))}"
                for spell in smooth.periods
            )
            sentences.append(f"The smooth trend was clearly {listing(spells)}.")
        if change := smooth.change:
            sentences.append(
                f"From {span(*change.earlier)} to {span(*change.later)} its level changed by "
                f"{self._shift(change.shift)}."
            )
        for step in smooth.steps:
            size = f"is a step of {self._shift(step.shift)}" if step.shift else "cannot be sized"
            sentences.append(f"The change of method in {step.month} {size}, and is not counted as trend.")
        return sentences

    def _shift(self, shift: Shift) -> str:
        write = percent if shift.in_percent else self.amount
        value, lower, upper = (
            f"{'+' * (end > 0)}{write(end)}"
            for end in (shift.size.value, shift.size.lower or 0, shift.size.upper or 0)
        )
        return f"{value} ({100 * self.plan.level:g}% interval {lower} to {upper})"

    def year(self, year: YearAnswer) -> str:
        opening = f"{self.subject} in {self.plan.year}"
        baseline = year.baseline
        if year.figure is None:
            return f"{opening} cannot be judged: {baseline.reason}."
        if baseline.difference is None:
            sentence = f"{opening} was {self.amount(year.figure)}, but has no baseline: {baseline.reason}."
            return sentence + (
                f" It was {self._against_trend(year.trend)}." if year.trend.p is not None else ""
            )
        parts = [f"{self._distance(baseline)} the {span(baseline.first_year, baseline.last_year)} norm"]
        parts[0] += " (within the usual range)" if baseline.verdict == "usual" else ""
        parts += [self._rank(year)] if year.ranked_years > 1 else []
        parts += [self._against_trend(year.trend)] if year.trend.p is not None else []
        lead = "" if baseline.verdict == "usual" else f"unusually {baseline.verdict}: "
        return f"{opening} was {lead}{', '.join(parts[:-1])}{', and ' * (len(parts) > 1)}{parts[-1]}."

    def _distance(self, comparison: YearComparison) -> str:
        difference = comparison.difference or 0
        size = percent(abs(comparison.percent or 0)) if self.plan.log else self.amount(abs(difference))
        return f"{size} {'above' if difference >= 0 else 'below'}"

    def _against_trend(self, comparison: YearComparison) -> str:
        if comparison.verdict == "usual":
            return "in line with the trend"
        return f"out of line with the trend ({self._distance(comparison)} it)"

    @staticmethod
    def _rank(year: YearAnswer) -> str:
        from_top, from_bottom = year.rank or 1, year.ranked_years + 1 - (year.rank or 1)
        place, end = (from_top, "highest") if from_top <= from_bottom else (from_bottom, "lowest")
        of = counted(year.ranked_years, "year")
        if place > len(_ORDINALS):
            return f"among the middle ranks of {of}"
        return f"{'the' if place == 1 else _ORDINALS[place - 1]} {end} of {of}"

    def status(self, status: StatusAnswer) -> str:
        season = "" if status.season == ALL_YEAR else f"{season_name(status.season)} "
        measure = f"{season}{status.statistic} for {span(status.first_year, status.last_year)}"
        if status.mean is None:
            verdict = f' That puts it in class "{status.class_name}".' if status.class_name else ""
            return f"{self.subject} has no {measure}: {status.reason}.{verdict}"
        mean = f"{self.amount(status.mean.value)} ({self._interval(status.mean)})"
        sentence = f"{self.subject} had {'an' if measure[0] in 'AO' else 'a'} {measure} of {mean}"
        if status.class_name:
            sentence += f': class "{status.class_name}"'
            if status.probabilities:
                sentence += f", with a probability of {chance(status.confidence or 0)}"
        if status.carlson:
            sentence += f". Its Carlson index is {status.carlson.value:.0f} ({status.trophic_state})"
        return f"{sentence}."


def trend_methods(*, serial: bool, alpha: float, recent_years: int) -> list[str]:
    level = f"{100 * (1 - alpha):g}%"
    correction = (
        "Its variance is that over all orderings of whole years (the Hirsch-Slack correction), so it allows "
        "for correlation between months."
        if serial
        else "Months were taken as independent, which finds too many trends when they are correlated."
    )
    return [
        "Trends were tested by the seasonal Kendall test on monthly means, which compares each month only "
        f"with the same month in other years. {correction} A pair that involves a non-detect counts only "
        "when its order is certain, and no pair spans a declared change of method. The test was made over "
        f"the whole period and over its last {recent_years} years.",
        f"The slope is Sen's: the median slope of those pairs, with a {level} interval from the same "
        "variance, and in percent of the median value. It is withheld when the unknown values of "
        "non-detects could move it materially. A series is called stable only when the whole interval lies "
        "within a margin of zero; otherwise a test that finds nothing is reported as no clear trend, with "
        "the smallest slope that would be found four times in five.",
        "The smooth trend is a natural spline, with about one coefficient for every five years, fitted "
        "together with an effect for each calendar month and a step for each declared change of method. Its "
        "errors are AR(1) plus measurement noise, and its intervals are averaged over both. A period of "
        f"change is where a {level} band that holds for its slope at all times at once excludes zero.",
    ]


def false_discovery_method(alpha: float) -> str:
    return (
        "A trend is called rising or falling only if its p-value, adjusted over all series by Benjamini and "
        f"Hochberg's rule, is below {alpha:g}, which limits the expected share of false ones among those "
        "reported. Whole-period and recent trends are adjusted separately. Everything else is judged one "
        "series at a time."
    )


def year_and_status_methods(*, alpha: float) -> list[str]:
    level = f"{100 * (1 - alpha):g}%"
    return [
        "A yearly figure gives each month the same weight, and is a geometric mean for a logged variable. "
        "A missed month is allowed for by the usual seasonal pattern, and widens the figure's uncertainty. "
        "The norm is the mean of each calendar month over the baseline years, averaged over months. "
        f"A year is unusual if it lies outside the {level} prediction interval from the baseline years, and "
        "out of line with the trend if it lies outside that from a slow trend through the other years. "
        "Neither fit uses the year itself, and both measure variation between years, not between months.",
        f"Status is the mean, or geometric mean, of a season over the last few years. Its {level} interval "
        "and the probability of each class come from the scatter of up to 20 yearly figures about their "
        "trend, allowing for correlation from one year to the next. Carlson's trophic state index is "
        "computed from the geometric mean of the same months.",
    ]
