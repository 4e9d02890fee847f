"""How a series stands, in a manager's terms. Every sentence, table and picture of the front reads this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ecots.phrases import counted, listing
from ecots.results.labels import uncapitalised
from ecots.reviews.stored import SeriesRecord
from ecots.trends.answers import StatusAnswer, TrendAnswer

IMPROVING, WORSENING = "improving", "worsening"
# What each concern adds to a site's need of attention. A class counts in full only if it is the worst.
_WEIGHTS = {"class": 4.0, "trend": 2.0, "recent": 1.5, "year": 1.0}


@dataclass(frozen=True, eq=False)
class Standing:
    record: SeriesRecord
    year: int
    recent_years: int
    alpha: float

    @property
    def name(self) -> str:
        """The variable, for the middle of a sentence."""
        return uncapitalised(self.record.label)

    @property
    def status(self) -> StatusAnswer:
        return self.record.answers.status

    @property
    def suspects(self) -> str:
        other = self.record.answers.without_suspects
        return other.values if other else ""

    @property
    def without(self) -> "Standing | None":
        """How the series would stand without its suspect values, if it has any."""
        if (other := self.record.answers.without_suspects) is None:
            return None
        answers = replace(
            self.record.answers, trend=other.trend, recent=other.recent, year=other.year, status=other.status
        )
        return replace(self, record=replace(self.record, answers=answers))

    @property
    def hangs_on_suspects(self) -> bool:
        def verdicts(each: Standing) -> tuple[str | None, ...]:
            year, status = each.record.answers.year, each.status
            return each.course, year.baseline.verdict, status.class_name or status.trophic_state

        return (other := self.without) is not None and verdicts(other) != verdicts(self)

    @property
    def is_part_year(self) -> bool:
        """Whether the year under review has under two thirds of the months of a usual one."""
        months = sorted(year.months for year in self.record.answers.record)
        return (
            bool(months)
            and not self.has_lapsed
            and 3 * self.record.answers.year.months < 2 * months[len(months) // 2]
        )

    @property
    def is_mostly_undetected(self) -> bool:
        """By each result's own limit. The yearly counts are by the highest, which may be long out of use."""
        trend = self.record.answers.trend
        return 2 * trend.censored_months > trend.months

    def course_of(self, direction: str) -> str:
        if direction not in ("rising", "falling") or self.record.better == "neither":
            return direction
        return IMPROVING if (direction == "rising") == (self.record.better == "higher") else WORSENING

    def _course(self, trend: TrendAnswer) -> str:
        return "failed" if self.record.error else self.course_of(trend.direction)

    @property
    def course(self) -> str:
        """The long-term direction, or whether it is for the better where the variable has a better way."""
        return self._course(self.record.answers.trend)

    @property
    def recent_course(self) -> str:
        """The same for the last years; empty if they are the whole record."""
        answers = self.record.answers
        return self._course(answers.recent) if answers.recent.months < answers.trend.months else ""

    @property
    def has_lapsed(self) -> bool:
        """Whether the record ends well before the year under review."""
        return any(last.year < self.year - 1 for last in self.record.answers.record[-1:])

    @property
    def obscurity(self) -> tuple[bool, bool]:
        """Sorts first the series that have a trend up to now, and of those the ones with a better way."""
        return self.course in (
            "too little data",
            "failed",
        ) or self.has_lapsed, self.record.better == "neither"

    @property
    def poorness(self) -> float:
        """From 0 in the best class to 1 in the worst; 0 if there is no class or no better way."""
        status = self.record.answers.status
        if status.class_name is None or self.record.better == "neither":
            return 0.0
        place = status.classes.index(status.class_name) / (len(status.classes) - 1)
        return place if self.record.better == "lower" else 1 - place

    @property
    def is_poor(self) -> bool:
        return self.poorness > 0.5

    @property
    def unusual(self) -> str:
        """ "high" or "low" if the year was unusual even allowing for the number of series, or else empty."""
        baseline = self.record.answers.year.baseline
        return (
            baseline.verdict if baseline.verdict in ("high", "low") and (baseline.q or 0) < self.alpha else ""
        )

    def concerns(self) -> dict[str, float]:
        is_bad_year = (self.unusual, self.record.better) in (("high", "lower"), ("low", "higher"))
        found = {
            "class": self.poorness * self.is_poor,
            "trend": self.course == WORSENING and not self.has_lapsed,
            "recent": self.recent_course == WORSENING and not self.has_lapsed,
            "year": is_bad_year,
        }
        return {kind: _WEIGHTS[kind] * share for kind, share in found.items() if share}


@dataclass(frozen=True)
class SiteStanding:
    site: str
    label: str
    series: Sequence[Standing]

    @property
    def need(self) -> float:
        """Of attention; zero if nothing is of concern."""
        return sum(sum(each.concerns().values()) for each in self.series)

    def reasons(self) -> str:
        """Such as '"Poor" for chlorophyll; total phosphorus worsening'."""
        clauses: dict[str, list[str]] = {}
        for each in sorted(self.series, key=lambda each: -each.poorness):
            if each.is_poor:
                clauses.setdefault(f'"{each.record.answers.status.class_name}" for \0', []).append(each.name)
        for each in self.series:
            concerns = each.concerns()
            if "trend" in concerns:
                clauses.setdefault("\0 worsening", []).append(each.name)
            elif "recent" in concerns:
                last = counted(each.recent_years, "year")
                clauses.setdefault(f"\0 worsening in the last {last}", []).append(each.name)
            elif "year" in concerns:
                clauses.setdefault(f"\0 unusually {each.unusual} in {each.year}", []).append(each.name)
        return "; ".join(form.replace("\0", listing(names, most=3)) for form, names in clauses.items())


def by_site(everything: Sequence[Standing]) -> list[SiteStanding]:
    """The sites in the review's own order."""
    sites: dict[str, list[Standing]] = {}
    for each in everything:
        sites.setdefault(each.record.site, []).append(each)
    return [SiteStanding(site, found[0].record.site_label, found) for site, found in sites.items()]


def ranked(everything: Sequence[Standing]) -> list[SiteStanding]:
    """The sites, most in need of attention first. Of equals, the one that improves least leads."""

    def order(site: SiteStanding) -> tuple[float, int, float]:
        ps = (each.record.answers.trend.p or 0 for each in site.series if each.course == WORSENING)
        return -site.need, sum(each.course == IMPROVING for each in site.series), min(ps, default=1.0)

    return sorted(by_site(everything), key=order)
