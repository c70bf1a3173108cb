"""A self-organising map for a fleet: an elastic ring for each vehicle, tied to its depots."""

import math

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import whole_number
from nnopt.fleets.network.competition import Epoch, show_stops
from nnopt.fleets.network.state import NO_RING, Kinds, Orders, idle_rings, list_stops
from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.sites import Sites
from nnopt.geometry.space import Space
from nnopt.networks.ring import near_rows
from nnopt.runtime.rng import random_state
from nnopt.runtime.run import Run

_NEIGHBOURS = 12  # of a stop, at whose neurons it seeks its winner
_SHUFFLED_TOGETHER = 2048  # stops; they are near each other, so their neurons stay in the cache
_SAMPLED = 32  # stops, from which the typical lengths are estimated
_FEWEST_PER_RING = 1.5  # stops shown at the coarsest level; with fewer, none would fit a vehicle
_FEWEST_SHOWN = 8  # stops at that level in all
_MOST_PENALTY = 1e3  # times a stop's typical cost, unless the firmness is above that
# The firmness and remorse with which new stops are shown; see `train`. The first ones must open
# new rings, or they would crowd into a few, which a short schedule is too slow to mend.
_FOUNDING = (10.0, 0.0)
_GROWING = (1.0, 0.15)


class FleetRings:
    """Elastic rings that compete for stops by length and load. `nnopt.encode` makes them.

    A ring is empty until a stop is cheaper for it than for any other, so only as many vehicles are
    used as pay.

    Args:
        space: the places, depots included. Fixed costs and prizes are lengths in it.
        stops: the places to serve, at least one.
        orders: what they ask for.
        kinds: the vehicles, at least one of each kind.

    Attributes:
        level: one in 2^level stops is shown to the rings, with the demand of them all.
    """

    def __init__(
        self, space: Space, stops: NDArray[np.int64], orders: Orders, kinds: Kinds
    ) -> None:
        self.space = space
        on_curve = Sites(space._replace(points=space.points[stops]), np.arange(len(stops)))
        self.stops = stops[on_curve.first_city].astype(np.int32)
        typical = orders.demands[stops].mean(axis=0)
        typical[typical == 0] = 1
        self._demands = orders.demands[self.stops] / typical
        self._orders = orders._replace(demands=np.zeros(orders.demands.shape))
        self._kinds = kinds._replace(capacity=kinds.capacity / typical)
        self._rings = idle_rings(space.points, self._kinds)
        self._segments = np.empty(2 * _NEIGHBOURS + len(kinds.vehicles) + 3, np.int32)
        self._shown, self._near = self.stops[:0], np.empty((0, 0), np.uint32)
        self.reseed(np.random.default_rng(0))

        lengths = Metric(space.norm, space.points)
        depots = np.unique(kinds.depots.clip(0))[:_SAMPLED]
        self._remoteness = distances(lengths, depots[:, None], self.stops).min(axis=0)
        per_ring = float(self._kinds.capacity.min(axis=1, initial=len(stops)).max())
        per_ring = min(max(per_ring, 1), len(stops))
        # A stop costs its share of the way out and back, and a detour.
        self._stop_cost = 2 * self._remoteness.mean() / per_ring + self._spacing(lengths) / 2
        self._stop_cost += kinds.fixed_cost.mean() / per_ring
        stride = min(per_ring / _FEWEST_PER_RING, len(stops) / _FEWEST_SHOWN)
        self.level = int(math.log2(max(stride, 1)))

    def _spacing(self, metric: Metric) -> float:
        """Estimate how far a stop is from its near neighbours, by those along the curve."""
        first = np.linspace(0, max(len(self.stops) - 3, 0), 8 * _SAMPLED).astype(int)
        gaps = distances(metric, self.stops[first], self.stops.take(first + 2, mode="clip"))
        gaps = gaps[(gaps > 0) & (gaps < math.inf)]
        return float(np.median(gaps)) if len(gaps) else 1.0

    def reseed(self, generator: np.random.Generator) -> None:
        """Draw from this generator from now on."""
        self._generator, self._random = generator, random_state(generator)

    @property
    def size(self) -> int:
        """The number of stops that are shown to the rings."""
        return len(self._shown)

    @property
    def kinds(self) -> NDArray[np.int32]:
        """The kind of vehicle of each ring in use."""
        return self._rings.kind[self._rings.size > 0]

    def routes(self) -> list[NDArray[np.int64]]:
        """Return the stops of each ring in use, in order."""
        sizes = self._rings.size[self._rings.size > 0]
        stops = np.empty(sizes.sum(), np.int64)
        list_stops(self._rings.chain.after, len(self.space.points), stops)
        return np.split(stops, np.cumsum(sizes))[:-1]

    def grow(self, level: int = 0, run: Run | None = None) -> None:
        """Go down to `level`, and give a neuron to each stop that is new there.

        Args:
            level: 0 shows every stop. One above the present level counts as the present one.
            run: if it stops, neighbours along the Z-order curve stand in for the nearest stops.

        Raises:
            InputError: unless `level` is a whole number.
        """
        self.level = min(whole_number("level", level), self.level)
        stride, rings = 2**self.level, self._rings
        self._shown = shown = self.stops[::stride].copy()
        some = self.space._replace(points=self.space.points[shown])
        near = near_rows(some, _NEIGHBOURS, run or Run(threads=1))
        self._near = shown[near].astype(np.uint32)

        demands, held = self._orders.demands, shown[rings.ring[shown] != NO_RING]
        demands[shown] = np.add.reduceat(self._demands, np.arange(0, len(self.stops), stride))
        rings.room[:] = self._kinds.capacity[rings.kind]
        np.subtract.at(rings.room, rings.ring[held], demands[held])
        turns = np.flatnonzero(rings.ring[shown] == NO_RING)
        if len(held):
            self._show(self._generator.permutation(turns), 1.0, 0.0, *_GROWING)
        else:  # Far stops come first, since near ones can be served on the way to them.
            self._show(np.argsort(-self._remoteness[::stride]), 1.0, 0.0, *_FOUNDING)

    def train(
        self,
        rate: float = 1.0,
        pull: float = 0.0,
        firmness: float = 1e6,
        remorse: float = 0.0,
        part: slice = slice(None),
    ) -> int:
        """Show each stop once. With the defaults, a ring takes no stop that it cannot serve, unless
        no other can, and an optional stop stays out if it costs more than its prize.

        Args:
            rate, pull: as for `Ring.train`.
            firmness: the least penalty for an overload by a typical demand, in typical costs of a
                stop.
            remorse: the weight of the conscience: the same for the square of an overload.
            part: show only this slice of the stops.

        Returns:
            How many stops won another segment than before.
        """
        turns = np.arange(*part.indices(self.size))
        for first in range(0, len(turns), _SHUFFLED_TOGETHER):
            self._generator.shuffle(turns[first : first + _SHUFFLED_TOGETHER])
        return self._show(turns, rate, pull, firmness, remorse, drops_optional=remorse == 0)

    def _show(
        self,
        turns: NDArray[np.int64],
        rate: float,
        pull: float,
        firmness: float,
        remorse: float,
        drops_optional: bool = False,
    ) -> int:
        epoch = Epoch(
            float(rate),
            float(pull),
            conscience_weight=remorse * self._stop_cost / 2**self.level,
            least_penalty=firmness * self._stop_cost,
            most_penalty=max(firmness, _MOST_PENALTY) * self._stop_cost,
            drops_optional=drops_optional,
        )
        problem = self.space, self._orders, self._kinds, self._shown, self._near
        return show_stops(self._rings, *problem, turns, self._segments, epoch, self._random)
