"""A `Ring` while it is hot, through a long anneal."""

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.networks.hot_chain import RANKS, HotChain, shake_chain
from nnopt.networks.ring import Ring

_SPACING_NEIGHBOURS = 4  # A city's spacing is its mean distance to so many nearest ones.
_FINEST_SPACING = 2e-6  # Of the distance from the centre: some twenty steps of single precision.
_MOST_BLURRED = 0.02  # The share of the cities that may be closer together than that.


class HotRing:
    """Trains a ring by the rule in `hot_chain.py`, which is several times faster than `Ring.train`.

    It changes the ring's own links, but moves neurons of its own, in single precision. The ring's
    neurons stay on their cities.

    Args:
        ring: with at least two sites.
        learning: the rate, the pull and the fatigue at a heat of 1.
    """

    def __init__(self, ring: Ring, learning: tuple[float, float, float]) -> None:
        self._ring, self._learning, self._shown_so_far = ring, learning, 0
        points = ring.sites.space.points
        centred = points - np.median(points, axis=0)
        self._unit = float(np.abs(centred).max())
        self._points = np.zeros((len(points), points.shape[1] + points.shape[1] % 2), np.float32)
        self._points[:, : points.shape[1]] = centred / self._unit
        self._cities = self._points.reshape(len(points), -1, 2).transpose(1, 0, 2).copy()
        self._chain: HotChain | None = None

    def follow(self) -> bool:
        """Take up the ring at its present size, at which each shown site must have a neuron.

        Returns whether single precision tells the shown sites apart.
        """
        ring, space = self._ring, self._ring.sites.space
        shown, near = ring.shown.view(np.uint32), ring.near
        nearest = near[:, :_SPACING_NEIGHBOURS]
        spacing = distances(Metric(space.norm, space.points), shown[:, None], nearest)
        spacing = spacing.mean(axis=1) / self._unit
        blurred = spacing < _FINEST_SPACING * np.abs(self._points[shown]).max(axis=1)
        near = np.take(near, RANKS % near.shape[1], axis=1)  # A small ring repeats its cities.
        # The sites from one shown site to the next fill a cell, and it stands at their centre.
        cities, counts = self._cities.copy(), np.diff(ring.shown, append=len(self._points))
        cities[:, shown] = np.add.reduceat(cities, ring.shown, 1, np.float64) / counts[:, None]
        after, before = ring.chain.after.view(np.uint32), ring.chain.before.view(np.uint32)
        self._chain = HotChain(
            cities, cities.copy(), after, before, shown, near, _evened(spacing), space.norm
        )
        return bool(blurred.mean() <= _MOST_BLURRED)

    def shake(self, count: int, first_heat: float, last_heat: float) -> None:
        """Show `count` random sites, while the heat goes evenly from one value to another."""
        first, random = self._shown_so_far, self._ring.random
        shake_chain(self._chain, first, count, (first_heat, last_heat), self._learning, random)
        self._shown_so_far += count


def _evened(spacing: NDArray[np.float64]) -> NDArray[np.float32]:
    """Return the geometric mean of each spacing and the median one.

    Dense clusters then get more heat for their scale than lone cities do.
    """
    return np.sqrt(spacing * np.median(spacing)).astype(np.float32)
