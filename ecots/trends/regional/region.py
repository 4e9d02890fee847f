"""Which sites and years make up a region, and its trend in the variable's own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ecots.numerics.arrays import Floats
from ecots.numerics.distributions import TMixture, agreeing_interval
from ecots.numerics.multiple_testing import benjamini_hochberg
from ecots.phrases import counted, listing, span
from ecots.trends.answers import ChangesAnswer, Direction, Way
from ecots.trends.course import changes_answer
from ecots.trends.options import SeriesOptions, Sufficiency
from ecots.trends.regional.pooling import Pooled, pooled
from ecots.trends.scale import ScaledGrid
from ecots.tuning import trends as tuning

FEWEST_SITES = 2
_RULES = Sufficiency()
SITE_COLUMNS = [
    "site", "first_year", "last_year", "years", "estimate", "lower", "upper", "p",
    "difference", "p_differs", "differs",
]  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class Region:
    """The trend of some sites. Slopes are in percent a year if `log`, and otherwise in units a year.

    `q` is the p-value once adjusted for any other tests made with it. `yearly` has the typical site's figure
    and its course, whose `moves` each have a first and a last year. The `members`' own courses cost more than
    all the rest, and are fitted on first use.
    """

    log: bool
    alpha: float
    reason: str = ""
    estimate: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    p: float = np.nan
    q: float = np.nan
    spread: float = np.nan
    p_spread: float = np.nan
    correlation: float = np.nan
    typical: float = np.nan
    yearly: pd.DataFrame = field(default_factory=pd.DataFrame)
    moves: Sequence[tuple[Way, int, int]] = ()
    notes: Sequence[str] = ()
    members: Mapping[str, ScaledGrid] = field(default_factory=dict)
    found: Pooled | None = None

    @cached_property
    def sites(self) -> pd.DataFrame:
        """Each member's own trend, and how it differs from the rest."""
        if self.found is None:
            return pd.DataFrame(columns=SITE_COLUMNS)
        log, alpha, adjusted = self.log, self.alpha, benjamini_hochberg(self.found.p_differences)
        rows = [
            (
                name,
                *site.levels.years[[0, -1]],
                len(site.levels.years),
                *_described(site.course.at(alpha).rate, site.course.p_direction, log, alpha),
            )
            for name, site in self.members.items()
        ]
        return pd.DataFrame(rows, columns=SITE_COLUMNS[:-3]).assign(
            difference=_sized(self.found.differences, log), p_differs=adjusted, differs=adjusted < alpha
        )

    @cached_property
    def changes(self) -> dict[str, ChangesAnswer]:
        return {
            name: changes_answer(site, SeriesOptions(alpha=self.alpha)) for name, site in self.members.items()
        }

    @cached_property
    def figures(self) -> pd.DataFrame:
        """Years by members."""
        return pd.DataFrame(
            {
                name: pd.Series(
                    site.natural(site.centre + site.levels.of(site.values[:, :, None])[:, 0]),
                    site.levels.years,
                )
                for name, site in self.members.items()
            }
        )

    @property
    def period(self) -> str:
        return "" if self.reason else span(*self.yearly["year"].iloc[[0, -1]])

    @property
    def direction(self) -> Direction:
        if self.reason:
            return "too little data"
        return "no clear trend" if self.q >= self.alpha else "rising" if self.estimate > 0 else "falling"


def region_of(all_sites: Mapping[str, ScaledGrid], *, log: bool, alpha: float) -> Region:
    sites, notes = _comparable(all_sites)
    region = partial(Region, log=log, alpha=alpha, notes=notes)
    if len(sites) < FEWEST_SITES:
        needed = f"{FEWEST_SITES} sites that were measured in the same {_RULES.trend_years} years or more"
        return region(reason=f"it needs {needed}, and has {len(sites)}")
    if (found := pooled(list(sites.values()), alpha)) is None:
        return region(reason="too few years can be compared with each other")
    estimate, lower, upper, p = _described(found.slope, found.p, log, alpha)
    any_site = next(iter(sites.values()))
    typical = np.median([site.centre for site in sites.values()])
    course = found.course.at(alpha)
    line = course.columns(found.years) @ course.sizes
    line -= line.mean()
    yearly = {"figure": any_site.natural(typical + found.common), "trend": any_site.natural(typical + line)}
    return region(
        estimate=estimate,
        lower=lower,
        upper=upper,
        p=p,
        q=p,
        spread=100 * found.spread if log else found.spread,
        p_spread=found.p_spread,
        correlation=found.correlation,
        typical=float(any_site.natural(typical)),
        members=sites,
        found=found,
        yearly=pd.DataFrame({"year": found.years, "sites": found.sites_sampled, **yearly}),
        moves=tuple(
            ("rising" if size > 0 else "falling", each.before + 1, each.end)
            for each, size in zip(course.changes, course.sizes, strict=False)
        ),
    )


def _comparable(all_sites: Mapping[str, ScaledGrid]) -> tuple[dict[str, ScaledGrid], list[str]]:
    """The sites that have a trend of their own, cut to the years in which enough of them were sampled."""
    sites = {name: site for name, site in all_sites.items() if _has_a_trend(site)}
    notes = []
    if len(sites) >= FEWEST_SITES:
        years = np.concatenate([site.levels.years for site in sites.values()])
        counts = np.bincount(years)
        shared = np.flatnonzero(counts >= max(FEWEST_SITES, tuning.SHARE_OF_SITES * counts.max())).tolist()
        first, last = min(shared, default=0), max(shared, default=-1)
        if outside := ((years < first) | (years > last)).sum():
            cut = {name: site.between(first, last) for name, site in sites.items()}
            sites = {name: site for name, site in cut.items() if site is sites[name] or _has_a_trend(site)}
            notes.append(
                f"Left out {counted(outside, 'yearly figure')} from years in which too few of the sites "
                "were sampled."
            )
    if left_out := [name for name in all_sites if name not in sites]:
        notes.append(
            f"Left out {counted(len(left_out), 'site')} with under {_RULES.trend_years} years that can be "
            f"compared, or with nearly all results beyond a limit: {listing(left_out)}."
        )
    return sites, notes


def _has_a_trend(site: ScaledGrid) -> bool:
    if not site.observed.any() or site.mostly_censored():
        return False
    return len(site.levels.rows) >= _RULES.trend_years + 2 * len(site.step_cells)


def _sized(slopes: Floats, log: bool) -> Floats:
    return 100 * np.expm1(np.minimum(slopes, 50)) if log else slopes


def _described(slope: TMixture, p: float, log: bool, alpha: float) -> list[float]:
    """The estimate, the ends of its interval and its p-value."""
    estimate, lower, upper = np.concatenate([slope.mean, *slope.interval(1 - alpha)])
    return [
        *_sized(np.array([estimate, *agreeing_interval(estimate, lower, upper, p, alpha)]), log).tolist(),
        p,
    ]
