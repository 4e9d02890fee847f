"""Reading review.toml, with errors that name the key."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ecots import __version__
from ecots.errors import EcotsError, suggest
from ecots.reading.files.delimited import decoded
from ecots.reviews.config import FORMAT_VERSION, Config

_LARGEST_FILE = 20_000_000
_PLAIN_WORDS = {
    "missing": "this is needed, but is not there.",
    "tuple_type": "this should be a list in square brackets, or for a table, [[double brackets]].",
    "model_type": "this should be a table of keys, under a heading in square brackets.",
    "dict_type": "this should be a table of keys, under a heading in square brackets.",
}


def load_config(path: Path) -> Config:
    """The settings in a file, checked as far as they can be without the data."""
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise EcotsError(f"{path} is too large to be a review's settings.")
        raw = path.read_bytes()
    except OSError as error:
        raise EcotsError(f"{path} cannot be read: {error.strerror}. `ecots init` drafts one.") from None
    # A Windows shell saves `ecots init > review.toml` as UTF-16, and an old editor as cp1252.
    text, _ = decoded(raw)
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise EcotsError(
            f"{path} is not valid TOML: {error}. Put text in quotes, and a Windows path in single quotes."
        ) from None
    refuse_newer(path, content.get("format_version"), FORMAT_VERSION)
    try:
        config = Config.model_validate(content)
        _check_references(config)
    except ValidationError as error:
        raise EcotsError(f"{path}, {explain(error)}") from None
    except EcotsError as error:
        raise EcotsError(f"{path}, {error}") from None
    return config


def refuse_newer(path: Path, version: object, newest: int) -> None:
    if isinstance(version, int) and version > newest:
        raise EcotsError(
            f"{path} has format version {version}, but ecots {__version__} reads up to version {newest}. "
            "Upgrade ecots to open it."
        )


def explain(error: ValidationError) -> str:
    """The first thing that pydantic found wrong, as "place: what"."""
    first = error.errors()[0]
    parts = [part for part in first["loc"] if part != "options"]
    place = "".join(f" (no. {part + 1})" if isinstance(part, int) else f".{part}" for part in parts)
    if first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    else:
        general = f"{first['msg'].replace('Input', 'this')}, not {str(first['input'])[:60]!r}."
        problem = _PLAIN_WORDS.get(first["type"], general)
    return f"{place.lstrip('.') or 'top level'}: {problem}"


def check_known(place: str, name: str, known: Collection[str], kind: str) -> None:
    """Refuse a name that refers to nothing."""
    if name not in known:
        raise EcotsError(
            f'{place}: there is no {kind} "{name}". {suggest(name, known) if known else ""}'.strip()
        )


def _check_references(config: Config) -> None:
    for name, variable in config.variables.items():
        seasons = {
            "season": variable.season,
            "status.season": variable.status.season,
            "bloom_season": variable.bloom_season,
        }
        for key, season in seasons.items():
            if season is not None:
                check_known(f"variables.{name}.{key}", season, config.seasons, "entry in [seasons] called")
    for name, site in config.sites.items():
        for key, limits in site.limits.items():
            check_known(f"sites.{name}.limits", key, config.variables, "entry in [variables] called")
            classes = len(config.variables[key].status.classes)
            if limits and len(limits) + 1 != classes:
                raise EcotsError(
                    f"sites.{name}.limits.{key}: these limits need {len(limits) + 1} classes, but "
                    f"variables.{key}.status has {classes}."
                )
    for name, variable in config.variables.items():
        by_site = any(name in site.limits for site in config.sites.values())
        if variable.status.classes and not variable.status.limits and not by_site:
            raise EcotsError(f"variables.{name}.status: the classes have no limits, here or for any site.")
    if any(study.needs_weather for study in config.studies) and not config.weather:
        raise EcotsError("weather: a window search needs a [weather] table with the path of a daily file.")


def flat_settings(config: Config, *, defaults: bool = True) -> dict[str, Any]:
    """Every setting that has a value, under a dotted key; or only those that differ from their defaults."""
    flat: dict[str, Any] = {}

    def add(key: str, value: Any) -> None:
        if isinstance(value, Mapping):
            for name, item in value.items():
                add(key if name == "options" else f"{key}.{name}", item)
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            add(key, value[0] if key == ".weather" and len(value) == 1 else dict(enumerate(value, start=1)))
        elif key.startswith((".data.", ".weather.")) and key.endswith(".path"):
            # Folders differ between machines, and are no business of a published report.
            flat[key[1:]] = [Path(path).name for path in value]
        elif value not in (None, [], ""):
            flat[key[1:]] = value

    add("", config.model_dump(mode="json", exclude_defaults=not defaults))
    return flat
