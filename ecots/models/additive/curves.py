"""What every model of smooth curves asks of its formula and of its rows."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.models.additive.parts import Part, regression_bases
from ecots.models.model import Fit, SeriesModel, check_rows
from ecots.models.terms.bases import TermBasis
from ecots.numerics.ar1 import LARGEST_RHO
from ecots.numerics.arrays import Bools
from ecots.options import check_between

MOST_SMOOTH_TERMS = 30
_FEWEST_ROWS = 20
_SPARE_ROWS = 8


@dataclass(frozen=True)
class CurvesModel(SeriesModel[Fit]):
    """An intercept and smooth terms, with AR(1) errors. `rho` is estimated unless it is given."""

    _: KW_ONLY
    rho: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rho is not None:
            check_between("rho", self.rho, -LARGEST_RHO, LARGEST_RHO)
        if not self.parsed.intercept:
            name = type(self).__name__
            raise EcotsError(f"{name} needs its intercept: remove the 0 or -1 from the formula.")
        if sum(term.kind != "linear" for term in self.parsed.terms) > MOST_SMOOTH_TERMS:
            raise EcotsError(f"The formula has over {MOST_SMOOTH_TERMS} smooth terms: use fewer.")

    def _check_rows(self, terms: Sequence[Term], record: Record, rows: Bools) -> None:
        check_rows(record, rows, self.parsed, max(_FEWEST_ROWS, len(terms) + _SPARE_ROWS))

    def _bases(
        self, parts: Sequence[Part], record: Record, rows: Bools, *, centre_slopes: bool = False
    ) -> list[TermBasis]:
        """The columns that the parts are tested on, if there are rows enough for them."""
        bases = regression_bases(parts, record, rows, centre_slopes=centre_slopes)
        if rows.sum() < (fewest := 1 + sum(basis.generous.shape[1] for basis in bases) + _SPARE_ROWS):
            check_rows(record, rows, self.parsed, fewest)
        return bases
