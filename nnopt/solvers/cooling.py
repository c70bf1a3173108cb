"""One thread's part in annealing: a schedule, drawn from the net itself, over its replicas."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.errors import InputError, positive_number
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats
from nnopt.run import Run
from nnopt.solvers.exchange import ExchangeReplicas
from nnopt.solvers.pace import Span
from nnopt.solvers.replicas import Layout, Replicas


@dataclass(frozen=True)
class HopfieldAnnealing:
    """Settings of the method `hopfield` for binary problems.

    Args:
        hot, cold: the temperatures at which cooling starts and ends, in the units of the net's
            energy. By default both come from the instance.
    """

    hot: float | None = None
    cold: float | None = None

    def __post_init__(self) -> None:
        if self.hot is None and self.cold is None:
            return
        if positive_number("hot", self.hot) < positive_number("cold", self.cold):
            raise InputError(f"hot must be at least cold, but {self.hot} < {self.cold}")

    def knots(self) -> Floats | None:
        return None if self.hot is None else np.log(np.array([self.hot, self.cold], dtype=float))


class Search(Protocol):
    """Replicas that can be run, round after round, from random states to good ones."""

    sweep_seconds: float  # an estimate
    growth: float  # of each round over the last

    def round(self, span: Span, run: Run) -> Iterator[float]:
        """Yields the share of the span that is done, between pieces of work."""

    def finish(self) -> tuple[NDArray[np.int8], Floats]:
        """The round's states, a row each, and their costs."""


class SoftCooling:
    """For nets in which a neuron's field is a sum of many comparable terms, such as max-cut."""

    growth = 8.0
    _SELECTIONS = 12

    def __init__(self, layout: Layout, knots: Floats, generator: np.random.Generator) -> None:
        self._replicas, self._knots = Replicas(layout, generator), knots
        self.sweep_seconds = layout.sweep_seconds

    @staticmethod
    def schedule(norms: Floats) -> Floats:
        """Log temperatures at equal steps of time. Each neuron freezes at a temperature that is
        set by the norm of its weights, and time goes where most neurons are freezing."""
        scales = np.quantile(norms[norms > 0], np.linspace(0, 1, 129)[1::2])
        temperatures = np.outer(scales, np.linspace(0.025, 0.16, 32))
        return np.log(np.quantile(temperatures, np.linspace(1, 0, 65)))

    def round(self, span: Span, run: Run) -> Iterator[float]:
        replicas = self._replicas
        replicas.randomize()
        shares = np.linspace(0, 1, len(self._knots))
        for share, count in span.pieces(run, self.sweep_seconds):
            replicas.sweep(np.exp(np.interp(share, shares, self._knots)), count)
            yield share
        replicas.sweep(0.0, 2)

    def finish(self) -> tuple[NDArray[np.int8], Floats]:
        return self._replicas.states, self._replicas.energies()


class StiffCooling:
    """For nets with penalties, whose energy differences span many scales.

    The first round cools evenly from the largest difference to the smallest. Later ones hurry
    through both ends, and dwell where the round before stopped improving.
    """

    growth = 2.0
    _SHARES = (0, 0.05, 0.95, 1)

    def __init__(
        self,
        net: HopfieldNet,
        weights: sparse.csr_array,
        knots: Floats,
        adaptive: bool,
        generator: np.random.Generator,
    ) -> None:
        self._replicas = ExchangeReplicas(net, weights, generator)
        self._top, self._bottom = self._hot, self._cold = knots
        self._adaptive = adaptive
        self._groups = max(len(net.groups), 1)
        self.sweep_seconds = 1e-9 * (25 * net.size + 15 * net.groups.members.nnz + weights.nnz / 4)

    @staticmethod
    def schedule(differences: Floats) -> Floats:
        """The log temperatures between which such differences of energy freeze."""
        differences = differences[differences > 1e-14 * differences.max()]
        if not len(differences):
            return np.zeros(2)
        smallest, largest = np.quantile(differences, [0.01, 0.9])
        return np.log([largest / 2, min(smallest / 10, largest / 100)])

    def round(self, span: Span, run: Run) -> Iterator[float]:
        replicas = self._replicas
        knots = self._top, self._hot, self._cold, self._bottom
        replicas.randomize(np.exp(self._hot))
        history = []
        done = 0
        for share, count in span.pieces(run, self.sweep_seconds):
            level = np.interp(share, self._SHARES, knots)
            done += count
            rate = np.clip(_RATE * share / done, _RATE_MIN, 0.5)
            # At first a group may often be broken; in the end all must often hold at once.
            leniency = _LENIENCY * self._groups**-share if share < self._SHARES[2] else 0.0
            replicas.sweep(np.exp(level), count, rate, leniency)
            history.append((level, *replicas.best_costs))
            yield share
        if self._adaptive and history:
            self._focus(np.array(history))

    def finish(self) -> tuple[NDArray[np.int8], Floats]:
        return self._replicas.states, self._replicas.best_costs

    def _focus(self, history: Floats) -> None:
        """Find where the replicas came as near to their final costs as those are to each other."""
        levels, costs = history[:, 0], history[:, 1:]
        if np.isfinite(costs[-1]).all():
            arrivals = (costs <= costs[-1] + costs[-1].std() / 2).argmax(axis=0)
            freezing = np.median(levels[arrivals])
            self._hot = min(freezing + _ABOVE, self._top)
            self._cold = max(freezing - _BELOW, self._bottom)


_RATE, _RATE_MIN, _LENIENCY, _ABOVE, _BELOW = 50, 0.02, 0.5, 1.2, 0.7
