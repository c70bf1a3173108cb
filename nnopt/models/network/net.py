"""A Hopfield net whose neurons take whole-number levels, and whose weights are of any order."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nnopt.models import costs
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.problems.model.products import term_values
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import Judged, System, judge_rows
from nnopt.runtime.programs import LinearProgram

Levels = NDArray[np.int64]


@dataclass(eq=False)
class StepNet:
    """Neurons that move by whole steps between two levels, under hard and soft groups.

    Its terms are the neurons and then some products of them, which are Rumelhart's sigma-pi units.
    The cost is `-bias @ terms`, plus what the soft groups charge. A Hopfield weight is the bias of
    a product of two neurons.

    Attributes:
        low, high: each neuron's least and greatest level. A neuron with one level is clamped.
        bias: for each term.
        factors: a row for each product, with each neuron's exponent in it.
        groups: limits on sums of terms.
        price: for each group, the cost of missing it by 1, or inf if it must hold.
        squared: for each group, whether the price is for the square of the miss.
    """

    low: Levels
    high: Levels
    bias: Floats
    factors: sparse.csr_array
    groups: Groups
    price: Floats
    squared: NDArray[np.bool_]

    @classmethod
    def of(cls, net: HopfieldNet) -> StepNet:
        """Return a net of bits as one with the levels 0 and 1, the same cost and hard groups."""
        low, high = np.zeros(net.size, np.int64), np.ones(net.size, np.int64)
        low[list(net.clamped)] = high[list(net.clamped)] = list(net.clamped.values())
        pairs = sparse.triu(net.weights.sparse(), format="coo")
        ends, starts = np.stack(pairs.coords, axis=1).ravel(), 2 * np.arange(pairs.nnz + 1)
        factors = sparse.csr_array((np.ones(len(ends)), ends, starts), (pairs.nnz, net.size))
        groups, count = net.groups, len(net.groups)
        if pairs.nnz:
            members = sparse.hstack([groups.members, sparse.csr_array((count, pairs.nnz))])
            groups = Groups(members, groups.lower, groups.upper, groups.strength, groups.tolerance)
        bias = np.append(net.bias, pairs.data)
        return cls(low, high, bias, factors, groups, np.full(count, np.inf), np.zeros(count, bool))

    def __repr__(self) -> str:
        return f"<StepNet: {self.size:,} neurons, {len(self.groups):,} groups>"

    @property
    def size(self) -> int:
        """The number of neurons."""
        return len(self.low)

    @property
    def linear(self) -> bool:
        """Whether there are no products."""
        return not self.factors.shape[0]

    @property
    def entries(self) -> int:
        """The number of non-zeros in the groups and the products."""
        return self.groups.members.nnz + self.factors.nnz

    @cached_property
    def pass_work(self) -> float:
        """The work of judging a state, or of computing all fields."""
        return costs.net_pass(self.size, self.groups.members.nnz)

    @cached_property
    def by_term(self) -> sparse.csr_array:
        """The groups' members, with a row for each term."""
        return self.groups.members.T.tocsr()

    @cached_property
    def typical_weights(self) -> Floats:
        """For each group, the mean size of its members' weights, or 1 if it has none."""
        counts = np.diff(self.groups.members.indptr)
        return np.where(counts, abs(self.groups.members).sum(axis=1) / counts.clip(1), 1.0)

    @cached_property
    def _system(self) -> System:
        return self.groups.system()

    def program(self) -> LinearProgram:
        """Return a net without products as a linear program, in which every group is hard."""
        groups, whole = self.groups, np.ones(self.size, bool)
        limits = groups.lower - groups.tolerance, groups.upper + groups.tolerance
        bounds = self.low.astype(float), self.high.astype(float)
        return LinearProgram(-self.bias, groups.members, *limits, *bounds, whole)

    def tangent(self) -> StepNet:
        """Return the net with each product replaced by its tangent in the middle of the levels."""
        middle, groups = (self.low + self.high) / 2, self.groups
        middle[middle == 0] = 0.01  # The slopes below divide by it.
        terms = term_values(self.factors, middle)
        slopes = self.factors * terms[self.size :, None] / middle
        slopes = sparse.vstack([sparse.eye_array(self.size), slopes], format="csr")
        held = groups.members @ (terms - slopes @ middle)
        limits = groups.lower - held, groups.upper - held
        groups = Groups(groups.members @ slopes, *limits, tolerance=groups.tolerance)
        return replace(self, bias=self.bias @ slopes, factors=self.factors[:0], groups=groups)

    def terms(self, state: Levels) -> Floats:
        """Return the neurons' levels, and then the value of each product."""
        return term_values(self.factors, state.astype(float))

    def judge_groups(self, terms: Floats) -> Judged:
        """Return each group's sum and miss, by the rule of a model's constraints."""
        return judge_rows(self._system, terms)

    def judge(self, state: Levels) -> tuple[int, float]:
        """Return how many hard groups a state misses, and its cost."""
        terms = self.terms(state)
        misses, hard = self.judge_groups(terms).misses, self.price == np.inf
        charged = np.where(self.squared, misses**2, misses)[~hard] @ self.price[~hard]
        return int(np.count_nonzero(misses[hard])), float(charged - self.bias @ terms)
