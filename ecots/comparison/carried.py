"""Additive and month-varying models of the lags that a transfer function chose."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

from ecots.data.expressions import lagged
from ecots.data.record import Data, Record
from ecots.errors import EcotsError
from ecots.models.gam.additive import Additive
from ecots.models.gam.varying import Varying
from ecots.models.model import Model, ModelResult
from ecots.models.transfer.model import Transfer
from ecots.models.transfer.result import TransferResult
from ecots.numerics.arrays import Bools


def baseline_formula(response: str) -> str:
    return f"{response} ~ s(time) + cyclic(month)"


def additive_of(response: str, drivers: list[str]) -> Additive:
    return Additive(" + ".join([baseline_formula(response), *(f"s({driver})" for driver in drivers)]))


def varying_of(response: str, drivers: list[str]) -> Varying:
    return Varying(" + ".join([f"{response} ~ s(time)", *(f"by_month({driver})" for driver in drivers)]))


@dataclass(frozen=True)
class SharedTransfer(Transfer):
    """A transfer function that keeps its latest fit, so that three models search each fold only once."""

    _latest: list[TransferResult] = field(default_factory=list, init=False, compare=False, repr=False)

    def fit_rows(self, record: Record, rows: Bools) -> TransferResult:
        if not any(fit.record is record and (fit.rows == rows).all() for fit in self._latest):
            self._latest[:] = [super().fit_rows(record, rows)]
        return self._latest[0]


@dataclass(frozen=True)
class CarriedLags(Model[ModelResult]):
    """Search for lags, then fit them as smooth or as month-varying terms. Each fold repeats both steps."""

    search: SharedTransfer
    by_month: bool
    label: ClassVar[str] = "Chosen lags"

    def fit(self, data: Data) -> ModelResult:
        found = replace(self.search).fit(data)
        return self.fit_rows(found.record, found.rows)

    def inputs(self, record: Record) -> list[str]:
        return self.search.inputs(record)

    def needs(self, record: Record) -> dict[str, Bools]:
        return self.search.needs(record)

    def without_drivers(self) -> Model[ModelResult]:
        return (varying_of if self.by_month else additive_of)(self.parsed.response, [])

    def fit_rows(self, record: Record, rows: Bools) -> ModelResult:
        try:
            chosen = self.search.fit_rows(record, rows).lags
        except EcotsError:
            raise EcotsError("The transfer function, which chooses its lags, could not be fitted.") from None
        drivers = [lagged(driver, lag) for driver, lags in chosen.items() for lag in lags]
        family = varying_of if self.by_month else additive_of
        return family(self.parsed.response, drivers).fit_rows(record, rows)
