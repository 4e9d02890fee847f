"""Did the restoration work? The response to declared events, beside what would have happened anyway.

    yearly level = line in time + sum over events of size x response(time) + persistent errors

With control sites, the level is the site's less the mean of theirs, so whatever they share cancels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats
from ecots.phrases import counted
from ecots.trends.answers import ChangePoint, EventAnswer, TrendAnswer
from ecots.trends.grid import EPOCH, MONTHS_A_YEAR, MonthlyGrid
from ecots.trends.options import Event, Plan
from ecots.trends.scale import ScaledGrid, on_scale

YEARS_BEFORE, YEARS_AFTER = 3, 2
# A straight line can stand for what would have happened only so far from an event.
MOST_YEARS_AWAY, _FEWEST_YEARS_USED_AFTER = 15, 5
# An abrupt change within this many years of an event may be its effect.
_NEAR_YEARS = 3


@dataclass(frozen=True, eq=False)
class Responses:
    """The answers, and for each of `years`: its level, the fitted one, and that without the events.

    They are on the scale of the analysis, and with controls have what those share taken out.
    """

    answers: tuple[EventAnswer, ...] = ()
    years: tuple[int, ...] = ()
    levels: Floats | None = None
    notes: tuple[str, ...] = ()


def event_responses(
    scaled: ScaledGrid,
    controls: Mapping[str, MonthlyGrid],
    trend: TrendAnswer,
    plan: Plan,
    points: Sequence[ChangePoint] = (),
) -> Responses:
    """Abrupt changes at the `points` clear of every event are allowed for, unless there are controls."""
    if not plan.events:
        return Responses()
    used: dict[str, ScaledGrid] = {}
    notes: list[str] = []
    reason = trend.reason
    if not reason:
        scaled = _around_events(scaled, () if plan.controls else points, plan)
    if plan.controls and not reason:
        used, notes = _usable_controls(scaled, controls, plan)
        reason = "" if used else "no control site was sampled both before and after"
        scaled = _less_controls(scaled, list(used.values())) if used else scaled
    answers = [
        EventAnswer(**vars(event), controls=tuple(used), reason=reason or _shortfall(scaled, event))
        for event in plan.declared_events
    ]
    if all(answer.reason for answer in answers):
        return Responses(tuple(answers), notes=tuple(notes))
    # An event that cannot be sized may still have moved the last year, so it stays in the model.
    columns = np.dstack([*(_response(scaled, event) for event in plan.declared_events), scaled.cell_times])
    design = np.column_stack(
        [np.ones(len(scaled.levels.rows)), scaled.levels.of(np.dstack([columns, scaled.nuisance]))]
    )
    try:
        fit = scaled.regression(columns)
    except EcotsError:
        reason = "there are too few years for so many events"
        return Responses(tuple(replace(answer, reason=reason) for answer in answers), notes=tuple(notes))
    picked = np.eye(design.shape[1])[1 : 1 + len(answers)]
    for place, size in enumerate(scaled.shifts(fit.contrasts(picked), plan.level)):
        if not answers[place].reason:
            reason = "" if size else "it cannot be told from another event, or from a change of method"
            answers[place] = replace(answers[place], shift=size, reason=reason)
    fitted, sizes = fit.estimates(design), np.nan_to_num(fit.estimates(picked))
    reached = design @ picked.T + scaled.centre_of(columns[:, :, :-1])
    levels = scaled.centre + np.array([scaled.levels.values, fitted, fitted - reached @ sizes])
    return Responses(tuple(answers), tuple(scaled.levels.years.tolist()), levels, tuple(notes))


def _around_events(scaled: ScaledGrid, points: Sequence[ChangePoint], plan: Plan) -> ScaledGrid:
    spans = EPOCH + np.array([event.months for event in plan.declared_events]) // MONTHS_A_YEAR
    others = [
        (point.year - scaled.first_year) * MONTHS_A_YEAR
        for point in points
        if ((point.latest < spans[:, 0] - _NEAR_YEARS) | (point.earliest > spans[:, 1] + _NEAR_YEARS)).all()
    ]
    scaled = replace(scaled, changes=tuple(sorted({*scaled.changes, *others})))
    # A line that rests mostly on later years would read a later change as the events' doing.
    after = np.clip(spans.min() - scaled.first_year, _FEWEST_YEARS_USED_AFTER, MOST_YEARS_AWAY)
    near = scaled.between(spans.min() - MOST_YEARS_AWAY, spans.max() + after - 1).trimmed()
    return near if near.observed.any() else scaled


def _response(grid: MonthlyGrid, event: Event) -> Floats:
    """The share of its full size that the response has reached in each month."""
    start, complete = event.months
    return np.clip((grid.cells + grid.first_step - start + 1) / (complete - start + 1), 0, 1)


def _shortfall(scaled: ScaledGrid, event: Event) -> str:
    reached, known = _response(scaled, event), scaled.precisions > 0
    before, after = (int((known & side).any(axis=1).sum()) for side in (reached == 0, reached >= 0.5))
    if before < YEARS_BEFORE:
        return f"it has {counted(before, 'year')} of data before the event and needs {YEARS_BEFORE}"
    if after < YEARS_AFTER:
        return f"it has {counted(after, 'year')} of data since the event took effect and needs {YEARS_AFTER}"
    return ""


def _usable_controls(
    scaled: ScaledGrid, controls: Mapping[str, MonthlyGrid], plan: Plan
) -> tuple[dict[str, ScaledGrid], list[str]]:
    """A control must span every event that the site itself spans."""
    used, notes = {}, []
    events = [event for event in plan.declared_events if not _shortfall(scaled, event)]
    for site in plan.controls:
        try:
            if (
                site not in controls
                or not (own := controls[site].in_season(plan.months).like(scaled)).observed.any()
            ):
                raise EcotsError("it has no values in these years and months.")
            control = on_scale(own, log=plan.log)
            if reasons := [reason for event in events if (reason := _shortfall(control, event))]:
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
