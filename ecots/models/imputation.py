"""Filling the gaps in a record, by the two methods of the Loch Leven study.

    x = a + b time + mean[calendar month] + r,   r[t] = rho r[t-1] + e[t]

A missing r is drawn alone, or given its neighbours (Ferguson, Bowman, Scott and Carvalho, section 2).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.data.calendar import Step
from ecots.data.evaluation import Zeros
from ecots.data.expressions import check_expression, expression_tree, quoted, split_lag, text_of
from ecots.data.gaps import FEWEST_VALUES, METHODS, Filler, Method
from ecots.data.record import Data, Record
from ecots.errors import EcotsError
from ecots.formulas.formula import is_calendar
from ecots.models.sizes import without_log
from ecots.numerics.arrays import Floats
from ecots.options import check_choice, check_whole
from ecots.phrases import counted, listing
from ecots.results.chart import INK, VERMILION, YEARS, Axis, Chart, Line, Points, Ranges
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.wording.finding import Finding
from ecots.wording.predictions import Imputed

MOST_DRAWS = 10_000
_MOST_DRAWN_CELLS = 50_000_000
_MARKS = (
    Line("time", "observed", INK, 0.6, marker="o", size=1.5, label="Observed"),
    Ranges("time", colour=VERMILION, width=0.8, alpha=0.6),
    Points("time", "imputed", VERMILION, "D", 3, label="Imputed"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Imputation(Result):
    """A record with its gaps filled. `expected` is one table, and `draws` holds the random ones.

    Each table has a row for every step. A variable that was filled on a log scale goes back into its
    own column, in its own units, so the same formulas work before and after.
    """

    record: Record
    fillers: dict[str, Filler]
    method: Method
    draw_count: int
    seed: int

    @cached_property
    def expected(self) -> pd.DataFrame:
        """Each gap holds its mean, which is what an average of many draws tends to."""
        return self._table([filler.expected() for filler in self.fillers.values()], None)

    @cached_property
    def draws(self) -> list[pd.DataFrame]:
        """Tables whose gaps hold random draws."""
        rng = np.random.default_rng([self.seed, 1])
        return [self._table(series, rng) for series in self._drawn]

    def filled(self) -> pd.DataFrame:
        """`variable, date, estimate, sd` for every value filled, on the scale that it was filled on."""
        table = self._in_gaps([filler.expected() for filler in self.fillers.values()], "estimate")
        return table.assign(sd=np.concatenate([filler.spreads() for filler in self.fillers.values()]))

    def _in_gaps(self, series: Sequence[Floats], name: str) -> pd.DataFrame:
        which, rows = np.nonzero([filler.gaps for filler in self.fillers.values()])
        variables = np.array(list(self.fillers))[which]
        return pd.DataFrame(
            {"variable": variables, "date": self.record.dates[rows], name: np.array(series)[which, rows]}
        )

    @cached_property
    def _drawn(self) -> list[list[Floats]]:
        rng = np.random.default_rng(self.seed)
        return [[filler.draw(rng) for filler in self.fillers.values()] for _ in range(self.draw_count)]

    @cached_property
    def _placed(self) -> dict[str, int]:
        """The columns whose non-detects are placed within their bounds, and in how many rows."""
        names = (_home(self.record, variable)[0] for variable in self.fillers)
        return {name: int(found.rows.sum()) for name in names if (found := self.record.non_detects(name))}

    def _table(self, series: Sequence[Floats], rng: np.random.Generator | None) -> pd.DataFrame:
        record = self.record.drawn(self._placed, rng)
        table = record.table()
        for (variable, filler), values in zip(self.fillers.items(), series, strict=True):
            column, base = _home(self.record, variable)
            restored = record.response(quoted(column)).copy()
            restored[filler.gaps] = base ** values[filler.gaps] if base else values[filler.gaps]
            table[column] = restored
        table.attrs["notes"] = self.notes
        return table

    @property
    def title(self) -> str:
        return f"Gaps filled in {listing(self.fillers)}"

    @cached_property
    def notes(self) -> list[str]:
        everywhere = np.ones(len(self.record), dtype=bool)
        return [
            *(
                str(note)
                for note in self.record.notes
                if note.kind != "limit" or note.variable not in self._placed
            ),
            *self.record.changes(self.fillers, [], everywhere),
            *self.findings(),
        ]

    def typed_findings(self) -> list[Finding]:
        found = []
        for variable, filler in self.fillers.items():
            filled, left = filler.gaps.sum(), (np.isnan(filler.values) & ~filler.gaps).sum()
            rest = Imputed.LEFT(count=left) if left else None
            found.append(Imputed.FILLED(variable, count=filled, step=self.record.step).then(rest))
        return found + [
            Imputed.PLACED(name, count=n, step=self.record.step) for name, n in self._placed.items()
        ]

    def keyed_tables(self) -> list[Table]:
        tables = [Table("imputed", "Imputed values", self.filled())]
        if drawn := [
            self._in_gaps(series, "value").assign(draw=k + 1) for k, series in enumerate(self._drawn)
        ]:
            tables.append(Table("draws", "Random imputations", pd.concat(drawn, ignore_index=True)))
        return tables

    def charts(self) -> list[Chart]:
        charts = []
        for variable, filler in self.fillers.items():
            spread = np.full(len(self.record), np.nan)
            spread[filler.gaps] = filler.spreads()
            imputed = np.where(filler.gaps, filler.expected(), np.nan)
            table = pd.DataFrame(
                {"time": self.record.time, "observed": self.record.response(variable), "imputed": imputed}
            )
            table = table.assign(lower=imputed - 1.96 * spread, upper=imputed + 1.96 * spread)
            caption = "Bars show where 95% of draws fall."
            charts.append(Chart("imputed", variable, table, _MARKS, YEARS, Axis(variable), caption, True))
        return charts

    def methods(self) -> list[str]:
        return [Imputed.METHOD(neighbours=self.method == "neighbours").plain]


def _column_of(record: Record, variable: str) -> str | None:
    """The column that a variable is, or is the logarithm of."""
    return None if split_lag(variable)[1] else record.column_called(without_log(variable)[0])


def can_impute(record: Record, variable: str) -> bool:
    return _column_of(record, variable) is not None and not record.is_factor(variable)


def _home(record: Record, variable: str) -> tuple[str, float | None]:
    """The column that a variable is written back to, and the base of its logarithm."""
    if (column := _column_of(record, variable)) is None:
        raise EcotsError(f'{variable} cannot be imputed: give a column, or its log, as in "log(chl)".')
    return column, without_log(variable)[1]


def _expressions(record: Record, variables: str | Sequence[str] | None) -> list[str]:
    if variables is None:
        names = map(quoted, record.variables)
        variables = [name for name in names if not is_calendar(name)]
    given = (
        list(variables) if isinstance(variables, Iterable) and not isinstance(variables, str) else [variables]
    )
    if not given or not all(isinstance(text, str) for text in given):
        raise EcotsError('variables must name at least one numeric column, as in ["log(chl)", "temp"].')
    trees = [expression_tree(quoted(text) if text in record.frame else text) for text in given]
    for tree in trees:
        check_expression(tree)
    return list(dict.fromkeys(map(text_of, trees)))


def impute(
    data: Data,
    variables: str | Sequence[str] | None = None,
    *,
    method: Method = "neighbours",
    draws: int = 1,
    max_gap: int | None = None,
    step: Step = "month",
    zeros: Zeros = "censored",
    seed: int = 0,
) -> Imputation:
    """Fill the gaps inside a record, for methods that need it complete. No ecots model does.

    Each variable (a column or its log; by default every numeric column) is trend + monthly mean +
    residual. `method="seasonal"` draws each missing residual from N(0, s^2). `method="neighbours"` draws
    them from an AR(1) process, given the residuals on either side. These are the two methods of
    Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological system", section 2.
    `max_gap` leaves longer gaps empty. Non-detects are drawn within their bounds, given the other values.

    >>> import ecots
    >>> result = impute(ecots.simulate.lake().samples, ["log(chl)", "temp"], draws=5)
    >>> len(result.draws), int(result.expected["chl"].isna().sum())
    (5, 0)
    """
    check_choice("method", method, METHODS)
    check_whole("draws", draws, 0, MOST_DRAWS)
    check_whole("seed", seed)
    record = Record.regular(data, step, zeros=zeros).at_own_limits()
    if max_gap is not None:
        check_whole("max_gap", max_gap, 1)
    if draws * record.frame.size > _MOST_DRAWN_CELLS:
        raise EcotsError(
            f"{draws:,} draws of this table hold over {_MOST_DRAWN_CELLS:,} values: ask for fewer."
        )
    fillers: dict[str, Filler] = {}
    for variable in _expressions(record, variables):
        values = record.values(variable)
        if (column := _home(record, variable)[0]) in [_home(record, other)[0] for other in fillers]:
            raise EcotsError(f"{column} is named twice: impute it on one scale.")
        if (count := int(np.isfinite(values).sum())) < FEWEST_VALUES:
            raise EcotsError(
                f"{variable} has {counted(count, 'value')}, and imputing needs {FEWEST_VALUES}: "
                "leave it out of variables."
            )
        fillers[variable] = Filler.learn(values, record.months, max_gap or len(record), method)
    return Imputation(record, fillers, method, draws, seed)
