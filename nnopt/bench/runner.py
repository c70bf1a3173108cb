"""Instances x solvers x time limits x seeds, into a table."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from nnopt.bench.trial import Trial, failure
from nnopt.errors import InputError
from nnopt.formats.catalogue import file_or_instance
from nnopt.problems.base import Problem
from nnopt.problems.convert import as_problem

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = [
    *("instance", "size", "solver", "time_limit", "seed"),
    *("objective", "feasible", "gap_percent", "seconds", "stop_reason", "error"),
]
_WARM_UP_SECONDS = 0.05


def run_benchmark(
    instances: Iterable[Any] | Mapping[str, Any],
    solvers: Iterable[Any] | Mapping[str, Any] = ("auto",),
    seeds: Iterable[int] = (0,),
    time_limits: Iterable[float | None] = (None,),
    threads: int = 1,
    shuffle: bool = True,
    on_row: Callable[[dict[str, Any]], object] | None = None,
) -> "pd.DataFrame":
    """Run every combination, one after another, and return a row for each.

    Args:
        instances: catalogue names, paths or problems; or a dict of them, by label.
        solvers: method names, settings objects, dicts of arguments for `solve`, or functions
            `(problem, time_limit, seed) -> solution`; or a dict of them, by label.
        shuffle: whether the solvers get a tour's cities in an order drawn from the seed.
        on_row: called with each row as it is finished.

    `seconds` is wall time without compilation. A run that fails or is infeasible keeps its row,
    with the cause under `error`. Each stage of a method adds columns, such as `ring_gap_percent`.
    """
    import pandas as pd

    labelled_solvers = _labelled(solvers, _solver_label)
    runs = list(itertools.product(time_limits, seeds, labelled_solvers))
    cold = {label for label, solver in labelled_solvers.items() if not callable(solver)}
    rows = []
    for name, source in _labelled(instances, _instance_label).items():
        problem = _load(source)
        for time_limit, seed, label in runs:
            row = {"instance": name, "solver": label, "time_limit": time_limit, "seed": seed}
            if isinstance(problem, InputError):
                row |= failure(problem)
            else:
                solver = labelled_solvers[label]
                if label in cold:  # the modules that a method imports on first use
                    Trial(problem, solver, seed, _WARM_UP_SECONDS, threads, shuffle).run()
                    cold.remove(label)
                row["size"] = problem.size
                row |= Trial(problem, solver, seed, time_limit, threads, shuffle).run()
            rows.append(row)
            if on_row is not None:
                on_row(row)
    columns = list(dict.fromkeys(itertools.chain(_COLUMNS, *rows)))
    numeric = [name for name in columns if name.endswith(("gap_percent", "seconds"))]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(numeric, float))


def _load(source: Any) -> Problem | InputError:
    try:
        is_name = isinstance(source, str | os.PathLike)
        return file_or_instance(source) if is_name else as_problem(source)
    except InputError as error:
        return error


def _labelled(items: Any, label_of: Callable[[Any], str]) -> dict[str, Any]:
    if isinstance(items, Mapping):
        return dict(items)
    labelled: dict[str, Any] = {}
    for item in [items] if isinstance(items, str) or not isinstance(items, Iterable) else items:
        label = label_of(item)
        labelled[f"{label} #{len(labelled) + 1}" if label in labelled else label] = item
    return labelled


def _instance_label(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return getattr(source, "name", None) or type(source).__name__


def _solver_label(solver: Any) -> str:
    if isinstance(solver, Mapping):
        return ", ".join(f"{key}={value}" for key, value in solver.items())
    return getattr(solver, "__name__", None) or str(solver)
