"""What flags mean, and which of those with no known meaning could change the answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecots.data.calendar import years_of
from ecots.data.sites import key
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Ints
from ecots.phrases import counted, listing
from ecots.reading.files.cells import Column, combinations
from ecots.reading.options import MEANINGS
from ecots.reading.schema.headers import Heading
from ecots.reading.schema.numbers import Kind, is_missing, qualifier_kind
from ecots.reading.selection import codes_of, note_on, per_variable
from ecots.results.notes import Note

_KINDS = {
    "<": Kind.BELOW,
    ">": Kind.ABOVE,
    "ok": Kind.EMPTY,
    "estimated": Kind.ESTIMATE,
    "rejected": Kind.REJECTED,
    "not detected": Kind.UNDETECTED,
}
_ORDINARY = re.compile(
    r"[=i]|ok|good|valid(?:ated)?|approved|accepted|final|historical|preliminary|provisional|routine"
    r"|detect(?:ed)?|false|no"
)
_SAYS_CENSORED = re.compile(r"cens|cen$|nondetect|bdl|below|lessthan|lt$|nd$|halved$")
_DENIES_CENSORED = re.compile(r"(?:un|no[nt])cen")
_TRUE, _FALSE = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")


class UnknownFlagsError(EcotsError):
    """`guesses` gives each code the meaning that its results suggest, for a draft that the user checks."""

    def __init__(self, message: str, guesses: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.guesses = dict(guesses or {})


@dataclass(frozen=True)
class Marks:
    """The codes with no known meaning in one column, on `rows`. A column that `is_flags` is named as such."""

    place: str
    column: str
    is_flags: bool
    # Whether reports are told of codes whose results are like the others.
    is_counted: bool
    rows: Ints
    codes: Column


def interpret(
    heading: Heading, column: Column, published: Mapping[str, str], declared: Mapping[str, str]
) -> tuple[Ints, Column]:
    """What each row's flag says, and the first part of it that is not understood."""
    own = {
        name.partition(":")[2]: meaning
        for name, meaning in declared.items()
        if ":" in name and key(name.partition(":")[0]) in (heading.key, key(heading.text))
    }
    stated = {**declared, **own}
    alone = {text for text in column.texts if len(text) == 1}
    is_denial = bool(_DENIES_CENSORED.search(heading.key))
    is_censoring = bool(_SAYS_CENSORED.search(heading.key)) and not is_denial
    is_yes_or_no = is_censoring or is_denial or "detect" in heading.key

    def kind_of(code: str) -> Kind | None:
        listed = (meaning for meaning, codes in published.items() if re.fullmatch(codes, code))
        if meaning := stated.get(code) or next(listed, ""):
            return _KINDS[meaning]
        if (said := code.casefold()) in _TRUE + _FALSE and is_yes_or_no:
            return Kind.BELOW if (said in _TRUE) == is_censoring else Kind.EMPTY
        if said in ("true", "yes") and (column.each(code.__eq__).mean() > 0.5):
            return Kind.EMPTY
        if re.fullmatch(r"[<>] ?\d[\d.,]*", code):
            return _KINDS[code[0]]
        if code == "R" and {"J", "U"} <= {*column.texts}:  # the EPA's codes for validated results
            return Kind.REJECTED
        if code == "0":  # as a rare code among others, it may mean anything
            filled = column.counts[[not is_missing(text) for text in column.texts]].sum()
            return Kind.EMPTY if 5 * column.each(("0", "0.0").__contains__).sum() >= filled else None
        return qualifier_kind(code) or (Kind.EMPTY if is_missing(code) or _ORDINARY.fullmatch(said) else None)

    def read(text: str) -> tuple[Kind, str]:
        text = text.removesuffix(".0")[:200]
        parts = re.split(r"[:;,| ]+" if len(text) < 12 else r" ?[;,|] ?| (?=[(\[])", text)
        if re.fullmatch("[A-Z]{2,3}", text) and len({*text} - alone) < 2 and {*text} & alone & {"U", "J"}:
            parts = [*text]  # two codes, written as one
        kinds: list[Kind | None] = (
            [whole] if (whole := kind_of(text)) is not None else list(map(kind_of, parts))
        )
        kind = max(filter(None, kinds), default=Kind.EMPTY)
        return kind, parts[kinds.index(None)] if None in kinds and kind <= Kind.ESTIMATE else ""

    kinds, unknown = np.array([read(text) for text in column.texts], dtype=object).T
    numbers, codes = pd.factorize(unknown)
    return kinds.astype(np.int8)[column.codes], Column(numbers[column.codes], codes)


