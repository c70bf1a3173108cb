"""Stochastic neurons for a net with `ComplementWeights`, such as the net of a clique.

A neuron flips by Metropolis' rule, on a field that is its bias less the inhibition from the active
neurons that the graph does not join it to. The count of active neighbours gives that field, so the
complement is never stored. A sweep visits one active neuron and its neighbours, since nearly all
other neurons of a sparse graph are too inhibited to come on.

The net is cooled again and again, each time from one random active neuron. Short coolings cover a
large sparse graph and long ones solve a dense one, so several lengths get equal shares of the work.
The equations are in docs/how/graph-networks.md.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.penalties import SET_INHIBITION
from nnopt.errors import InputError
from nnopt.graphs.network.inhibition import ComplementWeights, clique_size_bound, neighbours
from nnopt.graphs.portfolio import advance_all
from nnopt.networks.asynchronous import Rows
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.annealing.noise import exponential_noise

CLIQUE_RATIO = 16  # The work of a colouring for each unit spent on a clique, which bounds it.

# Temperatures, in units of the mean bias. A cooling starts where a clique often loses a vertex, and
# ends where it only trades one for another. Its last sweep is at 0, since a net with many such
# trades on offer is otherwise never free of conflicts.
_HOT = 0.3
_COLD = 0.075
_SHORTEST_COOLING = 4  # Sweeps, which are enough to grow a maximal clique.
_COOLING_RATIO = 16  # Each length of cooling is this many times longer and rarer than the last.
_LONGEST_COOLING = 1024  # Sweeps. A fresh start gains more than a longer cooling.
_NOISE_MASK = np.uint64(4095)  # Wraps an index round the table of noise.
_SWEEP_WORK = 30  # Work units to begin a sweep or a cooling. A visit or a changed count adds 1.


def cool_complement(
    net: HopfieldNet, run: Run, budget: Budget, start: State | None = None
) -> tuple[State, StopReason]:
    """Return the lowest state that a replica on any thread reached, and why the search ended.

    It ends as "stable" when the graph's degrees show that no state is lower. It raises InputError
    for a net with other weights, with groups or with clamps.
    """
    replicas = [ComplementReplica(net, run.generator(), start) for _ in range(run.threads)]
    for best, _ in advance_all(replicas, run, budget):
        run.report(best.cost, budget.done, best.state if run.watched else None)
        if best.cost <= best.floor:
            return best.state, "stable"
    return best.state, budget.ending


def clique_replica(graph: sparse.csr_array, generator: np.random.Generator) -> ComplementReplica:
    """Return a replica of a graph's clique net. Its cost is minus the size of its best clique."""
    weights = ComplementWeights(graph.astype(bool, copy=False), SET_INHIBITION)
    return ComplementReplica(HopfieldNet(weights, np.ones(weights.size)), generator)


class _Net(NamedTuple):
    graph: Rows
    strength: float
    bias: Floats
    floors: Floats  # By neuron: no clique with it has a lower energy.
    noise: Floats  # Exponential, and on average as large as a bias.


_PROGRESS = np.dtype(
    [
        ("size", np.int64),  # The number of active neurons.
        ("energy", np.float64),
        ("best_size", np.int64),
        ("best_energy", np.float64),
        ("coolings", np.int64),  # How many have begun.
        ("sweeps", np.int64),  # The length of this cooling.
        ("sweeps_left", np.int64),
    ]
)


class _Replica(NamedTuple):
    state: State
    joined: NDArray[np.int32]  # By neuron: how many are on, of itself and its neighbours.
    active: NDArray[np.uint32]  # The neurons that are on, in the first `size` places.
    best: NDArray[np.uint32]  # The same for the lowest state so far.
    progress: NDArray[Any]  # One `_PROGRESS` record.
    random: RandomState


class ComplementReplica:
    """One copy of the net, for one thread. It remembers the lowest state that it has been in.

    Its first cooling begins at `start`, unless an active neuron there would rather be off. No state
    has an energy below `floor`.
    """

    def __init__(self, net: HopfieldNet, generator: np.random.Generator, start: Any = None) -> None:
        weights = net.weights
        if not isinstance(weights, ComplementWeights) or len(net.groups) or net.clamped:
            raise InputError("these dynamics need ComplementWeights, and no groups or clamps")
        gains = net.bias.clip(0)
        floors, self.floor = np.full(net.size, -np.inf), -np.inf
        if weights.strength >= gains.max():  # Then the lowest state is a clique.
            floors = -net.bias - np.diff(weights.graph.indptr) * gains.max()
            self.floor = -np.sort(gains)[-clique_size_bound(weights.graph) :].sum()
        noise = gains.mean() * exponential_noise(generator)
        self._net = _Net(Rows.of(weights.graph), float(weights.strength), net.bias, floors, noise)
        self._replica = _Replica(
            state=np.zeros(net.size, np.int8),
            joined=np.zeros(net.size, np.int32),
            active=np.zeros(net.size, np.uint32),
            best=np.zeros(net.size, np.uint32),
            progress=np.zeros(1, _PROGRESS),
            random=random_state(generator),
        )
        if start is not None and (net.field(start)[start == 1] >= 0).all():
            _start_from(self._net, self._replica, np.flatnonzero(start).astype(np.uint32))

    @property
    def cost(self) -> float:
        """The energy of `state`."""
        return float(self._replica.progress["best_energy"][0])

    @property
    def state(self) -> State:
        """The lowest state so far."""
        state = np.zeros_like(self._replica.state)
        state[self._replica.best[: self._replica.progress["best_size"][0]]] = 1
        return state

    def advance(self, work: int) -> None:
        """Update neurons for about this many work units."""
        _cool(self._net, self._replica, work)


