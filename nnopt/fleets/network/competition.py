"""The rule that trains a fleet's rings. Its equations are in docs/how/fleet-networks.md.

The rings compete for each stop that is shown, and the segment that must stretch least wins, as on a
single ring. Two multipliers hold back a ring that wins too much. Its penalty grows while it is
overloaded. So does its conscience (DeSieno, 1988), which counts as more load. Its neighbours then
fill up and do the same, so that load flows across the map to where there is room.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.fleets.network.state import ANYWHERE, NO_RING, Kinds, Orders, Rings, join, leave
from nnopt.geometry.distance import Metric, distance
from nnopt.geometry.space import Space
from nnopt.networks.chain import OFF_RING, attract
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below

_ROUNDING = 1e-10  # of a typical stop's demand; a smaller overload is none
_TIE_MARGIN = 1e-9  # relative; a stop changes its segment only for more than a rounding error
# While each stop is shown once:
_PENALTY_STEP = 0.5  # about the share by which a penalty grows or fades
_CONSCIENCE_STEP = 0.7  # the share of a ring's overload that is added to its conscience


class Epoch(NamedTuple):
    """How the rings learn while each stop is shown once."""

    rate: float  # the share of the way to the stop that the winner moves
    pull: float  # the same for the winner's two neighbours
    conscience_weight: float  # the length that the square of an overload counts for
    least_penalty: float
    most_penalty: float
    drops_optional: bool  # whether a stop stays out if its prize is less than every bid


@kernel
def show_stops(
    rings: Rings,
    space: Space,
    orders: Orders,
    kinds: Kinds,
    shown: NDArray[np.int32],
    near: NDArray[np.uint32],
    turns: NDArray[np.int64],
    segments: NDArray[np.int32],
    epoch: Epoch,
    random: RandomState,
) -> int:
    """Show stops to the rings. Returns how many won another segment.

    `turns` are the indices into `shown` of the stops to show, and `near` has a row of near stops
    for each index. `segments` is scratch, with room for all that may compete for one stop.
    """
    chain, changes = rings.chain, 0
    metric = Metric(space.norm, chain.neurons, -1, math.inf)
    for turn in turns:
        stop = signed(shown[turn])
        last_winner = signed(chain.before[stop])
        if last_winner != OFF_RING:
            _adapt(rings, rings.ring[stop], epoch)
            leave(rings, orders, stop)
        for axis in range(space.points.shape[1]):
            chain.neurons[stop, axis] = space.points[stop, axis]
        any_ring = rings.ring[shown[random_below(random, len(shown))]]
        count = _list_segments(
            rings, len(space.points), last_winner, near[turn], any_ring, segments
        )
        winner = _winning_segment(rings, metric, orders, kinds, stop, segments[:count], epoch)
        changes += winner != last_winner
        if winner != OFF_RING:
            join(rings, orders, stop, winner)
            if epoch.rate != 1 or epoch.pull != 0:
                _learn(rings, space, stop, epoch)
    return changes


@inline
def _adapt(rings: Rings, ring: int, epoch: Epoch) -> None:
    """Move a ring's conscience and penalty up if it is overloaded, and else down."""
    share, overloaded = 1 / rings.size[ring], False
    for axis, room in enumerate(rings.room[ring]):
        overloaded |= room < -_ROUNDING
        conscience = rings.conscience[ring, axis] - _CONSCIENCE_STEP * share * room
        rings.conscience[ring, axis] = max(conscience, 0.0)
    step = 1 + _PENALTY_STEP * share
    penalty = rings.penalty[ring] * (step if overloaded else 1 / step)
    rings.penalty[ring] = min(max(penalty, epoch.least_penalty), epoch.most_penalty)


@inline
def _list_segments(
    rings: Rings,
    places: int,
    last_winner: int,
    near: NDArray[np.uint32],
    any_ring: int,
    segments: NDArray[np.int32],
) -> int:
    """Write the segments that compete for a stop to `segments`, and return how many there are.

    They are the last winner, which wins ties, the two at each `near` neuron, an idle ring of each
    kind, and the two at the depots of `any_ring`, since those may pass stops far from any neuron.
    """
    before, count = rings.chain.before, 0
    if last_winner != OFF_RING and rings.size[rings.ring[last_winner]] > 0:
        segments[0], count = last_winner, 1
    for neuron in near:
        if before[neuron] != OFF_RING:
            segments[count], segments[count + 1] = neuron, before[neuron]
            count += 2
    for idle in rings.first_idle:
        if idle != NO_RING:
            segments[count] = places + 2 * idle
            count += 1
    if any_ring != NO_RING:
        start = places + 2 * any_ring
        segments[count], segments[count + 1] = start, before[start + 1]
        count += 2
    return count


@inline
def _winning_segment(
    rings: Rings,
    metric: Metric,
    orders: Orders,
    kinds: Kinds,
    stop: int,
    segments: NDArray[np.int32],
    epoch: Epoch,
) -> int:
    """Return the segment that takes the stop most cheaply, or OFF_RING if its prize is less."""
    winner, least = OFF_RING, orders.prizes[stop] if epoch.drops_optional else math.inf
    for segment in segments:
        left, right, ring = signed(segment), signed(rings.chain.after[segment]), rings.ring[segment]
        cost = _length(rings, metric, left, stop) + _length(rings, metric, stop, right)
        if rings.size[ring] > 0:
            cost -= _length(rings, metric, left, right)
        else:
            cost += kinds.fixed_cost[rings.kind[ring]]
        if cost >= least:
            continue
        penalty = max(rings.penalty[ring], epoch.least_penalty)
        for axis, demand in enumerate(orders.demands[stop]):
            room = rings.room[ring, axis]
            cost += penalty * max(min(demand - room - _ROUNDING, demand), 0.0)
            excess = rings.conscience[ring, axis] - room
            rise = max(excess + demand, 0.0) ** 2 - max(excess, 0.0) ** 2
            cost += epoch.conscience_weight * rise
        if cost < least:
            winner, least = left, cost - _TIE_MARGIN * abs(cost)
    return winner


@inline
def _length(rings: Rings, metric: Metric, first: int, second: int) -> float:
    """Return the distance between two neurons. A loose end is wherever it is needed."""
    loose = min(rings.place[first], rings.place[second]) == ANYWHERE
    return 0.0 if loose else distance(metric, first, second)


@helper
def _learn(rings: Rings, space: Space, stop: int, epoch: Epoch) -> None:
    """Apply Kohonen's rule to a stop's new neuron. An anchor is pulled back to its depot."""
    neurons = rings.chain.neurons
    left, right = signed(rings.chain.before[stop]), signed(rings.chain.after[stop])
    if min(rings.place[left], rings.place[right]) == ANYWHERE:
        return
    attract(neurons, left, stop, right, epoch.rate, epoch.pull, space.on_sphere)
    for neuron in (left, right):
        if neuron >= len(space.points):
            for axis in range(neurons.shape[1]):
                neurons[neuron, axis] = space.points[rings.place[neuron], axis]
