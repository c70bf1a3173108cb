"""Noisy winner-take-all dynamics for a net with `ColourWeights` and a 1-flop for each vertex.

In an update, the neuron of a group with the highest field plus Gumbel noise comes on and the others
go off, which samples the group at a temperature. Only groups whose active neuron is inhibited are
updated. When there is none, the state is a colouring; the neurons of its rarest colour are then
held off, and the net goes on without them.

Two kinds of phase alternate, and grow longer. A thermal phase cools the net, which suits random
graphs. In a learning phase the net is cold, and each update raises the gain of its group, which
multiplies the inhibition that the group sends out. So vertices that are hard to colour come to
displace easy ones, which suits graphs with structure. Each phase starts with all gains at 1.
The equations are in docs/how/graph-networks.md.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.graphs.network.complement import CLIQUE_RATIO, clique_replica
from nnopt.graphs.network.inhibition import (
    NO_COLOUR,
    Colours,
    ColourWeights,
    count_colours,
    most_used,
    neighbours,
)
from nnopt.graphs.portfolio import advance_all
from nnopt.networks.asynchronous import Rows
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.runtime.arrays import Singles
from nnopt.runtime.budget import Budget
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run, StopReason

# Temperatures, in units of the mean weight, which is built into the table of noise.
_HOT = 0.35  # A thermal phase starts where clashes spread as fast as they heal.
_COLD = 0.2  # It ends where they hardly spread.
_FROZEN = 0.05  # Here noise only breaks ties.
_TEMPERATURES = 16  # A thermal phase cools in at least this many steps.
_SHORTEST_PHASE = 2_000_000  # Work units: a few milliseconds.
_PHASE_WORK_PER_SETUP = 60  # Large graphs learn slowly, so a phase's length grows with its set-up.
_THERMAL_RATIO = 2  # A thermal phase is this many times as long as a learning one.
_NOISE_DRAWS = 2**14  # Places in the table of noise at which an update can begin to read.
_UPDATE_WORK = 30  # Work units for an update. Each colour and each changed field adds 1.

Vertex = int | np.integer


def compete(
    net: HopfieldNet, run: Run, budget: Budget, start: State | None = None, fewest: int = 1
) -> tuple[State, StopReason]:
    """Return the colouring with the fewest colours as a state, and why the search ended.

    If the net never became free of clashes, its last state is returned. The search ends as "stable"
    at `fewest` colours, or at as many as a clique has vertices; a clique net looks for one on the
    side. It raises InputError for a net with other weights or groups, or with clamps.
    """
    weights = _colour_weights(net)
    replicas = [ColourReplica(net, run.generator(), start) for _ in range(run.threads)]
    clique = clique_replica(weights.graph, run.generator())
    for best, work in advance_all(replicas, run, budget):
        found = best.cost if best.cost <= weights.colours else None
        run.report(found, budget.done, best.state if run.watched else None)
        clique.advance(work // CLIQUE_RATIO)
        if found is not None and found <= max(fewest, -clique.cost):
            return best.state, "stable"
        if found is not None:
            for replica in replicas:
                replica.limit_colours(int(found) - 1)
    return best.state, budget.ending


class _Phase(NamedTuple):
    graph: Rows  # Its values are the net's inhibition.
    gains: Singles  # By vertex: the factor on the inhibition that its winner sends out.
    winners: Colours  # By vertex: its active neuron's column in `fields`, or NO_COLOUR.
    fields: Singles  # (vertices, colours not held off): the bias less the inhibition.
    clashes: NDArray[np.int32]  # By vertex: its neighbours with the same winner.
    queue: NDArray[np.uint32]  # Every vertex with a clash, and some whose clash has gone.
    queued: NDArray[np.bool_]  # By vertex.
    length: NDArray[np.int64]  # One element: the length of the queue.
    noise: Singles
    random: RandomState


class ColourReplica:
    """One copy of a checked net, for one thread. Without a `start`, all its neurons begin off.

    `colouring` is its last state without a clash, and `cost` the number of colours in that. Until
    there is one, `cost` is infinite.
    """

    def __init__(self, net: HopfieldNet, generator: np.random.Generator, start: Any = None) -> None:
        assert isinstance(net.weights, ColourWeights)
        graph, colours = net.weights.graph, net.weights.colours
        self._graph, self._random = Rows.of(graph), random_state(generator)
        self._bias = net.bias.reshape(-1, colours).astype(np.float32)
        mean_weight = graph.data.mean() if graph.nnz else 1.0
        self._noise = generator.gumbel(0, mean_weight, _NOISE_DRAWS + colours).astype(np.float32)
        self._columns = np.arange(colours)  # The colours that are not held off.
        if start is None:
            self._winners = np.full(len(self._bias), NO_COLOUR)
        else:
            table = start.reshape(-1, colours)
            self._winners = np.where(table.any(axis=1), table.argmax(axis=1), NO_COLOUR)
        # Until the first success this is the live array of winners.
        self.colouring = self._winners
        self.cost: float = np.inf
        self._phases = self._work_left = 0
        self._learning = True

    @property
    def state(self) -> State:
        """The neurons that `colouring` switches on."""
        state = np.zeros(self._bias.shape, np.int8)
        state[np.arange(len(state)), self.colouring] = 1
        return state.ravel()

    def limit_colours(self, count: int) -> None:
        """Hold off the neurons of the rarest colours, so that at most `count` colours are left."""
        if count < len(self._columns):
            kept, self._winners = most_used(self._winners, count)
            self._columns = self._columns[kept]
            self._phases = self._work_left = 0

    def advance(self, work: int) -> None:
        """Update groups for about this many work units, or until one colour is left."""
        while work > 0 and self.cost > 1:
            if self._work_left <= 0:
                work -= self._begin_phase()
            cooling = _COLD + (_HOT - _COLD) * self._work_left / self._phase_work
            temperature = _FROZEN if self._learning else cooling
            step = min(work, self._work_left, self._phase_work // _TEMPERATURES)
            spent = _update_groups(self._phase, step, temperature, self._learning)
            work, self._work_left = work - spent, self._work_left - spent
            if not self._phase.length[0]:
                self.colouring = self._columns[self._winners]
                self.cost = count_colours(self.colouring)
                self.limit_colours(self.cost - 1)

    def _begin_phase(self) -> int:
        """Compute the fields afresh from the net's own weights. Return the work done."""
        vertices = len(self._winners)
        self._phase = _Phase(
            graph=self._graph,
            gains=np.ones(vertices, np.float32),
            winners=self._winners,
            fields=self._bias.take(self._columns, axis=1),
            clashes=np.zeros(vertices, np.int32),
            queue=np.zeros(vertices, np.uint32),
            queued=np.zeros(vertices, np.bool_),
            length=np.zeros(1, np.int64),
            noise=self._noise,
            random=self._random,
        )
        _switch_on_winners(self._phase)
        setup = 2 * (len(self._graph.columns) + self._phase.fields.size)
        if self._phases:  # The kinds alternate, but the one that had a success goes first again.
            self._learning = not self._learning
        growth = 2 ** (self._phases // 2) * (1 if self._learning else _THERMAL_RATIO)
        self._phase_work = self._work_left = growth * (
            _SHORTEST_PHASE + _PHASE_WORK_PER_SETUP * setup
        )
        self._phases += 1
        return setup


def _colour_weights(net: HopfieldNet) -> ColourWeights:
    """Return the weights of a net that these dynamics can honour, and refuse any other."""
    weights, groups, members = net.weights, net.groups, net.groups.members
    if not isinstance(weights, ColourWeights) or (weights.graph.data <= 0).any() or net.clamped:
        raise InputError("winner-take-all dynamics need inhibiting ColourWeights, and no clamps")
    if not (
        np.array_equal(members.indptr, np.arange(0, net.size + 1, weights.colours))
        and (members.indices[1:] > members.indices[:-1]).all()
        and all((ones == 1).all() for ones in (members.data, groups.lower, groups.upper))
        and (groups.tolerance < 1).all()
    ):
        raise InputError("winner-take-all dynamics need a 1-flop over the colours of each vertex")
    return weights


@inline
def _winner(phase: _Phase, vertex: Vertex, temperature: float) -> int:
    """Return the column with the highest field plus noise."""
    fields = phase.fields[vertex]
    noise = phase.noise[random_below(phase.random, _NOISE_DRAWS) :]
    highest, winner = np.float32(-np.inf), 0
    for column in range(len(fields)):
        drive = fields[column] + np.float32(temperature) * noise[column]
        if drive > highest:
            highest, winner = drive, column
    return winner


@inline
def _add_clash(phase: _Phase, vertex: Vertex) -> None:
    """Count one more clash of a vertex, and queue it."""
    phase.clashes[vertex] += 1
    if not phase.queued[vertex]:
        phase.queued[vertex] = True
        phase.queue[phase.length[0]] = vertex
        phase.length[0] += 1


@kernel
def _switch_on_winners(phase: _Phase) -> None:
    """Add the winners' inhibition to the fields, let each group without a winner choose one in
    turn, and queue the clashes."""
    graph, winners = phase.graph, phase.winners
    # The first pass takes the groups that have a winner, and the second those that must choose one.
    for choosing in (False, True):
        for vertex in range(len(winners)):
            if (winners[vertex] == NO_COLOUR) == choosing:
                if choosing:
                    winners[vertex] = _winner(phase, vertex, _FROZEN)
                for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
                    phase.fields[graph.columns[entry], winners[vertex]] -= graph.values[entry]
    for vertex in range(len(winners)):
        for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
            if winners[graph.columns[entry]] == winners[vertex]:
                _add_clash(phase, vertex)


@helper
def _hand_over(phase: _Phase, vertex: Vertex, new: int, gain: np.float32) -> None:
    """Give a group its new winner and gain, and update its neighbours' fields and clashes."""
    graph, winners = phase.graph, phase.winners
    old, old_gain = winners[vertex], phase.gains[vertex]
    winners[vertex], phase.gains[vertex], phase.clashes[vertex] = new, gain, 0
    for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
        other, weight = graph.columns[entry], np.float32(graph.values[entry])
        phase.fields[other, np.uint64(old)] += old_gain * weight
        phase.fields[other, np.uint64(new)] -= gain * weight
        phase.clashes[other] -= winners[other] == old
        if winners[other] == new:
            _add_clash(phase, other)
            _add_clash(phase, vertex)


@kernel
def _update_groups(phase: _Phase, work: int, temperature: float, learning: bool) -> int:
    """Update random clashing groups while there is work and a clash. Return the work done."""
    spent = 0
    while spent < work and phase.length[0]:
        slot = random_below(phase.random, phase.length[0])
        vertex = phase.queue[slot]
        if not phase.clashes[vertex]:
            phase.length[0] -= 1
            phase.queue[slot], phase.queued[vertex] = phase.queue[phase.length[0]], False
            continue
        winner = _winner(phase, vertex, temperature)
        spent += _UPDATE_WORK + phase.fields.shape[1]
        if learning or winner != phase.winners[vertex]:
            _hand_over(phase, vertex, winner, phase.gains[vertex] + np.float32(learning))
            spent += 2 * len(neighbours(phase.graph, vertex))
    return spent
