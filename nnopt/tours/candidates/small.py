"""Candidate edges for a small tour, where the edge scorer would take longer than the search."""

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import MATRIX, Metric, distance_matrix, distances
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.sites import NEIGHBOURS
from nnopt.runtime.arrays import Floats
from nnopt.runtime.insertion import insert_sorted
from nnopt.runtime.jit import kernel
from nnopt.runtime.run import Run
from nnopt.tours import costs
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.geometry.dense import all_alphas
from nnopt.tours.geometry.survey import spacing_of
from nnopt.tours.search.tour import Graph

_BY_ALPHA = 5  # Candidates of each node.
_BY_DISTANCE = 7
_MOST_STEPS = 100  # Of the ascent.
_ASCENT_SHARE = 0.08  # Of the work that is left.


def matrix_work(metric: Metric, nodes: int) -> float:
    """Return the least budget in which alpha values from the whole matrix repay their cost."""
    return (costs.ALPHA_PAIR + 2 * costs.distance(metric.axes, metric.on_sphere)) * nodes**2


def small_graph(circuit: Circuit, count: int | None, work: float, run: Run) -> Graph | None:
    """Return each node's candidates, for a search of about `work`. None if the run stops first.

    They are ranked by alpha value, and come with the whole matrix, which makes every move cheaper.
    If there is no time for that, they are the nearest neighbours.
    """
    metric, size = circuit.metric, circuit.metric.size
    if circuit.sites is None:
        nearest = cheapest_edges(metric._replace(hub=-1), np.zeros(size), NEIGHBOURS, run)
    else:
        nearest = circuit.sites.neighbours(run)
    if nearest is None:
        return None
    if run.budget.left < matrix_work(metric, size):
        nodes = np.arange(size, dtype=np.uint32)[:, None]
        candidates = nodes.repeat(min(count or _BY_DISTANCE, nearest.shape[1]), axis=1)
        candidates[: len(nearest)] = nearest[:, : candidates.shape[1]]
        lengths = distances(metric, nodes, candidates)
        lengths[len(nearest) :] = np.inf  # A hub has no candidates.
        return Graph(metric, candidates, lengths)

    matrix = distance_matrix(metric)
    steps = min(int(_ASCENT_SHARE * work / (costs.PRIM_PAIR * size**2)), _MOST_STEPS)
    alphas = all_alphas(matrix, circuit.fixed, spacing_of(metric, nearest), steps)
    tails, heads = circuit.fixed.T
    alphas[tails, heads] = alphas[heads, tails] = np.inf
    shape = size, count or _BY_ALPHA
    graph = Graph(
        Metric(MATRIX, matrix, -1, metric.barrier), np.empty(shape, np.uint32), np.empty(shape)
    )
    _list_least(alphas, matrix, graph.candidates, graph.lengths)
    return graph


@kernel
def _list_least(
    alphas: Floats, matrix: Floats, candidates: NDArray[np.uint32], lengths: Floats
) -> None:
    """List each node's edges with the least alpha values, by rising length. inf pads a list."""
    size, count = candidates.shape
    for node in range(size):
        others, keys = candidates[node], lengths[node]
        for slot in range(count):
            others[slot], keys[slot] = node, np.inf
        # Starting at the node itself keeps ties from all going to the first few nodes.
        for step in range(node + 1, node + size):
            other = step if step < size else step - size
            if alphas[node, other] < keys[count - 1]:
                insert_sorted(keys, others, count - 1, alphas[node, other], other)
        for slot in range(count):
            other = np.int64(others[slot])
            insert_sorted(
                keys, others, slot, matrix[node, other] if other != node else np.inf, other
            )
