"""Each city's likeliest tour neighbours: the edges that the polish tries, and the edge net's
neurons."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from nnopt.encoders.circuit import Circuit
from nnopt.errors import InputError
from nnopt.geometry.distance import Metric
from nnopt.geometry.pool import best_edges
from nnopt.geometry.survey import Survey, survey
from nnopt.geometry.trees import FORCED
from nnopt.learners.mlp import MLP
from nnopt.polish.tours.tour import Graph
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.run import Run
from nnopt.tuning.edge_features import edge_features
from nnopt.tuning.model import Model
from nnopt.tuning.quick_features import quick_features

Ranking = Literal["mlp", "perceptron", "alpha", "distance"]

_SURVEY_SECONDS = 1.5e-5  # a node: with less time left, trees cost more than they give
_MOST_SURVEYED = 400_000  # nodes: a survey takes about a kilobyte for each
_MOST_IN_A_HURRY = 5
_MOST_STEPS = 300
_STEP_SECONDS = 1.3e-7  # a node
_TIME_SHARE = 0.06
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
    size, model = len(tour), model or Model.shipped()
    hurried = run.remaining < _SURVEY_SECONDS * size or size > _MOST_SURVEYED
    if circuit.sites is not None and (ranking == "distance" or (hurried and ranking != "alpha")):
        nearest = circuit.sites.neighbours(run)
        count = min(count, _MOST_IN_A_HURRY) if hurried else count
        scorer = None if ranking == "distance" else model["edge-quick"]
        return (
            None if nearest is None else _quick_graph(circuit.metric, nearest, count, scorer, run)
        )
    steps = steps_for(size, ranking, run)
    found = survey(circuit.metric, circuit.fixed, circuit.sites, tour, steps, run)
    costs = None if found is None else edge_costs(found, model, ranking, run)
    if found is None or costs is None:
        return None
    costs[found.edges.lengths == FORCED] = np.inf
    best = best_edges(found.edges, costs, size, count)
    graph = _empty_graph(circuit.metric, count)
    _list_by_length(*found.edges, best, graph.candidates, graph.lengths)
    return graph


def _quick_graph(
    metric: Metric, nearest: NDArray[np.uint32], count: int, scorer: MLP | None, run: Run
) -> Graph | None:
    """The best of the nearest neighbours, by a perceptron. A hub has none."""
    graph = _empty_graph(metric, count)
    with _blas.limit(limits=1):
        for some, lengths, rows in quick_features(metric, nearest):
            if run.should_stop():
                return None
            scores = -lengths if scorer is None else scorer.predict(rows).reshape(lengths.shape)
            _keep_best(
                nearest[some],
                lengths,
                scores.astype(np.float32),
                graph.candidates[some],
                graph.lengths[some],
            )
    return graph


def _empty_graph(metric: Metric, count: int) -> Graph:
    nodes = np.arange(metric.size, dtype=np.uint32)
    return Graph(metric, nodes[:, None].repeat(count, 1), np.full((metric.size, count), np.inf))


def checked_ranking(ranking: Ranking) -> Ranking:
    if ranking not in get_args(Ranking):
        raise InputError(f"ranking must be one of {', '.join(get_args(Ranking))}, not {ranking!r}")
    return ranking


def usual_count(size: int, run: Run) -> int:
    """A sixth and seventh candidate pay in long runs, and between the clusters of large tours."""
    return 5 if size < 5000 and run.time_limit is not None and run.time_limit < 0.5 else 7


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
def _keep_best(
    nearest: NDArray[np.uint32],
    lengths: NDArray[np.float64],
    scores: NDArray[np.float32],
    others: NDArray[np.uint32],
    listed: NDArray[np.float64],
) -> None:
    for node in range(len(nearest)):
        filled = 0
        for slot in range(nearest.shape[1]):
            better = 0
            for rival in range(nearest.shape[1]):
                better += scores[node, rival] > scores[node, slot]
            if better < others.shape[1] and filled < others.shape[1]:
                _insert(
                    others[node], listed[node], filled, nearest[node, slot], lengths[node, slot]
                )
                filled += 1


@inline
def _insert(
    others: NDArray[np.uint32],
    listed: NDArray[np.float64],
    slot: int,
    other: np.uint32,
    length: float,
) -> None:
    while slot > 0 and listed[slot - 1] > length:
        others[slot], listed[slot] = others[slot - 1], listed[slot - 1]
        slot -= 1
    others[slot], listed[slot] = other, length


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
        for filled, edge in enumerate(best[node]):
            if edge >= 0:
                other = np.uint32(tails[edge] ^ heads[edge] ^ node)
                _insert(others[node], listed[node], filled, other, lengths[edge])