def _standing(results: pd.DataFrame, rows: Ints, codes: Ints) -> pd.DataFrame:
    """How each marked result stands among those of its site and variable that lack its code.

    `place` is the share of them that lie below it: within its year if that has enough, so that a trend does
    not single out a code that came in later. `piled` says that its value is common with the code and rare
    without. `far` says that it lies beyond them all, and ten quartile ranges from the middle.
    """
    values, series = results["value"], combinations(codes_of(results, "site", "variable"))[0]

    def counts(groups: Ints) -> tuple[Ints, Ints]:
        """For each marked result: how many of its group have its code, and how many have not."""
        own = combinations([codes, groups[rows]])[0]
        return np.bincount(own)[own], np.bincount(groups)[groups[rows]] - np.bincount(own)[own]

    years = years_of(results["date"].to_numpy())
    by_year = combinations([series, years])[0]
    spells = combinations([series, np.where(np.bincount(by_year)[by_year] >= 6, years, 0)])[0]
    below = values.groupby(spells).rank().to_numpy()[rows]
    below = below - values.iloc[rows].groupby([codes, spells[rows]]).rank().to_numpy()
    (size, others), near = counts(series), counts(spells)[1]
    same, equal = counts(combinations([series, *codes_of(results, "value")])[0])
    place = below / np.where(near >= 3, near, np.nan)
    low, middle, high = (
        values.groupby(series).quantile(np.arange(1, 4) / 4).unstack().to_numpy()[series[rows]].T
    )
    is_far = (np.abs(values.to_numpy()[rows] - middle) > 10 * (high - low)) & (high > low) & (others >= 5)
    # Measured results are often rounded to the limit as well.
    is_floor = ((values == values.groupby(series).transform("min")) & (values > 0)).to_numpy()[rows]
    standing = {
        "place": place,
        "starts_spell": (np.diff(rows, prepend=-2) != 1) | (np.diff(codes, prepend=-1) != 0),
        "is_negative": values.to_numpy()[rows] < 0,
        "piled": (same > 1)
        & (same / size >= np.maximum(0.3, np.where(is_floor, 1.8, 4) * equal / np.maximum(others, 1))),
        "far": is_far & np.isin(place, (0, 1)),
    }
    return pd.DataFrame(standing)[near >= 3]


def _suggestion(standing: pd.DataFrame, is_flag: bool, is_usual: bool) -> tuple[str, str] | None:
    """How a code's results differ from the others, if they plainly do, and the meaning that it suggests."""
    count, place, is_piled = len(standing), standing["place"].median(), standing["piled"].mean() >= 0.5
    if is_piled and count >= (2 if is_flag and place in (0, 1) else 5):
        if place <= 0.3 or (place >= 0.9 and not is_usual):
            end = "bottom" if place <= 0.3 else "top"
            return f"pile up at the {end} of the range", "<" if end == "bottom" else ">"
        if is_flag and not is_usual and standing["piled"].mean() >= 0.9:
            return "nearly all have one value", "rejected"
    if not is_flag or is_usual or standing["is_negative"].mean() > 0.9:  # a code may give the minus sign
        return None
    if standing["far"].mean() >= 0.5:
        return "lie far from the others", "rejected"
    # The mean place of results that are like the others has the variance 1 / (12 count). Results in
    # one spell, as under ice, are alike, and count as about two.
    count = min(count, 2 * standing["starts_spell"].sum())
    if abs(standing["place"].mean() - 0.5) * np.sqrt(12 * count) > 3.3 and not 0.1 < place < 1:
        return ("are the lowest", "<") if place < 0.5 else ("are the highest", "estimated")
    return None


def judge_unknown(
    results: pd.DataFrame, kept: Bools, marks: Sequence[Marks], *, may_stop: bool
) -> list[Note]:
    """Stop if the results with an unknown code differ from the others; otherwise count them."""
    if not marks:
        return []
    measured = kept & (results["kind"] <= Kind.ESTIMATE).to_numpy()
    numbers, variables = np.cumsum(measured) - 1, results["variable"].cat.codes.to_numpy()[measured]
    results = results.loc[measured, ["site", "variable", "date", "value"]]
    harmless: dict[str, Counter[str]] = defaultdict(Counter)
    faults, guesses = [], dict[str, str]()
    for each in marks:
        rows, codes = numbers[each.rows[measured[each.rows]]], each.codes.take(measured[each.rows])
        if not len(rows):
            continue
        concerned = np.isin(variables, np.unique(variables[rows]))
        standing = _standing(results[concerned], (np.cumsum(concerned) - 1)[rows], codes.codes)
        found = {}
        by_code = dict(list(standing.groupby(codes.codes[standing.index])))
        for number, (code, count) in enumerate(zip(codes.texts, codes.counts.tolist(), strict=True)):
            # A remark such as "algal bloom" describes a result. Only a pile shows it to be a limit.
            is_flag = each.is_flags and " " not in code
            is_usual = 2 * count > concerned.sum()
            if (
                may_stop
                and number in by_code
                and (suggestion := _suggestion(by_code[number], is_flag, is_usual))
            ):
                found[code] = (
                    f'in "{each.column}" the {counted(count, "result")} marked "{code}" ',
                    *suggestion,
                )
            elif each.is_counted and not (is_usual and " " in code):
                for name, times in per_variable(results, rows[codes.codes == number]):
                    harmless[name][code] += int(times)
        has_lowest = any(meaning == "<" for _, _, meaning in found.values())
        for code, (subject, fault, meaning) in found.items():
            if not (has_lowest and meaning == "estimated"):  # beside non-detects, the rest are the highest
                faults.append(subject + fault)
                guesses.setdefault(code, meaning)
    if faults:
        pairs = " ".join(f'"{code}={meaning}"' for code, meaning in guesses.items())
        raise UnknownFlagsError(
            f"{marks[0].place} has codes with no known meaning: {listing(faults, most=6)}. Say what each "
            f"means with flags, as in --flags {pairs}. The meanings are {listing(MEANINGS)}.",
            guesses,
        )
    notes = []
    for name, counts in harmless.items():
        listed = listing((f'"{code[:30]}"' for code, _ in counts.most_common()), most=4)
        fate = f"used although flagged {listed}, with no known meaning. Give it with flags"
        notes.append(note_on(name, "flagged", counts.total(), fate))
    return notes
