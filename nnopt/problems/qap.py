"""The quadratic assignment problem."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.errors import InputError
from nnopt.problems.base import Problem, Solution, Violation
from nnopt.problems.binary import as_labels, in_label_order
from nnopt.problems.coefficients import as_matrix, as_numbers, index_of
from nnopt.problems.tsp_violations import _named as named_violation
from nnopt.tables.frames import series_as_dict
from nnopt.tables.labels import join_by_name
from nnopt.tables.table import is_data_frame

MAX_FACILITIES = 5000


class QAP(Problem):
    """Give each facility a location of its own, for the least sum of flow times distance.

    A solution p holds each facility's location, from 0, and costs the sum of
    `flow[i, j] * distance[p[i], p[j]]` over all i and j. A DataFrame's index gives the names,
    unless `facilities` or `locations` do.

    >>> QAP([[0, 3], [1, 0]], [[0, 2], [5, 0]]).objective(np.array([1, 0]))
    17
    """

    objective_name = "cost"

    def __init__(
        self, flow: Any, distance: Any, *, facilities: Any = None, locations: Any = None
    ) -> None:
        self.flow, self.facilities = _named_matrix("the flows", flow, facilities)
        self.distance, self.locations = _named_matrix("the distances", distance, locations)
        if len(self.flow) != len(self.distance):
            raise InputError(
                f"there are {len(self.flow):,} facilities but {len(self.distance):,} locations; "
                "for spare locations, add facilities without flow"
            )
        self.integral = self.flow.dtype.kind == self.distance.dtype.kind == "i"
        if self.integral and abs(self.flow).sum(dtype=float) * abs(self.distance).max() > 2.0**62:
            raise InputError("a cost could pass 2^62; give the flows as floats")

    @property
    def size(self) -> int:
        return len(self.flow)

    def as_solution(self, answer: Any) -> Solution:
        """Takes each facility's location by position, or a dict from facility to location."""
        if isinstance(answer := series_as_dict(answer), Mapping):
            index, names = index_of(self.locations), in_label_order(answer, self.facilities)
            for name in names:
                if not isinstance(name, Hashable) or name not in index:
                    raise InputError(f"there is no location {name!r}")
            answer = [index[name] for name in names]
        places = as_numbers("an assignment's locations", answer)
        if places.shape != (self.size,):
            found = len(places) if places.ndim == 1 else f"shape {places.shape}"
            raise InputError(f"an assignment must hold {self.size:,} locations, not {found}")
        for place in places[~np.isin(places, np.arange(self.size))][:1]:
            raise InputError(f"locations are positions from 0 to {self.size - 1}, not {place}")
        return places.astype(np.int64, copy=False)

    def objective(self, solution: Solution) -> float:
        return (self.flow * self.distance[solution][:, solution]).sum().item()

    def violations(self, solution: Solution) -> list[Violation]:
        def show(place: int) -> str:
            return str(self.locations[place])

        guests = np.bincount(solution, minlength=self.size)
        return [
            *named_violation("shared location", np.flatnonzero(guests > 1), show),
            *named_violation("empty location", np.flatnonzero(guests == 0), show),
        ]

    def labeled(self, solution: Solution) -> dict[Hashable, Hashable]:
        return {name: self.locations[p] for name, p in zip(self.facilities, solution, strict=True)}

    def variable_names(self) -> Sequence[Hashable]:
        return self.facilities

    def fingerprint(self) -> str:
        return self._content_hash

    @cached_property
    def _content_hash(self) -> str:
        content = np.stack([self.flow, self.distance]) + 0.0  # -0.0 becomes 0.0
        return hashlib.sha256(b"QAP" + content.astype("<f8").tobytes()).hexdigest()

    def describe(self) -> str:
        return "QAP, 1 facility" if self.size == 1 else f"QAP, {self.size:,} facilities"


def check_facilities(count: int) -> None:
    if not 0 < count <= MAX_FACILITIES:
        raise InputError(f"a QAP has 1 to {MAX_FACILITIES:,} facilities, not {count:,}")


def _named_matrix(what: str, values: Any, names: Any) -> tuple[NDArray[Any], Sequence[Hashable]]:
    if hasattr(values, "shape") and values.shape:
        check_facilities(values.shape[0])
    if is_data_frame(values):
        rows, columns = values.index.tolist(), values.columns.tolist()
        if rows == list(range(len(rows))) and set(rows) != set(columns):
            rows = columns  # only the columns are named
        values = values.iloc[:, join_by_name(rows, columns, f"the rows of {what}", "its columns")]
        names = rows if names is None else names
    matrix = as_matrix(what, values)
    check_facilities(matrix.shape[0])
    return matrix.toarray() if sparse.issparse(matrix) else matrix, as_labels(
        names, matrix.shape[0]
    )
