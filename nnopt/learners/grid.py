"""Where a map's units sit, and the Gaussian neighbourhood between them."""

import math

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.learners.checks import Floats, one_of
from nnopt.runtime.arrays import Integers

TOPOLOGIES = ("rectangular", "hexagonal", "line", "ring")
MAX_SIDE = 5_000  # units; `smooth` builds a matrix with this many rows and columns
MAX_UNITS = 1_000_000


class Grid:
    """The units of a map, numbered row by row, each at distance 1 from its nearest neighbours.

    A hexagonal grid shifts its odd rows half a step to the right, so places along a row are counted
    in half steps.

    Args:
        shape: (rows, columns), or the number of units of a line or a ring.
        topology: one of `TOPOLOGIES`.

    Raises:
        InputError: if the shape is too large, or does not suit the topology.
    """

    def __init__(self, shape: int | tuple[int, ...], topology: str = "rectangular") -> None:
        self.topology = one_of("topology", topology, TOPOLOGIES)
        given = shape if isinstance(shape, tuple | list) else [shape]
        sides = [whole_number("a side of the map", side, 1) for side in given]
        if len(sides) not in (1, 2):
            raise InputError(f"shape must be a number of units or (rows, columns), not {shape!r}")
        self.size = math.prod(sides)
        if max(sides) > MAX_SIDE or self.size > MAX_UNITS:
            raise InputError(f"a map may have {MAX_SIDE:,} units a side and {MAX_UNITS:,} in all")
        if topology in ("line", "ring"):
            if self.size != max(sides):
                raise InputError(f"the shape of a {topology} is its number of units, not {shape!r}")
            sides = [self.size]
        self.rows, self.columns = sides if len(sides) == 2 else (1, self.size)
        self.row, column = np.divmod(np.arange(self.size), self.columns)
        self.half_steps = 2 * column + (self.row % 2 if topology == "hexagonal" else 0)
        self._row_height = math.sqrt(3) / 2 if topology == "hexagonal" else 1.0

    @property
    def positions(self) -> Floats:
        """Each unit's (x, y) in the plane. A ring's units lie on a circle."""
        if self.topology == "ring":
            radius = self.size / (2 * np.pi)
            angle = self.half_steps / 2 / radius
            return radius * np.column_stack([np.cos(angle), np.sin(angle)])
        return np.column_stack([self.half_steps / 2, self.row * self._row_height])

    def distance(self, first: Integers, second: Integers) -> Floats:
        """The grid distance between each pair of units. On a ring it is measured along the ring."""
        return np.hypot(
            (self.row[first] - self.row[second]) * self._row_height,
            self._along_row(np.abs(self.half_steps[first] - self.half_steps[second])),
        )

    def links(self) -> Integers:
        """The pairs of units that are 1 apart, shape (links, 2)."""
        strides = sorted({1, self.columns - 1, self.columns, self.columns + 1} - {0})
        first = np.tile(np.arange(self.size), len(strides))
        pairs = np.column_stack([first, first + np.repeat(strides, self.size)])
        pairs = pairs[pairs[:, 1] < self.size]
        return pairs[np.isclose(self.distance(pairs[:, 0], pairs[:, 1]), 1)]

    def falloff(self, sigma: float) -> tuple[Floats, Floats]:
        """The Gaussian neighbourhood `exp(-distance^2 / (2 sigma^2))`, as two factors.

        The first is indexed by how many rows apart two units are, the second by how many half
        steps.
        """
        across = np.arange(self.rows) * self._row_height
        along = self._along_row(np.arange(2 * self.columns))
        return np.exp(-0.5 * (across / sigma) ** 2), np.exp(-0.5 * (along / sigma) ** 2)

    def smooth(self, values: Floats, sigma: float) -> Floats:
        """For each unit, the sum of all units' rows of `values`, weighted by the neighbourhood."""
        across, along = self.falloff(sigma)
        places, place = np.unique(self.half_steps, return_inverse=True)
        rows = np.arange(self.rows)
        field = np.zeros((self.rows, len(places), values.shape[1]))
        field[self.row, place] = values
        field = along[np.abs(places[:, None] - places)] @ field
        field = np.tensordot(across[np.abs(rows[:, None] - rows)], field, axes=1)
        return field[self.row, place]

    def _along_row(self, half_steps: Integers) -> Floats:
        if self.topology == "ring":
            half_steps = np.minimum(half_steps, 2 * self.columns - half_steps)
        return half_steps / 2
