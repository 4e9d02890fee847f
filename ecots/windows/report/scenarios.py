"""What if the weather were different: every day is changed, and the best window is taken afresh."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from ecots.data.expressions import quoted
from ecots.errors import EcotsError
from ecots.models.links import LEVEL
from ecots.models.scenarios import Change, Effect, matched, shares_outside
from ecots.numerics.arrays import Bools
from ecots.windows.scan.evidence import mixture_interval, residual_df

if TYPE_CHECKING:
    from ecots.windows.report.result import SearchResult


def weather_effect(
    result: "SearchResult", changes: Sequence[Change], rows: Bools
) -> tuple[list[Change], Effect]:
    """The effect is unknown unless the search passed its test: a chance winner has an inflated slope."""
    if result.scan.data.family in ("binomial", "cox"):
        raise EcotsError(
            f"Scenarios are for amounts and counts, not for a {result.scan.data.family} response."
        )
    if len(changes) > 1:
        raise EcotsError("A window's model holds one weather variable: change one in each scenario.")
    options, record, weather = result.options, result.record, result.options.climate.record
    change = matched(changes[0], weather, options.variable_names)
    best = next(
        (own for combination, own in result.winners.items() if combination.variable == change.name), None
    )
    if best is None or not result.p_of(best.combination) <= LEVEL:
        return [change], Effect(np.nan, np.nan, np.nan, 0.0, 0.0)

    frame = weather.frame.assign(**{change.name: change.of(weather.response(quoted(change.name)))})
    design = replace(
        result.design, options=replace(options, weather=replace(weather, frame=frame, reported={}))
    )
    changed = replace(best, design=design).predictors(record, result.rows).design[:, -best.columns.shape[1] :]
    shift, own = (changed - best.columns)[rows[result.rows]].mean(axis=0), slice(-changed.shape[1], None)
    estimate = float(shift @ np.nan_to_num(best.fit.coefficients[own]))
    variance = max(shift @ np.nan_to_num(best.fit.covariance[own, own]) @ shift, 0)
    margin = stdtrit(residual_df(result.scan, best.combination), 0.975) * np.sqrt(variance)
    ends = [estimate - margin, estimate + margin]
    if len(shift) == 1:  # one slope, whose interval can allow for not knowing the window
        ends += [
            shift[0] * end
            for end in mixture_interval(result.scan, best.combination, result.fits[best.combination])
        ]
    pairs = [(best.columns[:, 0], changed[:, 0])]
    outside = shares_outside(pairs, record.months[result.rows], rows[result.rows])
    return [change], Effect(estimate, min(ends), max(ends), *outside)
