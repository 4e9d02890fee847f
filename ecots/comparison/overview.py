"""The rest of a comparison's answer: the state of the response, and what the models are worth."""

import numpy as np
import pandas as pd

from ecots.comparison.rows import CommonRows
from ecots.comparison.scoring import BASELINE, earning
from ecots.errors import EcotsError
from ecots.models.between_years.levels import Levels, Seasons
from ecots.models.natural import OwnUnits
from ecots.models.scenarios import RECENT_YEARS
from ecots.models.sizes import plain_name
from ecots.models.usual import completed
from ecots.phrases import amount, changed_by, counted, listing, span
from ecots.results.labels import capitalised
from ecots.trends.trend import trend

_COURSES = {"rising": "has risen", "falling": "has fallen", "stable": "has been stable"}


def yearly_levels(common: CommonRows) -> pd.Series:
    """The response's level in each year, on the formula's scale."""
    seasons, text = Seasons(common.record, common.options.season), common.formula.response
    levels = Levels(seasons.table(completed(common.record, text, common.answered)))
    return pd.Series(levels.values + levels.centre, seasons.years)


def _direction(common: CommonRows, variable: str) -> str:
    """As `ecots.trend` gives it, if the response is one column."""
    if (column := common.record.column_called(variable)) is None:
        return ""
    try:
        return trend(
            common.record.take(common.answered, [column]), column, months=common.options.months
        ).direction
    except EcotsError:
        return ""


def state(common: CommonRows) -> str:
    """The response's recent level and its trend, set against its worst or best spell."""
    levels, units = yearly_levels(common).dropna(), OwnUnits.learn(common.formula.response, common.record)
    count = min(RECENT_YEARS, len(levels) // 2)
    typical = units.of(levels.rolling(count).mean().dropna())
    spells = [span(*pair) for pair in zip(levels.index, levels.index[count - 1 :], strict=False)]
    name, direction = capitalised(units.name), _direction(common, units.variable)
    now = f"typically {amount(typical[-1], units.unit)} in {spells[-1]}"
    if direction not in _COURSES:
        return f"{name} was {now}" + ", and shows no clear trend" * (direction == "no clear trend") + "."
    sentence, rose = f"{name} {_COURSES[direction]}: it was {now}", direction == "rising"
    then = int(typical.argmin() if rose else typical.argmax())
    if direction == "stable" or then + count >= len(typical):
        return f"{sentence}."
    change = f"against {amount(typical[then], units.unit)}"
    if units.floor == 0 and typical[then] > 0:
        change = changed_by(typical[-1] / typical[then])
        change += " as" if "times as" in change else " than"
    return f"{sentence}, {change} at its {'lowest' if rose else 'highest'}, in {spells[then]}."


def worth(common: CommonRows, board: pd.DataFrame, winner: str | None) -> str:
    """What the drivers add to a prediction, without the name of a model."""
    if winner is None:
        name = plain_name(common.formula.response)
        return f"The drivers do not clearly help to predict {name} in a year held back as a test."
    gain = board.set_index("model").loc[winner, "gain"]
    usual = "the trend leaves" if common.is_yearly else "trend and season leave"
    return f"In years held back as a test, the drivers explain about {gain:.0%} of what {usual} unexplained."


def on_models(common: CommonRows, board: pd.DataFrame, gains: pd.DataFrame, winner: str | None) -> str:
    rivals = board[board["gain"].notna() & (board["model"] != BASELINE)]
    nothing = "Nothing beats the baseline of trend and season"
    if rivals.empty:
        return f"{nothing}: no other model could be fitted."
    best = rivals[rivals["model"] == winner].iloc[0] if winner else rivals.iloc[0]
    held_out = counted(len(np.unique(common.years[common.rows])), "held-out year")
    saving = (
        f"on {held_out} its drivers cut the squared error in {plain_name(common.formula.response)} by "
        f"{best['gain']:.0%} (95% interval {best['lower']:.0%} to {best['upper']:.0%})"
    )
    if winner is None:
        if best["gain"] <= 0 or best["rmse"] >= board.set_index("model").loc[BASELINE, "rmse"]:
            return f"{nothing}: no driver helps to predict {held_out}."
        doubt = "which could be chance" if best["lower"] <= 0 else "but none of them passes its test"
        return f"{nothing}. The best rival is {best['model']}: {saving}, {doubt}."
    said = [f"{winner} is the best model: {saving}."]
    if len(earners := earning(gains, winner)):
        shares = (f"{row.gain:.0%} from {plain_name(str(row.driver))}" for row in earners.itertuples())
        said.append(
            f"That is {listing(shares)}."
            if len(earners) > 1
            else f"That is mostly from {plain_name(earners['driver'].iloc[0])}."
        )
    if len(close := rivals[(rivals["model"] != winner) & (rivals["behind"] <= 2 * rivals["behind_se"])]):
        said.append(
            f"{listing(close['model'])} {'is' if len(close) == 1 else 'are'} within two standard errors."
        )
    return " ".join(said)
