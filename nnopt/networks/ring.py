"""The elastic ring: a self-organising map whose neurons form a closed chain."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.errors import InputError, whole_number
from nnopt.geometry.neighbours import nearest_points
from nnopt.geometry.sites import NEIGHBOURS, Sites
from nnopt.geometry.space import Space, degrees_of
from nnopt.networks.chain import OFF_RING, Chain, ring_order, show_cities
from nnopt.runtime.rng import random_state
from nnopt.runtime.run import Run

_CURVE_NEIGHBOURS = np.array([-2, -1, 1, 2])  # offsets along the Z-order curve

# For one size of the ring: the cities that are shown to it, and for each the nearest of those.
_Level = tuple[NDArray[np.int32], NDArray[np.uint32]]


class Ring:
    """A closed chain of neurons among cities, which grows until each city has one.

    When a city is shown, the winner is the nearest point on the segment of the ring that must
    stretch least to reach it. A neuron is inserted there, and the one that the city had before is
    deleted. Kohonen's rule then moves the new neuron and its two neighbours towards the city.

    Args:
        points: the cities, an (n, d) array with d of 2 or more. Equal points count as one site.
        seed: for the order in which the cities are shown.

    Attributes:
        chain: its neurons and their links.
        shown: the sites that are shown at its present size.
        near: for each of those, the nearest others.

    Raises:
        InputError: if the points have another shape, or are not finite.

    >>> ring = Ring([(0, 0), (1, 1), (0, 1), (1, 0)])
    >>> ring.grow(4)
    >>> while ring.train(): pass
    >>> len(ring.neurons)
    4
    """

    def __init__(self, points: ArrayLike | Sites, seed: int | np.random.Generator | None = None):
        self.sites = points if isinstance(points, Sites) else Sites(Space(_checked(points)))
        self.neighbours = NEIGHBOURS  # How many near sites each has, at the sizes still to come.
        self._priority: NDArray[np.float32] | None = None
        self._levels: dict[int, _Level] | None = None
        self.reseed(np.random.default_rng(seed))
        self._shrink()

    def restart(self) -> None:
        """Shrink to one neuron.

        From now on the neighbour lists of each size are kept, so that growing again is cheap.
        """
        self._levels = self._levels or {}
        self._shrink()

    def _shrink(self) -> None:
        links = np.full((2, len(self.sites)), OFF_RING, np.int32)
        links[:, 0] = 0
        self.chain = Chain(self.sites.space.points.copy(), *links)
        self.shown = np.zeros(1, np.int32)
        self.near = np.zeros((1, 0), np.uint32)

    def reseed(self, generator: np.random.Generator) -> None:
        """Draw from this generator from now on."""
        self._generator = generator
        self.random = random_state(generator)

    @property
    def size(self) -> int:
        """The number of sites that are shown to the ring. It is `len(ring.sites)` at most."""
        return len(self.shown)

    @property
    def neurons(self) -> NDArray[np.float64]:
        """The neurons' positions, in the ring's order; on the sphere, latitude and longitude."""
        positions = self.chain.neurons[self.winners()]
        return degrees_of(positions) if self.sites.space.on_sphere else positions

    def winners(self) -> NDArray[np.int32]:
        """Return the sites that have neurons, in the ring's order."""
        order = np.empty(self.size, np.int32)
        return order[: ring_order(self.chain.after, order)]

    def tour(self) -> NDArray[np.int64]:
        """Return the cities that have neurons, in the ring's order."""
        return self.sites.cities_in(self.winners())

    def grow(self, size: int, run: Run | None = None) -> None:
        """Show `size` sites from now on, spread evenly over the map. A smaller size is ignored.

        A site gets its neuron when `train` first shows it. It seeks its winner only at the neurons
        of its nearest sites, which keeps the work linear.

        Args:
            size: the number of sites; more than there are means all.
            run: if it stops, neighbours along the Z-order curve stand in for the nearest sites.

        Raises:
            InputError: unless `size` is a whole number of at least 1.
        """
        size = min(whole_number("size", size, 1), len(self.sites))
        if size > self.size:
            levels = {} if self._levels is None else self._levels
            if size not in levels:
                levels[size] = self._level(size, run or Run(threads=1))
            self.shown, self.near = levels[size]

    def _level(self, size: int, run: Run) -> _Level:
        """Choose `size` sites, the first of each large quadtree cell, and their neighbours."""
        sites = self.sites
        if size == len(sites):
            # The sites keep their usual lists, for the stages that follow.
            near = sites.neighbours(run) if self.neighbours == NEIGHBOURS else None
            if near is None:
                near = near_rows(sites.space, self.neighbours, run)
            return np.arange(size, dtype=np.int32), near
        if self._priority is None:
            self._priority = -sites.scale - self._generator.random(len(sites), np.float32) / 2
        # All ties are included, so that each size has all the sites of the smaller sizes.
        last = np.partition(self._priority, size - 1)[size - 1]
        shown = np.flatnonzero(self._priority <= last).astype(np.int32)
        some = sites.space._replace(points=np.take(sites.space.points, shown, axis=0))
        return shown, shown[near_rows(some, self.neighbours, run)].astype(np.uint32)

    def train(self, rate: float = 1.0, pull: float = 0.0, part: slice = slice(None)) -> int:
        """Show each site once. With the defaults, every change shortens the ring, so it settles.

        Args:
            rate: the share of the way to the city that the winner moves. Above 1 it overshoots,
                which shakes the ring as heat would.
            pull: the same for the winner's two neighbours.
            part: show only this slice of the sites.

        Returns:
            How many sites won another segment than before.
        """
        space, rate, pull = self.sites.space, float(rate), float(pull)
        turns = np.arange(*part.indices(self.size), dtype=np.int32)
        return show_cities(self.chain, space, self.shown, self.near, turns, rate, pull, self.random)


def near_rows(space: Space, count: int, run: Run) -> NDArray[np.uint32]:
    """Return the `count` nearest others of each of some points that are listed in Z-order.

    If the run stops first, a few neighbours along the curve stand in.
    """
    near = nearest_points(space, count, run)
    return _along_curve(len(space.points)) if near is None else near


def _along_curve(size: int) -> NDArray[np.uint32]:
    return np.clip(np.arange(size)[:, None] + _CURVE_NEIGHBOURS, 0, size - 1).astype(np.uint32)


def _checked(points: ArrayLike) -> NDArray[np.float64]:
    array = np.array(points, np.float64, order="C")
    if array.ndim != 2 or len(array) < 1 or array.shape[1] < 2 or not (abs(array) < 1e150).all():
        raise InputError("a ring needs an (n, d) array of finite coordinates, with d of 2 or more")
    return array
