"""The comparison report: after its first page, the evidence, and then an appendix."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

from ecots.comparison import charts, overview
from ecots.comparison.evidence import INSEPARABLE, OVERLAPPING, Evidence
from ecots.comparison.scoring import BASELINE, earning
from ecots.errors import EcotsError
from ecots.models.between_years.presentation import OVERLAP
from ecots.models.gam.additive import AdditiveFit, SmoothingModel
from ecots.models.gam.spline import SplineFit
from ecots.models.links import LEVEL
from ecots.models.model import ModelResult
from ecots.models.regression import RegressionFit
from ecots.models.sizes import plain_name, with_plain_drivers
from ecots.phrases import counted, p_phrase, probability
from ecots.results.chart import Chart
from ecots.results.document import Block, Bullets, Paragraph, Section
from ecots.results.labels import capitalised
from ecots.results.table import Cell, Table, Tone
from ecots.windows.report.result import SearchResult

if TYPE_CHECKING:
    from ecots.comparison.result import Comparison

_RESIDUAL_CHECKS = "Residual checks"
# The rest of a family's figures and tables are left to its own report.
_FAMILY_CHARTS = {"components", "coefficients", "lags", "map", "randomisation", "effect", "curve"}
_MOST_ROWS_IN_A_FILE = 1000


def costs_table(comparison: "Comparison", title: str) -> Table:
    common = comparison.common
    costs, name = common.costs(), plain_name(comparison.response)
    shown = (
        with_plain_drivers(costs)
        .iloc[:, :4]
        .set_axis(["Driver", "Measured", "Filled", "Still missing"], axis=1)
    )
    caption = (
        f"Of the {common.noun}s with a sample of {name}. The notes may count more filled, since lags reach "
        "back to others."
    )
    return Table("costs", title, costs, caption, shown)


def _data(comparison: "Comparison") -> Section:
    common, name = comparison.common, plain_name(comparison.response)
    used, answered = int(common.rows.sum()), int(common.answered.sum())
    sampled = f"{counted(answered, common.noun)} with a sample of {name}"
    lead = f"Of the {sampled}, the models are scored on the {used:,} that have every driver at every lag."
    blocks: list[Block] = [
        Paragraph(f"The models are scored on all {sampled}." if used == answered else lead),
        *[charts.coverage_chart(common)] * (not common.is_yearly),
        costs_table(comparison, "What each driver costs"),
    ]
    return Section("Data", blocks)


def _earners(gains: pd.DataFrame, model: str) -> str:
    rows = earning(gains, model).itertuples()
    return ", ".join(f"{plain_name(str(row.driver))} {row.gain:.0%}" for row in rows)


def scoreboard_table(comparison: "Comparison") -> Table:
    board = comparison.scoreboard
    rivals = board["gain"].notna() & (board["model"] != BASELINE)
    reading = pd.Series("No clear gain", board.index)
    reading[board["upper"] < 0], reading[board["lower"] > 0] = "Worse", "A gain"
    reading[board["model"] == comparison.winner] = "Best"
    shown = pd.DataFrame(
        {
            "Model": board["model"],
            "Error (RMSE)": board["rmse"],
            "Gain (%)": (100 * board["gain"]).round().where(rivals) + 0.0,
            "± s.e.": (100 * board["se"]).round().where(rivals),
            "Earned by": [_earners(comparison.gains, name) for name in board["model"]],
            "Reading": reading.where(rivals, board["reason"]),
        }
    ).dropna(axis=1, how="all")
    tones: dict[Cell, Tone] = {
        (row, str(column)): "notable" if name == comparison.winner else "muted"
        for row, name in enumerate(board["model"])
        for column in shown
        if name == comparison.winner or name in comparison.failures
    }
    caption = (
        f"Error in {comparison.response} on years that the model had not seen. The gain is the share of "
        "squared error that its drivers save, beside the same model without them. The best model has the "
        "least error, and need not have the most gain."
    )
    return Table("scoreboard", "Held-out error", board, caption, shown, tones)


def _scoreboard(comparison: "Comparison") -> Section:
    tables = [
        scoreboard_table(comparison),
        Table("gains", "What each driver earns", comparison.gains, most_rows=0),
    ]
    return Section("Scoreboard", [Paragraph(comparison.on_models()), *tables])


def _with_p(word: str, p: float) -> str:
    words = {INSEPARABLE: "cannot be told from the trend", OVERLAPPING: "overlaps another driver"}
    words |= {"none": "could be chance"} if p < LEVEL else {}
    return f"{words.get(word, word)} ({p_phrase(p)})" if word else ""


def evidence_table(comparison: "Comparison") -> Table:
    overall, step = comparison.evidence, comparison.common.record.step
    summary = pd.DataFrame(
        {
            "Driver": [capitalised(plain_name(driver)) for driver in overall["driver"]],
            "Evidence": overall["evidence"],
            "Adjusted p": overall["p_adjusted"].map(probability),
            "Within years": list(map(_with_p, overall["within"], overall["within_p"])),
            "Direction": overall["direction"].replace("same step", f"same {step}"),
            "Between years": list(map(_with_p, overall["between"], overall["between_p"])),
        }
    )
    marked: dict[Cell, Tone] = {
        (row, "Evidence"): "notable" for row, word in enumerate(overall["evidence"]) if word == "clear"
    }
    about = (
        "Evidence is clear if it stands after allowing for every driver, method and time scale tried, and "
        "weak if it does only for that driver's own. The p-values in brackets are not adjusted."
    )
    shown = summary.loc[:, (summary != "").any()]
    return Table("evidence", "Evidence over all methods", overall, about, shown, marked)


def _drivers(comparison: "Comparison") -> Section:
    if comparison.evidence.empty:
        return Section("Drivers", [Paragraph("No model with a driver could be fitted.")])
    blocks: list[Block] = [
        evidence_table(comparison),
        *charts.links_chart(comparison.verdict),
        *charts.yearly_charts(comparison.tests)[:2],
    ]
    return Section("Drivers", blocks)


def _by_method(comparison: "Comparison") -> list[Block]:
    if comparison.drivers.empty:
        return []
    methods, rows, tones = comparison.drivers, [], dict[Cell, Tone]()
    for place, row in enumerate(methods.itertuples()):
        scale, name = comparison.tests.scale(row.driver), capitalised(plain_name(str(row.driver)))
        rows.append(
            {
                "Driver": f"{name}, {scale.per}",
                "Method": row.method,
                "Lag": row.lag,
                "Sign": "▲" if row.lower > 0 else "▼" if row.upper < 0 else "unclear",
                "Size": scale.signed(row.estimate),
                "95% interval": f"{scale.signed(row.lower)} to {scale.signed(row.upper)}",
                "p": probability(row.p) + " †" * row.chosen_first,
            }
        )
        if pd.isna(row.estimate):  # a factor has no one slope
            rows[-1] |= {"Driver": name, "Sign": "", "Size": "", "95% interval": ""}
        if row.chosen_first:
            tones |= {(place, column): "muted" for column in rows[-1] if column != "Driver"}
        elif row.p < LEVEL:
            tones[place, "p"] = "notable"
    shown = pd.DataFrame(rows)
    shown["Driver"] = shown["Driver"].mask(shown["Driver"].duplicated(), "")
    caption = (
        "Size is the overall slope: summed over every candidate lag in a transfer function, and a "
        "straight-line summary of a curved or month-varying effect. The p-value tests for an effect of "
        "any shape. A method whose test is the same as another's is listed once."
    )
    if methods["chosen_first"].any():
        caption += (
            " † The lag was picked from these same data, which flatters p; the verdict does not use it."
        )
    return [Table("drivers", "Each driver in each method", methods, caption, shown, tones, most_rows=500)]


def _repeats_others(name: str, evidence: Evidence) -> bool:
    """Whether a model has nothing to show that the table of drivers and the other families do not."""
    return isinstance(evidence.fits[name], RegressionFit | SplineFit) or name in evidence.chosen_first


def _family_charts(fit: ModelResult, evidence: Evidence) -> list[Chart]:
    """A family's figures of the drivers that have some evidence, with each caption given once."""
    linked = evidence.table.loc[evidence.table["evidence"] != "none", "driver"]
    names = [plain_name(driver) for driver in linked[linked.isin(fit.drivers()["driver"])]]
    if not names:
        return []
    found, captions = [], set()
    for chart in fit.charts():
        is_wanted = isinstance(fit, SearchResult) or any(name in chart.title for name in names)
        if chart.name in _FAMILY_CHARTS and is_wanted:
            found.append(replace(chart, caption="") if chart.caption in captions else chart)
            captions.add(chart.caption)
    return found


