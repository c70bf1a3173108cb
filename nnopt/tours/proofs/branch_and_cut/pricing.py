"""What any duals prove about all tours of the complete graph, and which edges they ask for.

The bound is Lagrange's, so it holds whatever found the duals. They are first rounded to a grid on
which all their sums are exact. A reduced cost is then a single subtraction, and the bound gives
away all that floating point can have added to it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance
from nnopt.runtime.arrays import Floats, signed
from nnopt.runtime.budget import Budget
from nnopt.runtime.insertion import insert_sorted
from nnopt.runtime.jit import inline, kernel
from nnopt.tours import costs
from nnopt.tours.geometry.shrinking import Indices
from nnopt.tours.proofs.branch_and_cut.cuts import COUNTED_INSIDE, LENGTH, SETS, Tape, members_at
from nnopt.tours.proofs.simplex.elimination import Sparse
from nnopt.tours.proofs.simplex.solver import transposed

_ENTERING = 3  # Edges at each node, in one pricing.
_PAIRS_AT_ONCE = 1_000_000  # Times axes, in one call of the kernel.
_SUM_ERROR = 1e-6  # Of a plain sum of terms with one sign, even of a billion.


class Prices(NamedTuple):
    """An edge's price is that of its two `nodes`, less that of the `sets` that hold both."""

    nodes: Floats
    sets: Sparse  # a row of members for each, with its price in every entry
    holding: Sparse  # the same by node


class _Scan(NamedTuple):
    shared: Floats  # by node: the price of the sets that hold both it and the latest node
    holds: NDArray[np.int64]  # by set: the latest node that it held, or -1 if it is not in `shared`
    latest: NDArray[np.int64]
    reduced: Floats  # by node: its least reduced costs
    partners: Indices  # the far ends of those edges


def on_grid(duals: Floats, sets: Floats) -> Floats:
    """Round duals so that no edge's price is rounded, given how many sets each row has."""
    duals = np.nan_to_num(duals, nan=0.0, posinf=0.0, neginf=0.0)
    exponent = math.frexp(8 * float((sets * np.abs(duals)).sum()))[1]
    grid = math.ldexp(1.0, max(exponent - 53, -1074))
    return np.rint(duals / grid) * grid


def prices_of(size: int, tape: Tape, duals: Floats) -> Prices:
    """Return the prices from the duals of `size` degree rows, and then of a tape's cuts."""
    nodes, (start, index) = duals[:size].copy(), np.zeros((2, len(tape) + 1), np.uint32)
    sets = Sparse(start, index, np.empty(len(tape)))
    sets = sets._replace(start=start[: _list_sets(tape, duals[size:], nodes, sets) + 1])
    return Prices(nodes, sets, transposed(sets, size))


