"""The sizes that a verdict quotes. Its sentences and its figure are both made from these."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ecots.comparison.evidence import BOTH, FOLLOWS, LEADS, Evidence
from ecots.models.between_years.result import BETWEEN_YEARS
from ecots.models.joint.model import Joint
from ecots.models.links import LEVEL, round_step
from ecots.models.sizes import NaturalScale, plain_name, without_log
from ecots.models.usual import usual_values
from ecots.phrases import amount, lag_words, p_phrase
from ecots.results.labels import agreeing

SUPPORTED = ("clear", "weak")
# The p-value at which a direction is stated with no doubt, if nothing else vouches for it.
SURE = 0.01


@dataclass(frozen=True)
class Claim:
    """A slope with a sign. `spread` is the driver's usual departure, on the time scale that `when` names."""

    driver: str
    when: str
    slope: tuple[float, float, float]
    p: float
    method: str
    scale: NaturalScale
    spread: float
    is_clear: bool

    @classmethod
    def of(cls, evidence: Evidence, row: Any, when: str, *, is_clear: bool) -> "Claim":
        spread = _yearly_spread(evidence, row) if row.between_years else _spread(evidence, row)
        slope, scale = (row.estimate, row.lower, row.upper), evidence.scale(row.driver)
        return cls(row.driver, when, slope, row.p, row.method, scale, spread, is_clear)

    def clause(self, *, plain: bool, named: bool = False, brief: bool = False) -> str:
        """A driver that is doubled is "it" unless it must be `named`. A `brief` clause has only the size."""
        scale, name = self.scale, plain_name(self.driver)
        step = round_step(self.driver, self.spread * np.array([-2.0, 2.0]))
        estimate, lower, upper = (scale.signed(end * step) for end in self.slope)
        figures = f"95% interval {lower} to {upper}; {p_phrase(self.p)}"
        if brief:
            return f"{estimate} {scale.per_step(step)}" + f"; {figures}" * (not plain)
        text = scale.sentence(self.slope[0], self.when * (self.when != BETWEEN_YEARS), step)
        text = text if named else text.replace(f"doubling {name}", f"doubling {agreeing(name, 'it')}", 1)
        return text + f" ({figures})" * (not plain)

    @property
    def rise(self) -> str:
        """One `spread` of the driver, such as "+33%" or "+1.2 °C"."""
        base = without_log(self.driver)[1]
        if not base:
            return f"+{amount(self.spread, self.scale.driver_unit)}"
        factor = base**self.spread
        return f"+{factor - 1:.0%}" if factor < 2 else f"×{amount(factor)}"

    def usual_sizes(self) -> list[float]:
        """The change in the response, with its interval, when the driver is one `spread` above its usual."""
        per_unit = NaturalScale(self.scale.response, "x")
        return [per_unit.size(end * self.spread) for end in self.slope]


def _spread(evidence: Evidence, row: Any) -> float:
    fit = evidence.fits.get(row.method) or evidence.joint
    assert fit is not None
    record, values = fit.record, np.full(len(fit.record), np.nan)
    values[fit.rows] = fit.driver_values(row.driver)
    if row.driver in evidence.common.drivers:
        values = np.where(fit.rows, record.response(row.driver), np.nan)
    if np.isnan(values).all():
        return np.nan
    if evidence.common.is_yearly:
        return float(np.nanstd(values))
    return float(np.nanstd(values - usual_values(record, values)))


def _yearly_spread(evidence: Evidence, row: Any) -> float:
    return float(evidence.between[row.driver].alone.levels()[row.driver].std())


def _when(evidence: Evidence, row: Any) -> str:
    step = evidence.common.record.step
    if row.summed:
        return f"in all over the {_lags_summed(evidence, row)}"
    if row.lag.startswith("same") or row.lag == f"1 {step}":
        return lag_words(int(not row.lag.startswith("same")), step)
    return f"{row.lag} later"


def _lags_summed(evidence: Evidence, row: Any) -> str:
    lags = evidence.fits[row.method].effects().query("term == @row.driver")["x"]
    return f"next {lags.max() + (lags.min() == 0):.0f} {evidence.common.record.step}s"


def within_claims(evidence: Evidence, verdict: Any) -> tuple[Claim | None, Claim | None]:
    """A driver's effect on later steps, and in the same one. A driver that only follows has neither."""
    if verdict.within not in SUPPORTED or verdict.direction == FOLLOWS:
        return None, None
    is_clear, together = verdict.within == "clear", evidence.correlation(verdict.driver)
    signed = [row for row in evidence.within[verdict.driver] if row.p < LEVEL and row.lower * row.upper > 0]
    signed.sort(key=lambda row: (row.summed, row.method != Joint.label))
    leading = signed if verdict.direction in (LEADS, BOTH, "") else []
    later = next((row for row in leading if evidence.is_lagged(row)), None)
    same = next((row for row in signed if not evidence.is_lagged(row) and not row.summed), None)
    if same and together and same.estimate * together.estimate < 0:
        same = None  # the sign comes only from holding another driver still
    if same and later and not (is_clear and same.p < later.p):
        same = None
    # Beside a surer link in the same step, a lead must stand by itself.
    is_sure = is_clear and later is not None and (same is None or later.p < SURE)
    return (
        later and Claim.of(evidence, later, _when(evidence, later), is_clear=is_sure),
        same and Claim.of(evidence, same, _when(evidence, same), is_clear=is_clear),
    )


def between_claims(evidence: Evidence, verdict: Any) -> Claim | None:
    if verdict.between not in SUPPORTED or verdict.direction == FOLLOWS:
        return None
    row = next(evidence.by_method.query("between_years and driver == @verdict.driver").itertuples())
    return Claim.of(evidence, row, BETWEEN_YEARS, is_clear=verdict.between == "clear")
