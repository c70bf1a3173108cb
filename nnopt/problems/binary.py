"""What all problems over two-valued variables share."""

import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.problems.base import Problem, Solution
from nnopt.problems.coefficients import as_numbers, check_size
from nnopt.tables.frames import series_as_dict
from nnopt.tables.labels import Labels, labels_for


class LabeledProblem(Problem):
    """A problem whose solution holds one number for each of `labels`.

    Attributes:
        labels: The variables' names, in the order of a solution.
    """

    labels: Sequence[Hashable]

    @property
    def size(self) -> int:
        """The number of variables."""
        return len(self.labels)

    def variable_names(self) -> Sequence[Hashable]:
        """Return `labels`."""
        return self.labels

    def labeled(self, solution: Solution) -> Any:
        """Return a solution as a dict from each label to its value."""
        return dict(zip(self.labels, solution.tolist(), strict=True))

    @functools.cached_property
    def _fingerprint(self) -> str | None:
        return None

    def fingerprint(self) -> str | None:
        """Return a hash of all that decides the optimum, or None if no catalogue could hold it."""
        return self._fingerprint

    def _value_of_each(self, answer: Any, plural: str) -> Solution:
        """Read a list, a dict or a Series as one number for each variable."""
        if not isinstance(answer, np.ndarray | list):
            labels = variable_labels(self.labels)
            answer = series_as_dict(answer, self.labels)
            if isinstance(answer, Mapping):
                answer = labels.read_values(answer)
        values = as_numbers(f"a solution's {plural}", answer)
        if values.shape != (self.size,):
            found = len(values) if values.ndim == 1 else f"shape {values.shape}"
            raise InputError(f"a solution must hold {self.size:,} {plural}, not {found}")
        return values


class BinaryProblem(LabeledProblem):
    """One variable for each of `labels`, which takes one of the two `values`.

    A subclass sets `labels`, and writes `objective` and, if it has constraints, `violations`.
    """

    values = (0, 1)

    def as_solution(self, answer: Any) -> Solution:
        """Convert an answer to an array of values, in the order of `labels`.

        Args:
            answer: The values in that order, or a dict or a Series by label.

        Raises:
            InputError: A variable is missing or unknown, or has neither of the two values.
        """
        solution = self._value_of_each(answer, "values")
        off, on = self.values
        wrong = np.flatnonzero((solution != off) & (solution != on))
        if len(wrong):
            label, value = self.labels[wrong[0]], solution[wrong[0]]
            raise InputError(f"variable {label!r} must be {off} or {on}, not {value}")
        return solution.astype(np.int64, copy=False)

    def describe(self) -> str:
        """Return the problem's class and its number of variables."""
        return f"{type(self).__name__}, {self.size:,} variables"


def variable_labels(names: Any, size: int | None = None) -> Labels:
    """Check the names of variables. With a `size`, None stands for 0, 1, 2, ..."""
    if size is None:
        labels = Labels(names, noun="variable")
    else:
        labels = labels_for(names, size, "variable", "variables")
    check_size(len(labels))
    return labels