def _tests_side_by_side(fit: ModelResult) -> tuple[pd.DataFrame, str] | None:
    """`term, hypothesis, p, p_f, p_qf` for an additive or month-varying fit, and why any are absent."""
    model = getattr(fit, "model", None)
    if not isinstance(model, SmoothingModel) or not isinstance(fit, AdditiveFit):
        return None
    try:
        tests = fit.tests()
        if fit.published is None:
            published = replace(model, method="published").fit_rows(fit.record, fit.rows).published
            found = published.tests(list(tests["term"]), list(tests["hypothesis"]))
            tests = tests.join(found[["p_f", "p_qf", "flag"]])
        return tests, ""
    except EcotsError as error:
        return fit.tables()["Tests"], f"The published method cannot be fitted here. {error}"


def _family_tables(name: str, fit: ModelResult, evidence: Evidence) -> list[Block]:
    """The tables go into the files. The page shows only the published tests beside the calibrated ones."""
    others = [t for t in fit.keyed_tables() if t.name != "checks" and len(t.data)]
    blocks: list[Block] = []
    if name not in evidence.chosen_first and (both := _tests_side_by_side(fit)):
        others = [table for table in others if table.name != "tests"]
        tests, problem = both
        headings = {"term": "Term", "hypothesis": "Hypothesis", "p": "Calibrated p"}
        headings |= {"p_f": "Published F test", "p_qf": "Published quadratic form"}
        shown = tests[[column for column in headings if column in tests]].copy()
        for column in shown.columns[2:]:
            absent = "F is negative" if column == "p_f" else ""
            shown[column] = [absent if pd.isna(p) else probability(p) for p in shown[column]]
        caption = (
            "Verdicts use the calibrated p. The published tests do not hold their error rate on such data."
        )
        blocks.append(Table("tests", "Tests", tests, problem or caption, shown.rename(columns=headings)))
    for table in others:
        cut = f" The first {_MOST_ROWS_IN_A_FILE:,} rows." * (len(table.data) > _MOST_ROWS_IN_A_FILE)
        data, caption = table.data.head(_MOST_ROWS_IN_A_FILE), f"{table.caption}{cut}".strip()
        blocks.append(Table(table.name, table.title, data, caption, most_rows=0))
    return blocks


