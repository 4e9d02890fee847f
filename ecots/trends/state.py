"""The present state of a series: its class, and Carlson's index, with the rules for enough data."""

from dataclasses import replace

import numpy as np

from ecots.phrases import number
from ecots.trends.answers import Estimate, StatusAnswer
from ecots.trends.carlson import trophic_index, trophic_state
from ecots.trends.change import mostly_non_detects
from ecots.trends.monthly import MonthlyGrid
from ecots.trends.plan import Plan
from ecots.trends.scale import can_be_logged, logged
from ecots.trends.status import Status, status


def status_answer(all_months: MonthlyGrid, plan: Plan) -> tuple[StatusAnswer, dict[int, float], list[str]]:
    """The state over the last few years, the yearly figures behind it, and notes."""
    asked = plan.status
    grid = all_months.in_season(asked.months).between(None, plan.year)
    window = grid.between(plan.year - asked.years + 1, plan.year)
    answer = StatusAnswer(
        statistic=asked.statistic,
        season=asked.months,
        first_year=plan.year - asked.years + 1,
        last_year=plan.year,
        limits=asked.limits,
        classes=asked.classes,
    )
    if not window.observed.any():
        return replace(answer, reason="there are no values in those years"), {}, []
    geometric = asked.statistic == "geometric mean"
    found = _estimate(grid, plan, geometric=geometric)
    years, needed = len(found.years) if found else 0, min(plan.sufficiency.status_years, asked.years)
    if found is None or years < needed:
        reason = f"{years} of those years had enough months, and {needed} must"
        return replace(answer, years=years, reason=reason), {}, []
    answer = replace(answer, years=years, months=found.months)
    notes = logged(grid)[1] if geometric and not plan.log else []
    if len(np.unique(window.eras[window.observed])) > 1:
        notes.append("The status mixes values, as measured, from before and after a change of method.")
    if mostly_non_detects(window, plan):
        at_limits = replace(grid, values=grid.values + grid.doubt)
        return _at_most(answer, _estimate(at_limits, plan, geometric=geometric) or found, plan), {}, notes

    answer = replace(answer, mean=Estimate.of(found.estimate, *found.interval(plan.level)))
    if asked.limits:
        chances = found.class_probabilities(asked.limits).tolist() if found.error > 0 else []
        name = asked.classes[found.class_index(asked.limits)]
        answer = replace(answer, class_name=name, probabilities=tuple(chances))
    return _with_carlson(answer, grid, plan), found.history, notes


def _with_carlson(answer: StatusAnswer, grid: MonthlyGrid, plan: Plan) -> StatusAnswer:
    """The index is linear in the logarithm, so that of the geometric mean is the mean of the indices."""
    if plan.status.carlson is None or not can_be_logged(grid.values):
        return answer
    kind, factor = plan.status.carlson
    typical = _estimate(grid, plan, geometric=True)
    if typical is None:
        return answer
    indices = [trophic_index(kind, factor * end) for end in (typical.estimate, *typical.interval(plan.level))]
    return replace(answer, carlson=Estimate.of(*indices), trophic_state=trophic_state(indices[0]))


def _estimate(grid: MonthlyGrid, plan: Plan, *, geometric: bool) -> Status | None:
    return status(
        grid,
        plan.year - plan.status.years + 1,
        plan.year,
        logs=logged(grid)[0] if plan.log or geometric else None,
        geometric=geometric,
        min_share=plan.sufficiency.year_share,
    )


def _at_most(answer: StatusAnswer, ceiling: Status, plan: Plan) -> StatusAnswer:
    """With every non-detect at its limit the mean can be no higher, which may still settle the class."""
    reason = f"too many months are non-detects, but it is at most {number(ceiling.estimate)} {plan.unit}"
    in_lowest = bool(answer.limits) and ceiling.class_index(answer.limits) == 0
    return replace(answer, reason=reason.strip(), class_name=answer.classes[0] if in_lowest else None)
