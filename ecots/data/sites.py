"""The one rule for sites: which column names them, and what a blank in it means."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Ints
from ecots.results.notes import Note

# The site of a table that has no site column, and of a row whose site is blank.
ONLY_SITE, BLANK_SITE = "all", "unnamed"


def key(name: str) -> str:
    """A name without its case, spaces or punctuation.

    >>> key("ResultMeasure/MeasureUnitCode") == key("ResultMeasure.MeasureUnitCode ")
    True
    """
    return "".join(filter(str.isalnum, name.casefold()))


def suffixed(stems: str, suffixes: str) -> str:
    """Every stem with every suffix. All three are lists separated by "|"."""
    return "|".join(stem + suffix for stem in stems.split("|") for suffix in suffixes.split("|"))


# Column names, best first. LIKELY_SITE is a pattern for the key of a name that is none of those.
WATER_BODY_NAMES = suffixed(
    "lake|waterbody|reservoir|loch|lough|pond|lagoon|river|gewässer|lac|lago|sjö|järvi", "|name|id|code"
)
SITE_NAMES = "|".join(
    [
        suffixed(
            "site|station|stn|sta|location|monitoring location|monitoring site|monitoring station"
            "|sampling point|sample point|sampling site|sample site|sampling location|sample location"
            "|sampling station|monitoring point|messstelle|messstellen|stations|stasjon|meetpunt|locatie"
            "|paikka|havaintopaikka|asema|provplats|vannlokalitet|estación|estacion|estação|stazione|poste|sitio|sitios|sites",
            "|id|code|no|nr|number|identifier|ref|name|namn|navn|naam|nimi|identificatie|omschrijving",
        ),
        WATER_BODY_NAMES,
    ]
)
LIKELY_SITE = (
    r".*(?:site|station|stn|location|sampl.*point|meetpunt|lokalitet).*"
    r"(?:id|[ck]ode|location|name|navn|namn|no|nr|num|number|identifier)"
    r"|(?:c[oó]?d|id|lb|nom|num).*(?:station|site|sitio|esta[cç]|poste).*"
    r"|.*(?:station|estaci[oó]n|stazion|stasjon)(?:s|es|i|e[rn]?)?|(?:station|estaci[oó]n|stazione)d[ei](?:me|mu|mi|pr).*"
    r"|(?:id|c[oó]d)?(?:p[uo]nto|point|punkt|titik)(?:de)?(?:muestr|coleta|amostr|monitor|prel|prél|mesure|pomiar|samp).*"
)
NAMES_A_REPEAT = re.compile(
    r"rep|dup|comment|note|remark|method|lab(?!el)|analyst|sampler|observer|time|status"
)
_NAMES_A_DEPTH = re.compile(r"layer|depth|stratum")


def site_and_step(sites: Ints, steps: Ints) -> Ints:
    """One number for each pair, which sorts by site and then step. One step earlier is one less."""
    return sites.astype(np.int64) * 2**32 + steps


def is_written_once(named: Bools, codes: Ints) -> bool:
    """Whether each site is written only on the first of its rows, as in a sheet laid out for the eye."""
    written = codes[named]
    repeated = named[1:] & (np.diff(codes) == 0)
    # One name, again and again, may be telling its rows from those of a site with no name.
    is_marker = len(written) > 1 and (written == written[0]).all()
    return bool(named[0] and named.mean() <= 0.5 and not repeated.any() and not is_marker)


def filled_down_note(rows: int) -> Note:
    return Note("filled", "{count} with no site took the site written above.", count=rows, noun="row")


def blank_site_note(rows: int) -> Note:
    return Note("assumed", f'{{count}} with no site are the site "{BLANK_SITE}".', count=rows, noun="row")


def splits_repeats(rows: int, samples: int, labelled_samples: int) -> bool:
    """Whether many rows repeat a sample, and a label tells nearly all of them apart."""
    surplus = rows - samples
    return surplus > rows / 5 and rows - labelled_samples < surplus / 5


def _holds_labels(column: pd.Series) -> bool:
    """A lake level or a river's flow is a measurement, whatever its column is called."""
    is_measured = pd.api.types.is_float_dtype(column) and (column.dropna() % 1).any()
    return bool(column.notna().any() and not is_measured)


def _columns_called(frame: pd.DataFrame, names: Iterable[str]) -> list[str]:
    rank = {key(name): place for place, name in reversed(list(enumerate(names)))}
    found = [name for name in frame.columns if key(name) in rank]
    return sorted(
        (name for name in found if name == "site" or _holds_labels(frame[name])), key=lambda n: rank[key(n)]
    )


def _as_text(column: pd.Series) -> pd.Series:
    whole = column.astype("Int64") if column.dtype.kind == "f" and _holds_labels(column) else column
    return whole.astype("string").str.strip().replace("", None)


def with_sites(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """The table with its sites in `site`, if any column names them, and notes on how they were found."""
    likely = [name for name in frame.columns if re.fullmatch(LIKELY_SITE, key(name))]
    name = next(iter(_columns_called(frame, [*SITE_NAMES.split("|"), *likely])), None)
    if name is None or (key(name) != "site" and frame[name].nunique(dropna=False) < 2):
        return frame, []
    sites, notes = frame[name], []
    if key(name) != "site":
        notes.append(Note("assumed", f'The sites are taken from the column "{name}".'))
    codes, distinct = pd.factorize(sites)
    named = np.append(_as_text(pd.Series(distinct)).notna(), False)[codes]
    if not named.any():
        return frame.drop(columns=name), []
    if blank := int((~named).sum()):
        if is_written_once(named, codes):
            sites = _as_text(sites).ffill()
            notes.append(filled_down_note(blank))
        else:
            sites = _as_text(sites).fillna(BLANK_SITE)
            notes.append(blank_site_note(blank))
    for lake in _columns_called(frame.drop(columns=name), WATER_BODY_NAMES.split("|"))[:1]:
        if frame[lake].groupby(sites, observed=True).nunique().max() > 1:
            sites = _as_text(frame[lake]).fillna("") + " / " + _as_text(sites)
            notes.append(Note("assumed", f'Sites of one name are told apart by the column "{lake}".'))
    return frame.assign(site=sites), notes


def refuse_hidden_sites(frame: pd.DataFrame) -> None:
    """Refuse to average rows of one date that a text column tells apart, as it would sites."""
    samples = len(frame) if "site" in frame else frame["date"].nunique()
    if samples == len(frame):
        return
    for name in frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        is_label = not NAMES_A_REPEAT.search(key(name)) and not _NAMES_A_DEPTH.search(key(name))
        labelled = frame.groupby(["date", name], dropna=False, observed=True).ngroups
        if (
            is_label
            and frame[name].nunique() <= len(frame) / 2
            and splits_repeats(len(frame), samples, labelled)
        ):
            raise EcotsError(
                f'Rows of one date differ in the column "{name}". If it names sites, call it "site". '
                "To average the rows, drop it."
            )