def _family_blocks(name: str, evidence: Evidence, *, in_full: bool) -> list[Block]:
    fit = evidence.fits[name]
    own: list[Block] = [Bullets(fit.findings()), *_family_charts(fit, evidence)] if in_full else []
    return [*own, *_family_tables(name, fit, evidence)]


@dataclass(frozen=True, eq=False)
class Drafts:
    """What can be written before any model is scored: each family's part, and the response's `state`."""

    families: dict[str, list[Block]]
    state: str

    @classmethod
    def of(cls, evidence: Evidence) -> "Drafts":
        families = {
            name: _family_blocks(name, evidence, in_full=not _repeats_others(name, evidence))
            for name in evidence.fits
            if name != BASELINE
        }
        return cls(families, overview.state(evidence.common))


def _family(name: str, fit: ModelResult, comparison: "Comparison", told: set[str]) -> Section:
    notes = [note for note in fit.notes if note not in told]
    told.update(notes)
    blocks: list[Block] = [Paragraph(f"Formula: {fit.formula.text}")] * ("~" in fit.formula.text)
    if name != comparison.winner and _repeats_others(name, comparison.tests):
        blocks.append(Paragraph("Its results are in the scoreboard and the table of methods."))
    if name in comparison.tests.chosen_first and name == comparison.winner:
        caution = "These lags were picked from the same data, so the p-values below are too small."
        blocks.append(Paragraph(f"{caution} The held-out score, which repeats the choice, is fair."))
    if name == comparison.winner and _repeats_others(name, comparison.tests):
        blocks += _family_blocks(name, comparison.tests, in_full=True)
    else:
        blocks += comparison.drafts.families[name]
    return Section(name, [*blocks, Bullets(notes, "notes")])


