"""Stochastic neurons by position, in which two items trade places.

Four neurons change at once, so the state stays a permutation and the 1-flops cost nothing. The
field is kept up to date: a trade is judged in constant time, and made in time n^2.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.position import PositionWeights
from nnopt.networks.weights import Floats
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run
from nnopt.solvers.pace import Span, side_by_side

Places = NDArray[np.int64]  # each item's

_PROPOSAL_SECONDS = 4e-9  # the unit of work
_SWEEP = 1000  # units of work in one of a span's sweeps
_THRESHOLDS = 8192
_WARMTHS = 0.01, 0.15  # the range of the share of uphill trades that are made as a round starts
_COLD = 0.05  # that share at its end, times n^1.5
_RESTARTS = 0.5  # of the rounds; the others reheat the best permutation
_LONGEST = 100  # a round's work, over n^3


class _Net(NamedTuple):
    items: NDArray[Any]  # (terms, n, n), as `PositionWeights.terms` gives them
    places: NDArray[Any]
    item_pairs: NDArray[Any]  # each matrix plus its transpose
    place_pairs: NDArray[Any]


class _Chain(NamedTuple):
    place_of: NDArray[np.int64]
    costs: NDArray[Any]  # minus the field: (item, place)
    own_costs: NDArray[Any]  # each item's, at its place
    difference: NDArray[Any]  # scratch
    best: NDArray[np.int64]
    totals: Floats  # the cost now, and the best
    cursor: NDArray[np.int64]  # the item whose turn is next, and the work done in advance
    thresholds: NDArray[Any]  # a table of exponential noise, read at random offsets
    random: RandomState


class _Annealer:
    """One thread's chain: anneals from random states, and reheats of its best."""

    def __init__(
        self, net: _Net, linear: Floats, start: Places | None, generator: np.random.Generator
    ) -> None:
        self._net, self._linear, self._generator = net, linear, generator
        side, dtype = len(linear), net.items.dtype
        self._chain = _Chain(
            np.empty(side, np.int64),
            np.empty((side, side), dtype),
            np.empty(side, dtype),
            np.empty(side, dtype),
            np.empty(side, np.int64),
            np.full(2, np.inf),
            np.zeros(2, np.int64),
            generator.standard_exponential(side + _THRESHOLDS).astype(dtype),
            random_state(generator),
        )
        self.best = self._chain.best
        self._move_to(generator.permutation(side) if start is None else start)

    @property
    def best_cost(self) -> float:
        return float(self._chain.totals[1])

    def search(self, whole: Span, run: Run) -> Iterator[float]:
        """Rounds of growing length, until the span ends. Yields the share that is done."""
        side, generator = len(self.best), self._generator
        began, sweeps, sweep_seconds = run.elapsed, 0.0, _SWEEP * _PROPOSAL_SECONDS
        length = 10 + side**3 / _SWEEP

        def share() -> float:
            return max(sweeps / whole.sweeps, (run.elapsed - began) / (whole.deadline - began))

        def cool(hot: float, cold: float, span: Span) -> Iterator[float]:
            nonlocal sweeps
            for done, count in span.pieces(run, sweep_seconds):
                temperature = hot ** (1 - done) * cold**done
                _trade(self._net, self._chain, temperature, count * _SWEEP)
                sweeps += count
                yield min(share(), 0.999)

        if whole.deadline <= began:
            return
        # A quench first, since the temperatures are read from a low state.
        quench = Span(min(length, whole.sweeps / 4), (3 * began + whole.deadline) / 4)
        yield from cool(0.0, 0.0, quench)
        while share() < 0.995 and not run.should_stop():
            length = min(2 * length, _LONGEST * side**3 / _SWEEP)
            last = (1 - share()) * sweeps < 2.5 * length * share()  # no room for two more
            self._move_to(self.best.copy())
            hot, cold = self._temperatures(np.exp(generator.uniform(*np.log(_WARMTHS))))
            if not last and generator.random() < _RESTARTS:
                self._move_to(generator.permutation(side))
            length = whole.sweeps - sweeps if last else length
            yield from cool(hot, cold, Span(max(np.ceil(length), 1), whole.deadline))
            if last:
                return

    def _move_to(self, place_of: Places) -> None:
        """Compute the field afresh, which also sheds the rounding of its updates."""
        chain, net, items = self._chain, self._net, np.arange(len(place_of))
        costs = (net.items.transpose(0, 2, 1) @ net.places[:, place_of]).sum(axis=0) + self._linear
        chain.place_of[:], chain.costs[:] = place_of, costs
        chain.own_costs[:] = costs[items, place_of]
        chain.totals[0] = (costs + self._linear)[items, place_of].sum() / 2
        if chain.totals[0] < chain.totals[1] or np.array_equal(place_of, chain.best):
            chain.best[:], chain.totals[1] = place_of, chain.totals[0]

    def _temperatures(self, acceptance: float) -> tuple[float, float]:
        """Those at which, from the present state, `acceptance` of the uphill trades are made, and
        hardly any."""
        chain, net = self._chain, self._net
        side = len(chain.place_of)
        first, second = self._generator.integers(side, size=(2, min(2 * side * side, 20_000)))
        here, there = chain.place_of[first], chain.place_of[second]
        rises = chain.costs[first, there] + chain.costs[second, here]
        rises += net.item_pairs[first, second] * net.place_pairs[here, there]
        rises -= chain.own_costs[first] + chain.own_costs[second]
        rises = rises[rises > 1e-9 * np.abs(rises).max()].astype(float)
        if not len(rises):
            return 0.0, 0.0
        # A trade is made if rise / T is below an exponential number.
        needed = rises / self._generator.standard_exponential(len(rises))
        hot, cold = np.quantile(needed, [acceptance, min(_COLD / side**1.5, acceptance / 4)])
        return hot, cold


