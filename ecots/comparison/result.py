"""The result of a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.comparison import charts, layout, overview, scoring
from ecots.comparison.claims import SUPPORTED
from ecots.comparison.evidence import BOTH, FOLLOWS, LEADS, WITHIN_SHARE, Evidence
from ecots.comparison.rows import CommonRows
from ecots.comparison.scoring import BASELINE, Blind
from ecots.comparison.verdict import Verdict
from ecots.data.expressions import columns_in
from ecots.errors import EcotsError
from ecots.models.between_years.result import BetweenYearsFit
from ecots.models.joint.result import JointFit
from ecots.models.links import LEVEL
from ecots.models.model import ModelResult
from ecots.models.scenarios import WhatIf, parse_scenario
from ecots.models.sizes import plain_name
from ecots.numerics.censoring import Bounded
from ecots.phrases import counted
from ecots.results.chart import Chart
from ecots.results.document import FirstPage, Section
from ecots.results.labels import titled
from ecots.results.result import Result
from ecots.results.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """`failures` holds the reason for each model that is not scored; `drafted`, any `drafts` made early."""

    tests: Evidence
    failures: Mapping[str, str]
    blind: Mapping[str, Blind]
    drafted: layout.Drafts | None = None

    @property
    def common(self) -> CommonRows:
        return self.tests.common

    @property
    def response(self) -> str:
        return self.tests.response

    @property
    def fits(self) -> Mapping[str, ModelResult]:
        """Each model's fit to all the rows. Its own tests take the filled drivers as measured."""
        return self.tests.fits

    @property
    def joint(self) -> JointFit | None:
        """The joint model of the response and its drivers, where there is one."""
        return self.tests.joint

    @property
    def between_years(self) -> dict[str, BetweenYearsFit]:
        """Each driver's regression between years."""
        return {driver: test.alone for driver, test in self.tests.between.items()}

    @property
    def title(self) -> str:
        return f"What drives {plain_name(self.response)}? {self.common.period}"

    @cached_property
    def _observed(self) -> Bounded:
        return self.common.record.bounded(self.response)[self.common.rows]

    def held_out(self) -> pd.DataFrame:
        """`date, observed`, and each model's prediction from the fit that left out that year."""
        dates, predicted = (
            self.common.record.dates[self.common.rows],
            {k: v.full for k, v in self.blind.items()},
        )
        return pd.DataFrame({"date": dates, "observed": self._observed.values, **predicted})

    @cached_property
    def scoreboard(self) -> pd.DataFrame:
        """Best first: `model, rmse, gain, se, lower, upper, behind, behind_se, bare_rmse, aic, bic`.

        `bare_rmse` is that of the same model with no driver. `reason` says why a model has no score.
        """
        rows = self.common.rows
        board = scoring.scores(self._observed, self.blind, self.common.years[rows]).set_index("model")
        board = board.join(scoring.information_criteria(self.fits, rows).set_index("model").astype(float))
        board = board.reindex([*board.index, *self.failures]).rename_axis("model").reset_index()
        return board.assign(reason=[self.failures.get(name, "") for name in board["model"]])

    @cached_property
    def gains(self) -> pd.DataFrame:
        """`model, driver, gain, se`: each driver's share of each model's gain, the largest first."""
        years, tables = self.common.years[self.common.rows], []
        for name, blind in self.blind.items():
            if drivers := list(dict.fromkeys(self.fits[name].drivers()["driver"])):
                table = scoring.earned(self._observed, blind, drivers, years)
                tables.append(table.assign(model=name).sort_values("gain", ascending=False))
        columns = ["model", "driver", "gain", "se"]
        return pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)

    @property
    def drivers(self) -> pd.DataFrame:
        """Each driver in each method: lag, slope, size in natural units, 95% intervals and p."""
        return self.tests.by_method

    @property
    def evidence(self) -> pd.DataFrame:
        """Each driver over all methods.

        `within_p` joins the methods within years by Simes's rule, and `between_p` tests `between_estimate`.
        `p` allows for both, and `p_adjusted` for the other drivers too. `evidence` is "clear", "weak" or
        "none", and `within` and `between` say the same of each time scale. `direction` is "leads", "follows",
        "both", "same step" or "".
        """
        return self.tests.table

    @cached_property
    def winner(self) -> str | None:
        """The best model that beats the baseline, with a gain clear of zero and a supported driver."""
        supported = self.evidence.loc[self.evidence["p"] < LEVEL, "driver"]
        explaining = [
            name for name in self.blind if self.fits[name].drivers()["driver"].isin(supported).any()
        ]
        board = self.scoreboard
        better = board.index < board.index[board["model"] == BASELINE][0]
        return next(
            iter(board.loc[better & (board["lower"] > 0) & board["model"].isin(explaining), "model"]), None
        )

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(self.tests, self.tests.without_suspects)

    def what_if(self, *scenarios: str) -> WhatIf:
        """The response under lasting changes such as "tp -30%"; see any fit's `what_if`.

        The answer comes from between years, unless each driver that is changed leads the response and has
        no link between years, or is the weather. Then it comes from the best model that holds them.
        """
        names = {change.name.casefold() for text in scenarios for change in parse_scenario(text)}
        rows = self.evidence[
            [bool(names & {n.casefold() for n in columns_in(d)}) for d in self.evidence["driver"]]
        ]
        for driver in rows.loc[rows["direction"] == FOLLOWS, "driver"]:
            raise EcotsError(
                f"{driver} follows {self.response} and does not lead it, so no scenario can change it."
            )
        drivers = list(rows["driver"])
        is_brief = rows["direction"].isin([LEADS, BOTH]) & ~rows["between"].isin(SUPPORTED)
        if drivers and not is_brief.all() and set(drivers) <= set(self.tests.between):
            return self.tests.fit_between_years(drivers).what_if(*scenarios)
        ranked = [
            name
            for name in self.scoreboard["model"]
            if name in self.blind and name not in self.tests.chosen_first
        ]
        able = (self.fits[name] for name in ranked if not isinstance(self.fits[name], JointFit))
        held = max(
            able, key=lambda fit: (len(set(drivers) & set(fit.drivers()["driver"])), len(fit.drivers()) > 0)
        )
        return held.what_if(*scenarios)

    @property
    def notes(self) -> list[str]:
        failed = (f"{name} is not scored. {why}" for name, why in self.failures.items())
        return [*self.common.notes(), *self.tests.notes(), *failed]

    def findings(self) -> list[str]:
        verdict = self.verdict
        return [*verdict.findings(plain=False), self.on_models(), *verdict.cautions()]

    def on_models(self) -> str:
        """The scoreboard in words."""
        return overview.on_models(self.common, self.scoreboard, self.gains, self.winner)

    def first_page(self) -> FirstPage:
        verdict, common = self.verdict, self.common
        findings, worth = (
            verdict.findings(plain=True, most=5),
            overview.worth(common, self.scoreboard, self.winner),
        )
        findings.append(worth)
        findings[4:] = [" ".join(findings[4:])] * (len(findings) > 4)
        shown = [*charts.claims_chart(verdict), charts.response_chart(common)]
        title = titled(common.record.place, f"what drives {plain_name(self.response)}?")
        state = self.drafted.state if self.drafted else overview.state(common)
        return FirstPage(title, common.period, [*findings, state], shown, verdict.cautions())

    @cached_property
    def drafts(self) -> layout.Drafts:
        return self.drafted or layout.Drafts.of(self.tests)

    def sections(self) -> list[Section]:
        return layout.sections(self)

    def keyed_tables(self) -> list[Table]:
        scores = self.scoreboard[["model", "rmse", "gain", "se", "lower", "upper"]]
        columns = [
            "driver",
            "evidence",
            "p_adjusted",
            "direction",
            "within_p",
            "between_estimate",
            "between_p",
        ]
        return [
            replace(
                layout.evidence_table(self), title="Evidence for each driver", data=self.evidence[columns]
            ),
            replace(layout.scoreboard_table(self), title="Scoreboard", data=scores),
            layout.costs_table(self, "Rows that each driver costs"),
        ]

    def charts(self) -> list[Chart]:
        return [
            *charts.claims_chart(self.verdict),
            *charts.scoreboard_chart(self.scoreboard),
            *charts.links_chart(self.verdict),
            *charts.yearly_charts(self.tests),
            charts.coverage_chart(self.common),
            charts.response_chart(self.common),
            *charts.driver_charts(self.common),
        ]

    def _on_gaps(self) -> str:
        record, max_gap = self.common.record, self.common.options.max_gap
        if max_gap is None:
            return (
                "A missing driver was replaced by its expected value in a state-space model of the drivers "
                "alone, and every test and interval in the verdict was widened for the doubt in those values."
            )
        if not max_gap:
            return "No gap in a driver was filled."
        return (
            f"Gaps of up to {counted(max_gap, record.step)} in a driver were filled from its trend, monthly "
            "means and neighbouring values."
        )

    def methods(self) -> list[str]:
        common, step = self.common, self.common.record.step
        years = len(np.unique(common.years[common.rows]))
        count = common.options.folds
        folds = "Each year" if years <= count else f"Each set of years {count} apart"
        baseline = "a straight line in time" if common.is_yearly else "a smooth trend and a seasonal cycle"
        rows, gaps = counted(common.rows.sum(), common.noun), self._on_gaps() * (not common.is_yearly)
        return [
            f"Every model was scored on {self.response} in the same {rows} of {common.period}. Samples were "
            f"averaged by visit and then by {step}, and logarithms taken afterwards. {gaps} The response was "
            "never filled.",
            f"{folds} was held out in turn, and each model fitted afresh to the rest, with any choice of "
            "lags or windows made again. The held-out values were predicted from the drivers alone, with the "
            f"trend held flat beyond the data. The baseline is {baseline}. A model's gain is the share of "
            "squared error that it saves beside the same model with no driver, and is divided among its "
            "drivers by their Shapley values. Standard errors treat years as the independent units. The best "
            "model must predict better than the baseline, have a gain whose 95% interval lies above zero, "
            "and hold a driver with a combined p below 0.05.",
            "A driver's tests within years are combined by Simes's rule, leaving out methods that were "
            f"handed their lags by a search. They get {WITHIN_SHARE:.0%} of its chance of a false alarm, and "
            "its test between years the rest. The evidence is called clear if it stays below 0.05 after "
            "Holm's adjustment over all drivers and both time scales, and weak if it does only over the "
            f"driver's own. A driver leads if the joint model links it to the next {step}'s response, and "
            "follows if the link runs the other way.",
        ]
