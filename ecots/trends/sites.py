"""One variable of a record, site by site, with what a result says of where it came from."""

from dataclasses import dataclass

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.phrases import span
from ecots.trends.grid import MonthlyGrid, monthly_grid, series_by_site
from ecots.trends.options import SeriesOptions, month_number
from ecots.trends.scale import ScaledGrid


@dataclass(frozen=True, eq=False)
class SiteSeries:
    """`grid` has every month of every year. `notes` are the record's."""

    grid: MonthlyGrid
    variable: str
    unit: str
    place: str
    notes: tuple[str, ...]

    def notes_for(self, used: ScaledGrid) -> tuple[str, ...]:
        """The record's notes, then those on the part that was `used`."""
        outside = int(self.grid.observed.sum() - used.observed.sum())
        left_out = [f"Months left out as outside the chosen years or season: {outside:,}."] * bool(outside)
        return (*self.notes, *left_out, *used.notes)

    def period(self, used: MonthlyGrid) -> str:
        return span(*(used if len(used.years) else self.grid).years[[0, -1]])


def every_site(record: Record, variable: str, options: SeriesOptions) -> dict[str, SiteSeries]:
    """The variable at each site of a monthly record that has it."""
    if not isinstance(variable, str):
        raise EcotsError(f"Name the variable with text, not {variable!r}.")
    found = series_by_site(record, variable, record.by_site())
    if not found:
        raise EcotsError(f'"{variable}" has no values.')
    # These analyses take each result at its own limit, so what stands in for it elsewhere is not told.
    about = record.notes_about([record.column_called(variable) or ""])
    notes = tuple(str(note) for note in about if note.kind != "limit")
    changes, place = tuple(map(month_number, options.method_changes)), record.place
    return {
        site: SiteSeries(monthly_grid(series, changes), variable, series.unit, place, notes)
        for site, series in found.items()
    }


def only_site(record: Record, variable: str, options: SeriesOptions) -> SiteSeries:
    """The variable of a regular record, which has one site."""
    return next(iter(every_site(record, variable, options).values()))
