"""Writing output so that nothing is left half-written and no file of the user's is lost."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock

from ecots.errors import EcotsError
from ecots.processes import terminable, uninterrupted

# The source, then the hash and name of each file last written here: how ours are told from any others.
_MANIFEST = ".ecots-files"
_LOCK, _SCRATCH = ".ecots-lock", ".ecots-" + "[0-9a-f]" * 32
RESULTS_FILE, REVIEW_FORMAT = "results.json", "ecots-review"
# A report in a single file ends with digests of its analysis and of its own content.
_SEAL = re.compile(rb"<!-- ecots ([0-9a-f]{16}) ([0-9a-f]{16}) -->")
_SEAL_LENGTH = 48
SINGLE_FILES = {".html": "html", ".htm": "html", ".docx": "word", ".xlsx": "excel"}


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def source_of(inputs: Iterable[Path], folder: Path) -> str:
    """A digest of where the files lie, as seen from the output's folder; empty if they are pipes, or none.

    It stays the same when a file grows, and when data and output are moved together.
    """
    home = folder.resolve()
    files = [path.expanduser().resolve() for path in inputs]
    places = sorted(os.path.relpath(path, home) if path.drive == home.drive else str(path) for path in files)
    return digest_of(os.fsencode("\0".join(places))) if files and all(map(Path.is_file, files)) else ""


@contextmanager
def _plain_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EcotsError(
            f"Cannot write to {target}: {error.strerror}. Choose another place, or close what is using it."
        ) from None


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A folder for unfinished files. One from `tempfile` would pass its private permissions on to them.

    Runs take turns, so any other such folder was left by one that was killed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    scratch = folder / f".ecots-{uuid4().hex}"
    with terminable(), FileLock(folder / _LOCK):
        try:
            for left in folder.glob(_SCRATCH):
                if (left / "old").is_dir():  # it was killed with the earlier output half replaced
                    (left / "old").rename(_spare_name(folder / "earlier"))
                shutil.rmtree(left, ignore_errors=True)
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            if os.name == "posix":  # filelock removes it on Windows, and here notices that it has gone
                (folder / _LOCK).unlink(missing_ok=True)


def check_destination(path: Path, review_year: int | None = None) -> None:
    """Refuse, before the work is done, a place that cannot be written or that holds something to be left be.

    That is a file that ecots did not write, or a review other than the one of `review_year`.
    """
    is_file = path.suffix.lower() in SINGLE_FILES and review_year is None
    folder = path.parent if is_file else path
    with _plain_errors(path):
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        (trial := nearest / f".ecots-trial-{uuid4().hex}").mkdir()
        trial.rmdir()
        if is_file and path.exists() and not _is_report(path.read_bytes()):
            raise EcotsError(f"{path} exists, and is not a report as ecots wrote it. Choose another name.")
        stored = _stored(folder / RESULTS_FILE)
    # A review's own page has no seal, so a single file cannot replace it either.
    if not is_file and stored.get("format") == REVIEW_FORMAT and stored.get("year") != review_year:
        raise EcotsError(f"{path} holds the review of {stored.get('year')}. Choose another folder.")


def _is_report(content: bytes) -> bool:
    """Whether a file has a seal, or is a page from version 0.1.0, which had none."""
    is_old = b"<caption>Inputs, settings and software</caption>" in content and b"<details" not in content
    return bool(_SEAL.fullmatch(content[-_SEAL_LENGTH:])) or is_old


def _without_answers(entry: dict[str, Any]) -> dict[str, Any]:
    """They are most of a large review, and no part of what tells it from another."""
    return {key: value for key, value in entry.items() if key not in ("answers", "outlook")}


def _stored(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes(), object_hook=_without_answers)
    except (OSError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def _analysis(path: Path) -> object:
    """What tells one analysis from another in a results.json. A review may be rerun with other settings."""
    stored = _stored(path)
    if stored.get("format") != REVIEW_FORMAT:
        return stored.get("format"), stored.get("analysis")
    series = stored.get("series", ())
    return stored.get("title"), stored.get("year"), {each.get("site_label") for each in series}


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or none."""
    done: list[tuple[Path, Path]] = []
    with uninterrupted():
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
                done.append((source, target))
        except OSError:
            for source, target in reversed(done):
                target.replace(source)
            raise


def _unedited(folder: Path, manifest: Iterable[str]) -> set[str]:
    """The files of the last run that are still exactly as they were written."""
    entries = [(line[:64], line[66:]) for line in manifest]
    return {
        name
        for digest, name in entries
        if (folder / name).is_file()
        and (folder / name).resolve().is_relative_to(folder.resolve())
        and file_hash(folder / name) == digest
    }


def _spare_name(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}.kept-{n}{path.suffix}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]], source: str = "") -> list[Path]:
    """Write (relative name, content) pairs, once all are on disk, and return whatever was kept aside.

    The unedited output of the same analysis and `source` is replaced, and any other moves whole into the
    folder earlier.kept-1. A file in the way that was edited, or that is not ours, becomes NAME.kept-1.EXT.
    """
    with _plain_errors(folder), _staging(folder) as scratch:
        staged, digests = {_MANIFEST: scratch / _MANIFEST}, {}
        for name, content in files:
            staged[name], digests[name] = scratch / f"new-{len(staged)}", digest_of(content)
            staged[name].write_bytes(content)
            del content  # or it would be held while the next is made
        lines = [f"{digest}  {name}" for name, digest in digests.items()]
        staged[_MANIFEST].write_text("\n".join([f"# {source}", *lines, ""]), "utf-8")

        manifest = folder / _MANIFEST
        earlier = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
        ours = _unedited(folder, earlier)
        results = staged.get(RESULTS_FILE, scratch / RESULTS_FILE)
        is_other = ours and (
            earlier[0] != f"# {source}" or _analysis(folder / RESULTS_FILE) != _analysis(results)
        )
        kept = [_spare_name(folder / "earlier")] if is_other and earlier[1:] != lines else []
        shelf = kept[0] if kept else scratch / "old"
        moves = [(folder / name, shelf / name) for name in [*sorted(ours), _MANIFEST] if ours]
        for name, digest in digests.items():
            path = folder / name
            if name not in ours and path.exists() and (path.is_dir() or file_hash(path) != digest):
                kept.append(_spare_name(path))
                moves.append((path, kept[-1]))
        _move_all(moves + [(new, folder / name) for name, new in staged.items()])
    return kept


def _sealed(content: bytes, analysis: str) -> bytes:
    """In a Word or Excel file, which is a zip archive, the seal is the archive's comment."""
    if content.startswith(b"PK"):
        content = content[:-2] + _SEAL_LENGTH.to_bytes(2, "little")
    return content + _seal_of(content, analysis)


def _seal_of(content: bytes, analysis: str) -> bytes:
    return f"<!-- ecots {analysis} {digest_of(content)[:16]} -->".encode()


def write_file(path: Path, content: bytes, analysis: str = "") -> list[Path]:
    """Write one file in a single step, and return whatever was kept aside.

    A different file in the way becomes NAME.kept-1.EXT, unless it is an unedited one of the same `analysis`.
    """
    content = _sealed(content, analysis) if analysis else content
    with _plain_errors(path), _staging(path.parent) as scratch:
        old = path.read_bytes() if path.exists() else content
        is_same = old == content or old[-_SEAL_LENGTH:] == _seal_of(old[:-_SEAL_LENGTH], analysis)
        kept = [] if is_same else [_spare_name(path)]
        (scratch / "new").write_bytes(content)
        _move_all([*((path, spare) for spare in kept), (scratch / "new", path)])
    return kept
