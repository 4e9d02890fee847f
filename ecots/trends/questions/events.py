"""Did the restoration work? The response to declared events, beside what would have happened anyway.

    yearly level = mean + sum over events of size x response(time) + a line, or none + AR(1) noise

A response is a step, a ramp of some years, or a pulse that fades. With control sites, the level is the site's
less the mean of theirs, so whatever they share cancels (Stewart-Oaten, Murdoch and Parker 1986).
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.bases import fitted_values, with_intercept
from ecots.numerics.course.response import Response, response_to
from ecots.numerics.course.series import YearlySeries
from ecots.numerics.distributions import TMixture
from ecots.phrases import counted
from ecots.trends.answers import EventAnswer, EventShape, Level, TrendAnswer
from ecots.trends.grid import MONTHS_A_YEAR, MonthlyGrid
from ecots.trends.options import Event, Plan
from ecots.trends.scale import ScaledGrid, on_scale
from ecots.tuning import course as tuning

# Controls say what would have happened anyway. Without them, the years before must.
YEARS_BEFORE, YEARS_BEFORE_WITH_CONTROLS, YEARS_AFTER = 3, 2, 2
_NEGLIGIBLE = 0.01
# Each response's shape, and the share of its size that it has reached so long after the event.
_RESPONSES: dict[str, tuple[EventShape, Callable[[Floats, float], Floats]]] = {
    "step": ("step", lambda since, _: np.ones(since.shape)),
    "gradual": ("gradual", lambda since, years: np.minimum(since / years, 1)),
    "fading": ("pulse", lambda since, years: 0.1 ** (np.maximum(np.ceil(since) - 1, 0) / years)),
    "held": ("pulse", lambda since, years: 1.0 * (since <= years)),
}


@dataclass(frozen=True, eq=False)
class Responses:
    """The answers, and the `levels` of each `year`: its own `level`, that `fitted` and that `without_events`.

    They are in the variable's own units, and with controls have what those share taken out.
    """

    answers: tuple[EventAnswer, ...] = ()
    levels: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _Candidates:
    """The responses that an event may have had, with a column for each as the yearly levels would show it."""

    shapes: list[tuple[EventShape, float]]
    priors: Floats
    columns: Floats

    def likeliest(self, chances: Floats) -> int:
        """The likeliest response of the likeliest shape."""
        names = np.array([shape for shape, _ in self.shapes])
        return int(
            (chances * (names == max(names, key=lambda shape: chances[names == shape].sum()))).argmax()
        )


def event_responses(
    scaled: ScaledGrid, controls: Mapping[str, MonthlyGrid], trend: TrendAnswer, plan: Plan
) -> Responses:
    if not plan.events:
        return Responses()
    events = plan.declared_events
    used = dict[str, ScaledGrid]()
    notes = list[str]()
    reason = "" if plan.controls and scaled.observed.any() else trend.reason
    own = scaled = scaled if reason or plan.controls else _around_events(scaled, plan)
    if plan.controls and not reason:
        used, notes = _usable_controls(scaled, controls, plan)
        reason = "" if used else "no control site was sampled both before and after"
        scaled = _less_controls(scaled, list(used.values())) if used else scaled
    answers = [
        EventAnswer(**vars(event), controls=tuple(used), reason=reason or _shortfall(scaled, event, plan))
        for event in events
    ]
    levels = None
    if not all(answer.reason for answer in answers):
        try:
            answers, levels = _fitted(scaled, answers, plan)
        except EcotsError:
            answers = [replace(each, reason="there are too few years for so many events") for each in answers]
    return Responses(tuple(_with_plain_means(own, each, plan) for each in answers), levels, tuple(notes))


def _fitted(
    scaled: ScaledGrid, answers: list[EventAnswer], plan: Plan
) -> tuple[list[EventAnswer], pd.DataFrame]:
    """Each event is weighed given the likeliest responses to the others.

    One that cannot be sized may still have moved the last year, so it stays in the model.
    """
    events, whole = plan.declared_events, scaled.series
    since = whole.years[:, None] - [scaled.year_of(event.months[0]) for event in events]
    # A pulse, or the two years before an event, would otherwise be outliers.
    kept = ~whole.outlying | (np.abs(since) <= tuning.SUPPORT).any(axis=1)
    series = whole.only(kept)
    time = scaled.averaged(scaled.cell_times[:, :, None])[kept, 0]
    options = [_candidates(scaled, event, kept) for event in events]
    chosen = np.column_stack([each.columns[:, 0] for each in options])
    line_prior = tuning.LINE_WITH_CONTROLS if plan.controls else tuning.LINE_ALONE
    line_chance = 0.0
    for is_last in [False] * (len(events) > 1) + [True]:
        for place, own in enumerate(options):
            given = replace(series, nuisance=np.hstack([series.nuisance, np.delete(chosen, place, axis=1)]))
            is_judged = is_last and not answers[place].reason
            response = response_to(given, own.columns, own.priors, time, line_prior, test=is_judged)
            best = own.likeliest(response.chances)
            line_chance = response.line_chance
            chosen[:, place] = own.columns[:, best]
            if is_judged:
                answers[place] = _sized(answers[place], own, response, given, time, scaled, plan)
    columns = np.column_stack([chosen, *[time] * (line_chance > 0.5)])
    fit = series.regression(columns, "brief")
    design = with_intercept(columns, series.nuisance)
    fitted = fit.estimates(design)
    sizes = fit.estimates(np.eye(design.shape[1])[1 : 1 + len(events)])
    level, fitted, without = scaled.natural(
        np.array([series.levels, fitted, fitted - chosen @ np.nan_to_num(sizes)])
    )
    return answers, pd.DataFrame(
        {"year": series.years, "level": level, "fitted": fitted, "without_events": without}
    )


def _sized(
    answer: EventAnswer,
    own: _Candidates,
    response: Response,
    series: YearlySeries,
    time: Floats,
    scaled: ScaledGrid,
    plan: Plan,
) -> EventAnswer:
    """The size is averaged over the backgrounds, and over the responses that last or else those that fade."""
    shape, years = own.shapes[best := own.likeliest(response.chances)]
    parts = []
    for place, chance in enumerate(response.chances):
        for line, weight in ([], 1 - response.line_chance), ([time], response.line_chance):
            is_alike = (own.shapes[place][0] == "pulse") == (shape == "pulse")
            if is_alike and chance * weight >= _NEGLIGIBLE * response.chances[best]:
                fit = series.regression(np.column_stack([own.columns[:, place], *line]), "brief")
                parts.append(
                    (chance * weight, fit.contrasts(np.eye(2 + len(line) + series.nuisance.shape[1])[1]))
                )
    (shift,) = scaled.shifts(TMixture.of(parts), plan.alpha, p=response.p)
    # What must be allowed for anyway may be able to make the first of the responses.
    first = own.columns[:, 0]
    if shift is None or np.allclose(fitted_values(with_intercept(series.nuisance), first), first, atol=1e-6):
        return replace(answer, reason="it cannot be told from another event, or from a change of method")
    return replace(answer, shift=shift, shape=shape, years=years)


def _candidates(scaled: ScaledGrid, event: Event, kept: Bools) -> _Candidates:
    """None is longer than the record since the event, which could not show its full size."""
    start, complete = event.months
    since = _years_since(scaled, start)
    priors = {("gradual" if complete > start else "step", (complete - start + 1) / MONTHS_A_YEAR): 1.0}
    if not event.until:
        longest = max(since[scaled.precisions > 0].max(), 0) + 0.5
        fitting = {name: [n for n in each if n <= longest] for name, (_, each) in tuning.RESPONSES.items()}
        priors = {
            (name, n): tuning.RESPONSES[name][0] / len(each) for name, each in fitting.items() for n in each
        }
    columns = np.dstack([(since > 0) * _RESPONSES[name][1](since.clip(0), n) for name, n in priors])
    shapes = [(_RESPONSES[name][0], n) for name, n in priors]
    return _Candidates(shapes, np.array([*priors.values()]), scaled.averaged(columns)[kept])


def _years_since(grid: MonthlyGrid, month: int) -> Floats:
    """From the start of a numbered month to the end of each cell."""
    return (grid.cells + grid.first_step - month + 1) / MONTHS_A_YEAR


def _with_plain_means(scaled: ScaledGrid, answer: EventAnswer, plan: Plan) -> EventAnswer:
    """The site's own means: before the event, and once the response was complete or in a pulse's first year.

    With no clear response, the second is of all the time since. Neither reaches past another event.
    """
    start = Event(answer.name, answer.date).months[0]
    since = _years_since(scaled, start)
    others = np.array([event.months[0] - start for event in plan.declared_events]) / MONTHS_A_YEAR
    before = scaled.observed & (since <= 0) & (since > others[others < 0].max(initial=-np.inf))
    after = scaled.observed & (since > 0) & (since <= others[others > 0].min(initial=np.inf))
    # The shape of a response that is not clear is noise, and must not pick the years.
    full = after
    if answer.until or answer.is_clear(plan.alpha):
        full = after & (since <= 1 if answer.shape == "pulse" else since > (answer.years or 0))

    def mean(cells: Bools) -> Level | None:
        bound = scaled.only(cells).bound(None, None, plan.sufficiency, geometric=False)
        return bound or (Level(float(scaled.means[cells].mean())) if cells.any() else None)

    return replace(answer, before=mean(before), after=mean(full if full.any() else after))


def _around_events(scaled: ScaledGrid, plan: Plan) -> ScaledGrid:
    """The years near the events, up to any clear change that came at another time."""
    spans = [scaled.year_of(month) for event in plan.declared_events for month in event.months]
    first = min(spans) - tuning.MOST_YEARS_AWAY
    last = max(spans) + tuning.MOST_YEARS_AWAY
    course = scaled.clear_course(plan.alpha)
    for change in course.changes if course else ():
        years = scaled.course.series.years
        if change.ends[years <= min(spans) - YEARS_BEFORE].sum() > plan.level:
            first = max(first, min(change.end, min(spans) - YEARS_BEFORE))
        elif change.starts[years >= max(spans) + tuning.NEAR_YEARS].sum() > plan.level:
            last = min(last, change.before)
    near = scaled.between(first, last).trimmed()
    return near if near.observed.any() else scaled


def _shortfall(scaled: ScaledGrid, event: Event, plan: Plan) -> str:
    start, complete = event.months
    sides = _years_since(scaled, start) <= 0, _years_since(scaled, (start + complete) // 2) > 0
    before, after = (int(((scaled.precisions > 0) & side).any(axis=1).sum()) for side in sides)
    if before < (needed := YEARS_BEFORE_WITH_CONTROLS if plan.controls else YEARS_BEFORE):
        return f"it has {counted(before, 'year')} of data before the event and needs {needed}"
    if after < YEARS_AFTER:
        return f"it has {counted(after, 'year')} of data since the event took effect and needs {YEARS_AFTER}"
    return ""


def _usable_controls(
    scaled: ScaledGrid, controls: Mapping[str, MonthlyGrid], plan: Plan
) -> tuple[dict[str, ScaledGrid], list[str]]:
    """A control must span every event that the site itself spans."""
    used, notes = {}, []
    events = [event for event in plan.declared_events if not _shortfall(scaled, event, plan)]
    for site in plan.controls:
        try:
            if (
                site not in controls
                or not (own := controls[site].in_season(plan.months).like(scaled)).observed.any()
            ):
                raise EcotsError("it has no values in these years and months.")
            control = on_scale(own, log=plan.log)
            if reasons := [reason for event in events if (reason := _shortfall(control, event, plan))]:
                raise EcotsError(f"{reasons[0]}.")
            used[site] = control
        except EcotsError as error:
            notes.append(f"The control site {site} was left out: {error}")
    return used, notes


def _less_controls(scaled: ScaledGrid, controls: list[ScaledGrid]) -> ScaledGrid:
    """Take the controls' mean anomaly from each month. One that a control missed gets its year's level."""
    anomalies = np.full((len(controls), *scaled.values.shape), np.nan)
    for table, control in zip(anomalies, controls, strict=True):
        levels = control.levels
        table[levels.rows] = levels.values[:, None]
        own = control.working - levels.month_means(control.working[:, :, None])[:, 0]
        paired = (control.precisions >= 1) & ((control.precisions > 0).sum(axis=0) > 1)
        table[paired] = own[paired]
    counts = (~np.isnan(anomalies)).sum(axis=0)
    shared = np.nansum(anomalies, axis=0) / np.maximum(counts, 1)
    changes = tuple(sorted({*scaled.changes, *(cell for control in controls for cell in control.step_cells)}))
    return replace(scaled.less(shared), changes=changes).only(counts > 0)
