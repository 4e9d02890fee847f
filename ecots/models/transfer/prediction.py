"""Predictions from the drivers alone, and forecasts that also use the noise's recent past."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.data import calendar
from ecots.data.record import Data, Record
from ecots.data.tables import dates_of
from ecots.errors import EcotsError
from ecots.models.prediction import Expected, continued
from ecots.models.transfer.equation import Equation
from ecots.models.transfer.fitting import Fitter
from ecots.models.transfer.inputs import Inputs, background, known_at
from ecots.numerics.arma.kalman import predict_noise
from ecots.numerics.arma.noise import covariances
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.bases import TrendAndSeason
from ecots.options import check_whole
from ecots.phrases import listing

MOST_STEPS_AHEAD = 10_000


def _sampled_rows(data: Data, step: calendar.Step) -> pd.DataFrame:
    record = Record.regular(data, step)
    return record.frame[record.present]


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fitted equation with the rows that it was fitted to."""

    equation: Equation
    inputs: Inputs
    fitter: Fitter
    record: Record
    rows: Bools

    @cached_property
    def _drivers(self) -> list[str]:
        return [driver for driver in self.inputs.usual if self.equation.structure.lags(driver)]

    @cached_property
    def _noise(self) -> Floats:
        """The response less the regression, on every row of the fitted record."""
        return self.fitter.response - self.equation.mean(
            self.fitter.regressors, self.equation.estimates.values
        )

    @cached_property
    def _spare(self) -> int:
        return self.fitter.gapped(self.equation.structure.noise).count - len(self.equation.estimates.values)

    @property
    def _variance(self) -> float:
        """The innovation variance, allowing for the parameters that were estimated."""
        return self.equation.estimates.variance * (1 + len(self.equation.estimates.values) / self._spare)

    @cached_property
    def _level(self) -> tuple[TrendAndSeason, Floats, float]:
        """Differenced noise has no mean, so trend and season stand in: their weights and error variance."""
        seasonal = max(self.equation.structure.noise.differences) > 1
        basis = background(self.record, self.rows, season=seasonal)
        usual = basis.columns(self.record.time[self.rows], self.record.months[self.rows])
        noise = self._noise[self.rows]
        columns = np.column_stack([np.ones(len(noise)), usual])
        weights = np.linalg.lstsq(columns, noise, rcond=None)[0]
        count, width = columns.shape
        return (
            basis,
            weights,
            float(np.mean((noise - columns @ weights) ** 2)) * (count + width) / (count - width),
        )

    def innovations(self) -> Floats:
        """Standardised one-step errors; zero on the rows that only fix the start of a differenced series."""
        noise = self.equation.structure.noise
        parameters = self.equation.noise_values(self.equation.estimates.values)
        predicted, variances = predict_noise(noise, parameters, self._noise[:, None])
        return ((self._noise - predicted[:, 0]) / np.sqrt(variances))[self.rows]

    def expected(self, record: Record, rows: Bools) -> Floats:
        """The mean on these rows, using no response."""
        regressors = self.inputs.regressors(record, rows, self._drivers)
        mean = self.equation.mean(regressors, self.equation.estimates.values)[rows]
        if not self.equation.structure.noise.differences:
            return mean
        basis, weights, _ = self._level
        return np.asarray(
            mean + weights[0] + basis.columns(record.time[rows], record.months[rows]) @ weights[1:]
        )

    def prediction(self, record: Record, rows: Bools) -> Expected:
        equation, noise = self.equation, self.equation.structure.noise
        polynomials = noise.polynomials(equation.noise_values(equation.estimates.values))
        if noise.differences or polynomials is None:
            variance, estimates = self._level[2], np.zeros(rows.sum())
        else:
            regressors = self.inputs.regressors(record, rows, self._drivers)
            slopes = equation.slopes(lambda values: equation.mean(regressors, values)[rows])
            variance, estimates = self._variance * covariances(*polynomials)[0][0], equation.variances(slopes)
        return Expected(self.expected(record, rows), np.full(rows.sum(), variance), estimates, self._spare)

    def forecast(self, future: Data | None, steps: int | None) -> tuple[Record, Bools, Bools, Expected]:
        """The record carried on, the steps asked for, those that can be forecast, and their values."""
        record, last = self._through(future, steps), self.record.steps[self.rows][-1]
        wanted = (record.steps > last) & (record.steps <= last + (steps or MOST_STEPS_AHEAD))
        ahead = self.predictable(record, wanted)
        fitted = np.isin(record.steps, self.record.steps[self.rows])
        regressors = self.inputs.regressors(record, ahead | fitted, self._drivers, extend_trend=True)
        equation, width = self.equation, self.equation.width

        def errors(values: Floats) -> tuple[Floats, Floats, Floats]:
            """Each column's forecast error, the response's own forecast, and the noise's error variance."""
            predicted, variances = self._filtered(record, fitted, values)
            columns = equation.columns(regressors, values)
            return (columns - predicted[:, :-1])[ahead], predicted[ahead, -1], variances[ahead]

        def mean(values: Floats) -> Floats:
            surprises, carried, _ = errors(values)
            return carried + surprises @ values[:width]

        values = equation.estimates.values
        surprises, _, variances = errors(values)
        slopes = np.column_stack([surprises, equation.slopes(mean, first=width)])
        expected = Expected(mean(values), self._variance * variances, equation.variances(slopes), self._spare)
        return record, wanted, ahead, expected

    def _filtered(self, record: Record, fitted: Bools, values: Floats) -> tuple[Floats, Floats]:
        """The noise model's predictions of [columns, response] from their fitted rows."""
        equation = self.equation
        series = np.full((len(record), equation.width + 1), np.nan)
        past = np.column_stack([equation.columns(self.fitter.regressors, values), self.fitter.response])
        series[fitted] = past[self.rows]
        return predict_noise(equation.structure.noise, equation.noise_values(values), series)

    def _through(self, future: Data | None, steps: int | None) -> Record:
        """The fitted record, carried on by the future drivers and by empty rows as far as `steps`."""
        step, last = self.record.step, self.record.steps[self.rows][-1]
        frame = self.record.frame if future is None else _sampled_rows(future, step)
        frame = frame[calendar.step_numbers(dates_of(frame), step) > last]
        end = calendar.step_numbers(dates_of(frame), step).max(initial=last)
        if steps is not None:
            check_whole("steps", steps, 1, MOST_STEPS_AHEAD)
            if last + steps > end:
                empty = pd.DataFrame({"date": calendar.step_middles(np.array([last + steps]), step)})
                frame = pd.concat([frame, empty], ignore_index=True)
        elif end == last:
            raise EcotsError(
                f"There is nothing to forecast: give drivers dated after {self.record.dates[self.rows][-1]}, "
                "or a number of steps."
            )
        elif end > last + MOST_STEPS_AHEAD:
            raise EcotsError(
                f"The future drivers run over {MOST_STEPS_AHEAD:,} {step}s ahead: check their dates."
            )
        return continued(self.record, frame, calendar.step_numbers(dates_of(frame), step)[0])

    def predictable(self, record: Record, wanted: Bools) -> Bools:
        """The wanted rows that have their drivers and lie in a calendar month that was sampled."""
        known = {
            driver: known_at(record, driver, self.equation.structure.lags(driver)) for driver in self._drivers
        }
        rows = np.all(
            [wanted, np.isin(record.months, self.record.months[self.rows]), *known.values()], axis=0
        )
        if not rows.any():
            lacking = [driver for driver in known if not known[driver][wanted].all()]
            why = (
                f"{listing(lacking)} is missing at the lags needed"
                if lacking
                else "those months were never sampled"
            )
            raise EcotsError(f"No {record.step} can be predicted: {why}.")
        return np.asarray(rows)
