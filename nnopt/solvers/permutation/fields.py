"""The field of continuous neurons in a position net, and the scales on which it acts.

Activations here are float32, with a row for each place and a column for each item.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.position import PositionWeights, TourWeights
from nnopt.networks.weights import Floats
from nnopt.runtime.jit import helper, kernel

Grid = NDArray[np.float32]

_NEAREST = 5  # cities, whose distances make a city's spacing
_NEGLIGIBLE = 3e-4  # an activation that adds nothing to a field
_FINEST = 1e-4  # spacing over the critical temperature: float32 resolves no less


class Landscape(Protocol):
    """Energies are in a unit of the size of the smallest choices, such as that of a next city."""

    critical: float  # the temperature below which even activations are unstable
    spacing: Floats  # for each item, the size of its own smallest choices: about 1
    time_step: float
    step_seconds: float  # an estimate

    def costs(self, activations: Grid, penalty: float, reach: float) -> Grid:
        """Minus the field, up to a constant for each row and each column."""


def landscape_of(net: HopfieldNet) -> Landscape:
    weights = net.weights
    assert isinstance(weights, PositionWeights)
    if isinstance(weights, TourWeights):
        return TourLandscape(weights.items)
    return AssignmentLandscape(weights, net.bias)


class TourLandscape:
    """Cities at neighbouring steps inhibit each other, and while the net is hot, further ones too.

    With next steps alone, each stretch of a hot tour unfolds without regard to the others, and
    the stretches end up crossing. So the inhibition reaches over a share of the steps that a city
    is still spread across. Once the net has decided, the weights are the textbook's.
    """

    time_step = 0.7  # at 1, odd and even steps would form two tours

    def __init__(self, distances: Floats) -> None:
        size = len(distances)
        self._symmetric = np.array_equal(distances, distances.T)
        reduced = _reduced(distances, self._symmetric)
        count = min(_NEAREST, size - 1)
        others = reduced + np.diag(np.full(size, np.inf))
        nearest = np.mean([np.sort(way)[:, :count] for way in (others, others.T)], axis=(0, 2))
        critical = 2 * _leading_mode(reduced) / size
        unit = max(nearest.mean(), _FINEST * critical) or 1.0
        self.critical: float = critical / unit
        self.spacing: Floats = (nearest / unit + 1) / 2
        self.step_seconds = 3e-5 + 4e-9 * size**2 + 1e-11 * size**3
        self._onward, self._back = (
            np.ascontiguousarray(way / unit, np.float32) for way in (reduced, reduced.T)
        )
        self._from, self._to, self._costs = np.empty((3, size, size), np.float32)
        self._carry = np.empty(size, np.float32)

    def costs(self, activations: Grid, penalty: float, reach: float) -> Grid:
        """`penalty` is the cost of one city at two neighbouring steps, in its own spacing."""
        spread = len(activations) / float(np.vdot(activations, activations))
        staying = penalty * self.spacing
        ways = [(self._onward, self._from), (self._back, self._to)][: 2 - self._symmetric]
        for matrix, mean_distances in ways:
            np.fill_diagonal(matrix, staying)
            if spread > len(matrix) / 12:
                np.matmul(activations, matrix, out=mean_distances)
            else:
                _sparse_product(activations, matrix, mean_distances)
        decay = 1 / (1 + reach * max(spread - 1, 0))
        self._costs.fill(0)
        _add_along_tour(self._from, 1, decay, self._carry, self._costs)
        _add_along_tour(ways[-1][1], -1, decay, self._carry, self._costs)
        return self._costs


class AssignmentLandscape:
    """Any two matrices. The field is one or two products of three n x n matrices."""

    def __init__(self, weights: PositionWeights, bias: Floats) -> None:
        side = weights.side
        terms = [(_centred(items), _centred(places)) for items, places in weights.terms()]
        linear = _centred(
            -(bias + weights.product(np.full(weights.size, 1 / side))).reshape(side, -1)
        )
        critical = sum(_leading_mode(a) * _leading_mode(b) for a, b in terms) / side
        typical = sum(a.std() * b.std() for a, b in terms) * np.sqrt(side) + linear.std()
        unit = typical or 1.0
        self.critical, self.spacing = (critical + linear.std()) / unit, np.ones(side)
        self.time_step = 0.3
        self.step_seconds = 3e-5 + 4e-9 * side**2 + 1e-10 * len(terms) * side**3
        self._linear = np.ascontiguousarray(linear.T / unit, np.float32)
        self._terms = [
            ((b.T / size).astype(np.float32), (a * (size / unit)).astype(np.float32))
            for a, b in terms
            if (size := b.std())
        ]

    def costs(self, activations: Grid, penalty: float, reach: float) -> Grid:
        return sum((places @ activations @ items for places, items in self._terms), self._linear)


def _reduced(distances: Floats, symmetric: bool) -> Floats:
    """Without what every tour pays to leave and to reach each city."""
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
    return matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()


def _leading_mode(matrix: Floats) -> float:
    """The largest singular value of the centred matrix, by power iteration."""
    centred = _centred(matrix)
    largest = np.abs(centred).max() or 1.0
    centred /= largest
    mode = np.random.default_rng(0).standard_normal(len(matrix))
    for _ in range(12):
        mode = centred.T @ (centred @ (mode / (np.linalg.norm(mode) or 1.0)))
    return float(largest * np.sqrt(np.linalg.norm(mode)))


@helper
def _add_scaled(total: Grid, factor: np.float32, values: Grid) -> None:
    for i in range(len(total)):
        total[i] += factor * values[i]


@kernel(fastmath=True)
def _sparse_product(activations: Grid, matrix: Grid, out: Grid) -> None:
    for place in range(len(activations)):
        row = out[place]
        for item in range(len(row)):
            row[item] = 0
        for item in range(len(row)):
            if activations[place, item] > _NEGLIGIBLE:
                _add_scaled(row, activations[place, item], matrix[item])


@kernel(fastmath=True)
def _add_along_tour(values: Grid, direction: int, decay: float, carry: Grid, out: Grid) -> None:
    """Add to each step a mean of the steps before it, weighted by (1 - decay)^distance."""
    steps, share = len(values), np.float32(decay)
    first = -int(12 / decay)  # so far back that the start is forgotten
    for item in range(len(carry)):
        carry[item] = values[first * direction % steps, item]
    for step in range(first, steps):
        row = values[step * direction % steps]
        for item in range(len(carry)):
            carry[item] += share * (row[item] - carry[item])
        if step >= 0:
            _add_scaled(out[(step + 1) * direction % steps], np.float32(1), carry)
