"""Stochastic neurons by position, in which two items swap places.

Four neurons change at once, so the state stays a permutation and the 1-flops cost nothing. The
field is kept up to date: a swap is judged in constant time, and made in time n^2. The temperature
falls in rounds, each of which goes on from where the last one ended.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.position import PositionWeights
from nnopt.runtime import costs
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run
from nnopt.solvers.pacing import cooling_pieces
from nnopt.solvers.permutation.checks import position_weights

Places = NDArray[np.int64]  # Each item's place.

_STEP = 1000  # Proposals, or other work of the same cost, in one step of a schedule.
_STEP_COST = _STEP * costs.SWAP_PROPOSAL
_MOST_USUAL_STEPS = 300_000  # Without a time limit there are 2 n^3, up to this many.
_LONGEST_ROUND = 100  # Proposals, over n^3.
_THRESHOLDS = 8192  # The length of the table of noise.
# The range of the share of uphill swaps made as a round starts. A cool start searches near the
# present state, and a hot one leaves its valley.
_FIRST_ACCEPTANCE = 0.01, 0.3
_LAST_ACCEPTANCE = 0.05  # That share at its end, times n^1.5.
_ROUNDING = 1e-13  # A rise below this share of the largest is taken for a rounding error.


class _Net(NamedTuple):
    items: NDArray[Any]  # Of shape (terms, n, n), as `PositionWeights.terms` gives them.
    places: NDArray[Any]
    item_pairs: NDArray[Any]  # The items' matrix plus its transpose.
    place_pairs: NDArray[Any]


class _Chain(NamedTuple):
    place_of: NDArray[np.int64]
    energies: NDArray[Any]  # By item and place: that neuron's field, negated.
    own_energies: NDArray[Any]  # By item: the entry of `energies` at its own place.
    difference: NDArray[Any]  # Scratch space for `_swap`.
    best: NDArray[np.int64]
    totals: Floats  # The cost now, and the lowest so far.
    cursor: NDArray[np.int64]  # The item whose turn is next, and the work done in advance.
    thresholds: NDArray[Any]  # A table of exponential noise, read at random offsets.
    random: RandomState


class _Annealer:
    """One thread's replica of the net."""

    def __init__(
        self, net: _Net, linear: Floats, start: Places | None, generator: np.random.Generator
    ) -> None:
        self._net, self._linear, self._generator = net, linear, generator
        side, dtype = len(linear), net.items.dtype
        self._chain = _Chain(
            generator.permutation(side) if start is None else start.astype(np.int64),
            np.empty((side, side), dtype),
            np.empty(side, dtype),
            np.empty(side, dtype),
            np.empty(side, np.int64),
            np.full(2, np.inf),
            np.zeros(2, np.int64),
            generator.standard_exponential(side + _THRESHOLDS).astype(dtype),
            random_state(generator),
        )
        self.best, self._steps = self._chain.best, 0
        self._compute_fields()

    @property
    def best_cost(self) -> float:
        return float(self._chain.totals[1])

    def search(self, budget: Budget) -> Iterator[float]:
        """Anneal in rounds of growing length. Yield the share of the budget that is spent."""
        side, generator = len(self.best), self._generator
        steps = 10 + side**3 / _STEP
        # A quench comes first, since the temperatures are read from a low state.
        yield from self._cool(0.0, 0.0, budget.share(0.25, most=steps * _STEP_COST), budget)
        last = False
        while not last and budget.left > 0.005 * budget.total:
            steps = min(2 * steps, _LONGEST_ROUND * side**3 / _STEP)
            # If there is no room for two more rounds, this one takes all that is left.
            last = (1 - budget.done) * self._steps < 2.5 * steps * budget.done
            self._compute_fields()
            hot, cold = self._temperatures(np.exp(generator.uniform(*np.log(_FIRST_ACCEPTANCE))))
            one_round = budget.share(most=np.inf if last else np.ceil(steps) * _STEP_COST)
            yield from self._cool(hot, cold, one_round, budget)

    def _cool(self, hot: float, cold: float, one_round: Budget, whole: Budget) -> Iterator[float]:
        for done, steps in cooling_pieces(one_round, _STEP_COST):
            _sweep(self._net, self._chain, hot ** (1 - done) * cold**done, steps * _STEP)
            self._steps += steps
            yield min(whole.done, 0.999)

    def _compute_fields(self) -> None:
        """Compute the fields afresh, which sheds the rounding of their updates."""
        chain, net = self._chain, self._net
        items, place_of = np.arange(len(chain.place_of)), chain.place_of
        quadratic = (net.items.transpose(0, 2, 1) @ net.places[:, place_of]).sum(axis=0)
        chain.energies[:] = energies = quadratic + self._linear
        chain.own_energies[:] = energies[items, place_of]
        chain.totals[0] = (energies + self._linear)[items, place_of].sum() / 2
        if chain.totals[0] < chain.totals[1]:
            chain.best[:], chain.totals[1] = place_of, chain.totals[0]

    def _temperatures(self, acceptance: float) -> tuple[float, float]:
        """Return a round's first and last temperature, from a sample of uphill swaps.

        At the first, the share `acceptance` of them would be made. At the last, hardly any would.
        """
        chain, net = self._chain, self._net
        side = len(chain.place_of)
        first, second = self._generator.integers(side, size=(2, min(2 * side * side, 20_000)))
        here, there = chain.place_of[first], chain.place_of[second]
        rises = chain.energies[first, there] + chain.energies[second, here]
        rises += net.item_pairs[first, second] * net.place_pairs[here, there]
        rises -= chain.own_energies[first] + chain.own_energies[second]
        rises = rises[rises > _ROUNDING * np.abs(rises).max()].astype(float)
        if not len(rises):
            return 0.0, 0.0
        # A swap is made if rise / T is below an exponential number.
        needed = rises / self._generator.standard_exponential(len(rises))
        last_acceptance = min(_LAST_ACCEPTANCE / side**1.5, acceptance / 4)
        hot, cold = np.quantile(needed, [acceptance, last_acceptance])
        return hot, cold


