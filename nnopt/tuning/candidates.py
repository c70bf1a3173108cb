"""Each city's likeliest tour neighbours: the edges that the polish tries."""

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.circuit import Circuit
from nnopt.geometry.pool import best_edges
from nnopt.geometry.survey import survey
from nnopt.geometry.trees import FORCED
from nnopt.polish.tour import Graph
from nnopt.run import Run

_MOST_STEPS = 100
_STEP_COST = 1.3e-7  # seconds a node
_TIME_SHARE = 0.1


def candidate_graph(
    circuit: Circuit, tour: NDArray[np.uint32], count: int, run: Run
) -> Graph | None:
    """The `count` likeliest edges of each node. None if the run stops first."""
    size = len(tour)
    steps = int(min(_MOST_STEPS, _TIME_SHARE * run.remaining / (size * _STEP_COST)))
    found = survey(circuit.metric, circuit.fixed, circuit.sites, tour, steps, run)
    if found is None or run.should_stop():
        return None
    tails, heads, lengths = found.edges
    costs = found.ascent.trees.alphas(found.ascent.penalties) + 1e-6 * lengths
    costs[lengths == FORCED] = np.inf
    best = best_edges(found.edges, costs, size, count)
    nodes = np.arange(size, dtype=np.uint32)[:, None]
    lengths = np.where(best < 0, np.inf, lengths[best])
    others = np.where(best < 0, nodes, tails[best] ^ heads[best] ^ nodes)
    by_length = lengths.argsort(axis=1)
    return Graph(circuit.metric, *(np.take_along_axis(x, by_length, 1) for x in (others, lengths)))
