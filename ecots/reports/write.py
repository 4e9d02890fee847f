"""The report of one result."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ecots.errors import EcotsError
from ecots.reports.exports import csv_file, json_file
from ecots.reports.folder import is_page, write_file, write_folder
from ecots.reports.html import html_page
from ecots.reports.provenance import provenance, provenance_table
from ecots.results.document import Document, Section
from ecots.results.figure import render
from ecots.results.result import Progress, Result, no_progress

FORMAT_VERSION = 1
_MOST_ROWS_IN_JSON = 1000


def _results_file(result: Result, document: Document, origin: Mapping[str, Any]) -> bytes:
    tables = {
        name: {"n_rows": len(table), "csv": f"tables/{name}.csv", "rows": table.head(_MOST_ROWS_IN_JSON)}
        for name, table in document.tables().items()
    }
    return json_file(
        {
            "format": "ecots-report",
            "format_version": FORMAT_VERSION,
            "title": result.title,
            "findings": result.findings(),
            "notes": list(result.notes),
            "methods": result.methods(),
            "tables": tables,
            "provenance": origin,
        }
    )


def write_report(
    result: Result,
    path: str | Path,
    *,
    inputs: Iterable[str | Path] = (),
    settings: Mapping[str, Any] | None = None,
    progress: Progress = no_progress,
) -> Path:
    """Write the report of any result, and return the path of its page.

    A path that ends in .html gets one self-contained page. Any other is a folder, which gets
    `report.html`, `results.json`, `tables/*.csv` and, in `figures/*.csv`, every plotted number. Earlier
    output is replaced only once the new is complete. The files in `inputs` are recorded by their hashes.

    >>> import ecots
    >>> fit = ecots.Regression("log(chl) ~ temp").fit(ecots.simulate.lake().samples)
    >>> ecots.write_report(fit, getfixture("tmp_path") / "fit.html").name
    'fit.html'
    """
    if not isinstance(result, Result):
        raise EcotsError(
            f"write_report takes a result, such as model.fit(data), not a {type(result).__name__}."
        )
    path, origin = Path(path), provenance(map(Path, inputs), settings or {})
    sections = sorted((each for each in result.sections() if each.blocks), key=lambda each: each.appendix)
    document = Document(result.title, result.subtitle, sections)
    charts = document.charts()
    for done, chart in enumerate(charts):
        progress("Drawing figures", done, len(charts))
        render(chart, ["svg"])
    last = Section("Provenance", [provenance_table(origin)])
    page = html_page(replace(document, sections=[*document.sections, last]))
    if is_page(path):
        write_file(path, page)
        return path
    files = [("report.html", page), ("results.json", _results_file(result, document, origin))]
    files += [(f"tables/{name}.csv", csv_file(table)) for name, table in document.tables().items()]
    files += [(f"figures/{name}.csv", csv_file(table)) for name, table in document.plotted().items()]
    write_folder(path, files)
    return path / "report.html"
