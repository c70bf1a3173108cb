"""The elastic ring: a self-organising map whose neurons form a closed chain."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.errors import InputError, whole_number
from nnopt.geometry.distance import Metric, distance
from nnopt.geometry.neighbours import nearest_points
from nnopt.geometry.sites import NEIGHBOURS, Sites
from nnopt.geometry.space import Space, degrees_of
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run

_OFF_RING = -1
_SHUFFLED_TOGETHER = 512  # cities near each other on the curve, so that memory stays in cache
_STIFFNESS = 0.3  # the share of its distance from the winner that a pulled neighbour keeps
_ALONG_CURVE = np.array([-2, -1, 1, 2])

_Level = tuple[NDArray[np.int32], NDArray[np.uint32]]  # the cities that pull, and those near each


class _Chain(NamedTuple):
    """Neuron c is the one that city c last won."""

    neurons: NDArray[np.float64]
    after: NDArray[np.int32]
    before: NDArray[np.int32]


class Ring:
    """A closed chain of neurons among cities, which grows until each city holds one.

    When a city is shown, the winner is the point of the ring's segment that must stretch least to
    reach it. A neuron is inserted there, and the one that the city won before, now without load,
    is deleted. By Kohonen's rule the new neuron moves `rate` of the way to the city, and its two
    neighbours `pull` of the way. A rate above 1 overshoots, which shakes the ring as heat would.

    >>> ring = Ring([(0, 0), (1, 1), (0, 1), (1, 0)])
    >>> ring.grow(4)
    >>> while ring.train(): pass
    >>> len(ring.neurons)
    4
    """

    def __init__(self, points: ArrayLike | Sites, seed: int | np.random.Generator | None = None):
        self.sites = points if isinstance(points, Sites) else Sites(Space(_checked(points)))
        self._priority: NDArray[np.float32] | None = None
        self._levels: dict[int, _Level] | None = None
        self.reseed(np.random.default_rng(seed))
        self._shrink()

    def restart(self) -> None:
        """Shrink to one neuron. From now on the neighbour lists of each size are kept, so that
        growing again is cheap."""
        self._levels = self._levels or {}
        self._shrink()

    def _shrink(self) -> None:
        links = np.full((2, len(self.sites)), _OFF_RING, np.int32)
        links[:, 0] = 0
        self._chain = _Chain(self.sites.space.points.copy(), *links)
        self._shown = np.zeros(1, np.int32)
        self._near = np.zeros((1, 0), np.uint32)

    def reseed(self, generator: np.random.Generator) -> None:
        """Draw from this generator from now on."""
        self._generator = generator
        self._random = random_state(generator)

    @property
    def size(self) -> int:
        """The number of cities that pull on the ring. It ends at `len(ring.sites)`."""
        return len(self._shown)

    @property
    def neurons(self) -> NDArray[np.float64]:
        """The neurons' positions, in the ring's order; on the sphere, latitude and longitude."""
        positions = self._chain.neurons[self.winners()]
        return degrees_of(positions) if self.sites.space.on_sphere else positions

    def winners(self) -> NDArray[np.int32]:
        """The sites that hold the neurons, in the ring's order."""
        order = np.empty(self.size, np.int32)
        return order[: _walk(self._chain.after, order)]

    def tour(self) -> NDArray[np.int64]:
        """The cities that hold neurons, in the ring's order."""
        return self.sites.cities_in(self.winners())

    def grow(self, size: int, run: Run | None = None) -> None:
        """Let `size` cities pull, spread evenly over the map. Each gets its neuron when shown.

        A city looks for its winner only at the neurons of its nearest cities, which keeps the
        work linear. Once `run` has stopped, its neighbours on the Z-order curve stand in.
        """
        size = min(whole_number("size", size, 1), len(self.sites))
        if size > self.size:
            levels = {} if self._levels is None else self._levels
            if size not in levels:
                levels[size] = self._level(size, run or Run(threads=1))
            self._shown, self._near = levels[size]

    def _level(self, size: int, run: Run) -> _Level:
        sites = self.sites
        if size == len(sites):
            shown = np.arange(size, dtype=np.int32)
            near = sites.neighbours(run)
        else:
            if self._priority is None:
                self._priority = -sites.scale - self._generator.random(len(sites), np.float32) / 2
            # With ties let in, each size holds all the cities of the sizes before it.
            last = np.partition(self._priority, size - 1)[size - 1]
            shown = np.flatnonzero(self._priority <= last).astype(np.int32)
            some = sites.space._replace(points=np.take(sites.space.points, shown, axis=0))
            near = nearest_points(some, NEIGHBOURS, run)
        if near is None:
            near = np.clip(np.arange(len(shown))[:, None] + _ALONG_CURVE, 0, len(shown) - 1)
        return shown, (near if size == len(sites) else shown[near]).astype(np.uint32, copy=False)

    def train(self, rate: float = 1.0, pull: float = 0.0, part: slice = slice(None)) -> int:
        """Show each city once, or a `part` of them. Returns how many won another segment.

        At the default rate and pull, every such change shortens the ring, so it becomes stable.
        """
        space = self.sites.space
        turns = np.arange(*part.indices(self.size), dtype=np.int32)
        return _show(
            self._chain, space, self._shown, self._near, turns, rate + 0.0, pull + 0.0, self._random
        )


