"""Named instances, where to find their files, and their optima."""

import csv
import difflib
import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnopt.errors import InputError
from nnopt.formats.reading import read
from nnopt.problems.base import Problem
from nnopt.problems.multiflop import MultiFlop

_DOWNLOAD_PATIENCE = 15  # seconds without an answer, so that a machine offline hears so soon

_PACKAGE = Path(__file__).parents[1]
# A wheel has the folder inside the package, and a checkout beside it.
FOLDER = (_PACKAGE if (_PACKAGE / "instances").is_dir() else _PACKAGE.parent) / "instances"

# How to read each kind of instance. Every other kind is a TSPLIB distance rule.
_KINDS: dict[str, dict[str, Any]] = {
    "MAXCUT": {"format": "gset"},
    "QUBO_MAX": {"format": "qbsolv", "maximize": True},
    "CLIQUE": {"format": "clique"},
    "COLORING": {"format": "coloring"},
    "QAP": {"format": "qaplib"},
    "VRPTW": {"metric": "truncated"},  # the rule of the best known values, whatever a file says
    "IP": {"format": "mps"},
}


@dataclass(frozen=True)
class Entry:
    """One row of the catalogue."""

    set: str
    name: str
    file: str
    size: int
    kind: str
    best: float  # an int if it is whole
    proven: bool  # False: `best` is only the best known value
    fingerprint: str  # of the parsed problem
    sha256: str  # of the bytes at `url`
    url: str  # empty for the instances that come with the package

    @property
    def reading(self) -> dict[str, Any]:
        """The arguments with which to `read` its file."""
        return _KINDS.get(self.kind, {"format": "tsplib"})


@functools.cache
def entries() -> tuple[Entry, ...]:
    """Every row of the catalogue."""
    with (FOLDER / "catalogue.csv").open(encoding="utf-8", newline="") as file:
        return tuple(_entry(**row) for row in csv.DictReader(file))


def _entry(size: str, best: str, proven: str, **texts: str) -> Entry:
    value = float(best) if "." in best else int(best)
    return Entry(size=int(size), best=value, proven=proven == "true", **texts)


def entry_named(name: str) -> Entry | None:
    """The entry of this name, in any letter case."""
    return next((entry for entry in entries() if entry.name.lower() == name.lower()), None)


def entry_of(problem: Problem) -> Entry | None:
    """The entry with this problem's content. Only a problem of a listed size is hashed."""
    same_size = _entries_of_size(problem.size)
    fingerprint = problem.fingerprint() if same_size else None
    return next((entry for entry in same_size if entry.fingerprint == fingerprint), None)


@functools.lru_cache
def _entries_of_size(size: int) -> list[Entry]:
    return [entry for entry in entries() if entry.size == size]


def instance(name: str) -> Problem:
    """A problem by its catalogue name.

    Its file comes with the package, or from under the folder NNOPT_DATA, or else from a
    checksummed download into the user's cache.

    Args:
        name: a name that `nnopt instances` lists, in any letter case.

    Returns:
        The problem.

    Raises:
        InputError: if there is no such instance, or its file cannot be had or holds other data.
    """
    entry = entry_named(str(name))
    if entry is None:
        raise InputError(f"no instance is named {name!r}{_suggestion(str(name))}")
    paths = list(local_files(entry)) or [_download(entry)]
    for path in paths:
        problem = read(path, **entry.reading)
        if entry.fingerprint in ("", problem.fingerprint()):
            return problem
    raise InputError(f"this file's data differ from the catalogue's {entry.name}", paths[0])


def file_or_instance(source: str | os.PathLike[str], **options: Any) -> Problem:
    """The file of that name if there is one; else a catalogue instance, or `multiflop:N:K`."""
    name = os.fspath(source)
    entry, is_multiflop = entry_named(name), name.lower().startswith("multiflop")
    if os.path.isfile(name) or (os.path.lexists(name) and not entry):  # noqa: PTH113
        return read(name, **options)
    if not entry and not is_multiflop:
        raise InputError(f"no such file or instance{_suggestion(Path(name).stem)}", name)
    options.pop("partial", None)  # Every stop of these can be served.
    for option, value in options.items():
        if not entry or entry.reading.get(option) != value:
            raise InputError(f"the option {option!r} applies to files, not to {name}")
    if entry:
        return instance(name)
    if sizes := re.fullmatch(r"\w+:(\d{1,18})[:,](\d{1,18})", name):
        return MultiFlop(int(sizes[1]), int(sizes[2]))
    raise InputError("write multiflop:N:K, for K of N neurons on")


def local_files(entry: Entry) -> Iterator[Path]:
    """The files that may hold an instance, without looking in the cache."""
    if not entry.url:
        yield FOLDER / entry.file
    elif data := os.environ.get("NNOPT_DATA"):
        name = Path(entry.file).name
        for folder, subfolders, files in os.walk(Path(data).expanduser(), followlinks=True):
            subfolders.sort()
            yield from (Path(folder, file) for file in (name, f"{name}.gz") if file in files)


def _download(entry: Entry) -> Path:
    """The entry's file in the user's cache, fetched if it is not there yet."""
    import pooch

    target = Path(pooch.os_cache("nnopt"), entry.file)
    try:
        downloader = pooch.HTTPDownloader(timeout=_DOWNLOAD_PATIENCE)
        pooch.retrieve(entry.url, entry.sha256, target.name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = "wrong checksum" if "hash" in str(error) else type(error).__name__
        raise InputError(
            f"cannot download {entry.name} ({cause}); save {entry.url} as {target}, "
            f"or put {target.name} in a folder and set NNOPT_DATA to that folder"
        ) from None
    return target


def _suggestion(name: str) -> str:
    similar = difflib.get_close_matches(name, [entry.name for entry in entries()], 1, cutoff=0.75)
    return f"; did you mean the instance {similar[0]}?" if similar else "; see `nnopt instances`"
