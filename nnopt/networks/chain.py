"""The kernels of `Ring`: its neurons as a doubly linked list, and the rule that trains them.

Each neuron belongs to the city that last won it, and has that city's number. A segment is the piece
of the ring between two neighbouring neurons, and is named by the first of them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance
from nnopt.geometry.space import Space
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below

OFF_RING = -1  # in `after` and `before`, for a city that has no neuron

_SHUFFLED_TOGETHER = 512  # cities; they are near each other, so their neurons stay in the cache
_STIFFNESS = 0.3  # the share of its offset from the winner that a fully pulled neighbour keeps
_TIE_MARGIN = 1e-12  # relative; a city changes its segment only for more than a rounding error


class Chain(NamedTuple):
    """The ring. Each array has a row for each city."""

    neurons: NDArray[np.float64]  # their coordinates
    after: NDArray[np.int32]  # the next neuron
    before: NDArray[np.int32]  # the previous one


@kernel
def ring_order(after: NDArray[np.int32], order: NDArray[np.int32]) -> int:
    """Write the neurons to `order` as they follow neuron 0. Returns how many there are."""
    order[0], count = 0, 1
    while after[order[count - 1]] != 0:
        order[count] = after[order[count - 1]]
        count += 1
    return count


@kernel
def show_cities(
    chain: Chain,
    space: Space,
    shown: NDArray[np.int32],
    near: NDArray[np.uint32],
    turns: NDArray[np.int32],
    rate: float,
    pull: float,
    random: RandomState,
) -> int:
    """Show cities to the ring, shuffled in blocks. Returns how many won another segment.

    `turns` are the indices into `shown` of the cities to show, and `near` has a row of near cities
    for each index. A city's neuron is taken out of the ring, and put back into the segment that
    wins.
    """
    changes = 0
    for index in range(len(turns)):
        left_in_block = min(_SHUFFLED_TOGETHER - index % _SHUFFLED_TOGETHER, len(turns) - index)
        drawn = index + random_below(random, left_in_block)
        turn, turns[drawn] = turns[drawn], turns[index]
        city = shown[turn]
        last_winner = chain.before[city]
        if last_winner == city:  # It is the ring's only neuron.
            continue
        if last_winner == OFF_RING:
            # A new city starts from the last one before it on the curve that has a neuron. City 0
            # always has one.
            earlier = turn - 1
            while chain.after[shown[earlier]] == OFF_RING:
                earlier -= 1
            hint = shown[earlier]
        else:
            hint = last_winner
            link(chain, last_winner, chain.after[city])
        for axis in range(space.points.shape[1]):
            chain.neurons[city, axis] = space.points[city, axis]
        winner = _winning_segment(chain, space.norm, city, near[turn], hint)
        following = signed(chain.after[winner])
        link(chain, winner, city)
        link(chain, city, following)
        if rate != 1 or pull != 0:
            attract(chain.neurons, winner, signed(city), following, rate, pull, space.on_sphere)
        changes += winner != last_winner
    return changes


@inline
def link(chain: Chain, first: int, second: int) -> None:
    """Make `second` follow `first`."""
    chain.after[first], chain.before[second] = second, first


@inline
def _winning_segment(
    chain: Chain, norm: int, city: int, near: NDArray[np.uint32], hint: int
) -> int:
    """Return the segment that grows least by a detour to the city.

    The candidates are `hint`, which wins ties, and the two segments at each `near` neuron.
    """
    metric = Metric(norm, chain.neurons, -1, math.inf)
    winner, end = signed(hint), chain.after[hint]
    reach = distance(metric, city, hint) + distance(metric, city, end)
    least = reach * (1 - _TIE_MARGIN) - distance(metric, hint, end)
    for neuron in near:
        ahead, behind = chain.after[neuron], chain.before[neuron]
        if ahead == OFF_RING or neuron == city:
            continue
        reach = distance(metric, city, neuron)
        stretch = reach + distance(metric, city, ahead) - distance(metric, neuron, ahead)
        if stretch < least:
            least, winner = stretch, signed(neuron)
        stretch = reach + distance(metric, city, behind) - distance(metric, neuron, behind)
        if stretch < least:
            least, winner = stretch, behind
    return winner


@helper
def attract(
    neurons: NDArray[np.float64],
    left: int,
    new: int,
    right: int,
    rate: float,
    pull: float,
    on_sphere: bool,
) -> None:
    """Apply Kohonen's rule to the neuron `new`, which on entry is at its city.

    The winner is the point nearest to the city on the segment from `left` to `right`. `new` is put
    `rate` of the way from there to the city, and `left` and `right` move `pull` of the way to their
    goals beside the city. On the sphere, all three are then projected back onto it.
    """
    along = span = 0.0
    for axis in range(neurons.shape[1]):
        side = neurons[right, axis] - neurons[left, axis]
        along += (neurons[new, axis] - neurons[left, axis]) * side
        span += side * side
    share = min(max(along / span, 0.0), 1.0) if span > 0 else 0.0
    for axis in range(neurons.shape[1]):
        city = neurons[new, axis]
        winner = neurons[left, axis] + share * (neurons[right, axis] - neurons[left, axis])
        neurons[new, axis] = winner + rate * (city - winner)
        for neighbour in (left, right):
            goal = city + _STIFFNESS * (neurons[neighbour, axis] - winner)
            neurons[neighbour, axis] += pull * (goal - neurons[neighbour, axis])
    if on_sphere:
        for neuron in (left, new, right):
            x, y, z = neurons[neuron, 0], neurons[neuron, 1], neurons[neuron, 2]
            shrink = 1.0 / max(math.sqrt(x * x + y * y + z * z), 1e-9)
            for axis in range(3):
                neurons[neuron, axis] *= shrink
