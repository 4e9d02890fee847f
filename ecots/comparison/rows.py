"""The rows that every compared model shares, and what each driver costs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecots.comparison.options import ComparisonOptions
from ecots.data.calendar import Step
from ecots.data.expressions import split_lag
from ecots.data.record import Data, Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Formula, is_calendar
from ecots.models.model import Model, ModelResult, check_rows, data_notes
from ecots.numerics.arrays import Bools
from ecots.phrases import counted

FEWEST_YEARS = 5
FEWEST_ROWS = 36
# Drivers are read this far before the first chosen year, so that lags cost it no rows.
_LEAD_IN_YEARS = 2
USED, DRIVER_MISSING, NO_RESPONSE = "used", "a driver is missing", "no response"


def shared_record(data: Data, step: Step, options: ComparisonOptions) -> Record:
    """The record of the chosen years, in which `present` marks only those years' samples."""
    record, years = Record.averaged(data, step), options.years
    record = record.between(years, _LEAD_IN_YEARS) if years else record
    record = Record.regular(record, step, zeros=options.zeros, max_gap=options.max_gap)
    first = years[0] if years else 0
    return replace(record, present=record.present & (record.years >= first), is_shared=True)


@dataclass(frozen=True, eq=False)
class CommonRows:
    """`answered` rows have the response; `known` says, for each driver, where it has every lag in use."""

    record: Record
    formula: Formula
    answered: Bools
    known: dict[str, Bools]
    expressions: list[str]

    @classmethod
    def of(cls, models: Iterable[Model[ModelResult]], record: Record, formula: Formula) -> "CommonRows":
        """Find the rows, and refuse data on which no comparison could mean anything."""
        answered = record.present & formula.answered(record)
        known: dict[str, Bools] = {}
        expressions: list[str] = []
        for model in models:
            expressions += model.inputs(record)
            for expression, rows in model.needs(record).items():
                is_column = expression in expressions  # and not, say, a weather variable
                if not (is_column and is_calendar(expression)):
                    driver = split_lag(expression)[0] if is_column else expression
                    known[driver] = rows & known.get(driver, True)
        common = cls(record, formula, answered, known, list(dict.fromkeys(expressions)))
        common._check_enough()
        for model in models:
            check_rows(record, common.rows, model.parsed, FEWEST_ROWS)
        return common

    @property
    def rows(self) -> Bools:
        return np.asarray(np.all([self.answered, *self.known.values()], axis=0))

    @property
    def period(self) -> str:
        first, last = self.record.years[self.answered][[0, -1]]
        return f"{first}–{last}"

    def caution(self) -> list[str]:
        """A sentence for the verdict, where gaps in the drivers cost over a quarter of the rows."""
        used, answered = self.rows.sum(), self.answered.sum()
        if used >= 0.75 * answered:
            return []
        driver, _, regained = self.costs().sort_values("rows_regained_without").iloc[-1]
        remedy = f"; leaving out {driver} would regain {regained:,}" if regained else ""
        return [
            f"Gaps in the drivers leave {used:,} of the {counted(answered, self.record.step)} sampled, "
            f"which weakens every test{remedy}."
        ]

    def _check_enough(self) -> None:
        count, years = int(self.rows.sum()), len(np.unique(self.record.years[self.rows]))
        if count >= FEWEST_ROWS and years >= FEWEST_YEARS:
            return
        costs = {driver: int((self.answered & ~rows).sum()) for driver, rows in self.known.items()}
        worst = max(costs, key=costs.__getitem__, default="")
        remedy = f", or leave out {worst}, which costs {costs[worst]:,} of them" if costs.get(worst) else ""
        if costs.get(worst) and worst not in (split_lag(text)[0] for text in self.expressions):
            raise EcotsError(
                f"The weather does not cover the samples of {self.period}: {worst} is incomplete before "
                f"{costs[worst]:,} of the {self.answered.sum():,}. Give weather that spans them, with the "
                "furthest window before the first, or choose other years."
            )
        raise EcotsError(
            f"Too few rows to compare models: {count:,} of the "
            f"{counted(self.answered.sum(), self.record.step)} with {self.formula.response} can be used, in "
            f"{counted(years, 'year')}. It takes {FEWEST_ROWS} in {FEWEST_YEARS} years. "
            f"Use a longer period{remedy}."
        )

    def costs(self) -> pd.DataFrame:
        """For each driver: the rows with a response that lack it, and how many lack only it."""
        lacking = {driver: self.answered & ~rows for driver, rows in self.known.items()}
        reasons = np.sum(list(lacking.values()), axis=0)
        found = [
            (name, int(rows.sum()), int((rows & (reasons == 1)).sum())) for name, rows in lacking.items()
        ]
        return pd.DataFrame(found, columns=["driver", "rows_lacking", "rows_regained_without"])

    def coverage(self) -> pd.DataFrame:
        """`year, month, status` for every month from the first sampled year to the last."""
        record = self.record
        first, last = record.years[record.present][[0, -1]]
        rank = np.zeros((last - first + 1, 12), dtype=int)
        for level, rows in enumerate([self.answered, self.rows], 1):
            rank[record.years[rows] - first, record.months[rows] - 1] = level
        year, month = np.indices(rank.shape).reshape(2, -1)
        status = np.array([NO_RESPONSE, DRIVER_MISSING, USED])[rank.ravel()]
        return pd.DataFrame({"year": year + first, "month": month + 1, "status": status})

    def notes(self) -> list[str]:
        record, rows = replace(self.record, is_shared=False), self.rows
        notes = data_notes(record, rows, self.formula, self.expressions)
        if uncovered := int((self.answered & record.known(self.expressions) & ~rows).sum()):
            notes.append(f"Left out {counted(uncovered, record.step)} that the weather does not cover.")
        return notes
