"""The default fit: modified backfitting, in which every straight part is fitted together by GLS."""

from collections.abc import Sequence

import numpy as np

from ecots.data.record import Record
from ecots.formulas.terms import period_of
from ecots.models.additive.columns import (
    Assembly,
    Columns,
    constant_column,
    curve_columns,
    linear_columns,
    monthly_columns,
)
from ecots.models.additive.parts import Part
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.backfitting import Backfit, beyond, monthly_regressions, projection, restrained
from ecots.numerics.bases import harmonics
from ecots.numerics.smoothers import Smoother

Step = tuple[Smoother, list[Columns]]


def projection_step(groups: list[Columns], gaps: Floats, rho: float) -> Step:
    return projection(np.hstack([group.values for group in groups]), gaps, rho), groups


def monthly_steps(
    parts: Sequence[Part], months: Ints, gaps: Floats, rho: float, *, centred: bool
) -> list[Step]:
    """Terms that share a bandwidth are fitted together, in one local regression for each month."""
    by_bandwidth: dict[float, list[Part]] = {}
    for part in parts:
        assert part.smoother is not None
        by_bandwidth.setdefault(part.smoother.bandwidth, []).append(part)
    steps = []
    for h, members in by_bandwidth.items():
        drivers, groups = zip(
            *(monthly_columns(part, months, centred=centred) for part in members), strict=True
        )
        steps.append((monthly_regressions(np.column_stack(drivers), months, h, gaps, rho), list(groups)))
    return steps


def assemble(steps: Sequence[Step], response: Floats, gaps: Floats, rho: float, ahead: int = 0) -> Assembly:
    backfit = Backfit([smoother for smoother, _ in steps], response, gaps, rho, ahead)
    return Assembly(backfit, [group for _, groups in steps for group in groups])


def fit_calibrated(
    parts: Sequence[Part],
    record: Record,
    rows: Bools,
    response: Floats,
    generous: Floats,
    rho: float,
    *,
    centred: bool,
) -> Assembly:
    """Backfit the parts. `generous` is the generous design, whose last columns are the linear terms'."""
    gaps, ones = record.gaps(rows), constant_column(len(response))
    steps: list[Step] = []
    if linear := [linear_columns(part, record, rows) for part in parts if part.block is not None]:
        # Linear terms take their coefficients from the generous regression. No smoothing bias can then leak
        # into them, and they are the very estimates that are tested.
        values = np.hstack([group.values for group in linear])
        weights = projection(generous, gaps, rho).weights[generous.shape[1] - values.shape[1] :]
        steps.append((Smoother(values, weights), linear))
    ahead, straight = len(steps), [ones]
    for part in parts:
        if part.term.kind in ("s", "cyclic") and part.x is not None and part.smoother is not None:
            line = part.x[:, None] if part.term.kind == "s" else harmonics(part.x, 1, period_of(part.term))
            line = line - line.mean(axis=0)
            line[:, np.ptp(line, axis=0) <= 1e-12 * np.abs(line).max()] = 0
            straight.append(curve_columns(part, line))
            bends = beyond(restrained(part.smoother), np.hstack([ones.values, line]))
            steps.append((bends, [curve_columns(part, bends.basis)]))
    steps.append(projection_step(straight, gaps, rho))
    varying = [part for part in parts if part.term.kind == "by_month"]
    steps += monthly_steps(varying, record.months[rows], gaps, rho, centred=centred)
    return assemble(steps, response, gaps, rho, ahead)