class Reserve:
    """The edges outside the relaxation that a better tour may still use, as one bit each.

    Args:
        order: the nodes, so that most that follow each other are in the same sets, as on a tour.
    """

    def __init__(self, metric: Metric, order: Indices, budget: Budget) -> None:
        self._metric, self._order, self._budget, size = metric, order, budget, metric.size
        self._bits = np.full((size, size // 8 + 1), 255, np.uint8)
        self.count = size * (size - 1) // 2  # No fewer than there are.

    def remove(self, ends: Indices) -> None:
        """Take out edges, each with its lower node first."""
        masks = ~(1 << (ends[:, 1] & 7)).astype(np.uint8)
        np.bitwise_and.at(self._bits, (ends[:, 0], ends[:, 1] >> 3), masks)

    def price(
        self, prices: Prices, below: float, useless: float = math.inf
    ) -> tuple[float, Indices] | None:
        """Drop for good the edges whose reduced costs are above `useless`.

        Returns a lower bound on the sum of the negative reduced costs, and a few of each node's
        edges whose reduced costs are least and `below` a level. None if the run stops first.
        """
        size, total, count = self._metric.size, 0.0, 0
        reduced, partners = np.full((size, _ENTERING), below), np.empty((size, _ENTERING), "u4")
        holds = np.full(len(prices.sets.start), -1)
        scan = _Scan(np.zeros(size), holds, np.full(1, -1), reduced, partners)
        batch = max(_PAIRS_AT_ONCE * size // (self.count * max(self._metric.axes, 1) + 1), 1)
        for first in range(0, size, batch):
            if not self._budget.left:
                return None
            nodes = self._order[first : first + batch]
            negative, kept = _scan(self._metric, self._bits, nodes, prices, useless, scan)
            total, count = total + negative, count + kept
        self._budget.charge(self.work)
        self.count = count
        owners, slots = np.nonzero(reduced < below)
        return total * (1 + _SUM_ERROR), np.column_stack([owners, partners[owners, slots]])

    @property
    def work(self) -> float:
        """That of one pricing."""
        return costs.pricing(self.count, self._metric.size, self._metric.axes)


@kernel
def _list_sets(tape: Tape, duals: Floats, nodes: Floats, sets: Sparse) -> int:
    """List the sets of the cuts that have a price, and return how many they are.

    A set's border is its members' degrees, less twice the edges inside.
    """
    at = count = used = 0
    for dual in duals:
        end = at + tape[at + LENGTH]
        at = at + SETS if dual else end
        while at < end:
            members = members_at(tape, at)
            for node in members:
                nodes[node] += dual * (len(members) > COUNTED_INSIDE)
                sets.indices[used], sets.value[used] = node, 2 * dual
                used += 1
            count += 1
            sets.start[count] = used
            at += 1 + len(members)
    return count


@kernel
def _scan(
    metric: Metric,
    bits: NDArray[np.uint8],
    nodes: Indices,
    prices: Prices,
    useless: float,
    scan: _Scan,
) -> tuple[float, int]:
    """Price the edges from `nodes` to higher ones. Return the negative sum, and how many stay."""
    size, total, kept, last = len(bits), 0.0, 0, scan.reduced.shape[1] - 1
    for unsigned in nodes:
        node = signed(unsigned)
        for byte in range(node >> 3, bits.shape[1]):
            flags = bits[node, byte]
            if not flags:
                continue
            if scan.latest[0] != node:
                _move_to(node, prices, scan)
            for other in range(max(8 * byte, node + 1), min(8 * byte + 8, size)):
                if not flags >> (other & 7) & 1:
                    continue
                length = distance(metric, node, other)
                reduced = length - (prices.nodes[node] + prices.nodes[other] - scan.shared[other])
                if reduced > useless or length >= metric.barrier:
                    bits[node, byte] ^= 1 << (other & 7)
                    continue
                total, kept = total + min(reduced, 0.0), kept + 1
                for near, far in ((node, other), (other, node)):
                    if reduced < scan.reduced[near, last]:
                        insert_sorted(scan.reduced[near], scan.partners[near], last, reduced, far)
    return total, kept


@inline
def _move_to(node: int, prices: Prices, scan: _Scan) -> None:
    """Change `shared` by the sets that hold only one of this node and the latest."""
    holding, before = prices.holding, scan.latest[0]
    for held in holding.indices[holding.start[node] : holding.start[node + 1]]:
        if scan.holds[held] < 0:
            _share(prices.sets, held, 1.0, scan.shared)
        scan.holds[held] = node
    if before >= 0:
        for held in holding.indices[holding.start[before] : holding.start[before + 1]]:
            if scan.holds[held] == before:
                _share(prices.sets, held, -1.0, scan.shared)
                scan.holds[held] = -1
    scan.latest[0] = node


@inline
def _share(sets: Sparse, which: np.uint32, sign: float, shared: Floats) -> None:
    for entry in range(sets.start[which], sets.start[which + 1]):
        shared[sets.indices[entry]] += sign * sets.value[entry]
