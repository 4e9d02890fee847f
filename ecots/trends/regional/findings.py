"""A regional trend as findings."""

from collections import Counter

from ecots.trends.answers import judged
from ecots.trends.findings import when_of
from ecots.trends.regional.region import Region
from ecots.variables import Better
from ecots.wording.effect import Effect
from ecots.wording.finding import Finding
from ecots.wording.numbers import likelihood
from ecots.wording.regions import Regional
from ecots.wording.trends import DID

_MOST_NAMED = 5


def _rate(region: Region, unit: str, estimate: float, lower: float = 0, upper: float = 0) -> Effect:
    if region.log:
        return Effect.of_percent(estimate, lower, upper, level=1 - region.alpha)
    return Effect(estimate, lower, upper, unit=unit, level=1 - region.alpha)


def trend(region: Region, label: str, unit: str, better: Better, group: str = "") -> Finding:
    """`label` names the variable in mid-sentence."""
    if region.reason:
        return Regional.TOO_LITTLE(label, where=group and Regional.IN(group), reason=region.reason)
    way = "rising" if region.estimate > 0 else "falling"
    certainty = min(1 - region.p / 2, 0.949)
    where = (Regional.IN_GROUP if group else Regional.ACROSS)(
        len(region.members), period=region.period, group=group
    )
    rate = _rate(region, unit, region.estimate, region.lower, region.upper)
    moves = [Regional.MOVE(did=DID[each[0]], when=when_of(*each[1:])) for each in region.moves]
    if region.q < region.alpha:
        kinds = {"improving": Regional.IMPROVED, "worsening": Regional.WORSENED}
        found = kinds.get(judged(way, better), Regional.MOVED)(label, rate, did=DID[way], where=where)
        return found.then(Regional.DATED(moves) if moves else None)
    found = Regional.UNCLEAR(label, rate, where=where)
    if len({way for way, _, _ in region.moves}) > 1:
        return found.then(Regional.TURNED(moves))
    return found.then(Regional.LEANING(certainty=certainty, did=DID[way]) if likelihood(certainty) else None)


def spread(region: Region, unit: str) -> Finding:
    sites = region.sites
    if region.p_spread >= region.alpha and not sites["differs"].any():
        return Regional.ALIKE().then(_alone(region))
    extremes = sites.sort_values("estimate").iloc[[0, -1]]
    lowest, highest = (
        Regional.RATE_AT(row.site, _rate(region, unit, row.estimate)) for row in extremes.itertuples()
    )
    none_apart = Regional.NONE_APART() if len(sites) > 2 and not sites["differs"].any() else None
    return Regional.DIFFER(lowest, highest=highest).then(none_apart, _alone(region))


def _alone(region: Region) -> Finding:
    clear = region.sites[region.sites["p"] < region.alpha]
    tally = Counter("rising" if estimate > 0 else "falling" for estimate in clear["estimate"])
    counts = [Regional.CLEARLY(count, did=DID[way]) for way, count in sorted(tally.items())]
    if returned := sum(each.has_changed for each in region.changes.values()) - len(clear):
        counts.append(Regional.RETURNED(returned))
    return Regional.ALONE(counts) if counts else Regional.NONE_ALONE()


def odd_sites(region: Region, unit: str) -> Finding | None:
    odd = region.sites[region.sites["differs"]].sort_values("p_differs", kind="stable")
    # Of two sites, neither is the odd one.
    if odd.empty or len(region.sites) < 3:
        return None
    named = []
    for row in odd.head(_MOST_NAMED).itertuples():
        points = region.changes[row.site].points
        moves = [
            Regional.MOVE(did=DID[each.direction], when=when_of(each.start, each.year)) for each in points
        ]
        kind = Regional.ODD_MOVES if moves else Regional.ODD_RATE
        named.append(kind(row.site, _rate(region, unit, row.estimate), moves=moves))
    return Regional.ODD(
        named + [Regional.MORE(len(odd) - len(named))] * (len(odd) > len(named)), count=len(odd)
    )


def sharing(region: Region) -> Finding | None:
    count = len(region.members)
    worth = round(count / (1 + (count - 1) * region.correlation))
    return None if worth == count else Regional.SHARING(count, worth=worth)