def anneal_swaps(net: HopfieldNet, run: Run, start: Places | None = None) -> Places:
    """The best permutation found, as each item's place. Reports its cost on the way."""
    weights = net.weights
    assert isinstance(weights, PositionWeights)
    side = weights.side
    linear = -net.bias.reshape(side, side)
    lowest = linear.min()
    shared = _tables(weights, linear - lowest)
    annealers = [
        _Annealer(shared, linear - lowest, start, run.generator()) for _ in range(run.threads)
    ]
    budget = math.ceil(run.effort * min(2 * side**3, 3e5))
    sweeps = budget if run.time_limit is None else math.inf
    span = Span(sweeps, run.elapsed + 0.99 * run.remaining)
    for share in side_by_side([annealer.search(span, run) for annealer in annealers], run):
        run.report(min(annealer.best_cost for annealer in annealers) + side * lowest, share)
    return min(annealers, key=lambda annealer: annealer.best_cost).best


def _tables(weights: PositionWeights, linear: Floats) -> _Net:
    """In float32, which is twice as fast, where that holds every field exactly."""
    items, places = (np.stack(side) for side in zip(*weights.terms(), strict=True))
    pairs = weights.items + weights.items.T, weights.places + weights.places.T
    tables = items, places, *pairs
    exact = all((table == np.rint(table)).all() for table in tables)
    exact = exact and np.allclose(linear, np.rint(linear), rtol=1e-12, atol=0)
    bound = np.abs(items).sum(axis=(0, 1)).max() * np.abs(places).max() + linear.max()
    dtype = np.float32 if exact and bound < 2**21 else np.float64
    return _Net(*(np.ascontiguousarray(table, dtype) for table in tables))


@kernel(fastmath=True)
def _trade(net: _Net, chain: _Chain, temperature: float, work: int) -> None:
    """Metropolis's rule: each item in turn is offered the place of every later one."""
    side, place_of, costs, own = len(chain.place_of), chain.place_of, chain.costs, chain.own_costs
    first, spent = chain.cursor[0], chain.cursor[1]
    while spent < work:
        thresholds = chain.thresholds[random_below(chain.random, _THRESHOLDS) :]
        for second in range(np.uint64(first + 1), np.uint64(side)):
            here, there = np.uint64(place_of[first]), np.uint64(place_of[second])
            rise = costs[first, there] + costs[second, here] - own[first] - own[second]
            rise += net.item_pairs[first, second] * net.place_pairs[here, there]
            if rise < temperature * thresholds[second]:
                _exchange(net, chain, first, second, rise)
                spent += len(net.items) * side * (side + 40) // 32
        spent += side - first + 2
        first = (first + 1) % side
    chain.cursor[0], chain.cursor[1] = first, spent - work


@inline
def _exchange(net: _Net, chain: _Chain, first: int, second: int, rise: float) -> None:
    side, place_of, difference = len(chain.place_of), chain.place_of, chain.difference
    here, there = place_of[first], place_of[second]
    for term in range(len(net.items)):
        for place in range(side):
            difference[place] = net.places[term, there, place] - net.places[term, here, place]
        for item in range(side):
            factor = net.items[term, first, item] - net.items[term, second, item]
            if factor != 0:
                row = chain.costs[item]
                for place in range(side):
                    row[place] += factor * difference[place]
    place_of[first], place_of[second] = there, here
    for item in range(side):
        chain.own_costs[item] = chain.costs[item, place_of[item]]
    chain.totals[0] += rise
    if chain.totals[0] < chain.totals[1]:
        chain.totals[1] = chain.totals[0]
        for item in range(side):
            chain.best[item] = place_of[item]
