"""The Ising model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.base import Solution
from nnopt.problems.binary import BinaryProblem, variable_labels
from nnopt.problems.coefficients import (
    as_matrix,
    as_number,
    as_numbers,
    dict_values,
    from_pairs,
    is_dict,
    ordered_labels,
    pair_members,
)
from nnopt.tables.frames import series_as_dict, square_in_order


class Ising(BinaryProblem):
    """Minimise sum h_i s_i + sum J_ij s_i s_j + offset over spins of -1 and +1, as dimod does.

    Args:
        h: The fields: a list, or a dict or a Series by label. Spins that it leaves out have none.
        j: The couplings, in any form that `QUBO` takes for Q. Every entry counts.
        offset: A constant that is added to the energy.
        labels: The spins' names, in order, as for `QUBO`.

    Raises:
        InputError: J is not square, a value is not a finite number, or h does not fit J.
    """

    values = (-1, 1)
    objective_name = "energy"

    def __init__(self, h: Any, j: Any = None, offset: float = 0, *, labels: Any = None) -> None:
        h = {} if h is None else series_as_dict(h)
        j = {} if j is None else j
        fields = dict_values("h's entries", h) if isinstance(h, Mapping) else _field_list(h)
        # Beside a dict of couplings, a list of fields names the spins 0, 1, 2, ...
        spins_with_field = h if isinstance(h, Mapping) else range(len(fields))
        finds_labels = is_dict(j) and labels is None
        if finds_labels:
            labels = ordered_labels([*spins_with_field, *pair_members("J", j)])
        if is_dict(j):
            names = variable_labels(labels)
            self.j = from_pairs("J's entries", j, names)
        else:
            j, labels = square_in_order(j, labels, "J")
            self.j = as_matrix("J's entries", j)
            names = variable_labels(labels, self.j.shape[0])
        self.labels = names.names
        h = series_as_dict(h, self.labels)  # A Series that counts may yet hold the names.
        self.h = np.zeros(self.size, dtype=fields.dtype)
        if isinstance(h, Mapping) or finds_labels:
            self.h[names.positions(spins_with_field)] = fields
        elif len(fields) in (0, self.size):
            self.h[: len(fields)] = fields
        else:
            raise InputError(f"h has {len(fields):,} entries for {self.size:,} spins")
        self.offset = as_number("offset", offset)

    def objective(self, solution: Solution) -> float:
        """Return the energy of a solution's spins."""
        coupled = (solution * (self.j @ solution)).sum().item()
        return (self.h * solution).sum().item() + coupled + self.offset


def _field_list(h: Any) -> NDArray[Any]:
    fields = as_numbers("h's entries", h)
    if fields.ndim != 1:
        raise InputError(f"h must be a list or a dict, not of shape {fields.shape}")
    return fields
