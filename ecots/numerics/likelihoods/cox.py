"""Cox's partial likelihood with Efron's treatment of ties.

At a time with d events of mean weight w, with R and D the sums of the risks exp(eta) of those at risk
and of those with the event, it adds the events' own eta less w * sum over l < d of log(R - l D / d).
"""

from dataclasses import dataclass, replace

import numpy as np

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.likelihoods import newton
from ecots.numerics.likelihoods.interface import BaselineData
from ecots.numerics.likelihoods.likelihood import (
    Linearisation,
    Maximum,
    WeightedProducts,
    find_cells,
    linear_predictor,
    or_default,
)

_RUN = 16
_EARLIER = np.triu(np.ones((_RUN, _RUN)), 1)


def _running_sums(values: Floats) -> Floats:
    """Entry k is the sum of the first k values. Short runs by matrix product are twice as fast as cumsum."""
    *leading, count = values.shape
    padded = np.zeros((*leading, count // _RUN + 1, _RUN), dtype=values.dtype)
    padded.reshape(*leading, -1)[..., :count] = values
    runs = padded.reshape(-1, _RUN)
    totals = (runs @ np.ones(_RUN, dtype=values.dtype)).reshape(*leading, -1)
    padded[..., 1:, 0] += (before := np.cumsum(totals, axis=-1)[..., :-1])
    running = (runs @ _EARLIER.astype(values.dtype)).reshape(padded.shape)
    running[..., 1:, 0] = before
    return np.asarray(running.reshape(*leading, -1))


@dataclass(frozen=True)
class _RiskSets:
    """Cells run from the latest time to the earliest, so a risk set is a run from the first cell.

    Event k is set against the first `survivors[k]` cells in full and those up to `at_risk[k]` in part.
    """

    design: Floats
    offset: Floats
    size: Floats
    event_total: Floats
    survivors: Ints
    at_risk: Ints
    share: Floats
    weight: Floats

    def sums(self, values: Floats) -> Floats:
        """The sum over each event's risk set, along the last axis."""
        running = _running_sums(values)
        sums = np.take(running, self.at_risk, axis=-1, mode="clip")
        if self.share.min(initial=1) < 1:
            sums *= self.share
            sums += np.take(running, self.survivors, axis=-1, mode="clip") * (1 - self.share)
        return sums

    def in_single_precision(self) -> "_RiskSets":
        """A copy for rough first steps."""
        names = ("design", "offset", "size", "event_total", "share", "weight")
        return replace(self, **{name: getattr(self, name).astype(np.float32) for name in names})


class Cox:
    """Rows with the same time, outcome, design and weather are pooled."""

    def __init__(self, data: BaselineData, index: Ints) -> None:
        events, weights = or_default(data.events, 1.0, data), or_default(data.weights, 1.0, data)
        offset = or_default(data.offset, 0.0, data)
        self.rows, cell = find_cells(-data.response, events, index, offset, data.design)
        # A block holds the censored rows of one time, or its events.
        self._block_starts, self._block = find_cells(-data.response[self.rows], events[self.rows])
        event_block = np.sort(self._block[cell[events > 0]])
        ties = np.bincount(event_block)[event_block]
        rank = np.arange(len(event_block)) - np.searchsorted(event_block, event_block)
        size = np.bincount(cell, weights).astype(float)
        design = data.design[self.rows]
        self._sets = _RiskSets(
            design=design - design.mean(axis=0),
            offset=offset[self.rows] - offset.mean(),
            size=size,
            event_total=size * events[self.rows],
            survivors=self._block_starts[event_block],
            at_risk=np.searchsorted(self._block, event_block, side="right"),
            share=1 - rank / ties,
            weight=np.bincount(self._block, size)[event_block] / ties,
        )
        # For each cell, how many events (counted from the earliest) hold it in full, and in part or in full.
        cells = np.arange(len(self.rows))
        self._in_full = len(event_block) - np.searchsorted(self._sets.survivors, cells, side="right")
        self._in_part = len(event_block) - np.searchsorted(self._sets.at_risk, cells, side="right")

    def _exposure(self, hazard: Floats, share: Floats) -> Floats:
        """Each cell's sum of the hazards of the events for which it was at risk."""

        def from_earliest(values: Floats, counts: Ints) -> Floats:
            return np.take(_running_sums(values[:, ::-1]), counts, axis=1, mode="clip")

        if share.min() == 1:
            return from_earliest(hazard, self._in_part)
        return from_earliest(hazard * share, self._in_part) + from_earliest(
            hazard * (1 - share), self._in_full
        )

    def _objective(self, sets: _RiskSets, columns: Floats) -> newton.Objective:
        products, root_weight = WeightedProducts(sets.design), np.sqrt(sets.weight)
        width = sets.design.shape[1]

        def objective(parameters: Floats, windows: Ints) -> newton.Derivatives:
            own = columns[windows]
            predictor = linear_predictor(sets.design, sets.offset, own, parameters.astype(own.dtype))
            weighted = np.empty((len(own), 1 + width + own.shape[1], len(sets.size)), dtype=own.dtype)
            risk = np.multiply(np.exp(predictor), sets.size, out=weighted[:, 0])
            np.multiply(risk[:, None], sets.design.T, out=weighted[:, 1 : 1 + width])
            np.multiply(risk[:, None], own, out=weighted[:, 1 + width :])
            sums = sets.sums(weighted)
            value = predictor @ sets.event_total - np.log(sums[:, 0]) @ sets.weight
            scale = root_weight / sums[:, 0]
            expected = risk * self._exposure(scale * root_weight, sets.share)
            means = sums[:, 1:] * scale[:, None]
            information = products.information(own, expected) - np.einsum("wie,wje->wij", means, means)
            return value, products.score(own, sets.event_total - expected), information

        return newton.in_chunks(objective, len(self.rows) * columns.itemsize // 4)

    def starts(self) -> Floats:
        return np.zeros((1, self._sets.design.shape[1]))

    def maximise(self, columns: Floats, start: Floats) -> Maximum:
        if columns.size:
            rough = self._objective(self._sets.in_single_precision(), columns.astype(np.float32))
            start = newton.approach(rough, start)
        peak = newton.maximise(self._objective(self._sets, columns), start)
        return Maximum(peak.parameters, peak.value, newton.invert(peak.information), peak.converged)

    def log_likelihood(self, columns: Floats, parameters: Floats) -> Floats:
        sets = self._sets
        predictor = linear_predictor(sets.design, sets.offset, columns, parameters)
        predictor -= predictor.max(axis=1, keepdims=True)
        risk_sums = sets.sums(np.exp(predictor) * sets.size)
        return np.asarray(predictor @ sets.event_total - np.log(risk_sums) @ sets.weight)

    def linearise(self, parameters: Floats) -> Linearisation:
        """The information is a weighted sum of the variances of x in the risk sets.

        Each variance splits into squares within blocks and squares between a block and all later times,
        so these contrasts whiten x without an n by n matrix.
        """
        sets, block, starts = self._sets, self._block, self._block_starts
        risk = np.exp(sets.design @ parameters + sets.offset) * sets.size
        totals = sets.sums(risk)
        hazard = sets.weight / totals
        exposure = self._exposure(hazard[None], sets.share)[0]
        block_risk = np.bincount(block, risk)
        later_risk = np.concatenate([[0], np.cumsum(block_risk)[:-1]])
        event_block = block[sets.survivors]
        tied = np.bincount(event_block, hazard, len(starts))
        in_full = np.append(np.cumsum(tied[::-1])[::-1][1:], 0)
        in_part = np.bincount(event_block, hazard * sets.share / totals, len(starts))
        between_size = later_risk * block_risk / (later_risk + block_risk)
        multipliers = np.concatenate([exposure, in_full + in_part * (later_risk + block_risk)])[:, None]

        def contrasts(columns: Floats) -> Floats:
            block_sums = np.add.reduceat(risk[:, None] * columns, starts)
            block_means = block_sums / block_risk[:, None]
            between = np.zeros_like(block_means)
            between[1:] = block_means[1:] - np.cumsum(block_sums, axis=0)[:-1] / later_risk[1:, None]
            within = np.sqrt(risk)[:, None] * (columns - block_means[block])
            return np.vstack([within, np.sqrt(between_size)[:, None] * between])

        working = contrasts((sets.event_total / risk - exposure)[:, None])
        residual = np.divide(working, np.sqrt(multipliers), out=np.zeros_like(working), where=multipliers > 0)
        return Linearisation(
            lambda columns: np.sqrt(multipliers) * contrasts(columns[self.rows]), residual[:, 0]
        )

    def spread(self, nuisance: Floats) -> dict[str, float]:
        return {}


def joined(first: BaselineData, second: BaselineData) -> BaselineData:
    """The rows of two sets of survival data together."""
    both = (first, second)
    return BaselineData(
        response=np.concatenate([data.response for data in both]),
        design=np.vstack([data.design for data in both]),
        family="cox",
        weights=np.concatenate([or_default(data.weights, 1.0, data) for data in both]),
        offset=np.concatenate([or_default(data.offset, 0.0, data) for data in both]),
        events=np.concatenate([or_default(data.events, 1.0, data) for data in both]),
    )
