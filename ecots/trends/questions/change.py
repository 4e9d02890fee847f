"""When did it change? A search for steps in the yearly levels, against every smooth explanation of them.

The evidence is a Bayes factor: one step, one step on a slope, or a step and a step back, each averaged over
its years; against a line or a parabola. Both sides are averaged over the persistence of the
errors, so its distribution without a step depends little on that, and is read from a table.
"""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats, Ints
from ecots.phrases import counted
from ecots.trends.answers import ChangePoint, ChangesAnswer, TrendAnswer
from ecots.trends.options import Plan
from ecots.trends.scale import ScaledGrid

FEWEST_YEARS, SHORTEST_LEVEL, MOST_POINTS = 10, 3, 6
# Normal priors, as mean and s.d., in standard deviations of a year: for the size of a step, which is not
# worth the name if it is small, and for the range of a line and of a parabola. A tenth of each is far wider.
_STEP, _SMOOTH, _WIDE = (3.0, 1.0), (0.0, 3.0), 30.0
_PRIORS = {"line": 0.93, "parabola": 0.07, "step": 0.87, "step on line": 0.05, "there and back": 0.08}
# The log Bayes factors that lakes with no step exceed with these chances, by their number of years.
# `python -m tests.trends.change_table` makes them.
CHANCES = (0.99, 0.8, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.004)
CUT_OFFS = {
    10: (-2.78, -1.59, -0.74, 0.36, 1.05, 1.64, 2.38, 3.1, 3.73),
    15: (-2.84, -1.53, -0.72, 0.38, 1.1, 1.72, 2.5, 3.18, 3.73),
    22: (-3.25, -1.69, -0.93, 0.18, 0.88, 1.52, 2.38, 2.97, 3.97),
    32: (-3.72, -1.91, -1.15, -0.08, 0.65, 1.4, 2.27, 2.82, 3.49),
    50: (-4.61, -2.31, -1.54, -0.47, 0.28, 0.99, 1.89, 2.62, 3.57),
    100: (-6.05, -3.59, -2.22, -1.2, -0.49, 0.13, 1.17, 1.81, 2.96),
}


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A regression under each error model, with what it leaves of the columns that could join it."""

    grams: Floats
    products: Floats
    squares: Floats
    log_evidence: Floats
    df: Floats

    def with_each(self, columns: slice, prior: tuple[float, float]) -> Floats:
        """The log evidence if one of the columns joined, as error models by columns."""
        lengths, products = np.einsum("gkk->gk", self.grams)[:, columns] + 1e-9, self.products[:, columns]
        evidence, spreads = self._fitted(products**2 / lengths)
        sizes = np.abs(products) / lengths / spreads
        variances = 1 / lengths + sizes**2 / (2 * self.df[:, None]) + prior[1] ** 2
        usual = sum(np.exp(-((sizes + side * prior[0]) ** 2) / (2 * variances)) for side in (-1, 1)) / 2
        density = 0.9 * usual / np.sqrt(variances) + 0.1 / np.sqrt(_WIDE**2 + 1 / lengths)
        return np.asarray(evidence + np.log(density / np.sqrt(lengths)))

    def with_pairs(self, first: Ints, second: Ints) -> Floats:
        """The same for a step up and a step down, or the reverse, each of about the usual size."""
        lengths = np.einsum("gkk->gk", self.grams) + 1e-9
        a, b, shared = lengths[:, first], lengths[:, second], self.grams[:, first, second]
        x, y = self.products[:, first], self.products[:, second]
        determinants, variance = a * b - shared**2, _STEP[0] ** 2 + _STEP[1] ** 2
        one, other = (b * x - shared * y) / determinants, (a * y - shared * x) / determinants
        evidence = (
            self._fitted(one * x + other * y)[0]
            - np.log(1 + variance * (a + b + variance * determinants)) / 2
        )
        return np.asarray(np.where(one * other < 0, evidence, -np.inf))

    def _fitted(self, explained: Floats) -> tuple[Floats, Floats]:
        """The log evidence, but for the new coefficients' prior, and the standard deviation that is left."""
        squares, df = self.squares[:, None], self.df[:, None]
        left = np.maximum(1 - explained / squares, 1e-12)
        return self.log_evidence[:, None] - df / 2 * np.log(left), np.sqrt(left * squares / df)

    def joined_by(self, column: int, prior: tuple[float, float]) -> "_Candidate":
        row, product = self.grams[:, column], self.products[:, column]
        pulls = row / (row[:, column, None] + 1e-9)
        return _Candidate(
            self.grams - pulls[:, :, None] * row[:, None],
            self.products - pulls * product[:, None],
            np.maximum(self.squares - product**2 / (row[:, column] + 1e-9), 1e-12 * self.squares),
            self.with_each(slice(column, column + 1), prior)[:, 0],
            self.df,
        )


@dataclass(frozen=True, eq=False)
class StepEvidence:
    """The evidence for a further step at each of `places`, which count the years that have a level."""

    log_factor: float
    places: Ints
    chances: Floats
    best: tuple[int, ...]
    on_line: bool


def _steps(scaled: ScaledGrid, places: Ints | list[int]) -> Floats:
    return np.asarray(scaled.cells[:, :, None] >= scaled.cells[scaled.levels.rows[places], 0], dtype=float)


