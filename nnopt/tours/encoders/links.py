"""A Hamiltonian cycle by edge: a neuron for each link, and a 2-flop for each node."""

import numpy as np

from nnopt.geometry.distance import EUCLIDEAN, Metric
from nnopt.problems.tour.sparse import Pairs, SparseTour
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.edges import EdgeEncoding


class _LinkCircuit(Circuit):
    """The nodes at no distance from each other, since only the links will get neurons."""

    def __init__(self, problem: SparseTour, fixed: Pairs) -> None:
        self._problem, self._split, self.sites, self.fixed = problem, False, None, fixed
        self.metric = Metric(EUCLIDEAN, np.zeros((problem.size, 2)))


def encode_links(problem: SparseTour, links: Pairs, fixed: Pairs) -> EdgeEncoding:
    """Return the edge net over these links, with the `fixed` ones clamped on."""
    return EdgeEncoding(_LinkCircuit(problem, fixed), links.astype(np.uint32))
