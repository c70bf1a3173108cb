"""The terms of a model, which are its variables and their products, and the objective over them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from itertools import chain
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
from nnopt.problems.qubo import QUBO
from nnopt.runtime.deferred import sparse
from nnopt.tables.frames import series_as_dict, square_in_order
from nnopt.tables.labels import Labels

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

MAX_EXACT = 2**53  # of a product, and of a row's sum, so that a float64 holds it exactly


class Terms(NamedTuple):
    """A whole model, linear in its terms. Term j < n is variable j, and term n + k is product k.

    A row is missed by how far `rows @ terms` lies beyond its limits, if that exceeds its tolerance.
    The arrays belong to the model, and must not be changed.

    Attributes:
        factors: Products by variables, holding exponents. A bit's exponent is 1.
        cost: The objective's coefficient of each term, in the user's sense.
        penalty: The cost of each unit that a row is missed by. It is infinite for a hard row.
        squared: Whether that cost goes by the square of the miss.
    """

    factors: sparse.csr_array
    cost: Floats
    offset: float
    rows: sparse.csr_array
    lower: Floats
    upper: Floats
    tolerance: Floats
    penalty: Floats
    squared: NDArray[np.bool_]


def term_values(factors: sparse.csr_array, solution: NDArray[Any]) -> NDArray[Any]:
    """Return the value of every term. The last axis of `solution` runs over the variables."""
    if not factors.shape[0]:
        return solution
    powers = solution[..., factors.indices] ** factors.data
    products = np.multiply.reduceat(powers, factors.indptr[:-1], axis=-1)
    return np.concatenate([solution, products], axis=-1)


def term_bounds(factors: sparse.csr_array, low: Any, high: Any) -> tuple[Floats, Floats]:
    """Return the least and the greatest value of every term, given those of the variables."""
    ends = np.array([low, high], dtype=float)[:, factors.indices]
    through_zero = (ends[0] < 0) & (ends[1] > 0) & (factors.data % 2 == 0)
    ends = np.sort(ends**factors.data, axis=0)
    ends[0, through_zero] = 0
    products, lengths = np.ones((2, factors.shape[0])), np.diff(factors.indptr)
    for factor in range(lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > factor)
        corners = products[:, None, longer] * ends[:, factors.indptr[longer] + factor]
        products[:, longer] = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    return np.concatenate([low, products[0]]), np.concatenate([high, products[1]])


class Products:
    """Numbers the products that a model's dicts name, each once, after the variables.

    Attributes:
        is_bit: Whether each variable is 0 or 1, if not fixed at one of those.
        largest: The greatest size that any term can have.
    """

    def __init__(self, names: Labels, low: Integers, high: Integers) -> None:
        self.names = names
        self.is_bit = (low >= 0) & (high <= 1)
        self._reach = np.maximum(abs(low), abs(high)).astype(float)
        self._product_reach: list[float] = []
        self._terms: dict[tuple[int, ...], int] = {}
        self.largest = float(self._reach.max())

    def members(self, keys: Iterable[Any]) -> list[tuple[int, ...]]:
        """Return the ascending positions of the factors of each key: a variable, or a tuple."""
        named = [k if isinstance(k, tuple) and k and k not in self.names else (k,) for k in keys]
        places = iter(self.names.positions(chain.from_iterable(named)).tolist())
        found = [sorted(next(places) for _ in key) for key in named]
        return [tuple(key) if len(set(key)) == len(key) else self._folded(key) for key in found]

    def number(self, members: tuple[int, ...]) -> int:
        """Return the term of a product, or refuse one that could overflow."""
        if len(members) == 1:
            return members[0]
        if members not in self._terms:
            reach = math.prod(max(1, int(self._reach[member])) for member in members)
            if reach > MAX_EXACT:
                product = " * ".join(map(self.names.show, members))
                raise InputError(f"the product {product:.80} can pass 2^53; narrow the bounds")
            self._terms[members] = len(self.names) + len(self._terms)
            self._product_reach.append(float(reach))
            self.largest = max(self.largest, float(reach))
        return self._terms[members]

    def columns(self, keys: Iterable[Any]) -> Integers:
        """Return the term of each key."""
        if not any(isinstance(key, tuple) and key not in self.names for key in keys):
            return self.names.positions(keys)
        return np.array([self.number(members) for members in self.members(keys)], dtype=np.int64)

    def reach(self) -> Floats:
        """Return the greatest size of each term."""
        return np.concatenate([self._reach, self._product_reach])

    def factors(self) -> sparse.csr_array:
        """Return the exponent of each variable in each product."""
        starts = np.cumsum([0, *map(len, self._terms)])
        members = np.fromiter(chain.from_iterable(self._terms), np.int64)
        shape = len(self._terms), len(self.names)
        factors = sparse.csr_array((np.ones_like(members), members, starts), shape=shape)
        factors.sum_duplicates()
        return factors

    def _folded(self, key: list[int]) -> tuple[int, ...]:
        return tuple(j for i, j in enumerate(key) if not (i and key[i - 1] == j and self.is_bit[j]))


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
        if not sparse.issparse(q):
            q, _ = square_in_order(series_as_dict(q, names), names.names)
            if isinstance(q, Mapping):
                q = self._split(products.members(q), dict_values(what, q), products, bits)
            elif (q := as_numbers(what, q)).ndim == 1:
                if len(q) != size:
                    raise InputError(f"there are {size:,} labels for {len(q):,} variables")
                if not bits:
                    self.columns, self.values, q = np.arange(size), q, 0 * q
                q = sparse.diags_array(q, dtype=q.dtype)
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
        pairs = from_entries(
            size, np.minimum(q.row, q.col), np.maximum(q.row, q.col), q.data
        ).tocoo()
        first, second = pairs.row.astype(np.int64), pairs.col.astype(np.int64)
        term = np.where((first == second) & is_bit[first], first, -1)
        # Some of Q's pairs, which are sorted, may have their numbers from a constraint.
        known = np.flatnonzero(factors.sum(axis=1) == 2)
        ends = (
            factors.indices[factors.indptr[known]],
            factors.indices[factors.indptr[known + 1] - 1],
        )
        keys, wanted = first * size + second, ends[0].astype(np.int64) * size + ends[1]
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
