"""Wide tables of dated rows: finding their dates and sites, and averaging them to calendar steps."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ecots.data.calendar import Step, step_numbers
from ecots.data.dates import read_dates
from ecots.data.sites import refuse_hidden_sites, site_and_step, with_sites
from ecots.data.visits import CENSORED_SUFFIX, EXCEEDS_SUFFIX
from ecots.errors import EcotsError
from ecots.numerics.arrays import Dates, Floats, Ints
from ecots.phrases import listing
from ecots.results.notes import Note

_NUMBERS = ("floating", "mixed-integer-float", "integer", "decimal")
_IN_SHARES = {
    CENSORED_SUFFIX: "non-detects, each taken as half its limit",
    EXCEEDS_SUFFIX: 'results given as ">", each taken at the stated value',
}


def as_pandas(data: Any) -> Any:
    """A polars, pyarrow or pyarrow-backed table as an ordinary DataFrame. Anything else is left as it is."""
    library, kind = type(data).__module__.partition(".")[0], type(data).__name__
    if library == "polars" and kind in ("DataFrame", "LazyFrame"):
        # Column by column, polars needs no pyarrow. Dates stay those of the place.
        columns = (
            column.dt.replace_time_zone(None) if getattr(column.dtype, "time_zone", None) else column
            for column in data.lazy().collect()
        )
        return pd.DataFrame({column.name: column.to_numpy() for column in columns})
    if library == "pyarrow" and kind == "Table":
        return data.to_pandas(date_as_object=False)
    if isinstance(data, pd.DataFrame) and any(isinstance(dtype, pd.ArrowDtype) for dtype in data.dtypes):
        data = data.copy(deep=False)
        for place in np.flatnonzero([isinstance(dtype, pd.ArrowDtype) for dtype in data.dtypes]):
            arrow = data.iloc[:, place].array.__arrow_array__()
            data.isetitem(place, arrow.to_pandas(date_as_object=False).array)
    return data


def dates_of(frame: pd.DataFrame) -> Dates:
    """The `date` column as whole days."""
    return np.asarray(frame["date"].to_numpy().astype("datetime64[D]"))


def with_notes(table: pd.DataFrame, *notes: str) -> pd.DataFrame:
    """Give a table of results the sentences that go with it, in `attrs["notes"]`."""
    table.attrs["notes"] = list(notes)
    return table


def _named(frame: pd.DataFrame, name: str) -> str | None:
    matches = [str(column) for column in frame.columns if str(column).strip().lower() == name]
    return name if name in matches else next(iter(matches), None)


def _find_dates(frame: pd.DataFrame) -> Any:
    if name := _named(frame, "date"):
        return frame[name]
    timed = [column for column, kind in frame.dtypes.items() if pd.api.types.is_datetime64_any_dtype(kind)]
    if len(timed) == 1:
        return frame[timed[0]]
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) or str(frame.index.name).lower() == "date":
        return frame.index.to_series()
    year, month = _named(frame, "year"), _named(frame, "month")
    if year and month and not timed:
        dates = pd.to_datetime({"year": frame[year], "month": frame[month], "day": 15}, errors="coerce")
        if dates.notna().all():
            return dates
    found = f"It has several date columns ({listing(timed)})" if timed else "It has no dates"
    raise EcotsError(f'The table cannot be placed in time. {found}: call the right column "date".')


def _as_local_days(dates: Any) -> Dates:
    if isinstance(dates.dtype, pd.PeriodDtype):
        dates = dates.dt.to_timestamp()
    if not pd.api.types.is_datetime64_any_dtype(dates):
        codes, texts = pd.factorize(dates.astype("string").str.strip().replace("", None))
        days = read_dates(list(texts)).days
        if np.isnat(days).any():
            raise EcotsError(f'The table\'s dates include "{texts[np.isnat(days)][0]}", which is not a date.')
        return np.asarray(np.append(days, np.datetime64("NaT", "D"))[codes])
    if dates.dt.tz is not None:
        dates = dates.dt.tz_localize(None)
    return np.asarray(dates.to_numpy().astype("datetime64[D]"))


def _without_clock(frame: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """Times of day such as 1130 must not stand in for `time`, the trend, in a formula."""
    name = _named(frame, "time")
    if name is None or "time_of_day" in frame or not pd.api.types.is_numeric_dtype(frame[name]):
        return frame
    times = frame.sort_values(["date", name])[name].dropna().to_numpy(dtype=float)
    on_clock = np.isin(times, [100 * hour + minute for hour in range(24) for minute in range(60)])
    is_daytime = len(times) > 0 and on_clock.mean() >= 0.95 and 600 <= np.median(times) <= 1800
    if not is_daytime or (np.diff(times) >= 0).all():
        return frame
    notes.append(Note("assumed", f'The column "{name}" holds times of day, so it is called time_of_day.'))
    return frame.rename(columns={name: "time_of_day"})


def dated_rows(data: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """The rows as given, with their dates in `date` and their sites, if they have any, in `site`."""
    data = pd.DataFrame(data)
    data.attrs = {}
    levels = [level for level in data.index.names if level is not None and level not in data.columns]
    if data.index.nlevels > 1 or (levels and not isinstance(data.index, pd.DatetimeIndex | pd.PeriodIndex)):
        data = data.reset_index(levels)
    frame = data.set_axis([str(column) for column in data.columns], axis="columns")
    if frame.columns.has_duplicates:
        repeated = listing(frame.columns[frame.columns.duplicated()].unique())
        raise EcotsError(f"The table has more than one column called {repeated}: rename or drop one.")
    dates = _as_local_days(_find_dates(frame))
    frame = frame.reset_index(drop=True).assign(date=dates.astype("datetime64[s]"))
    for name in [name for name, kind in frame.dtypes.items() if pd.api.types.is_object_dtype(kind)]:
        # Numbers held as objects, as databases deliver them, would otherwise be averaged as labels are.
        if pd.api.types.infer_dtype(frame[name].dropna()) in _NUMBERS:
            frame[name] = pd.to_numeric(frame[name])
    if np.isnat(dates).all():
        raise EcotsError("The table has no dated rows.")
    frame, notes = with_sites(frame[~np.isnat(dates)].reset_index(drop=True))
    frame = _without_clock(frame, notes)
    if undated := int(np.isnat(dates).sum()):
        notes.append(Note("left out", "Left out {count} with no date.", count=undated, noun="row"))
    return frame, notes


def _average_by(frame: pd.DataFrame, step: Step) -> tuple[pd.DataFrame, Ints]:
    """Means of the numbers and of the dates; a text column keeps its value where the rows agree."""
    sites = pd.factorize(frame["site"], sort=True)[0] if "site" in frame else np.zeros(len(frame), int)
    _, first, new_rows = np.unique(site_and_step(sites, step_numbers(dates_of(frame), step)), True, True)
    if len(first) == len(frame):
        return frame.iloc[first].reset_index(drop=True), new_rows
    columns = frame.drop(columns="date").assign(date=step_numbers(dates_of(frame), "day"))
    numeric = [name for name in columns.select_dtypes(["number", "bool"]) if name != "site"]
    groups = columns.groupby(new_rows, sort=True)
    averaged = groups[numeric].mean()
    for name in columns.columns.difference(numeric):
        averaged[name] = groups[name].first().where(groups[name].nunique() == 1)
    days = averaged["date"].to_numpy().round().astype(np.int64).astype("datetime64[D]")
    averaged["date"] = days.astype("datetime64[s]")
    return averaged[list(frame.columns)].reset_index(drop=True), new_rows


def average_to_steps(frame: pd.DataFrame, step: Step) -> tuple[pd.DataFrame, Ints]:
    """One row a site and step, dated by the mean of its sampling dates; and the row that each went into.

    Each visit is averaged first, so that a visit with many samples counts no more than any other.
    """
    refuse_hidden_sites(frame)
    days, day_of_row = _average_by(frame, "day")
    steps, step_of_day = _average_by(days, step)
    return steps, step_of_day[day_of_row]


def numbers_in(column: pd.Series) -> Floats | None:
    """A column as numbers, or None if it holds text."""
    if column.dtype == object:
        column = column.dropna().infer_objects().reindex(column.index)
    if pd.api.types.is_numeric_dtype(column) or column.isna().all():
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    return None


def text_error(column: pd.Series) -> EcotsError:
    """The refusal of a column that holds text where numbers are needed."""
    text = column.dropna().astype(str)
    example = text[pd.to_numeric(text, errors="coerce").isna()].tolist() or text.tolist()
    return EcotsError(
        f'Column "{column.name}" holds text, such as "{example[0]}", where numbers are needed. '
        "Read the table with ecots.read(), which understands non-detects and missing codes."
    )


def shares_in(frame: pd.DataFrame, name: str) -> Floats:
    """A column of shares beyond a limit, with 0 where it is blank or absent."""
    shares = numbers_in(frame[name]) if name in frame else None
    return np.zeros(len(frame)) if shares is None else np.nan_to_num(shares)


def limit_notes(frame: pd.DataFrame, variables: Iterable[str]) -> list[Note]:
    """What the columns of shares say of these variables' limits."""
    return [
        Note("limit", f"{name}: in {{count}} there are {what}.", name, count, "row")
        for name in variables
        for suffix, what in _IN_SHARES.items()
        if (count := int((shares_in(frame, name + suffix) > 0).sum()))
    ]
