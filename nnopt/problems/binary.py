"""What all problems over two-valued variables share."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.problems.base import Problem, Solution
from nnopt.problems.coefficients import as_numbers, check_size
from nnopt.tables.frames import series_as_dict


class BinaryProblem(Problem):
    """One variable for each of `labels`, which takes one of the two `values`."""

    values = (0, 1)
    labels: Sequence[Hashable]

    @property
    def size(self) -> int:
        return len(self.labels)

    def as_solution(self, answer: Any) -> Solution:
        """Takes the values in the order of `labels`, or a dict by label."""
        if isinstance(answer := series_as_dict(answer), Mapping):
            answer = in_label_order(answer, self.labels)
        solution = as_numbers("a solution's values", answer)
        if solution.shape != (self.size,):
            found = len(solution) if solution.ndim == 1 else f"shape {solution.shape}"
            raise InputError(f"a solution must hold {self.size:,} values, not {found}")
        off, on = self.values
        for place in np.flatnonzero((solution != off) & (solution != on))[:1]:
            label, value = self.labels[place], solution[place]
            raise InputError(f"variable {label!r} must be {off} or {on}, not {value}")
        return solution.astype(np.int64, copy=False)

    def variable_names(self) -> Sequence[Hashable]:
        return self.labels

    def labeled(self, solution: Solution) -> Any:
        return dict(zip(self.labels, solution.tolist(), strict=True))

    def describe(self) -> str:
        return f"{type(self).__name__}, {self.size:,} variables"


def as_labels(labels: Any, size: int | None = None) -> Sequence[Hashable]:
    """Distinct names for `size` variables. None stands for 0, 1, 2, ..."""
    if labels is None and size is not None:
        labels = range(size)
    if not isinstance(labels, range):
        try:
            labels = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
            distinct = len(set(labels))
        except TypeError:
            raise InputError("labels must be a list of hashable names") from None
        if distinct < len(labels):
            raise InputError("labels must all differ")
    if size is not None and len(labels) != size:
        raise InputError(f"{size:,} variables need as many labels, not {len(labels):,}")
    check_size(len(labels))
    return labels


def in_label_order(answer: Mapping[Any, Any], labels: Sequence[Hashable]) -> list[Any]:
    for label in labels:
        if label not in answer:
            raise InputError(f"the solution has no value for {label!r}")
    if len(answer) > len(labels):
        known = set(labels)
        raise InputError(f"there is no variable {next(k for k in answer if k not in known)!r}")
    return [answer[label] for label in labels]
