"""The fields of continuous neurons in a position net, and the scales that annealing needs.

Activations here are float32, with a row for each place and a column for each item.
"""

from typing import Protocol

import numpy as np

from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.position import PositionWeights, TourWeights
from nnopt.runtime.arrays import Floats, Singles
from nnopt.runtime.jit import helper, kernel

_NEAREST = 5  # cities; a city's spacing is its mean distance to them
_NEGLIGIBLE = 3e-4  # an activation below this is left out of a sparse product
_MIN_UNIT = 1e-4  # times the critical temperature: float32 could not resolve a smaller unit
_DENSE_ABOVE = 12  # use BLAS while a city is spread over more than one in this many steps
_POWER_ITERATIONS = 12  # a rough singular value is enough to set a temperature
_WARM_UP = 12  # decay lengths before step 0, after which a moving average has forgotten its start


class Landscape(Protocol):
    """A net's energy as the annealer sees it.

    Its unit is the cost of a typical small decision, such as which near city comes next.
    """

    critical: float  # the temperature below which even activations are unstable
    spacing: Floats  # by item: the cost of its own small decisions, which is about 1
    time_step: float  # the share of the way to its target that an activation moves in a step

    def costs(self, activations: Singles, penalty: float, reach: float) -> Singles:
        """Return minus the field, up to a constant for each row and each column."""


def landscape_of(net: HopfieldNet) -> Landscape:
    """Return the landscape of a net that has `PositionWeights`."""
    weights = net.weights
    assert isinstance(weights, PositionWeights)
    if isinstance(weights, TourWeights):
        return TourLandscape(weights.items)
    return AssignmentLandscape(weights, net.bias)


class TourLandscape:
    """Cities at neighbouring steps of the tour inhibit each other by their distance.

    With only that, each stretch of a hot tour takes shape without regard to the others, and the
    stretches end up crossing. So while a city is still spread over many steps, its inhibition
    reaches over a share of them. Once the net has decided, the weights are Hopfield and Tank's
    (1985).
    """

    time_step = 0.7  # At 1, the odd and the even steps would form two separate tours.

    def __init__(self, distances: Floats) -> None:
        size = len(distances)
        self._symmetric = np.array_equal(distances, distances.T)
        reduced = _reduced(distances, self._symmetric)
        count = min(_NEAREST, size - 1)
        others = reduced + np.diag(np.full(size, np.inf))
        nearest = np.mean([np.sort(way)[:, :count] for way in (others, others.T)], axis=(0, 2))
        critical = 2 * _spectral_norm(reduced) / size
        unit = max(nearest.mean(), _MIN_UNIT * critical) or 1.0
        self.critical: float = critical / unit
        self.spacing: Floats = (nearest / unit + 1) / 2
        self._onward, self._back = (
            np.ascontiguousarray(way / unit, np.float32) for way in (reduced, reduced.T)
        )
        self._from, self._to, self._costs = np.empty((3, size, size), np.float32)
        self._carry = np.empty(size, np.float32)

    def costs(self, activations: Singles, penalty: float, reach: float) -> Singles:
        """Return each city's expected distance to the cities before and after each step.

        `penalty` is the cost of one city at two neighbouring steps, in units of its spacing.
        `reach` is the share of a city's spread over which it inhibits others.
        """
        # A typical city is spread over this many steps.
        spread = len(activations) / float(np.vdot(activations, activations))
        ways = [(self._onward, self._from)]
        if not self._symmetric:
            ways.append((self._back, self._to))
        for matrix, mean_distances in ways:
            np.fill_diagonal(matrix, penalty * self.spacing)
            if spread > len(matrix) / _DENSE_ABOVE:
                np.matmul(activations, matrix, out=mean_distances)
            else:
                _sparse_product(activations, matrix, mean_distances)
        decay = float(1 / (1 + reach * max(spread - 1, 0)))
        self._costs.fill(0)
        _add_along_tour(self._from, 1, decay, self._carry, self._costs)
        _add_along_tour(ways[-1][1], -1, decay, self._carry, self._costs)
        return self._costs


