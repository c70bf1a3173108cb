"""What the rings of a fleet are made of, and how a neuron joins and leaves one.

With n places, neuron i < n belongs to the stop i. Ring r runs from the anchor n + 2r to the anchor
n + 2r + 1, which are neurons tied to the vehicle's depots.

Lateness is counted as Nagata, Bräysy and Dullaert (2010) do: a vehicle that comes late is set back
to the end of the window. What a detour adds then follows from the two neighbours' times alone.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance
from nnopt.networks.chain import OFF_RING, Chain, link
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import helper, inline, kernel

ANYWHERE = -1  # the place of an anchor whose vehicle has no depot at that end
NO_RING = -1


class Duties(NamedTuple):
    """What the stops ask for. Each array has a row for each place."""

    demands: NDArray[np.float64]  # a column for each dimension of the load
    earliest: NDArray[np.float64]  # when service may begin
    latest: NDArray[np.float64]
    service: NDArray[np.float64]
    prizes: NDArray[np.float64]  # infinite for a stop that must be served
    durations: Metric
    timed: bool  # whether any time can be missed


class Kinds(NamedTuple):
    """The kinds of vehicle. Each array has a row for each kind."""

    vehicles: NDArray[np.int64]  # how many there are
    depots: NDArray[np.int64]  # the start and the end, or ANYWHERE
    capacity: NDArray[np.float64]
    shift: NDArray[np.float64]  # the earliest start and the latest end
    fixed_cost: NDArray[np.float64]


class Rings(NamedTuple):
    """The state of all rings."""

    chain: Chain
    # By neuron.
    place: NDArray[np.int32]
    ring: NDArray[np.int32]
    leaves: NDArray[np.float64]  # when the vehicle leaves it, at the earliest
    due: NDArray[np.float64]  # the latest arrival that makes nothing after it later
    # By ring.
    kind: NDArray[np.int32]
    size: NDArray[np.int32]  # its stops
    room: NDArray[np.float64]  # the capacity that is left, below 0 if it is overloaded
    conscience: NDArray[np.float64]  # the load that it feigns, beyond what it carries
    lateness: NDArray[np.float64]
    penalty: NDArray[np.float64]  # the length that a unit of overload or lateness counts for
    next_idle: NDArray[np.int32]  # links the empty rings of each kind
    # By kind.
    first_idle: NDArray[np.int32]


def idle_rings(points: NDArray[np.float64], kinds: Kinds) -> Rings:
    """Return an empty ring for each vehicle, kind by kind."""
    kind = np.arange(len(kinds.vehicles), dtype=np.int32).repeat(kinds.vehicles)
    places, count = len(points), len(kind)
    place = np.append(np.arange(places), kinds.depots[kind]).astype(np.int32)
    after, before, ring = np.full((3, len(place)), OFF_RING, np.int32)
    starts = places + 2 * np.arange(count)
    after[starts], before[starts + 1] = starts + 1, starts
    ring[places:] = np.arange(count).repeat(2)
    leaves, due = np.zeros((2, len(place)))
    leaves[starts], due[starts + 1] = kinds.shift[kind].T
    ends = np.cumsum(kinds.vehicles, dtype=np.int32)
    next_idle = np.arange(1, count + 1, dtype=np.int32)
    next_idle[ends - 1] = NO_RING
    return Rings(
        Chain(points[place], after, before),
        place,
        ring,
        leaves,
        due,
        kind,
        size=np.zeros(count, np.int32),
        room=kinds.capacity[kind],
        conscience=np.zeros((count, kinds.capacity.shape[1])),
        lateness=np.zeros(count),
        penalty=np.zeros(count),
        next_idle=next_idle,
        first_idle=(ends - kinds.vehicles).astype(np.int32),
    )


@kernel
def list_stops(after: NDArray[np.int32], places: int, stops: NDArray[np.int64]) -> None:
    """Write the stops of each ring in turn to `stops`."""
    count = 0
    for start in range(places, len(after), 2):
        neuron = after[start]
        while neuron < places:
            stops[count], neuron = neuron, after[neuron]
            count += 1


@inline
def _travel(rings: Rings, duties: Duties, first: int, second: int) -> float:
    """Return the time between the places of two neurons."""
    origin, destination = rings.place[first], rings.place[second]
    if origin == destination or min(origin, destination) == ANYWHERE:
        return 0.0
    return distance(duties.durations, origin, destination)


@helper
def added_lateness(rings: Rings, duties: Duties, left: int, stop: int, right: int) -> float:
    """Return how much later a ring gets by a detour to `stop` between two of its neurons."""
    begins = max(rings.leaves[left] + _travel(rings, duties, left, stop), duties.earliest[stop])
    arrives = min(begins, duties.latest[stop]) + duties.service[stop]
    arrives += _travel(rings, duties, stop, right)
    direct = rings.leaves[left] + _travel(rings, duties, left, right)
    late = max(begins - duties.latest[stop], 0.0) + max(arrives - rings.due[right], 0.0)
    return late - max(direct - rings.due[right], 0.0)


@helper
def join(rings: Rings, duties: Duties, stop: int, left: int) -> None:
    """Put a stop's neuron after `left`. An empty ring must be the first idle one of its kind."""
    ring, right = rings.ring[left], signed(rings.chain.after[left])
    if rings.size[ring] == 0:
        rings.first_idle[rings.kind[ring]] = rings.next_idle[ring]
    link(rings.chain, left, stop)
    link(rings.chain, stop, right)
    rings.ring[stop] = ring
    rings.size[ring] += 1
    for axis in range(duties.demands.shape[1]):
        rings.room[ring, axis] -= duties.demands[stop, axis]
    if duties.timed:
        rings.lateness[ring] += added_lateness(rings, duties, left, stop, right)
        rings.leaves[stop] = rings.due[stop] = np.nan
        _retime(rings, duties, stop, stop)


