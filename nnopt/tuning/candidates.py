"""Each city's likeliest tour neighbours: the edges that the polish tries, and the edge net's
neurons."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from nnopt.encoders.circuit import Circuit
from nnopt.errors import InputError
from nnopt.geometry.pool import best_edges
from nnopt.geometry.survey import Survey, survey
from nnopt.geometry.trees import FORCED
from nnopt.jit import kernel
from nnopt.polish.tour import Graph
from nnopt.run import Run
from nnopt.tuning.edge_features import edge_features
from nnopt.tuning.model import Model

Ranking = Literal["mlp", "perceptron", "alpha", "distance"]

_MOST_STEPS = 100
_STEP_SECONDS = 1.3e-7  # a node
_TIME_SHARE = 0.08
_NODE_STEPS_WITHOUT_LIMIT = 30_000_000
_blas = ThreadpoolController()


def candidate_graph(
    circuit: Circuit,
    tour: NDArray[np.uint32],
    count: int,
    run: Run,
    model: Model | None = None,
    ranking: Ranking = "mlp",
) -> Graph | None:
    """The `count` likeliest edges of each node. `tour` may be any. None if the run stops first."""
    size = len(tour)
    steps = steps_for(size, ranking, run)
    found = survey(circuit.metric, circuit.fixed, circuit.sites, tour, steps, run)
    costs = None if found is None else edge_costs(found, model or Model.shipped(), ranking, run)
    if found is None or costs is None:
        return None
    costs[found.edges.lengths == FORCED] = np.inf
    best = best_edges(found.edges, costs, size, count)
    graph = Graph(circuit.metric, np.empty(best.shape, np.uint32), np.empty(best.shape))
    _list_by_length(*found.edges, best, graph.candidates, graph.lengths)
    return graph


def checked_ranking(ranking: Ranking) -> Ranking:
    if ranking not in get_args(Ranking):
        raise InputError(f"ranking must be one of {', '.join(get_args(Ranking))}, not {ranking!r}")
    return ranking


def steps_for(size: int, ranking: Ranking, run: Run) -> int:
    """When time is short the ascent takes fewer steps, or none: the scorer is trained on all."""
    affordable = _NODE_STEPS_WITHOUT_LIMIT / size
    if run.time_limit is not None:
        affordable = _TIME_SHARE * run.remaining / (size * _STEP_SECONDS)
    return 0 if ranking == "distance" or affordable < 4 else int(min(_MOST_STEPS, affordable))


def edge_costs(
    found: Survey, model: Model, ranking: Ranking, run: Run
) -> NDArray[np.float64] | None:
    """For each edge a number that is lower, the likelier the edge. None if the run stops first."""
    lengths = found.edges.lengths
    if ranking == "distance":
        return lengths.copy()
    if ranking == "alpha":
        return found.ascent.trees.alphas(found.ascent.penalties) + 1e-9 * lengths
    net, scores = model[f"edge-{ranking}"], []
    with _blas.limit(limits=1):
        for rows in edge_features(found):
            if run.should_stop():
                return None
            scores.append(net.predict(rows)[:, 0])
    return -np.concatenate(scores, dtype=np.float64)


@kernel
def _list_by_length(
    tails: NDArray[np.uint32],
    heads: NDArray[np.uint32],
    lengths: NDArray[np.float64],
    best: NDArray[np.int64],
    others: NDArray[np.uint32],
    listed: NDArray[np.float64],
) -> None:
    for node in range(len(best)):
        for filled in range(best.shape[1]):
            edge, slot = best[node, filled], filled
            length = lengths[edge] if edge >= 0 else np.inf
            while slot > 0 and listed[node, slot - 1] > length:
                others[node, slot], listed[node, slot] = (
                    others[node, slot - 1],
                    listed[node, slot - 1],
                )
                slot -= 1
            others[node, slot] = tails[edge] ^ heads[edge] ^ node if edge >= 0 else node
            listed[node, slot] = length
