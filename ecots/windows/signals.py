"""Several weather signals in one response, found one after another."""

from dataclasses import replace

from ecots.errors import EcotsError, check_between, check_whole
from ecots.formulas.design import Block
from ecots.formulas.record import Record
from ecots.models.result import Progress, no_progress
from ecots.numerics.arrays import Bools, Floats
from ecots.phrases import probability
from ecots.series.tables import Data
from ecots.windows.result import WindowResult
from ecots.windows.search import WindowSearch
from ecots.windows.signal_models import choose_models
from ecots.windows.signal_result import Signals

# Five signals and their interactions make 1,450 models, and six make 40,069.
MOST_SIGNALS = 5


def find_signals(
    search: WindowSearch,
    data: Data,
    *,
    level: float = 0.05,
    most: int = MOST_SIGNALS,
    interactions: bool = True,
    progress: Progress = no_progress,
) -> Signals:
    """Search, add the winner to the baseline, and search again until p is above `level` or there are `most`.

    Every model of the signals and their two-way `interactions` is then ranked by AICc, and each standardised
    effect is averaged over them by Akaike weight: step 4 of van de Pol et al. (2016), Methods in Ecology and
    Evolution 7, 1246-1257.

    >>> from ecots import simulate
    >>> lake = simulate.lake()
    >>> search = WindowSearch("log(chl)", lake.weather, lags=(0, 90), start_step=5, randomisations=99)
    >>> find_signals(search, lake.samples).signals()["variable"].tolist()
    ['air_temp']
    """
    if not isinstance(search, WindowSearch):
        raise EcotsError(
            f"find_signals takes a WindowSearch and then the data, not a {type(search).__name__}."
        )
    check_between("level", level, 0, 1)
    check_whole("most", most, 1, MOST_SIGNALS)
    if interactions not in (True, False):
        raise EcotsError(f"interactions must be True or False, not {interactions!r}.")
    if level * (search.randomisations + 1) < 1:
        raise EcotsError(
            f"With {search.randomisations} randomisations no p-value can reach {probability(level)}, so no "
            "signal could be found. Ask for more of them."
        )
    searches, stopped = [search.fit(data, progress=progress)], ""
    while searches[-1].p_value <= level and not stopped:
        if len(searches) == most:
            stopped = f"the limit of {most} was reached"
            continue
        try:
            searches.append(_search_again(searches[-1], len(searches)))
        except EcotsError as error:
            stopped = f"no further search could be made. {error}".rstrip(".")
    found = searches if stopped else searches[:-1]
    models = choose_models(searches[0].problem, [each.best for each in found], interactions=interactions)
    return Signals(tuple(searches), len(found), models, level, stopped)


def _search_again(earlier: WindowResult, number: int) -> WindowResult:
    """The same search, with the earlier winner as part of its baseline, for prediction too."""
    prepared, best = earlier.prepared, earlier.best

    def build(record: Record, rows: Bools) -> Floats:
        return prepared.elsewhere(record, rows).window_columns(best.combination, best.window)

    terms = prepared.problem.modifiers.terms(best.combination.shape)
    block, model = Block(tuple(f"signal {number} {term}" for term in terms), build), prepared.model
    design = replace(model.design, blocks=(*model.design.blocks, block))
    model = replace(model, design=design, described=(*model.described, f"signal {number}"))
    problem = prepared.problem.with_columns(best.columns)
    widest = max(len(problem.modifiers.terms(way.shape)) for way in problem.exposures)
    if problem.baseline.sample_size < problem.baseline.parameter_count + widest + 2:
        raise EcotsError("The rows are too few for another term.")
    result = replace(earlier, prepared=replace(prepared, model=model, problem=problem))
    _ = result.fits, result.test
    return result
