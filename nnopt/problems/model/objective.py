"""A constraint model's objective."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.coefficients import (
    MAX_FLOAT_TOTAL,
    MAX_INTEGER_TOTAL,
    as_numbers,
    dict_values,
    from_entries,
)
from nnopt.problems.model.terms import MAX_EXACT, Products
from nnopt.problems.qubo import QUBO
from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.deferred import sparse
from nnopt.tables.frames import both_axes_in_order, series_as_dict


class Quadratic(NamedTuple):
    """An objective `linear @ x + x'Qx`, as converters give it. Q is sparse."""

    linear: NDArray[Any]
    q: Any


class Objective:
    """x'Qx + offset, plus a coefficient for each of some other terms.

    Over bits, Q holds all but the products of three or more.

    Attributes:
        quadratic: Q, the offset and the sense.
        columns: The other terms.
        values: Their coefficients.
    """

    def __init__(self, given: Any, offset: float, maximize: bool, products: Products) -> None:
        names, what = products.names, "the objective's values"
        size, bits = len(names), bool(products.is_bit.all())
        self.columns, self.values = np.empty(0, np.int64), np.empty(0, np.int64)
        q = sparse.csr_array((size, size), dtype=np.int64) if given is None else given
        if not sparse.issparse(q) and not isinstance(q, Quadratic):
            q = both_axes_in_order(series_as_dict(q, names.names), names.names)
            if isinstance(q, Mapping):
                q = self._split(products.members(q), dict_values(what, q), products, bits)
            elif (q := as_numbers(what, q)).ndim == 1:
                q = Quadratic(q, sparse.csr_array((size, size), dtype=q.dtype))
        if isinstance(q, Quadratic):
            linear, q = as_numbers(what, q.linear), q.q
            if len(linear) != size:
                raise InputError(f"there are {size:,} labels for {len(linear):,} variables")
            if bits:
                q = q + sparse.diags_array(linear, dtype=linear.dtype)
            else:
                self.columns, self.values = np.arange(size), linear
        self.quadratic = QUBO(q, offset, maximize, labels=names.names)
        if not bits:
            self._check_size(products.reach(), size)

    def value(self, solution: Integers, terms: Integers) -> float:
        """Return the value at a solution, whose terms are given."""
        value = self.quadratic.objective(solution)
        return value + (self.values @ terms[self.columns]).item() if len(self.values) else value

    def over_terms(self, factors: sparse.csr_array, is_bit: Any) -> tuple[sparse.csr_array, Any]:
        """Return `factors` followed by Q's other products, and the coefficient of every term."""
        size, q = len(is_bit), sparse.coo_array(self.quadratic.q)
        ends = np.minimum(q.row, q.col), np.maximum(q.row, q.col)
        pairs = from_entries(size, *ends, q.data).tocoo()
        first, second = pairs.row.astype(np.int64), pairs.col.astype(np.int64)
        term = np.where((first == second) & is_bit[first], first, -1)
        # Some of Q's pairs, which are sorted, may have their numbers from a constraint.
        known = np.flatnonzero(factors.sum(axis=1) == 2)
        left = factors.indices[factors.indptr[known]].astype(np.int64)
        right = factors.indices[factors.indptr[known + 1] - 1]
        keys, wanted = first * size + second, left * size + right
        shared = np.isin(wanted, keys) if len(known) else np.empty(0, bool)
        term[np.searchsorted(keys, wanted[shared])] = size + known[shared]
        new = np.flatnonzero(term < 0)
        term[new] = size + factors.shape[0] + np.arange(len(new))
        members = np.column_stack([first[new], second[new]]).ravel()
        arrays = np.ones_like(members), members, 2 * np.arange(len(new) + 1)
        added = sparse.csr_array(arrays, shape=(len(new), size))
        added.sum_duplicates()
        factors = sparse.vstack([factors, added], format="csr")
        cost = np.zeros(size + factors.shape[0], np.result_type(pairs.data, self.values))
        cost[term] = pairs.data
        np.add.at(cost, self.columns, self.values)
        return factors, cost

    def _split(
        self, keys: list[tuple[int, ...]], values: Any, products: Products, bits: bool
    ) -> Any:
        """Keep the terms of a dict that Q cannot hold, and return Q."""
        degrees = np.fromiter(map(len, keys), np.int64)
        in_q = (degrees == 2) | ((degrees == 1) & bits)
        others = np.flatnonzero(~in_q & (values != 0))
        self.columns = np.array([products.number(keys[k]) for k in others], dtype=np.int64)
        self.values = values[others]
        first, last = (np.array([key[end] for key in keys], np.int64)[in_q] for end in (0, -1))
        return from_entries(len(products.names), first, last, values[in_q])

    def _check_size(self, reach: Floats, size: int) -> None:
        q, own = abs(self.quadratic.q), np.maximum(reach[:size], 1)
        first, second = q.nonzero()
        if (own[first] * own[second] > MAX_EXACT).any():
            raise InputError("a product in the objective can pass 2^53; narrow the bounds")
        total = own @ (q @ own) + abs(self.values) @ reach[self.columns]
        if q.dtype.kind == "i" and total > MAX_INTEGER_TOTAL:
            raise InputError("the objective can pass 2^62; give floats, or narrow the bounds")
        if total > MAX_FLOAT_TOTAL:
            raise InputError("the objective's values are too large: scale them down")