def anneal_swaps(net: HopfieldNet, run: Run, start: Places | None = None) -> Places:
    """Return the best permutation found, as each item's place. Report its cost on the way.

    Raises:
        InputError: `net` holds more than these dynamics can honour.
    """
    weights = position_weights(net)
    side = weights.side
    linear = -net.bias.reshape(side, side)
    lowest = linear.min()
    shared = _tables(weights, linear - lowest)
    annealers = [
        _Annealer(shared, linear - lowest, start, run.generator()) for _ in range(run.threads)
    ]
    budget = run.budget.share(0.99, usual=min(2 * side**3, _MOST_USUAL_STEPS) * _STEP_COST)
    tasks = list(map(_Annealer.search, annealers, budget.for_threads(run.threads)))
    for share in run.side_by_side(tasks):
        run.report(min(annealer.best_cost for annealer in annealers) + side * lowest, share)
    return min(annealers, key=lambda annealer: annealer.best_cost).best


def _tables(weights: PositionWeights, linear: Floats) -> _Net:
    """Return the matrices in float32, which is twice as fast, if that keeps every field exact."""
    items, places = (np.stack(side) for side in zip(*weights.terms(), strict=True))
    pairs = weights.items + weights.items.T, weights.places + weights.places.T
    tables = items, places, *pairs
    exact = all((table == np.rint(table)).all() for table in tables)
    exact = exact and np.allclose(linear, np.rint(linear), rtol=1e-12, atol=0)
    bound = np.abs(items).sum(axis=(0, 1)).max() * np.abs(places).max() + linear.max()
    dtype = np.float32 if exact and bound < 2**21 else np.float64
    return _Net(*(np.ascontiguousarray(table, dtype) for table in tables))


@kernel(fastmath=True)
def _sweep(net: _Net, chain: _Chain, temperature: float, work: int) -> None:
    """Offer each item in turn the place of every later one, and swap by Metropolis's rule.

    It goes on from where the last call stopped, for about `work` proposals.
    """
    side, place_of = len(chain.place_of), chain.place_of
    energies, own = chain.energies, chain.own_energies
    first, spent = chain.cursor[0], chain.cursor[1]
    while spent < work:
        thresholds = chain.thresholds[random_below(chain.random, _THRESHOLDS) :]
        for second in range(np.uint64(first + 1), np.uint64(side)):
            here, there = np.uint64(place_of[first]), np.uint64(place_of[second])
            rise = energies[first, there] + energies[second, here] - own[first] - own[second]
            rise += net.item_pairs[first, second] * net.place_pairs[here, there]
            if rise < temperature * thresholds[second]:
                _swap(net, chain, first, second, rise)
                spent += len(net.items) * side * (side + 40) // 32  # Its time, in proposals.
        spent += side - first + 2
        first = (first + 1) % side
    chain.cursor[0], chain.cursor[1] = first, spent - work


@inline
def _swap(net: _Net, chain: _Chain, first: int, second: int, rise: float) -> None:
    """Swap two items' places, which adds `rise` to the cost, and update every field."""
    side, place_of, difference = len(chain.place_of), chain.place_of, chain.difference
    here, there = place_of[first], place_of[second]
    for term in range(len(net.items)):
        for place in range(side):
            difference[place] = net.places[term, there, place] - net.places[term, here, place]
        for item in range(side):
            factor = net.items[term, first, item] - net.items[term, second, item]
            if factor != 0:
                row = chain.energies[item]
                for place in range(side):
                    row[place] += factor * difference[place]
    place_of[first], place_of[second] = there, here
    for item in range(side):
        chain.own_energies[item] = chain.energies[item, place_of[item]]
    chain.totals[0] += rise
    if chain.totals[0] < chain.totals[1]:
        chain.totals[1] = chain.totals[0]
        for item in range(side):
            chain.best[item] = place_of[item]