class AssignmentLandscape:
    """A quadratic assignment. Its field is one or two products of three n x n matrices.

    The matrices are centred, and what that removes is put in a linear term.
    """

    time_step = 0.3

    def __init__(self, weights: PositionWeights, bias: Floats) -> None:
        side = weights.side
        terms = [(_centred(items), _centred(places)) for items, places in weights.terms()]
        linear = _centred(
            -(bias + weights.product(np.full(weights.size, 1 / side))).reshape(side, -1)
        )
        critical = sum(_spectral_norm(a) * _spectral_norm(b) for a, b in terms) / side
        typical = sum(a.std() * b.std() for a, b in terms) * np.sqrt(side) + linear.std()
        unit = typical or 1.0
        self.critical, self.spacing = (critical + linear.std()) / unit, np.ones(side)
        self._linear = np.ascontiguousarray(linear.T / unit, np.float32)
        self._terms = [
            ((b.T / size).astype(np.float32), (a * (size / unit)).astype(np.float32))
            for a, b in terms
            if (size := b.std())
        ]

    def costs(self, activations: Singles, penalty: float, reach: float) -> Singles:
        """Return minus the field. `penalty` and `reach` apply only to tours."""
        return sum((places @ activations @ items for places, items in self._terms), self._linear)


def _reduced(distances: Floats, symmetric: bool) -> Floats:
    """Return the distances less what every tour must pay to leave and to reach each city."""
    reduced = distances + np.diag(np.full(len(distances), np.inf))
    if symmetric:
        half = reduced.min(axis=1) / 2
        reduced -= half + half[:, None]
    else:
        reduced -= reduced.min(axis=1, keepdims=True)
        reduced -= reduced.min(axis=0)
    np.fill_diagonal(reduced, 0)
    return reduced


def _centred(matrix: Floats) -> Floats:
    """Return the matrix with its row and column means removed."""
    return matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()


def _spectral_norm(matrix: Floats) -> float:
    """The largest singular value of the centred matrix, by power iteration."""
    centred = _centred(matrix)
    largest = np.abs(centred).max() or 1.0
    centred /= largest
    mode = np.random.default_rng(0).standard_normal(len(matrix))
    for _ in range(_POWER_ITERATIONS):
        mode = centred.T @ (centred @ (mode / (np.linalg.norm(mode) or 1.0)))
    return float(largest * np.sqrt(np.linalg.norm(mode)))


@helper
def _add_scaled(total: Singles, factor: np.float32, values: Singles) -> None:
    """Add `factor * values` to `total`."""
    for i in range(len(total)):
        total[i] += factor * values[i]


@kernel(fastmath=True)
def _sparse_product(activations: Singles, matrix: Singles, out: Singles) -> None:
    """Write `activations @ matrix` to `out`, skipping negligible activations."""
    for place in range(len(activations)):
        row = out[place]
        for item in range(len(row)):
            row[item] = 0
        for item in range(len(row)):
            if activations[place, item] > _NEGLIGIBLE:
                _add_scaled(row, activations[place, item], matrix[item])


@kernel(fastmath=True)
def _add_along_tour(
    values: Singles, direction: int, decay: float, carry: Singles, out: Singles
) -> None:
    """Add to each row of `out` a moving average of the rows of `values` that precede it.

    The rows are a cycle, read in `direction`, and their weights fall by `1 - decay` with each step
    back. With a decay of 1, only the previous row counts. `carry` is scratch.
    """
    steps, share = len(values), np.float32(decay)
    first = -int(_WARM_UP / decay)
    for item in range(len(carry)):
        carry[item] = values[first * direction % steps, item]
    for step in range(first, steps):
        row = values[step * direction % steps]
        for item in range(len(carry)):
            carry[item] += share * (row[item] - carry[item])
        if step >= 0:
            _add_scaled(out[(step + 1) * direction % steps], np.float32(1), carry)
