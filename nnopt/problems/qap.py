"""The quadratic assignment problem."""

import hashlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.base import Problem, Solution, Violation, first_cases
from nnopt.problems.coefficients import MAX_INTEGER_TOTAL, as_matrix
from nnopt.runtime.deferred import sparse
from nnopt.tables.frames import series_as_dict, square_in_order
from nnopt.tables.labels import Labels, labels_for

MAX_FACILITIES = 5000  # two dense matrices of 200 MB each


class QAP(Problem):
    """Give each facility a location of its own, for the least sum of flow times distance.

    A solution p holds each facility's location, from 0, and costs the sum of
    `flow[i, j] * distance[p[i], p[j]]` over all i and j.

    Args:
        flow: A square array, sparse matrix or DataFrame, with a row for each facility. A
            DataFrame's rows and columns are joined by name.
        distance: The same, with a row for each location.
        facilities: The facilities' names. By default a DataFrame's own, or else 0, 1, ...
        locations: The same for the locations.

    Raises:
        InputError: The matrices are not square and of one size, an entry is not a finite number,
            the names do not fit, or there are more than 5,000 facilities.

    >>> QAP([[0, 3], [1, 0]], [[0, 2], [5, 0]]).objective(np.array([1, 0]))
    17
    """

    objective_name = "cost"

    def __init__(
        self, flow: Any, distance: Any, *, facilities: Any = None, locations: Any = None
    ) -> None:
        self.flow, facilities = _dense_matrix("the flows", flow, facilities)
        self.distance, locations = _dense_matrix("the distances", distance, locations)
        if len(self.flow) != len(self.distance):
            raise InputError(
                f"there are {len(self.flow):,} facilities but {len(self.distance):,} locations; "
                "for spare locations, add facilities without flow"
            )
        self.facilities = labels_for(facilities, self.size, "facility", "facilities").names
        self.locations = labels_for(locations, self.size, "location", "locations").names
        self.integral = self.flow.dtype.kind == self.distance.dtype.kind == "i"
        highest_cost = abs(self.flow).sum(dtype=float) * abs(self.distance).max()
        if self.integral and highest_cost > MAX_INTEGER_TOTAL:
            raise InputError("a cost could pass 2^62; give the flows as floats")

    @property
    def size(self) -> int:
        """The number of facilities, which is also the number of locations."""
        return len(self.flow)

    def positions(self, locations: Iterable[Hashable]) -> Solution:
        """Return the solution that gives the facilities, in turn, the locations of these names.

        Raises:
            InputError: A name is no location's.
        """
        return Labels(self.locations, noun="location").positions(locations)

    def as_solution(self, answer: Any) -> Solution:
        """Convert an answer to an array of each facility's location, by position.

        Args:
            answer: A dict or a Series from facility to location, or a list with each facility's
                location. In a list, whole numbers are positions, as they are in a tour.

        Raises:
            InputError: A facility has no location, or a name or a position is unknown.
        """
        facilities = Labels(self.facilities, noun="facility")
        answer = series_as_dict(answer, self.facilities)
        if isinstance(answer, Mapping):
            return Labels(self.locations, noun="location").read_names(
                facilities.read_values(answer)
            )
        if isinstance(answer, str | bytes | set) or not isinstance(answer, Iterable):
            raise InputError(f"an assignment is a list or a dict, not {type(answer).__name__}")
        if isinstance(answer, np.ndarray) and answer.ndim != 1:
            raise InputError(f"an assignment is a flat list, not of shape {answer.shape}")
        entries = answer if isinstance(answer, np.ndarray) else list(answer)
        if len(entries) != self.size:
            raise InputError(f"an assignment must hold {self.size:,} locations, not {len(entries)}")
        places = Labels(self.locations, noun="location").read_order(entries)
        unknown = places[(places < 0) | (places >= self.size)]
        if len(unknown):
            raise InputError(f"locations are positions from 0 to {self.size - 1}, not {unknown[0]}")
        return places

    def objective(self, solution: Solution) -> float:
        """Return the sum of flow times distance over all pairs of facilities."""
        return (self.flow * self.distance[solution][:, solution]).sum().item()

    def violations(self, solution: Solution) -> list[Violation]:
        """Return "shared location" and "empty location", where they apply."""

        def show(place: int) -> str:
            return str(self.locations[place])

        occupants = np.bincount(solution, minlength=self.size)
        return [
            *first_cases("shared location", np.flatnonzero(occupants > 1), show),
            *first_cases("empty location", np.flatnonzero(occupants == 0), show),
        ]

    def labeled(self, solution: Solution) -> dict[Hashable, Hashable]:
        """Return a solution as a dict from each facility's name to its location's."""
        locations = Labels(self.locations).take(np.asarray(solution))
        return dict(zip(self.facilities, locations, strict=True))

    def variable_names(self) -> Sequence[Hashable]:
        """Return the facilities' names."""
        return self.facilities

    def fingerprint(self) -> str:
        """Return a hash of the two matrices."""
        return self._content_hash

    @cached_property
    def _content_hash(self) -> str:
        content = np.stack([self.flow, self.distance]) + 0.0  # -0.0 becomes 0.0
        return hashlib.sha256(b"QAP" + content.astype("<f8").tobytes()).hexdigest()

    def describe(self) -> str:
        """Return "QAP" and the number of facilities."""
        return "QAP, 1 facility" if self.size == 1 else f"QAP, {self.size:,} facilities"


def check_facilities(count: int) -> None:
    """Refuse a number of facilities before anything of that size is built."""
    if not 0 < count <= MAX_FACILITIES:
        raise InputError(f"a QAP has 1 to {MAX_FACILITIES:,} facilities, not {count:,}")


def _dense_matrix(what: str, values: Any, names: Any) -> tuple[NDArray[Any], Any]:
    """Return one of the two matrices as an array, and its names if it has any."""
    if getattr(values, "shape", None):
        check_facilities(values.shape[0])
    values, names = square_in_order(values, names, what)
    matrix = as_matrix(what, values)
    check_facilities(matrix.shape[0])
    return matrix.toarray() if sparse.issparse(matrix) else matrix, names