@helper
def leave(rings: Rings, duties: Duties, stop: int) -> None:
    """Take a stop's neuron out of its ring."""
    ring = rings.ring[stop]
    left, right = signed(rings.chain.before[stop]), signed(rings.chain.after[stop])
    link(rings.chain, left, right)
    rings.chain.after[stop] = rings.chain.before[stop] = OFF_RING
    rings.ring[stop] = NO_RING
    rings.size[ring] -= 1
    if rings.size[ring] == 0:
        kind = rings.kind[ring]
        rings.penalty[ring] = 0.0
        for axis in range(duties.demands.shape[1]):
            rings.conscience[ring, axis] = 0.0
        rings.next_idle[ring], rings.first_idle[kind] = rings.first_idle[kind], ring
    for axis in range(duties.demands.shape[1]):
        rings.room[ring, axis] += duties.demands[stop, axis]
    if duties.timed:
        rings.lateness[ring] -= added_lateness(rings, duties, left, stop, right)
        _retime(rings, duties, right, left)


@helper
def _retime(rings: Rings, duties: Duties, ahead: int, behind: int) -> None:
    """Renew `leaves` from `ahead` on, and `due` from `behind` back, as far as they change."""
    after, before, places = rings.chain.after, rings.chain.before, len(duties.service)
    while ahead < places:
        arrives = rings.leaves[before[ahead]] + _travel(rings, duties, before[ahead], ahead)
        begins = min(max(arrives, duties.earliest[ahead]), duties.latest[ahead])
        if rings.leaves[ahead] == begins + duties.service[ahead]:
            break
        rings.leaves[ahead] = begins + duties.service[ahead]
        ahead = signed(after[ahead])
    while behind < places:
        ends = rings.due[after[behind]] - _travel(rings, duties, behind, after[behind])
        due = max(
            min(ends - duties.service[behind], duties.latest[behind]), duties.earliest[behind]
        )
        if rings.due[behind] == due:
            break
        rings.due[behind] = due
        behind = signed(before[behind])