@inline
def _field(net: _Net, replica: _Replica, neuron: np.uint32, size: int) -> float:
    """Return a neuron's input while `size` neurons are on."""
    return net.bias[neuron] - net.strength * (size - replica.joined[neuron])


@helper
def _flip(net: _Net, replica: _Replica, neuron: np.uint32) -> int:
    """Switch a neuron on or off, with its counts and the energy. Return the work done."""
    progress, active = replica.progress[0], replica.active
    change = 1 - 2 * replica.state[neuron]
    progress.energy -= change * _field(net, replica, neuron, progress.size)
    if change > 0:
        active[progress.size] = neuron
    else:
        slot = progress.size - 1
        while active[slot] != neuron:
            slot -= 1
        active[slot] = active[progress.size - 1]
    progress.size += change
    replica.state[neuron] += change
    replica.joined[neuron] += change
    for other in neighbours(net.graph, neuron):
        replica.joined[other] += change
    return len(neighbours(net.graph, neuron))


@helper
def _keep_if_best(net: _Net, replica: _Replica) -> None:
    """Remember the state if it is the lowest so far, and no active neuron would rather be off."""
    progress = replica.progress[0]
    if progress.energy >= progress.best_energy:
        return
    for neuron in replica.active[: progress.size]:
        if _field(net, replica, neuron, progress.size) < 0:
            return
    progress.best_energy, progress.best_size = progress.energy, progress.size
    for slot in range(progress.size):
        replica.best[slot] = replica.active[slot]


@inline
def _update(net: _Net, replica: _Replica, neuron: np.uint32, threshold: float) -> int:
    """Flip a neuron if that raises the energy by less than `threshold`. Return the work done."""
    field = _field(net, replica, neuron, replica.progress[0].size)
    if (2 * replica.state[neuron] - 1) * field >= threshold:
        return 0
    work = _flip(net, replica, neuron)
    _keep_if_best(net, replica)
    return work


@helper
def _sweep(net: _Net, replica: _Replica, temperature: float) -> int:
    """Update a random active neuron's neighbours, and then that neuron. Return the work done."""
    centre = replica.active[random_below(replica.random, replica.progress[0].size)]
    around = neighbours(net.graph, centre)
    work, first = len(around), random_below(replica.random, len(around))
    draw = np.uint64(random_below(replica.random, len(net.noise))) & _NOISE_MASK
    for part in (around[first:], around[:first]):
        for neuron in part:
            work += _update(net, replica, neuron, temperature * net.noise[draw])
            draw = (draw + np.uint64(1)) & _NOISE_MASK
    return work + _update(net, replica, centre, temperature * net.noise[draw])


@helper
def _restart(net: _Net, replica: _Replica, neuron: np.uint32) -> int:
    """Begin a cooling with only this neuron on. Return the work done."""
    progress, work = replica.progress[0], 0
    while progress.size:
        work += _flip(net, replica, replica.active[progress.size - 1])
    progress.energy = 0.0  # This drops the rounding errors so far.
    progress.coolings += 1
    sweeps, period = _SHORTEST_COOLING, _COOLING_RATIO
    while progress.coolings % period == 0 and sweeps < _LONGEST_COOLING:
        sweeps, period = sweeps * _COOLING_RATIO, period * _COOLING_RATIO
    progress.sweeps = progress.sweeps_left = sweeps
    work += _flip(net, replica, neuron)
    _keep_if_best(net, replica)
    return work


@kernel
def _start_from(net: _Net, replica: _Replica, neurons: NDArray[np.uint32]) -> None:
    """Switch these neurons on in a new replica, and begin a long cooling."""
    for neuron in neurons:
        _flip(net, replica, neuron)
    _keep_if_best(net, replica)
    replica.progress[0].sweeps = replica.progress[0].sweeps_left = _LONGEST_COOLING


@kernel
def _cool(net: _Net, replica: _Replica, work: int) -> None:
    """Go on with the current cooling, and begin new ones, until the work is spent."""
    progress = replica.progress[0]
    while work > 0:
        work -= _SWEEP_WORK
        if progress.sweeps_left and progress.size:
            progress.sweeps_left -= 1
            temperature = _COLD + (_HOT - _COLD) * progress.sweeps_left / progress.sweeps
            work -= _sweep(net, replica, temperature if progress.sweeps_left else 0.0)
        else:
            neuron = np.uint32(random_below(replica.random, len(net.bias)))
            if net.floors[neuron] < progress.best_energy:
                work -= _restart(net, replica, neuron)
