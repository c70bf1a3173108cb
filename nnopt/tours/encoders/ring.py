"""The TSP as an elastic ring."""

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.networks.ring import Ring
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.tours.encoders.circuit import sites_of


class RingEncoding:
    """A ring among the problem's cities. A state is the ring itself."""

    def __init__(self, problem: TSP) -> None:
        self._problem = problem
        self.network = Ring(sites_of(problem))

    def decode(self, state: Ring) -> Solution:
        """Return the cities in the order of their neurons, in the ring's cheaper direction.

        Raises:
            InputError: if some city has no neuron yet.
        """
        order: NDArray[np.int64] = state.tour()
        if len(order) < self._problem.size:
            raise InputError(
                f"only {len(order):,} of {self._problem.size:,} cities hold a neuron: "
                "grow the ring to full size and train it first"
            )
        if self._problem.symmetric:
            return order
        return min(order, order[::-1], key=self._problem.objective)
