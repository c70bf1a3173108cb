"""The rule that trains a hot ring through a long anneal, in single precision and vector lanes.

It works on the links of a `Chain` whose shown cities all have neurons. A city is drawn at random,
and its neuron is taken out. Sixteen segments then compete at once: the two at each of eight
neurons. The city's last winner has a handicap, its fatigue, so a segment that is nearly as good
wins. Kohonen's rule moves the new neuron and two neighbours on each side. The equations are the
long rule in docs/how/ring.md.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import EUCLIDEAN, MANHATTAN
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.lanes import Vector, any_lane, fill, where
from nnopt.runtime.point_lanes import gather_pairs, lane_of, lowest_lane, square_roots
from nnopt.runtime.rng import RandomState, random_bits

# By group and lane, the rank among a city's nearest of the one whose neuron competes. The first
# lane is kept for the city's last winner.
RANKS = np.array([[0, 0, 1, 2, *range(first, first + 4)] for first in (3, 7, 11)])
NEAR_CITIES = int(RANKS.max()) + 1
_GROUPS = len(RANKS)

# What the winner's neighbours do at a pull of 1.
_SHIFT = 0.35  # The first on each side move by this share of the winner's offset from the city,
_CONTRACTION = 0.24  # and by this share of their own way to the winner.
_FAR_PULL = 0.12  # The second on each side move this share of their way to the city.

_WINDOW = 1024  # Cities along the curve that a draw chooses from, so that they stay in the cache.
_SHOWINGS_PER_HEAT = 64  # The heat changes no more often, since that takes a few products.
_LIKE = (np.float32(0),) * 8
_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-30)

_Eight = tuple[np.uint32, ...]  # A neuron for each lane.


class HotChain(NamedTuple):
    """The ring at one size. Coordinates are stored by pair of axes, then by city."""

    cities: NDArray[np.float32]
    neurons: NDArray[np.float32]
    after: NDArray[np.uint32]  # As in `Chain`, whose memory these two share.
    before: NDArray[np.uint32]
    shown: NDArray[np.uint32]
    near: NDArray[np.uint32]  # For each shown city, its nearest, laid out as `RANKS` says.
    spacing: NDArray[np.float32]  # For each shown city, the length that scales its fatigue.
    norm: int


class _Steps(NamedTuple):
    """The rule's factors at one heat."""

    overshoot: np.float32
    shift: np.float32
    contraction: np.float32
    far_pull: np.float32
    fatigue: np.float32


@kernel
def shake_chain(
    chain: HotChain,
    first: int,
    count: int,
    heats: tuple[float, float],
    learning: tuple[float, float, float],
    random: RandomState,
) -> None:
    """Show `count` cities, drawn from a window that slides along `shown` from the index `first`.

    `learning` is the rate, the pull and the fatigue at a heat of 1. At a heat of 0 they are 1, 0
    and 0. The heat goes evenly from the first of `heats` to the second.
    """
    rate, pull, fatigue = learning
    for done in range(0, count, _SHOWINGS_PER_HEAT):
        heat = heats[0] + (heats[1] - heats[0]) * done / count
        steps = _Steps(
            np.float32(heat * (rate - 1)),
            np.float32(heat * pull * _SHIFT),
            np.float32(heat * pull * _CONTRACTION),
            np.float32(heat * pull * _FAR_PULL),
            np.float32(heat * fatigue),
        )
        start, some = (first + done) % len(chain.shown), min(_SHOWINGS_PER_HEAT, count - done)
        # Constants give the usual case a copy of the code without loops over axes.
        if len(chain.neurons) == 1 and chain.norm == EUCLIDEAN:
            _show(chain, 1, EUCLIDEAN, start, some, steps, random)
        else:
            _show(chain, len(chain.neurons), chain.norm, start, some, steps, random)


@inline
def _show(
    chain: HotChain,
    pairs: int,
    norm: int,
    start: int,
    count: int,
    steps: _Steps,
    random: RandomState,
) -> None:
    """Show `count` cities from the window at `start`. `pairs` is the number of pairs of axes."""
    after, before = chain.after, chain.before
    drawn = _draw(chain, start, random)
    for _ in range(count):
        # Drawing one city ahead lets the processor do so while it waits for this one's winner.
        (turn, city, group), drawn = drawn, _draw(chain, start, random)
        left, right = before[city], after[city]
        after[left], before[right] = right, left
        left, right = _winning_segment(chain, pairs, norm, turn, city, group, left, steps.fatigue)
        after[left], before[city], after[city], before[right] = city, left, right, city
        _attract(chain, pairs, left, city, right, steps)


@inline
def _draw(
    chain: HotChain, start: int, random: RandomState
) -> tuple[np.uint32, np.uint32, np.uint32]:
    """Return a random index into `shown`, its city, and a group of its near cities."""
    bits, size = random_bits(random), len(chain.shown)
    index = start + (signed(np.uint32(bits)) * min(size, _WINDOW) >> 32)
    turn = np.uint32(index - size * (index >= size))
    return turn, chain.shown[turn], np.uint32(signed(bits >> np.uint64(32)) * _GROUPS >> 32)


