"""A review's tables in full, as they go into the workbook and the CSV files."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, fields

import pandas as pd

from ecots.reviews.series import ReviewedSeries
from ecots.reviews.stored import Change, ReviewRecord, SeriesRecord
from ecots.trends.charts import series_charts
from ecots.trends.tables import Row, class_rows, smooth_rows, status_row, trend_row, year_rows

_PLOTTED = {"trend": "Monthly values and trend", "year": "This year by month", "status": "Status by year"}


def _stacked(record: ReviewRecord, rows_of: Callable[[SeriesRecord], list[Row]]) -> pd.DataFrame:
    return pd.DataFrame(
        {"site": series.site, "variable": series.variable, "unit": series.unit, **row}
        for series in record.series
        if not series.error
        for row in rows_of(series)
    )


def overview(record: ReviewRecord) -> pd.DataFrame:
    """A row for each series, with its verdicts or the reason that it failed."""
    rows = []
    for series in record.series:
        answers = series.answers
        verdicts = {
            "trend": answers.trend.direction,
            "slope": answers.trend.slope.value if answers.trend.slope else None,
            "p": answers.trend.p,
            "p_adjusted": answers.trend.q,
            "recent_trend": answers.recent.direction,
            "this_year": answers.year.baseline.verdict,
            "class": answers.status.class_name,
        }
        verdicts = dict.fromkeys(verdicts) if series.error else verdicts
        names = {"site": series.site, "variable": series.variable, "unit": series.unit}
        rows.append({**names, **verdicts, "error": series.error})
    return pd.DataFrame(rows).astype(dict.fromkeys(("slope", "p", "p_adjusted"), float))


def failures(record: ReviewRecord) -> pd.DataFrame:
    rows = [(series.site, series.variable, series.error) for series in record.series if series.error]
    rows += [
        (each.site, f"{each.kind}: {each.response}", each.error) for each in record.drivers if each.error
    ]
    return pd.DataFrame(rows, columns=["site", "variable", "reason"])


def changes(record: ReviewRecord) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, record.changes), columns=[field.name for field in fields(Change)])


def movements(record: ReviewRecord) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, record.movements))


def _coverage(series: SeriesRecord) -> list[Row]:
    years = series.answers.record
    if not years:
        return []
    months = sum(year.months for year in years)
    return [
        {
            "first_year": years[0].year,
            "last_year": years[-1].year,
            "years": len(years),
            "months": months,
            "percent_of_months": 100 * months / len(series.season) / (years[-1].year - years[0].year + 1),
            "months_this_year": series.answers.year.months,
            "non_detect_months": sum(year.non_detects for year in years),
        }
    ]


def coverage(record: ReviewRecord) -> pd.DataFrame:
    return _stacked(record, _coverage)


def answer_tables(record: ReviewRecord) -> dict[str, pd.DataFrame]:
    """Every table that has rows, by title."""
    tables = {
        "Overview": overview(record),
        "Trends": _stacked(
            record,
            lambda series: [
                {"period": "whole", **trend_row(series.answers.trend)},
                {"period": "recent", **trend_row(series.answers.recent)},
            ],
        ),
        "Smooth trend changes": _stacked(record, lambda series: smooth_rows(series.answers.smooth)),
        "This year": _stacked(record, lambda series: year_rows(series.answers.year)),
        "Status": _stacked(record, lambda series: [status_row(series.answers.status)]),
        "Class probabilities": _stacked(record, lambda series: class_rows(series.answers.status)),
        "Changes": changes(record),
        "Then and now": movements(record),
        "Failures": failures(record),
        "Coverage": coverage(record),
        "Yearly figures": _stacked(
            record,
            lambda series: [
                {
                    "year": year.year,
                    "months": year.months,
                    "non_detects": year.non_detects,
                    "figure": year.figure,
                }
                for year in series.answers.record
            ],
        ),
        "Series notes": _stacked(record, lambda series: [{"note": note} for note in series.answers.notes]),
    }
    return {title: table for title, table in tables.items() if len(table)}


def plotted_tables(everything: Sequence[ReviewedSeries]) -> dict[str, pd.DataFrame]:
    """The numbers behind every series' figures, stacked into one table for each kind of figure."""
    parts: dict[str, dict[tuple[str, str], pd.DataFrame]] = {name: {} for name in _PLOTTED}
    for series in everything:
        for chart in series_charts(series.analysis) if series.analysis else ():
            parts[chart.name][series.record.site, series.record.variable] = chart.table
    return {
        _PLOTTED[name]: pd.concat(tables, names=["site", "variable"]).reset_index(["site", "variable"])
        for name, tables in parts.items()
        if tables
    }
