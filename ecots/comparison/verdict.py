"""The comparison's answer, in sentences."""

import pandas as pd

from ecots.comparison.evidence import LEVEL
from ecots.models.sizes import NaturalScale, without_log
from ecots.phrases import counted, listing, p_phrase

_MOSTLY_SEASONAL = 0.5


def _on_models(board: pd.DataFrame, winner: str | None, response: str, years: int) -> list[str]:
    rivals = board[board["gain"].notna() & ~board["is_baseline"]]
    if rivals.empty:
        return ["Nothing beats the baseline of trend and season: no other model could be fitted."]
    best = rivals[rivals["model"] == winner].iloc[0] if winner else rivals.iloc[0]
    gain = f"{best['gain']:.0%} (95% interval {best['lower']:.0%} to {best['upper']:.0%})"
    held_out = f"on {counted(years, 'held-out year')}"
    if winner is None:
        if best["gain"] <= 0:
            reason = f"every other model predicts {response} worse {held_out}"
        else:
            doubt = (
                "which could be chance" if best["lower"] <= 0 else "but none of its drivers passes its test"
            )
            saving = f"cuts the squared error in {response} {held_out} by {gain}"
            reason = f"the best rival, {best['model']}, {saving}, {doubt}"
        return [f"Nothing beats the baseline of trend and season: {reason}."]
    sentences = [
        f"{winner} is the best model of {response}: {held_out} it cuts the squared error of the "
        f"trend-and-season baseline by {gain}."
    ]
    close = rivals[(rivals["model"] != winner) & (rivals["behind"] <= 2 * rivals["behind_se"])]
    if len(close):
        verb = "is" if len(close) == 1 else "are"
        sentences.append(f"{listing(close['model'])} {verb} within two standard errors of it.")
    return sentences


def _on_driver(evidence: pd.Series, tests: pd.DataFrame, scales: dict[str, NaturalScale]) -> str:
    driver, strongest = evidence["driver"], tests.loc[tests["p"].idxmin()]
    scale = scales[driver]
    strength = (
        "Clear evidence" if evidence["evidence"] == "clear" else "Weak evidence, which could be chance,"
    )
    size = scale.phrase(strongest["estimate"], strongest["lower"], strongest["upper"])
    size += ", summed over every lag tried" * bool(strongest["summed"])
    sentence = (
        f"{strength} links {without_log(driver)[0]} to {without_log(scale.response)[0]} "
        f"({p_phrase(evidence['p_adjusted'])}, allowing for every method and driver tried). "
        f"It is strongest in the {strongest['method']} model ({strongest['lag']})"
    )
    if pd.isna(strongest["estimate"]):
        sentence += "."
    elif strongest["lower"] * strongest["upper"] > 0:
        sentence += f": {size}."
    else:
        sentence += f", as a pattern with no clear overall direction: {size}."
    if evidence["seasonal_r2"] > _MOSTLY_SEASONAL:
        sentence += f" Season alone accounts for {evidence['seasonal_r2']:.0%} of this driver."
    return sentence


def sentences(
    board: pd.DataFrame,
    winner: str | None,
    evidence: pd.DataFrame,
    methods: pd.DataFrame,
    scales: dict[str, NaturalScale],
    response: str,
    years: int,
) -> list[str]:
    """The best model, then the drivers from the clearest down, then what was not found."""
    found = _on_models(board, winner, without_log(response)[0], years)
    tested = methods[~methods["chosen_first"]]
    supported = evidence[evidence["p"] < LEVEL].sort_values("p")
    found += [
        _on_driver(row, tested[tested["driver"] == row["driver"]], scales) for _, row in supported.iterrows()
    ]
    if others := [without_log(driver)[0] for driver in evidence.loc[evidence["p"] >= LEVEL, "driver"]]:
        found.append(f"No link was found for {listing(others, 'or')}; that does not show that there is none.")
    if len(supported):
        found.append("These are associations, not mechanisms: within one month, cause can run either way.")
    return found