@inline
def _winning_segment(
    chain: HotChain,
    pairs: int,
    norm: int,
    turn: np.uint32,
    city: np.uint32,
    group: np.uint32,
    last_winner: np.uint32,
    fatigue: np.float32,
) -> tuple[np.uint32, np.uint32]:
    """Return the ends of the segment that stretches least to reach the city.

    The segments at `last_winner` and at a `group` of near neurons compete. The one that starts at
    `last_winner` has `fatigue` times the city's spacing added to its stretch.
    """
    near = chain.near[turn, group]
    rivals = last_winner, near[1], near[2], near[3], near[4], near[5], near[6], near[7]
    aheads, behinds = _linked(chain.after, rivals), _linked(chain.before, rivals)
    reach = to_ahead = to_behind = front = back = fill(_LIKE, 0)
    for pair in range(pairs):
        x, y = _offsets(chain, pair, rivals, city)
        ahead_x, ahead_y = _offsets(chain, pair, aheads, city)
        behind_x, behind_y = _offsets(chain, pair, behinds, city)
        reach = _extended(reach, x, y, norm)
        to_ahead = _extended(to_ahead, ahead_x, ahead_y, norm)
        to_behind = _extended(to_behind, behind_x, behind_y, norm)
        front = _extended(front, ahead_x - x, ahead_y - y, norm)
        back = _extended(back, behind_x - x, behind_y - y, norm)
    if norm == EUCLIDEAN:
        reach, front, back = square_roots(reach), square_roots(front), square_roots(back)
        to_ahead, to_behind = square_roots(to_ahead), square_roots(to_behind)
    forwards, backwards = reach + to_ahead - front, reach + to_behind - back
    # The last winner can stand in several lanes, and is known in them by its stretch.
    last = lane_of(forwards, 0)
    forwards, backwards = _without(forwards, last), _without(backwards, last)
    tired = last + fatigue * chain.spacing[turn]
    forward = forwards < backwards
    stretches = where(forward, forwards, backwards)
    if not any_lane(stretches < tired):
        return last_winner, aheads[0]
    lane = lowest_lane(stretches)
    rival = last_winner if lane == 0 else near[lane]
    behind = chain.before[rival]
    left = rival if lane_of(forward, lane) else behind
    return left, chain.after[left]


@inline
def _linked(links: NDArray[np.uint32], neurons: _Eight) -> _Eight:
    a, b, c, d, e, f, g, h = neurons
    return links[a], links[b], links[c], links[d], links[e], links[f], links[g], links[h]


@inline
def _offsets(chain: HotChain, pair: int, neurons: _Eight, city: np.uint32) -> tuple[Vector, Vector]:
    """Return how far some neurons are from a city, along a pair of axes."""
    x, y = gather_pairs(chain.neurons[pair], neurons)
    return x - chain.cities[pair, city, 0], y - chain.cities[pair, city, 1]


@inline
def _extended(lengths: Vector, x: Vector, y: Vector, norm: int) -> Vector:
    """Return lengths with two more axes counted. Euclidean ones are squared."""
    if norm == EUCLIDEAN:
        return lengths + (x * x + y * y)
    x, y = where(x < 0, x * -1, x), where(y < 0, y * -1, y)
    if norm == MANHATTAN:
        return lengths + (x + y)
    longer = where(x < y, y, x)
    return where(lengths < longer, longer, lengths)


@inline
def _without(stretches: Vector, stretch: np.float32) -> Vector:
    return where(stretches < stretch, stretches, where(stretches > stretch, stretches, np.inf))


@inline
def _attract(
    chain: HotChain,
    pairs: int,
    left: np.uint32,
    city: np.uint32,
    right: np.uint32,
    steps: _Steps,
) -> None:
    """Apply Kohonen's rule to the city's new neuron, and to two neighbours on each side.

    The winner is the point nearest to the city on the segment from `left` to `right`.
    """
    overshoot, shift, contraction, far_pull, _ = steps
    along, span = _ZERO, _TINY
    for pair in range(pairs):
        neurons = chain.neurons[pair]
        for axis in range(2):
            side = neurons[right, axis] - neurons[left, axis]
            along += (chain.cities[pair, city, axis] - neurons[left, axis]) * side
            span += side * side
    share = min(max(along / span, _ZERO), _ONE)
    far_left, far_right = chain.before[left], chain.after[right]
    for pair in range(pairs):
        neurons = chain.neurons[pair]
        for axis in range(2):
            goal = chain.cities[pair, city, axis]
            start, end = neurons[left, axis], neurons[right, axis]
            winner = start + share * (end - start)
            offset = goal - winner
            neurons[city, axis] = goal + overshoot * offset
            neurons[left, axis] = start + shift * offset + contraction * (winner - start)
            neurons[right, axis] = end + shift * offset + contraction * (winner - end)
            neurons[far_left, axis] += far_pull * (goal - neurons[far_left, axis])
            neurons[far_right, axis] += far_pull * (goal - neurons[far_right, axis])