def scan(scaled: ScaledGrid, known: list[int], *, pairs: bool = True) -> StepEvidence | None:
    """Weigh a further step, given those at the `known` places. None if there is no room for one."""
    count = len(scaled.levels.rows)
    places = np.arange(count)
    places = places[np.abs(places[:, None] - [0, count, *known]).min(axis=1) >= SHORTEST_LEVEL]
    fit = scaled.regression(_steps(scaled, known))
    if not len(places) or fit.residual_df < 5 or fit.is_exact:
        return None
    time = (scaled.cell_times - scaled.levels.years.mean()) / np.ptp(scaled.levels.years)
    columns = scaled.levels.of(np.dstack([time, 4 * time**2, _steps(scaled, places)]))
    flat = _Candidate(*fit.remainders(columns), fit.log_weights, fit.df)
    line = flat.joined_by(0, _SMOOTH)
    each = {
        "line": line.log_evidence[:, None],
        "parabola": line.with_each(slice(1, 2), _SMOOTH),
        "step": flat.with_each(slice(2, None), _STEP),
        "step on line": line.with_each(slice(2, None), _STEP),
    }
    first, second = np.nonzero(places[:, None] + SHORTEST_LEVEL <= places)
    if pairs and len(first):
        each["there and back"] = flat.with_pairs(first + 2, second + 2)
    top = max(evidence.max() for evidence in each.values())
    odds = {
        name: _PRIORS[name] * np.exp(found - top).sum(axis=0) / found.shape[1] for name, found in each.items()
    }
    totals = {name: float(found.sum()) for name, found in odds.items()}
    smooth = totals["line"] + totals["parabola"]
    single, stepped = odds["step"] + odds["step on line"], totals["step"] + totals["step on line"]
    best = [single.argmax()]
    if (paired := totals.get("there and back", 0.0)) > stepped:
        best = [ends[odds["there and back"].argmax()] for ends in (first, second)]
    log_factor = float(np.log(stepped + paired + 1e-300) - np.log(smooth + 1e-300))
    chances = (single + 1e-300) / (single + 1e-300).sum()
    return StepEvidence(
        log_factor, places, chances, tuple(places[best].tolist()), totals["step on line"] > totals["step"]
    )


def p_value(log_factor: float, years: int) -> float:
    """Beyond the table, the chance falls in proportion to the Bayes factor, which bounds it."""
    lengths, table = np.log(list(CUT_OFFS)), np.array(list(CUT_OFFS.values()))
    cuts = [np.interp(np.log(years), lengths, column) for column in table.T]
    return float(np.exp(np.interp(log_factor, cuts, np.log(CHANCES)) - max(log_factor - cuts[-1], 0)))


@dataclass(frozen=True, eq=False)
class Steps:
    """The answer, and the fitted level of each year that has one, on the scale of the analysis."""

    answer: ChangesAnswer
    fitted: Floats | None = None


def change_points(scaled: ScaledGrid, trend: TrendAnswer, plan: Plan) -> Steps:
    """Add steps while the evidence for one more is clear, and then date each given the others."""
    if trend.reason:
        return Steps(ChangesAnswer(reason=trend.reason))
    years = scaled.levels.years
    if len(years) < FEWEST_YEARS:
        return Steps(
            ChangesAnswer(reason=f"it has {counted(len(years), 'year')} of data and needs {FEWEST_YEARS}")
        )
    found: dict[int, float] = {}
    p_values = []
    try:
        while len(found) < MOST_POINTS - 1 and (further := scan(scaled, list(found))):
            p_values.append(p_value(further.log_factor, len(years)))
            if p_values[-1] >= plan.alpha:
                break
            own = dict.fromkeys(further.best, 0.0)
            if len(own) == 2:
                # A large step must not carry a small one in with it.
                own = {place: _p_beside(scaled, [*found, other]) for place, other in permutations(own)}
                own = {place: p for place, p in own.items() if p < plan.alpha} or dict.fromkeys(own, 0.0)
            found |= {place: max(p, *p_values) for place, p in own.items()}
    except EcotsError:
        found = {}
    if not p_values:
        return Steps(ChangesAnswer(reason="the years are too few, or vary too little, to search"))
    steps = _dated(scaled, found, plan) if found else Steps(ChangesAnswer())
    return replace(steps, answer=replace(steps.answer, p=p_values[0]))


def _p_beside(scaled: ScaledGrid, known: list[int]) -> float:
    further = scan(scaled, known, pairs=False)
    return p_value(further.log_factor, len(scaled.levels.rows)) if further else 1.0


def _dated(scaled: ScaledGrid, found: dict[int, float], plan: Plan) -> Steps:
    places, ranges, on_line = sorted(found), [], False
    p_values, years = [found[place] for place in places], scaled.levels.years
    for number, place in enumerate(places):
        span = place, place
        if again := scan(scaled, [*places[:number], *places[number + 1 :]], pairs=False):
            neighbours = [0, *places, len(years)][number : number + 3]
            chances = again.chances * (neighbours[0] < again.places) * (again.places < neighbours[2])
            order = np.argsort(-chances, kind="stable")
            likely = again.places[
                order[: 1 + np.searchsorted(np.cumsum(chances[order]), plan.level * chances.sum())]
            ]
            places[number], span, on_line = (
                int(likely[0]),
                (likely.min(), likely.max()),
                on_line or again.on_line,
            )
        # The change may have come in any unsampled year before the first of the new level.
        ranges.append((int(years[span[0] - 1]) + 1, int(years[span[1]])))
    columns = np.dstack([_steps(scaled, places), *[scaled.cell_times] * on_line])
    fit = scaled.regression(columns)
    design = np.column_stack([np.ones(len(years)), scaled.levels.of(np.dstack([columns, scaled.nuisance]))])
    sizes = scaled.shifts(fit.contrasts(np.eye(design.shape[1])[1 : 1 + len(places)]), plan.level)
    points = tuple(
        ChangePoint(year=int(years[place]), earliest=earliest, latest=latest, shift=replace(size, p=p))
        for place, (earliest, latest), size, p in zip(places, ranges, sizes, p_values, strict=True)
        if size
    )
    return Steps(ChangesAnswer(points=points), scaled.centre + fit.estimates(design))