def _checked(points: ArrayLike) -> NDArray[np.float64]:
    array = np.array(points, np.float64, order="C")
    if array.ndim != 2 or len(array) < 1 or array.shape[1] < 2 or not (abs(array) < 1e150).all():
        raise InputError("a ring needs an (n, d) array of finite coordinates, with d of 2 or more")
    return array


@kernel
def _walk(after: NDArray[np.int32], order: NDArray[np.int32]) -> int:
    order[0], count = 0, 1
    while after[order[count - 1]] != 0:
        order[count] = after[order[count - 1]]
        count += 1
    return count


@kernel
def _show(
    chain: _Chain,
    space: Space,
    shown: NDArray[np.int32],
    near: NDArray[np.uint32],
    turns: NDArray[np.int32],
    rate: float,
    pull: float,
    random: RandomState,
) -> int:
    changes = 0
    for index in range(len(turns)):
        left_in_block = min(_SHUFFLED_TOGETHER - index % _SHUFFLED_TOGETHER, len(turns) - index)
        drawn = index + random_below(random, left_in_block)
        turn, turns[drawn] = turns[drawn], turns[index]
        city = shown[turn]
        last_winner = chain.before[city]
        if last_winner == city:  # the ring's only neuron
            continue
        if last_winner == _OFF_RING:
            earlier = turn - 1
            while chain.after[shown[earlier]] == _OFF_RING:  # site 0 is always on the ring
                earlier -= 1
            hint = shown[earlier]
        else:
            hint = last_winner
            _link(chain, last_winner, chain.after[city])
        for axis in range(space.points.shape[1]):
            chain.neurons[city, axis] = space.points[city, axis]
        winner = _least_stretched(chain, space.norm, city, near[turn], hint)
        following = signed(chain.after[winner])
        _link(chain, winner, city)
        _link(chain, city, following)
        if rate != 1 or pull != 0:
            _attract(chain.neurons, winner, signed(city), following, rate, pull, space.on_sphere)
        changes += winner != last_winner
    return changes


@inline
def _link(chain: _Chain, first: int, second: int) -> None:
    chain.after[first], chain.before[second] = second, first


@inline
def _least_stretched(
    chain: _Chain, norm: int, city: int, near: NDArray[np.uint32], hint: int
) -> int:
    """The neuron that begins the winning segment. The one that begins at `hint` wins ties."""
    metric = Metric(norm, chain.neurons, -1, math.inf)
    winner, end = signed(hint), chain.after[hint]
    reach = distance(metric, city, hint) + distance(metric, city, end)
    least = reach * (1 - 1e-12) - distance(metric, hint, end)
    for neuron in near:
        ahead, behind = chain.after[neuron], chain.before[neuron]
        if ahead == _OFF_RING or neuron == city:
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
def _attract(
    neurons: NDArray[np.float64],
    left: int,
    new: int,
    right: int,
    rate: float,
    pull: float,
    on_sphere: bool,
) -> None:
    """Kohonen's rule around the segment from `left` to `right`. Row `new` holds the city."""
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
