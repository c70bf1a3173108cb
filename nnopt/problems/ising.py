"""The Ising model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.problems.base import Solution
from nnopt.problems.binary import BinaryProblem, as_labels
from nnopt.problems.coefficients import (
    as_matrix,
    as_number,
    as_numbers,
    dict_values,
    from_pairs,
    index_of,
    ordered_labels,
    pair_members,
    positions,
)
from nnopt.tables.frames import series_as_dict, square_in_order


class Ising(BinaryProblem):
    """Minimise sum h_i s_i + sum J_ij s_i s_j + offset over spins of -1 and +1, as dimod does.

    Args:
        h: a list or {u: value}; spins that it leaves out have no field.
        j: an array, a SciPy sparse matrix or {(u, v): value}. Every entry counts.
        labels: the spins' names, in order, as for `QUBO`.
    """

    values = (-1, 1)
    objective_name = "energy"

    def __init__(self, h: Any, j: Any = None, offset: float = 0, *, labels: Any = None) -> None:
        h, j = {} if h is None else series_as_dict(h), {} if j is None else j
        fields = dict_values("h's entries", h) if isinstance(h, Mapping) else _field_list(h)
        if isinstance(j, Mapping) and not hasattr(j, "tocoo"):
            named = h if isinstance(h, Mapping) else range(len(fields))
            found = ordered_labels([*named, *pair_members("J", j)]) if labels is None else labels
            self.labels = as_labels(found)
            self.j = from_pairs("J's entries", j, self.labels)
        else:
            j, labels = square_in_order(j, labels)
            self.j = as_matrix("J's entries", j)
            self.labels = as_labels(labels, self.j.shape[0])
        self.h = np.zeros(self.size, dtype=fields.dtype)
        if isinstance(h, Mapping):
            self.h[positions(h, index_of(self.labels))] = fields
        elif labels is None and isinstance(self.labels, list):
            self.h[positions(range(len(fields)), index_of(self.labels))] = fields
        elif len(fields) in (0, self.size):
            self.h[: len(fields)] = fields
        else:
            raise InputError(f"h has {len(fields):,} entries for {self.size:,} spins")
        self.offset = as_number("offset", offset)

    def objective(self, solution: Solution) -> float:
        coupled = (solution * (self.j @ solution)).sum().item()
        return (self.h * solution).sum().item() + coupled + self.offset


def _field_list(h: Any) -> Any:
    fields = as_numbers("h's entries", h)
    if fields.ndim != 1:
        raise InputError(f"h must be a list or a dict, not of shape {fields.shape}")
    return fields
