"""The methods of an additive or month-varying fit, written from its settings."""

from typing import TYPE_CHECKING

from ecots.models.terms import wording
from ecots.phrases import counted, listing, number

if TYPE_CHECKING:
    from ecots.models.additive.result import AdditiveFit

_SMOOTHERS = {
    "s": "s() is a local linear smoother with a normal kernel",
    "cyclic": "cyclic() is a local mean with circular weights",
    "by_month": "by_month() is a slope fitted for each month by least squares with circular weights",
}


def _model(fit: "AdditiveFit") -> str:
    rows = counted(fit.rows.sum(), fit.record.step)
    text = f"The model {fit.formula.text} was fitted to {rows} by backfitting."
    kinds = [sentence for kind, sentence in _SMOOTHERS.items() if any(p.term.kind == kind for p in fit.parts)]
    if not kinds:
        return text
    widths = (
        f"{number(row.bandwidth)} for {row.term} ({row.df:.1f} df)" for row in fit.smoothers().itertuples()
    )
    return f"{text} Here {listing(kinds)}. Bandwidths were {listing(widths, most=40)}."


def _calibrated(fit: "AdditiveFit") -> str:
    return (
        f"{wording.errors_sentence(fit)} The linear coefficients, the tests and any estimate of ρ come from "
        "regressions in which natural splines, harmonics and monthly means stand for the smooth terms. Each "
        "band spans both the smoother's own 95% band and the regression's, which allows for smoothing bias."
    )


def _published(fit: "AdditiveFit") -> str:
    source = "was the lag-1 correlation of the residuals" if fit.inference.rho is None else "was given"
    return (
        'The fit follows Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological '
        f'system". Rows were treated as evenly spaced; ρ = {fit.rho:.2f} {source}, and the correlation '
        "matrix entered each local fit. Bands are two standard errors either side. p_f is their approximate "
        "F test, p_qf their quadratic-form test with its exact tail, and p_qf_moments the same from three "
        "moments. The column p is the calibrated test, described next."
    )


def methods(fit: "AdditiveFit") -> list[str]:
    fitting = _calibrated(fit) if fit.published is None else _published(fit)
    return [_model(fit), fitting, wording.testing_paragraph(fit)]
