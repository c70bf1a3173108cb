"""What the rings of a fleet are made of, and how a neuron joins and leaves one.

With n places, neuron i < n belongs to the stop i. Ring r runs from the anchor n + 2r to the anchor
n + 2r + 1, which are neurons tied to the vehicle's depots.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.chain import OFF_RING, Chain, link
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, kernel

ANYWHERE = -1  # the place of an anchor whose vehicle has no depot at that end
NO_RING = -1


class Orders(NamedTuple):
    """What the stops ask for. Each array has a row for each place."""

    demands: NDArray[np.float64]  # a column for each dimension of the load
    prizes: NDArray[np.float64]  # infinite for a stop that must be served


class Kinds(NamedTuple):
    """The kinds of vehicle. Each array has a row for each kind."""

    vehicles: NDArray[np.int64]  # how many there are
    depots: NDArray[np.int64]  # the start and the end, or ANYWHERE
    capacity: NDArray[np.float64]
    fixed_cost: NDArray[np.float64]


class Rings(NamedTuple):
    """The state of all rings."""

    chain: Chain
    # By neuron.
    place: NDArray[np.int32]
    ring: NDArray[np.int32]
    # By ring.
    kind: NDArray[np.int32]
    size: NDArray[np.int32]  # its stops
    room: NDArray[np.float64]  # the capacity that is left, below 0 if it is overloaded
    conscience: NDArray[np.float64]  # a multiplier for each dimension, in units of load
    penalty: NDArray[np.float64]  # the length that a unit of overload counts for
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
    ends = np.cumsum(kinds.vehicles, dtype=np.int32)
    next_idle = np.arange(1, count + 1, dtype=np.int32)
    next_idle[ends - 1] = NO_RING
    return Rings(
        Chain(points[place], after, before),
        place,
        ring,
        kind,
        size=np.zeros(count, np.int32),
        room=kinds.capacity[kind],
        conscience=np.zeros((count, kinds.capacity.shape[1])),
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


@helper
def join(rings: Rings, orders: Orders, stop: int, left: int) -> None:
    """Put a stop's neuron after `left`. An empty ring must be the first idle one of its kind."""
    ring, right = rings.ring[left], signed(rings.chain.after[left])
    if rings.size[ring] == 0:
        rings.first_idle[rings.kind[ring]] = rings.next_idle[ring]
    link(rings.chain, left, stop)
    link(rings.chain, stop, right)
    rings.ring[stop] = ring
    rings.size[ring] += 1
    for axis in range(orders.demands.shape[1]):
        rings.room[ring, axis] -= orders.demands[stop, axis]


@helper
def leave(rings: Rings, orders: Orders, stop: int) -> None:
    """Take a stop's neuron out of its ring. A ring that it leaves empty loses its multipliers."""
    ring = rings.ring[stop]
    link(rings.chain, signed(rings.chain.before[stop]), signed(rings.chain.after[stop]))
    rings.chain.after[stop] = rings.chain.before[stop] = OFF_RING
    rings.ring[stop] = NO_RING
    rings.size[ring] -= 1
    if rings.size[ring] == 0:
        kind = rings.kind[ring]
        rings.penalty[ring] = 0.0
        for axis in range(orders.demands.shape[1]):
            rings.conscience[ring, axis] = 0.0
        rings.next_idle[ring], rings.first_idle[kind] = rings.first_idle[kind], ring
    for axis in range(orders.demands.shape[1]):
        rings.room[ring, axis] += orders.demands[stop, axis]
