"""The terms of a model, which are its variables and their products."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.deferred import sparse
from nnopt.tables.labels import Labels

MAX_EXACT = 2**53  # of a product, and of a row's sum, so that a float64 holds it exactly


class Terms(NamedTuple):
    """A whole model, linear in its terms. Term j < n is variable j, and term n + k is product k.

    A row is missed by how far `rows @ terms` lies beyond its limits, unless the rule in
    `nnopt.runtime.feasibility` accepts that. The arrays are the model's own: do not change them.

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

    def hard_limits(self) -> tuple[Floats, Floats]:
        """Return the least and the greatest sum of each row in a feasible solution, but for the
        rounding of its terms."""
        slack = np.where(self.penalty == np.inf, self.tolerance, np.inf)
        return self.lower - slack, self.upper + slack


class Product(NamedTuple):
    """A dict's key for a product, which no variable that is named by a tuple is mistaken for."""

    factors: tuple[Any, ...]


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
        named = [self._factors_of(key) for key in keys]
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

    def _factors_of(self, key: Any) -> tuple[Any, ...]:
        if isinstance(key, Product):
            return key.factors
        return key if isinstance(key, tuple) and key and key not in self.names else (key,)

    def _folded(self, key: list[int]) -> tuple[int, ...]:
        return tuple(j for i, j in enumerate(key) if not (i and key[i - 1] == j and self.is_bit[j]))
