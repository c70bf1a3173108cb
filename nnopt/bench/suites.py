"""Which instances a benchmark runs on."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from nnopt.bench.identity import digest, short_hash
from nnopt.errors import InputError
from nnopt.formats.catalogue import Entry, entries, entry_named, file_or_instance
from nnopt.problems.base import Problem
from nnopt.problems.convert import as_problem
from nnopt.problems.tour.problem import TSP


def _is_in_set(name: str, entry: Entry) -> bool:
    return entry.set == name


SUITES: dict[str, Callable[[Entry], bool]] = {
    "bundled": lambda entry: entry.set == "nnopt",
    "tsplib": lambda entry: entry.set == "tsplib" and not entry.file.endswith(".atsp"),
    "tsplib-euclidean": lambda entry: entry.set == "tsplib" and entry.kind == "EUC_2D",
    "atsp": lambda entry: entry.set == "tsplib" and entry.file.endswith(".atsp"),
    "gset": lambda entry: entry.set == "gset",
    "qubo": lambda entry: entry.set == "qubo",
    "clique": lambda entry: entry.kind == "CLIQUE",
    "coloring": lambda entry: entry.kind == "COLORING",
    "qaplib": lambda entry: entry.set == "qaplib",
    **{name: partial(_is_in_set, name) for name in ("cvrp", "vrptw", "sop", "hcp", "miplib")},
    "cvrp-x": lambda entry: entry.set == "cvrp" and entry.name.startswith("X-"),
    "solomon": lambda entry: entry.set == "vrptw" and entry.file.endswith(".txt"),
}

Sizes = tuple[int | None, int | None]


@dataclass(frozen=True)
class Case:
    """An instance or the error of reading it, with the user's value to measure gaps from."""

    problem: Problem | InputError
    reference: float | None = None

    @cached_property
    def content(self) -> str:
        """A hash of all that decides the instance's answers, which its name does not."""
        return short_hash(digest(self.problem).encode())


def suite(name: str) -> list[str]:
    """List the instances of a suite.

    Args:
        name: such as "bundled", "tsplib" or "qaplib".

    Returns:
        Their catalogue names, smallest first.

    Raises:
        InputError: if there is no such suite.
    """
    if name not in SUITES:
        raise InputError(f"no suite is named {name!r}; choose from {', '.join(SUITES)}")
    return [entry.name for entry in sorted(filter(SUITES[name], entries()), key=lambda e: e.size)]


def load_cases(instances: Any, sizes: Sizes | None, references: Any) -> dict[str, Case]:
    """Return each instance by its label. A catalogue instance of another size is not read."""
    low, high = _checked_sizes(sizes)
    sources = _sources(instances)
    known = _references(references, list(sources))
    cases = {}
    for label, source in sources.items():
        entry = entry_named(source) if _is_name(source) else None
        if entry is None or low <= entry.size <= high:
            problem = _load(source)
            if isinstance(problem, InputError) or low <= problem.size <= high:
                cases[label] = Case(problem, known.get(label))
    if not cases:
        raise InputError("there is no instance to run" + (" of these sizes" if sources else ""))
    return cases


def labelled(items: Any, label_of: Callable[[Any], str]) -> dict[str, Any]:
    """Return the items by label. A dict has its own, and a repeated label gets a number."""
    if isinstance(items, Mapping):
        return {str(label): item for label, item in items.items()}
    found: dict[str, Any] = {}
    for item in listed(items):
        label = label_of(item)
        found[f"{label} #{len(found) + 1}" if label in found else label] = item
    return found


def listed(items: Any) -> list[Any]:
    """Return an argument that is one item or several as a list."""
    return [items] if isinstance(items, str) or not isinstance(items, Iterable) else list(items)


def by_label(values: Any, labels: list[str], what: str) -> dict[str, Any]:
    """Return values by label, whether they come as a dict or in the instances' order."""
    if hasattr(values, "items") and all(isinstance(key, str) for key, _ in values.items()):
        return dict(values.items())
    values = listed(values)
    if len(values) != len(labels):
        raise InputError(f"there are {len(values):,} {what} for {len(labels):,} instances")
    return dict(zip(labels, values, strict=True))


def _is_name(source: Any) -> bool:
    """Return whether this is text that names no file. `Path` would raise on very long text."""
    return isinstance(source, str) and not os.path.isfile(source)  # noqa: PTH113


def _sources(instances: Any) -> dict[str, Any]:
    if isinstance(instances, Mapping):
        return labelled(instances, str)
    if getattr(instances, "ndim", 1) > 1:
        return dict(_batch("", instances))
    found = labelled(list(_expanded(listed(instances))), lambda pair: pair[0])
    return {label: source for label, (_, source) in found.items()}


def _batch(name: str, points: Any) -> Iterator[tuple[str, Any]]:
    if len(points.shape) != 3:
        cause = f"a batch has the shape (instances, cities, 2), not {points.shape}"
        raise InputError(cause, name or None)
    return ((f"{name}#{number}", cities) for number, cities in enumerate(np.asarray(points)))


def _expanded(sources: list[Any]) -> Iterator[tuple[str, Any]]:
    """Yield labels and instances, with each suite and .npy file replaced by its members."""
    seen: set[str] = set()
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            yield getattr(source, "name", None) or type(source).__name__, source
        elif (name := os.fspath(source)).lower().endswith(".npy"):
            try:
                points = np.load(name, mmap_mode="r")
            except (OSError, ValueError, EOFError) as error:
                cause = getattr(error, "strerror", None) or "it holds no array of numbers"
                raise InputError(f"cannot be read: {cause}", name) from None
            yield from _batch(name, points)
        else:
            members = suite(name) if _is_name(source) and name in SUITES else [name]
            yield from ((member, member) for member in members if member not in seen)
            seen.update(members)


def _load(source: Any) -> Problem | InputError:
    try:
        if isinstance(source, np.ndarray):
            return TSP.from_points(source)
        is_name = isinstance(source, str | os.PathLike)
        return file_or_instance(source) if is_name else as_problem(source)
    except InputError as error:
        return error


def _checked_sizes(sizes: Any) -> tuple[float, float]:
    try:
        low, high = sizes or (None, None)
        return float(low or 0), float("inf" if high is None else high)
    except (TypeError, ValueError):
        raise InputError(f"sizes must be a pair (smallest, largest), not {sizes!r}") from None


def _references(references: Any, labels: list[str]) -> dict[str, float]:
    if references is None:
        return {}
    known = by_label(references, labels, "references")
    for label, value in known.items():
        if label not in labels:
            raise InputError(f"there is a reference for {label!r}, which is no instance here")
        try:
            known[label] = float(value)
        except (TypeError, ValueError):
            known[label] = np.nan
        if not np.isfinite(known[label]) or known[label] == 0:
            raise InputError(f"the reference for {label} must be a number other than 0: {value!r}")
    return known
