"""Tank and Hopfield's circuit for linear programs (1986), with an integrator for each group.

Each neuron's activation lies anywhere between its levels, and moves with its field: its bias plus
the duals of its groups. Each dual moves with what its group's sum lacks. At rest the activations
solve the linear relaxation. docs/how/model-search.md has the equations.

The steps are those of Chambolle and Pock (2011), pulled towards the start of each phase as in Lu
and Yang's Halpern iteration (2024).
"""

import copy
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.models import costs
from nnopt.models.network.net import Levels, StepNet
from nnopt.networks.asynchronous import Rows
from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import kernel

_PIECE = 1_000_000  # Work units between two pauses.
_DECIDED = 0.02  # An activation this near to a level stands for it.
_RESTING_GAP = 1e-4  # To the bound, as a share of the cost, once the circuit is at rest.
_RESTING_MISS = 1e-3  # The largest miss then, in a group's typical weights.

_FEWEST_EXCITED, _MOST_EXCITED = 3, 24  # phases
_EXCITED_STEPS = 40  # in each phase
_EXCITATION = 0.1, 1.7  # in the first phase and in the last, in typical costs
_THRESHOLD_NOISE = 0.3  # In levels. It breaks ties, and makes each rounding a different one.


class _Side(NamedTuple):
    """The neurons that are not clamped, or the groups."""

    value: Floats  # the activations or the duals, as the iteration holds them
    settled: Floats  # the same after the latest plain step, which keeps them within their limits
    anchor: Floats  # the same at the start of the phase
    rate: Floats  # the size of a step
    low: Floats  # the levels, or the limits of the sums
    high: Floats
    drive: Floats  # the biases, or the most that a dual may be


@kernel
def _iterate(
    groups_of: Rows, neurons: _Side, groups: _Side, sums: Floats, first: int, last: int
) -> None:
    """Make the steps of a phase from number `first` to number `last`."""
    starts, columns, weights = groups_of
    for count in range(first, last):
        pull = 1 / (count + 2)  # towards the anchor
        sums[:] = 0.0
        for neuron in range(len(neurons.value)):
            field = neurons.drive[neuron]
            for entry in range(starts[neuron], starts[neuron + 1]):
                field += weights[entry] * groups.value[columns[entry]]
            level = neurons.value[neuron] + neurons.rate[neuron] * field
            level = min(max(level, neurons.low[neuron]), neurons.high[neuron])
            ahead = 2 * level - neurons.value[neuron]
            neurons.settled[neuron] = level
            neurons.value[neuron] = ahead + pull * (neurons.anchor[neuron] - ahead)
            if ahead != 0:
                for entry in range(starts[neuron], starts[neuron + 1]):
                    sums[columns[entry]] += weights[entry] * ahead
        for group in range(len(sums)):
            dual, rate, most = groups.value[group], groups.rate[group], groups.drive[group]
            up = dual + rate * (groups.low[group] - sums[group])
            down = dual + rate * (groups.high[group] - sums[group])
            groups.settled[group] = min(max(up, 0.0), most) + max(min(down, 0.0), -most)
            ahead = 2 * groups.settled[group] - dual
            groups.value[group] = ahead + pull * (groups.anchor[group] - ahead)