def _residuals(comparison: "Comparison") -> Section:
    checks = pd.concat({name: fit.diagnostics() for name, fit in comparison.fits.items()}, names=["model"])
    checks = checks.reset_index("model").reset_index(drop=True)
    p_values = checks.pivot(index="model", columns="check", values="p").loc[list(comparison.fits)]
    p_values = p_values[checks["check"].unique()]
    tones: dict[Cell, Tone] = {
        (row, str(check)): "bad" for check, ps in p_values.items() for row, p in enumerate(ps) if p < 0.05
    }
    shown = p_values.map(lambda p: probability(p) + " !" * (p < 0.05)).rename_axis("Model").reset_index()
    best = comparison.winner or BASELINE
    flagged = checks[(checks["model"] == best) & (checks["p"] < 0.05)]
    caption = "P-values on the whitened residuals; ! marks a concern. Pairs are matched by elapsed time."
    return Section(
        _RESIDUAL_CHECKS,
        [
            Table("checks", "Checks of every model", checks, caption, shown, tones, most_rows=100),
            Paragraph(f"The figures are for the {best} model."),
            Bullets([f"{row.check}: {row.reading}" for row in flagged.itertuples()]),
            comparison.fits[best].fit_chart(),
            *comparison.fits[best].residual_charts(),
        ],
        appendix=True,
    )


def _methods(comparison: "Comparison") -> Section:
    blocks: list[Block] = [Paragraph(text) for text in comparison.methods()]
    told: set[str] = set()
    groups = {name: [fit] for name, fit in comparison.fits.items() if name != BASELINE}
    groups.setdefault("Joint model", [comparison.joint] if comparison.joint else [])
    groups.setdefault("Between years", []).extend(comparison.between_years.values())
    for name, fits in groups.items():
        if new := list(dict.fromkeys(text for fit in fits for text in fit.methods() if text not in told)):
            told.update(new)
            blocks.append(Section(name, [Paragraph(text) for text in new]))
    return Section("Methods", blocks, appendix=True)


def _testing_models(comparison: "Comparison") -> list[Block]:
    """The joint model and the regressions between years, which are not on the scoreboard."""
    found: list[Block] = []
    if (joint := comparison.joint) and joint not in comparison.fits.values():
        found.append(Section("Joint model", [replace(joint.links_table(), most_rows=12)]))
    if fits := list(dict.fromkeys(comparison.between_years.values())):
        overlap = pd.concat([fit.overlap() for fit in fits], ignore_index=True)
        levels = pd.concat([fit.levels().set_index("year") for fit in fits], axis=1).sort_index()
        tables = [
            Table("overlap", "Overlap with the trend", overlap, OVERLAP),
            Table(
                "levels",
                "Yearly levels",
                levels.loc[:, ~levels.columns.duplicated()].reset_index(),
                most_rows=0,
            ),
        ]
        found.append(Section("Between years", tables))
    return found


def sections(comparison: "Comparison") -> list[Section]:
    own = (
        "Each model's own figures take the filled drivers as measured, and allow for no other model's tests."
    )
    told, verdict = set(comparison.notes), Bullets(comparison.verdict.findings(plain=False))
    families = [
        _family(name, fit, comparison, told) for name, fit in comparison.fits.items() if name != BASELINE
    ]
    details: list[Block] = [verdict, *_by_method(comparison), *charts.scoreboard_chart(comparison.scoreboard)]
    data: list[Block] = [Bullets(comparison.notes, "notes"), *charts.driver_charts(comparison.common)]
    return [
        _drivers(comparison),
        _scoreboard(comparison),
        _data(comparison),
        Section("The verdict in figures", details, appendix=True),
        Section("Notes on the data", data, appendix=True),
        Section("The models", [Paragraph(own), *families, *_testing_models(comparison)], appendix=True),
        _residuals(comparison),
        _methods(comparison),
    ]
