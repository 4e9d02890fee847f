"""A regional trend in sentences."""

from dataclasses import dataclass

from ecots.phrases import amount, chance, counted, listing, percent
from ecots.results.labels import capitalised
from ecots.trends.options import Better
from ecots.trends.regional.region import Region
from ecots.trends.wording import is_improvement

_MOST_NAMED = 5


@dataclass(frozen=True)
class RegionWording:
    """`label` names the variable in mid-sentence."""

    label: str
    unit: str
    better: Better
    alpha: float

    def size(self, value: float, log: bool) -> str:
        return percent(value) if log else amount(value, self.unit)

    def trend(self, region: Region, group: str = "") -> str:
        if region.reason:
            return (
                "There is too little data for a regional trend in "
                f"{self.label}{f' in {group}' * bool(group)}: {region.reason}."
            )
        count = counted(len(region.sites), "site")
        where = f"in {group} ({count}, {region.period})" if group else f"across {count} over {region.period}"
        rose = region.estimate > 0
        if region.q < self.alpha:
            ends = sorted([abs(region.lower), abs(region.upper)])
            judgement = {
                None: "",
                True: ", which is an improvement",
                False: ", which is a change for the worse",
            }
            return (
                f"{capitalised(self.label)} {'rose' if rose else 'fell'} {where}, by about "
                f"{self.size(abs(region.estimate), region.log)} a year at a typical site "
                f"({self.size(ends[0], region.log)} to {self.size(ends[1], region.log)})"
                f"{judgement[is_improvement(rose, self.better)]}."
            )
        likelier = max(region.probability_rising, 1 - region.probability_rising)
        lean = f" A {'rise' if rose else 'fall'} is the likelier ({chance(likelier)})." * (likelier >= 2 / 3)
        return (
            f"{capitalised(self.label)} shows no clear trend {where}: a typical site lies between "
            f"{self.change(region.lower, region.log)} and {self.change(region.upper, region.log)}.{lean}"
        )

    def change(self, value: float, log: bool) -> str:
        if log and abs(value) < 0.05:
            return "almost no change"
        return f"a {'rise' if value > 0 else 'fall'} of {self.size(abs(value), log)} a year"

    def spread(self, region: Region, counts_sites: bool) -> str:
        sites = region.sites
        clear = sites[sites["p"] < self.alpha]
        counts = {"fell": int((clear["estimate"] < 0).sum()), "rose": int((clear["estimate"] > 0).sum())}
        alone = listing(f"{count} clearly {way}" for way, count in counts.items() if count)
        text = f"Taken one at a time, {alone or 'none shows a clear trend'}." * counts_sites
        if region.p_spread >= self.alpha and not sites["differs"].any():
            return f"The sites' trends differ no more than chance would explain. {text}"
        extremes = sites.sort_values("estimate").iloc[[0, -1]]
        ends = (
            f"{self.change(size, region.log)} at {site}"
            for site, size in zip(extremes["site"], extremes["estimate"], strict=True)
        )
        none = ", though no one site clearly stands apart" * (len(sites) > 2 and not sites["differs"].any())
        return f"The sites' trends differ, from {' to '.join(ends)}{none}. {text}"

    def odd_sites(self, region: Region) -> str:
        odd = region.sites[region.sites["differs"]].sort_values("p_differs", kind="stable")
        # Of two sites, neither is the odd one.
        if odd.empty or len(region.sites) < 3:
            return ""
        named = (
            f"{site} ({self.change(size, region.log)})"
            for site, size in zip(odd["site"], odd["estimate"], strict=True)
        )
        return (
            f"{counted(len(odd), 'site differs', 'sites differ')} from the rest: "
            f"{listing(named, most=_MOST_NAMED)}."
        )

    def sharing(self, region: Region) -> str:
        count = len(region.sites)
        worth = round(count / (1 + (count - 1) * region.correlation))
        if worth == count:
            return ""
        return (
            f"The sites tend to have good and bad years together, so these {count} carry about as much "
            f"evidence of a trend as {counted(worth, 'unrelated site')}. The answer allows for that."
        )


def regional_methods(alpha: float = 0.05) -> list[str]:
    return [
        "A regional trend starts from each site's yearly levels. They are split into an offset for each "
        "site and an effect for each year by weighted least squares, so that a site which joins or leaves "
        "makes no step. Sites share their weather, so the year effects are tested as one series, with "
        "errors that may persist from year to year. The spread of the sites' own slopes (Paule and "
        "Mandel's estimate) adds to the error, so that one site cannot make a regional trend.",
        "A site differs from the rest if the slope of its levels less the year effects departs from the "
        f"median of the other sites', with the false discovery rate held at {100 * alpha:g}%. Groups are "
        "judged together in the same way.",
    ]