class Circuit:
    """The continuous relaxation of a net without products.

    Attributes:
        activations: for each neuron.
        duals: for each group.
        balance: the factor by which the duals' rates are raised, and the activations' lowered.
        at_rest: whether they have about reached the optimum of the relaxation.
    """

    def __init__(self, net: StepNet) -> None:
        self._net, self._bias, self._fields = net, net.bias, net.bias
        self._low, self._high = net.low.astype(float), net.high.astype(float)
        self.activations = np.clip(0.0, self._low, self._high)
        self.duals = np.zeros(len(net.groups))
        self.balance, self.at_rest = 0.0, False  # The first phase chooses a balance.
        # Pock and Chambolle's rates converge for any scaling. This one evens out the groups.
        span, sizes = np.sqrt(np.maximum(self._high - self._low, 1)), abs(net.by_term)
        counts, free = np.diff(net.groups.members.indptr), net.low < net.high
        norm = 1 / np.where(counts, span @ sizes / counts.clip(1), 1.0)
        self._rate = (span / (sizes @ norm).clip(1e-9))[free]
        self._dual_rate = 0.99 * norm / (span * free @ sizes).clip(1e-3 / norm)
        self._free, self._rows, self._phases = free, Rows.of(net.by_term[free]), 0
        held = net.groups.members @ (self._low * ~free)  # The clamped neurons' part of each sum.
        self._limits = net.groups.lower - held, net.groups.upper - held
        self._step_cost = costs.circuit_step(len(self._rate), len(counts), len(self._rows.columns))

    def reduced_costs(self) -> Floats:
        """Return the cost of each neuron's step from the end that it rests at.

        It is 0 for a neuron between its ends, and inf for a clamped one.
        """
        at_low, at_high = self.activations <= self._low, self.activations >= self._high
        cost = self._fields * (1.0 * at_high - at_low)
        return np.where(at_low & at_high, np.inf, cost)

    def relax(self) -> Iterator[float]:
        """Run one more phase, a little longer than the last. Yields the work as it is done."""
        yield from self._phase(32 + 12 * self._phases)
        net, activations = self._net, self.activations
        misses = net.groups.misses(activations) * (net.price == np.inf)
        cost, fields = -net.bias @ activations, self._fields
        gap = np.maximum(fields * (self._low - activations), fields * (self._high - activations))
        worst_miss = np.abs(misses / net.typical_weights).max(initial=0)
        self.at_rest = worst_miss < _RESTING_MISS and gap.sum() <= _RESTING_GAP * abs(cost) + 1e-9

    def excite(self, strength: float, generator: np.random.Generator) -> Iterator[float]:
        """Push the bias of each undecided neuron towards its nearer level, and run a phase.

        The duals let the other neurons make room. The biases remember, like Wedelin's preferences
        (1995).
        """
        undecided = self._undecided()
        thresholds = generator.normal(0.5, _THRESHOLD_NOISE, len(undecided))
        push = np.zeros(self._net.size)
        push[undecided] = strength * (self.activations[undecided] % 1 - thresholds)
        self._bias, self._fields = self._bias + push, self._fields + push
        return self._phase(_EXCITED_STEPS)

    def round_off(
        self, typical_cost: float, work: float, generator: np.random.Generator
    ) -> Generator[float, None, Levels]:
        """Excite a copy ever more, for as many phases as fit in `work`. Return its best state."""
        phases = np.clip(work / _EXCITED_STEPS / self._step_cost, _FEWEST_EXCITED, _MOST_EXCITED)
        excited, best, best_rank = copy.copy(self), self._net.low, (np.inf, np.inf)
        for strength in typical_cost * np.geomspace(*_EXCITATION, int(phases)):
            state = np.rint(excited.activations).astype(np.int64)
            broken, _ = rank = self._net.judge(state)
            if rank < best_rank:
                best, best_rank = state, rank
            if not broken and not len(excited._undecided()):
                break
            excited.balance = max(self.balance, strength)  # The duals must keep up with the biases.
            yield from excited.excite(strength, generator)
        return best

    def _undecided(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.abs(self.activations - np.rint(self.activations)) > _DECIDED)

    def _phase(self, steps: int) -> Iterator[float]:
        net, groups, free = self._net, self._net.groups, self._free
        start, rate, dual_rate = self.activations[free], self._rate, self._dual_rate
        if not self.balance:
            limits = np.nan_to_num(np.abs([groups.lower, groups.upper]), posinf=0).max(axis=0)
            in_groups = rate < 1e8  # Any other neuron's rate is huge, and says nothing.
            bias_size = self._bias[free] ** 2 @ (rate * in_groups)
            limit_size = limits**2 @ dual_rate
            self.balance = np.sqrt(bias_size / limit_size) if bias_size and limit_size else 1.0
        levels = self._low[free], self._high[free]
        neurons = _side(start, rate / self.balance, *levels, self._bias[free])
        most = np.where(net.squared, 0.0, net.price)  # A square charges nothing for a tiny miss.
        duals = _side(self.duals, dual_rate * self.balance, *self._limits, most)
        yield 2 * net.pass_work

        piece = int(_PIECE / self._step_cost) + 1
        for first in range(0, steps, piece):
            last = min(first + piece, steps)
            _iterate(self._rows, neurons, duals, np.empty(len(groups)), first, last)
            yield (last - first) * self._step_cost

        self.activations = self.activations.copy()
        self.activations[free], self.duals = neurons.settled, duals.settled
        self._fields = self._bias + net.by_term @ self.duals
        self._phases += 1
        # As in Applegate and others' PDLP (2021), the side that went further gets the faster rate.
        moved = np.sqrt(((neurons.settled - start) ** 2 / rate).sum())
        duals_moved = np.sqrt(((duals.settled - duals.anchor) ** 2 / dual_rate).sum())
        if moved > 1e-9 and duals_moved > 1e-9 * self.balance and self.balance < 1e100:
            self.balance *= np.sqrt(np.clip(duals_moved / moved / self.balance, 0.01, 100))


def _side(start: Floats, rate: Floats, low: Floats, high: Floats, drive: Floats) -> _Side:
    return _Side(start.copy(), start.copy(), start, rate, low, high, drive)
