"""What every search of the weather does with its data, whatever the form of its windows."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TypeVar

from ecots.data.expressions import quoted
from ecots.data.record import Data, Record
from ecots.numerics.arrays import Bools
from ecots.results.result import Progress, no_progress
from ecots.windows.baseline import record_of
from ecots.windows.options import SearchOptions
from ecots.windows.outcome import SearchResult
from ecots.windows.preparation import check_coverage, other_needs, weather_needs

Outcome = TypeVar("Outcome", bound=SearchResult, covariant=True)


@dataclass(frozen=True, eq=False)
class SearchModel(SearchOptions[Outcome]):
    def fit(self, data: Data, *, progress: Progress = no_progress) -> Outcome:
        """Search and test. Rows keep their own dates."""
        record = record_of(self, data)
        result = self.fit_rows(record, self.usable(record), progress=progress)
        _ = result.fits, result.test
        return result

    @abstractmethod
    def fit_rows(self, record: Record, rows: Bools, *, progress: Progress = no_progress) -> Outcome:
        """Fit chosen usable rows. The test is computed when first needed."""

    def needs(self, record: Record) -> dict[str, Bools]:
        check_coverage(self, record)
        needs = other_needs(self, record)
        for name, is_covered in weather_needs(self, record).items():
            needs[quoted(name)] = is_covered & needs.get(quoted(name), True)
        return needs
