"""Cox's (1972) partial likelihood with Efron's (1977) treatment of ties.

At a time with d events of mean weight w, with R and D the sums of the risks exp(eta) of those at risk
and of those with the event, it adds the events' own eta less w * sum over l < d of log(R - l D / d).
"""

from dataclasses import dataclass, fields

import numpy as np
from scipy import sparse

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.glm import newton
from ecots.numerics.glm.data import BaselineData
from ecots.numerics.glm.likelihood import (
    Linearisation,
    Maximum,
    WeightedProducts,
    find_cells,
    linear_predictor,
)


@dataclass(frozen=True)
class _RiskSets:
    """Sums over risk sets, in two sparse steps. Event times run from the latest to the earliest.

    `gather` gives, for each time, the cells that have joined its survivors since the time before, and after
    all those the cells with the event. `share` gives each event the survivors and its part of the tied cells.
    """

    design: Floats
    offset: Floats
    size: Floats
    event_total: Floats
    weight: Floats
    gather: sparse.csr_array
    share: sparse.csr_array

    def sums(self, values: Floats) -> Floats:
        """From cells by anything to events by the same."""
        by_time = self.gather @ values
        survivors = by_time[: len(by_time) // 2]
        np.cumsum(survivors, axis=0, out=survivors)
        return np.asarray(self.share @ by_time)

    def exposure(self, hazards: Floats) -> Floats:
        """The transpose of `sums`: each cell's total hazard over the events for which it was at risk."""
        by_time = self.share.T @ hazards
        survived = by_time[: len(by_time) // 2][::-1]
        np.cumsum(survived, axis=0, out=survived)
        return np.asarray(self.gather.T @ by_time)

    def in_single_precision(self) -> "_RiskSets":
        """A copy for rough first steps."""
        return _RiskSets(*(getattr(self, each.name).astype(np.float32) for each in fields(self)))


class Cox:
    """Rows with the same time, outcome, design and weather are pooled, the latest time first."""

    def __init__(self, data: BaselineData, index: Ints) -> None:
        events, offset = data.events, data.offset
        self.rows, cell = find_cells(-data.response, events, index, offset, data.design)
        times, is_event = -data.response[self.rows], events[self.rows] > 0
        # A block holds the censored cells of one time, or its events.
        self._block_starts, self._block = find_cells(times, is_event.astype(float))
        self._event_block = np.sort(self._block[cell[events > 0]])
        event_blocks, time_of_event, ties = np.unique(
            self._event_block, return_inverse=True, return_counts=True
        )
        self._tied_share = (
            1
            - (np.arange(len(time_of_event)) - (np.cumsum(ties) - ties)[time_of_event]) / ties[time_of_event]
        )
        count = len(event_blocks)
        joins = np.searchsorted(event_blocks, self._block, side="right")
        survivors = np.flatnonzero(joins < count)
        tied = np.flatnonzero(is_event)
        places = (
            np.concatenate([joins[survivors], count + joins[tied] - 1]),
            np.concatenate([survivors, tied]),
        )
        by_time = sparse.csr_array(
            (np.ones(len(time_of_event)), (np.arange(len(time_of_event)), time_of_event))
        )
        size = np.bincount(cell, data.weights).astype(float)
        design = data.design[self.rows]
        self._sets = _RiskSets(
            design=design - design.mean(axis=0),
            offset=offset[self.rows] - offset.mean(),
            size=size,
            event_total=size * is_event,
            weight=np.bincount(self._block, size)[self._event_block] / ties[time_of_event],
            gather=sparse.csr_array((size[places[1]], places), shape=(2 * count, len(size))),
            share=sparse.csr_array(sparse.hstack([by_time, by_time * self._tied_share[:, None]])),
        )

    def _objective(self, sets: _RiskSets, columns: Floats) -> newton.Objective:
        products = WeightedProducts(sets.design)

        def objective(parameters: Floats, windows: Ints) -> newton.Derivatives:
            own = columns[windows]
            predictor = linear_predictor(sets.design, sets.offset, own, parameters.astype(own.dtype))
            risk = np.exp(predictor)
            by_cell = np.ascontiguousarray(risk.T)
            totals = sets.sums(by_cell)
            hazards = sets.weight[:, None] / totals
            expected = risk * sets.exposure(hazards).T
            information = products.information(own, expected)
            sums = [
                sets.sums(by_cell * column)
                for column in (*sets.design.T[:, :, None], *own.transpose(1, 2, 0))
            ]
            hazards /= totals
            for i, first in enumerate(sums):
                weighted = first * hazards
                for j, second in enumerate(sums[: i + 1]):
                    information[:, i, j] -= np.einsum("ew,ew->w", weighted, second)
                    information[:, j, i] = information[:, i, j]
            value = predictor @ sets.event_total - sets.weight @ np.log(totals)
            return value, products.score(own, sets.event_total - expected), information

        return newton.in_chunks(objective, len(self.rows) * columns.itemsize // 16)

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
        return predictor @ sets.event_total - sets.weight @ np.log(sets.sums(np.exp(predictor).T))

    def linearise(self, parameters: Floats) -> Linearisation:
        """The information is a weighted sum of the variances of x in the risk sets.

        Each variance splits into squares within blocks and squares between a block and all later times,
        so these contrasts whiten x without an n by n matrix.
        """
        sets, block, starts = self._sets, self._block, self._block_starts
        relative = np.exp(sets.design @ parameters + sets.offset)
        risk, totals = relative * sets.size, sets.sums(relative)
        hazard = sets.weight / totals
        exposure = sets.exposure(hazard) / sets.size
        block_risk = np.bincount(block, risk)
        later_risk = np.concatenate([[0], np.cumsum(block_risk)[:-1]])
        tied = np.bincount(self._event_block, hazard, len(starts))
        in_full = np.append(np.cumsum(tied[::-1])[::-1][1:], 0)
        in_part = np.bincount(self._event_block, hazard * self._tied_share / totals, len(starts))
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
