"""Writing output so that nothing is left half-written and no file of the user's is lost."""

import hashlib
import os
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ecots.errors import EcotsError
from ecots.reports.provenance import file_hash

# The hash and name of each file last written here: how ours are told from the user's.
_MANIFEST = ".ecots-files"


@contextmanager
def _plain_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EcotsError(
            f"Cannot write to {target}: {error.strerror}. Choose another place, or close what is using it."
        ) from None


def is_page(path: Path) -> bool:
    """Whether an output path names one HTML page, as opposed to a folder."""
    return path.suffix.lower() in (".html", ".htm")


def check_writable(folder: Path) -> None:
    """Refuse a folder that could not be made or written to, without creating it."""
    with _plain_errors(folder):
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryDirectory(dir=nearest, prefix=".ecots-").cleanup()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and termination until the block ends."""
    held: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {stop: signal.signal(stop, lambda number, _: held.append(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        for number in held:
            signal.raise_signal(number)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or none."""
    done: list[tuple[Path, Path]] = []
    with _uninterrupted():
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
                done.append((source, target))
        except OSError:
            for source, target in reversed(done):
                target.replace(source)
            raise


def _unedited(folder: Path) -> set[str]:
    """The files of the last run that are still exactly as they were written."""
    manifest = folder / _MANIFEST
    lines = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
    entries = [(line[:64], line[66:]) for line in lines]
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


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Replace the earlier output with (relative name, content) pairs, once all of them are on disk.

    A file in the way that was edited, or that ecots did not write, is kept beside the new one as
    NAME.kept-1.EXT. Unedited files of the last run that this one does not write are removed.
    """
    with _plain_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".ecots-") as scratch:
            staged: dict[str, Path] = {}
            digests = {}
            for name, content in files:
                staged[name] = Path(scratch, f"new-{len(staged)}")
                staged[name].write_bytes(content)
                digests[name] = hashlib.sha256(content).hexdigest()
            staged[_MANIFEST] = Path(scratch, _MANIFEST)
            staged[_MANIFEST].write_text("".join(f"{d}  {name}\n" for name, d in digests.items()), "utf-8")

            ours = _unedited(folder)
            moves = [(folder / name, Path(scratch, f"old-{n}")) for n, name in enumerate(sorted(ours))]
            for name, digest in digests.items():
                path = folder / name
                if name not in ours and path.exists() and (path.is_dir() or file_hash(path) != digest):
                    moves.append((path, _spare_name(path)))
            _move_all(moves + [(source, folder / name) for name, source in staged.items()])


def write_file(path: Path, content: bytes) -> None:
    """Replace one named file in a single step."""
    with _plain_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".ecots-") as scratch:
            Path(scratch, "new").write_bytes(content)
            Path(scratch, "new").replace(path)
