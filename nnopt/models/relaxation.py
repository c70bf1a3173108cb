"""What the searches learn from the circuit: a bound, prices, and the variables worth moving."""

from collections.abc import Generator, Iterator

import numpy as np
from numpy.typing import NDArray

from nnopt.models.network.circuit import Circuit
from nnopt.models.network.net import Levels, StepNet
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.programs import rounded_up

Work = Iterator[float]  # A task that yields the work that it has just done, or 0 to pause.

_FEWEST_CORE_ROWS = 60  # A model with fewer has the cores of one with this many.
_ROUNDING_SHARE = 0.1  # of the whole search, at most, for one rounding


class Relaxation:
    """The linear relaxation, as far as it is solved. With products, it keeps its first values.

    Args:
        work: about how much the whole search will get.

    Attributes:
        values, reduced_costs: for each variable; see `Circuit.reduced_costs`.
        duals: for each row. `best_duals` are those that have given the highest bound.
        floor: a feasible solution that costs no more than this is optimal.
        typical_cost: that of a move which is worth trying.
    """

    def __init__(self, net: StepNet, work: float) -> None:
        self.net, self._rounding_work = net, _ROUNDING_SHARE * work
        self._circuit = Circuit(net) if net.linear else None
        self.values = np.clip(0.0, net.low, net.high)
        self.duals = self.best_duals = np.zeros(len(net.groups))
        self.reduced_costs: Floats = np.where(net.low < net.high, 0.0, np.inf)
        self.typical_cost = _mean_size(np.append(net.bias, net.price))
        self.floor = self._bound = -np.inf
        if net.linear:
            self._raise_floor()

    @property
    def refinable(self) -> bool:
        """Whether there is a circuit that has yet to come to rest."""
        return self._circuit is not None and not self._circuit.at_rest

    def refine(self) -> Work:
        """Run the circuit for one more phase, and take its values."""
        circuit = self._circuit
        assert circuit is not None
        yield from circuit.relax()
        self.values, self.duals = circuit.activations, circuit.duals
        self.reduced_costs = circuit.reduced_costs()
        self._raise_floor()
        nearest = self.reduced_costs[self.core(2)]
        nearest = nearest[nearest > 1e-4 * _mean_size(self.net.bias)]
        if len(nearest) > 10:  # Fewer would be no sample.
            self.typical_cost = _mean_size(nearest)
        yield 2 * self.net.pass_work

    def nearest(self) -> Levels:
        """Return the whole numbers nearest to the values."""
        return np.rint(self.values).astype(np.int64)

    def round_off(self, generator: np.random.Generator) -> Generator[float, None, Levels]:
        """Let the circuit find whole numbers near the values, and others in each call."""
        assert self._circuit is not None
        return self._circuit.round_off(self.typical_cost, self._rounding_work, generator)

    def core(self, per_row: float) -> NDArray[np.bool_]:
        """Return the variables without a reduced cost, and `per_row` of the cheapest others."""
        reduced, net = self.reduced_costs, self.net
        rows = max(min(len(net.groups), net.size // 4), _FEWEST_CORE_ROWS)
        count = (reduced <= 0).sum() + per_row * rows
        limit = np.partition(reduced, int(count))[int(count)] if count < net.size else np.inf
        return (reduced <= limit) & (reduced < np.inf)

    def _raise_floor(self) -> None:
        program = self.net.program()
        bound = program.dual_bound(self.duals)[0]
        if bound > self._bound:
            self._bound, self.floor, self.best_duals = bound, bound, self.duals
            if (self.net.price == np.inf).all():  # Then the cost is that of the program.
                self.floor = rounded_up(bound, program.cost_step()) + program.resolution()


def spend(task: Work, budget: Budget) -> bool:
    """Go on with a task until it pauses or the budget is spent. Return whether it has ended."""
    while budget.left:
        if not (work := next(task, None)):
            return work is None
        budget.charge(work)
    return False


def _mean_size(values: Floats) -> float:
    sizes = np.abs(values[(values != 0) & np.isfinite(values)])
    return float(sizes.mean()) if len(sizes) else 1.0
