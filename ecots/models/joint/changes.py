"""The steps, transitions and slow cycles in one series' level, which would otherwise pass for dynamics.

    level(t)   = a + b t + sum over changes of size * shape(t)
    ramp(t)    = clip((t - centre) / length + 1/2, 0, 1)
    cycle(t)   = cos(2 pi (phase + frequency * t))

Changes are added one at a time while their F test under AR(1) errors is large (Bai 1997).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ecots.data.record import Record
from ecots.numerics.arrays import Floats
from ecots.numerics.bases import fitted_values, ramp, residuals_from, with_intercept
from ecots.numerics.errors import ErrorModel
from ecots.tuning import joint as tuning
from ecots.tuning.confounders import MOST_STEPS, ROWS_A_STEP, STEP_PLACES

Shape = partial[Floats]
_ABRUPT = 1e-6


def _ramps(centres: Floats, lengths: Floats, time: Floats) -> Floats:
    return ramp(time[:, None], centres, np.maximum(lengths, _ABRUPT))


def _cycles(phases: Floats, frequencies: Floats, time: Floats) -> Floats:
    return np.cos(2 * np.pi * (phases + frequencies * time[:, None]))


@dataclass(frozen=True, eq=False)
class LevelChanges:
    """The `shapes` of a series' changes, and their `sizes`. Time runs from the `middle` of the record.

    The level is flat more than `reach` years from there, so no cycle is carried into a forecast.
    """

    shapes: list[Shape]
    sizes: Floats
    middle: float
    reach: float

    def at(self, time: Floats) -> Floats:
        inside = np.clip(time - self.middle, -self.reach, self.reach)
        levels = (size * shape(inside)[:, 0] for shape, size in zip(self.shapes, self.sizes, strict=True))
        return sum(levels, np.zeros(len(time)))

    def without_cycles(self) -> "LevelChanges":
        is_cycle = np.array([shape.func is _cycles for shape in self.shapes], bool)
        return replace(self, sizes=self.sizes * ~is_cycle)

    @classmethod
    def find(cls, record: Record, anomalies: Floats) -> "LevelChanges":
        """From departures from the monthly means, with NaN in the gaps."""
        seen = np.isfinite(anomalies)
        time, values, errors = record.time[seen], anomalies[seen], record.errors(seen).in_typical_gaps()
        middle = (time[0] + time[-1]) / 2
        time, shapes = time - middle, []
        design = with_intercept(time)
        for _ in range(min(MOST_STEPS, len(time) // ROWS_A_STEP)):
            wider = design
            for _ in range(2):  # the first pass takes the change itself for persistence
                residuals = values - fitted_values(wider, values)
                rho = np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300), 0, 0.9)
                best, strength = _best_change(time, values, design, errors.at(float(rho)))
                wider = np.hstack([design, best(time)])
            if strength < 1:
                break
            shapes.append(best)
            design = wider
        return cls(shapes, np.linalg.lstsq(design, values, rcond=None)[0][2:], middle, time[-1])


def _best_change(time: Floats, values: Floats, design: Floats, errors: ErrorModel) -> tuple[Shape, float]:
    """Its shape, and its F over the least that counts. Three ever finer searches keep the cost linear."""
    basis = np.linalg.qr(errors.whiten(design))[0]
    rest = residuals_from(basis, errors.whiten(values))

    def search(
        family: Callable[..., Floats], places: Floats, paces: Floats, least: float
    ) -> tuple[Shape, float]:
        axes = [places, paces]
        for _ in range(3):
            tried = np.reshape(np.meshgrid(*axes, indexing="ij"), (2, -1))
            columns = residuals_from(basis, errors.whiten(family(*tried, time)))
            gains = (rest @ columns) ** 2 / ((columns**2).sum(axis=0) + 1e-9)
            at = np.unravel_index(gains.argmax(), [len(axis) for axis in axes])
            axes = [
                np.interp(index + np.linspace(-1, 1, count), np.arange(len(axis)), axis)
                for axis, index, count in zip(axes, at, (9, 5), strict=True)
            ]
        variance = max((rest @ rest - gains.max()) / (len(time) - design.shape[1] - 1), 1e-300)
        return partial(family, *tried[:, gains.argmax()]), gains.max() / variance / least

    # A change needs a twentieth of the values on either side, or it would be a few wild ones.
    centres = np.quantile(time, np.linspace(0.05, 0.95, STEP_PLACES)) + _ABRUPT
    years = float(np.ptp(time))
    # A cycle must come round twice, or it is a trend.
    frequencies = np.linspace(2 / years, 1 / tuning.SHORTEST_CYCLE, int(min(1 + years, 60)))
    found = [search(_ramps, centres, np.array(tuning.CHANGE_YEARS), tuning.CHANGE_F)]
    if years > 2 * tuning.SHORTEST_CYCLE:
        found.append(search(_cycles, np.linspace(0, 0.5, 5), frequencies, tuning.CYCLE_F))
    return max(found, key=lambda each: each[1])
