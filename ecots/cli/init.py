"""ecots init"""

import os
import re
import sys
from dataclasses import replace
from pathlib import Path

from ecots.cli.reading import Reading, load
from ecots.errors import EcotsError
from ecots.reading.options import ReadOptions


def init(files: list[Path], /, *, out: Path | None = None, reading: Reading = ReadOptions()) -> None:
    """Draft a commented review.toml from a data file. It runs as it is.

    Parameters
    ----------
    files
        The samples.
    out
        Write to this new file, with paths taken from its folder, instead of printing.
    """
    from ecots.reading.flags import UnknownFlagsError
    from ecots.reports.folder import write_file
    from ecots.reviews.draft import draft_config

    if out is not None and os.path.lexists(out):
        raise EcotsError(f"{out} already exists, and a draft would lose what is in it. Choose another name.")
    guessed: dict[str, str] = {}
    while True:
        try:
            rules = (*reading.flags, *map("=".join, guessed.items()))
            samples = load(files, replace(reading, flags=rules))
            break
        except UnknownFlagsError as error:
            if error.guesses.keys() <= guessed.keys():
                raise
            guessed |= error.guesses
            print(f"{error} The draft has those guesses: check them.", file=sys.stderr)
    if out is None:
        print(_for_console(draft_config(samples, [file.as_posix() for file in files], guessed)), end="")
        return
    paths = [
        file if file.is_absolute() else Path(os.path.relpath(file.resolve(), out.resolve().parent))
        for file in files
    ]
    write_file(out, draft_config(samples, [path.as_posix() for path in paths], guessed).encode())
    print(f"The draft is {out}")


def _for_console(toml: str) -> str:
    """TOML's escapes survive any encoding, and a Windows shell that saves the text in yet another."""
    if sys.platform != "win32" and (sys.stdout.encoding or "").lower() in ("utf-8", "utf8"):
        return toml

    def escape(letter: re.Match[str]) -> str:
        return f"\\u{code:04x}" if (code := ord(letter[0])) < 0x10000 else f"\\U{code:08x}"

    return re.sub(r"[^\x00-\x7f]", escape, toml)
