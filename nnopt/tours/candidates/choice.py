"""Each city's likeliest tour neighbours: the edges that the polish tries, and the edge net's
neurons."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.geometry.distance import Metric
from nnopt.geometry.pool import best_edges
from nnopt.geometry.trees import FORCED, Edges
from nnopt.learners.mlp import MLP
from nnopt.runtime.insertion import insert_sorted
from nnopt.runtime.jit import kernel
from nnopt.runtime.run import Run
from nnopt.runtime.threads import blas_threads
from nnopt.tours import costs
from nnopt.tours.candidates.edge_features import edge_features
from nnopt.tours.candidates.quick_features import quick_features
from nnopt.tours.candidates.sampled_tours import ScoredEdges
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.geometry.leaps import CLUSTERED_ABOVE, surveyed_share_of_leaps
from nnopt.tours.geometry.survey import Survey, survey
from nnopt.tours.search.tour import Graph
from nnopt.tuning.model import Model

Ranking = Literal["mlp", "alpha", "distance"]

MOST_SURVEYED = 400_000  # Nodes. A survey takes about a kilobyte for each.
_MOST_STEPS = 300  # Of the ascent.
_ASCENT_SHARE = 0.06  # Of the time that is left.
_USUAL_NODE_STEPS = 30_000_000  # Steps times nodes, without a time limit.

# A sixth and a seventh candidate pay only in long runs.
_FEW_CANDIDATES = 5
_USUAL_CANDIDATES = 7


class EdgeChoice(NamedTuple):
    """The candidate edges, and the MLP's scores if good tours can be drawn from them."""

    graph: Graph | None  # None if the run stopped first.
    scored: ScoredEdges | None = None  # None among far clusters, and if the MLP has not run.


def choose_edges(
    circuit: Circuit,
    tour: NDArray[np.uint32],
    count: int,
    run: Run,
    model: Model | None = None,
    ranking: Ranking = "mlp",
) -> EdgeChoice:
    """Return the `count` likeliest edges of each node, and any scores to draw tours from.

    The edges are ranked after a survey by 1-trees, for which `tour`, which may be any, keeps the
    pool connected. If there is no time or memory for that, a perceptron ranks near neighbours.
    """
    size, model = len(tour), model or Model.shipped()
    if size < 4:  # There is only one tour, and nothing to choose.
        return EdgeChoice(_empty_graph(circuit.metric, count))
    hurried = run.budget.left < costs.SURVEY * size or size > MOST_SURVEYED
    if circuit.sites is not None and (ranking == "distance" or (hurried and ranking != "alpha")):
        nearest = circuit.sites.neighbours(run)
        count = min(count, _FEW_CANDIDATES) if hurried else count
        scorer = None if ranking == "distance" else model["edge-quick"]
        return EdgeChoice(
            None if nearest is None else _quick_graph(circuit.metric, nearest, count, scorer, run)
        )
    steps = steps_for(size, ranking, run)
    breadth = int(model.settings_of("tour-search")["pool"])
    found = survey(circuit.metric, circuit.fixed, circuit.sites, tour, steps, run, breadth=breadth)
    unlikeliness = None if found is None else edge_costs(found, model, ranking, run)
    if found is None or unlikeliness is None:
        return EdgeChoice(None)
    # Between far clusters, drawn tours share the same wrong legs, which harms long runs.
    drawable = ranking == "mlp" and surveyed_share_of_leaps(found) <= CLUSTERED_ABOVE
    scored = ScoredEdges(found.edges, -unlikeliness) if drawable else None
    return EdgeChoice(best_graph(found.metric, found.edges, unlikeliness, count), scored)


def best_graph(
    metric: Metric, edges: Edges, unlikeliness: NDArray[np.float64], count: int
) -> Graph:
    """Return the `count` likeliest edges of each node, apart from the fixed ones."""
    movable = np.where(edges.lengths == FORCED, np.inf, unlikeliness)
    best = best_edges(edges, movable, metric.size, count)
    graph = _empty_graph(metric, count)
    _list_by_length(*edges, best, graph.candidates, graph.lengths)
    return graph


def _quick_graph(
    metric: Metric, nearest: NDArray[np.uint32], count: int, scorer: MLP | None, run: Run
) -> Graph | None:
    """Keep the nearest neighbours that `scorer` likes best, or the nearest. A hub gets none."""
    graph = _empty_graph(metric, count)
    with blas_threads(1):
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


def usual_count(run: Run) -> int:
    """Return how many candidates each node should get in this run."""
    return _FEW_CANDIDATES if run.budget.total < costs.LONG_POLISH else _USUAL_CANDIDATES


def steps_for(size: int, ranking: Ranking, run: Run) -> int:
    """Return how many steps the ascent takes. The scorer is trained on any number, even none."""
    affordable = _USUAL_NODE_STEPS / size
    if run.budget.timed:
        affordable = _ASCENT_SHARE * run.budget.left / (size * costs.ASCENT_STEP)
    return 0 if ranking == "distance" or affordable < 4 else int(min(_MOST_STEPS, affordable))


def edge_costs(
    found: Survey, model: Model, ranking: Ranking, run: Run
) -> NDArray[np.float64] | None:
    """Return a number for each edge, the lower the likelier, or None if the run stops first."""
    lengths = found.edges.lengths
    if ranking == "distance":
        return lengths.copy()
    if ranking == "alpha":
        return found.ascent.trees.alphas(found.ascent.penalties) + 1e-9 * lengths
    with blas_threads(1):
        scores = edge_features(found, run, model["edge-mlp"].predict)
    return None if scores is None else -np.concatenate(scores, dtype=np.float64)[:, 0]


@kernel
def _keep_best(
    nearest: NDArray[np.uint32],
    lengths: NDArray[np.float64],
    scores: NDArray[np.float32],
    others: NDArray[np.uint32],
    listed: NDArray[np.float64],
) -> None:
    """List each node's best-scored neighbours in `others`, by rising length in `listed`."""
    for node in range(len(nearest)):
        filled = 0
        for slot in range(nearest.shape[1]):
            better = 0
            for rival in range(nearest.shape[1]):
                better += scores[node, rival] > scores[node, slot]
            if better < others.shape[1] and filled < others.shape[1]:
                length, other = lengths[node, slot], nearest[node, slot]
                insert_sorted(listed[node], others[node], filled, length, other)
                filled += 1


@kernel
def _list_by_length(
    tails: NDArray[np.uint32],
    heads: NDArray[np.uint32],
    lengths: NDArray[np.float64],
    best: NDArray[np.int64],
    others: NDArray[np.uint32],
    listed: NDArray[np.float64],
) -> None:
    """List the far ends of each node's `best` edges in `others`, by rising length in `listed`."""
    for node in range(len(best)):
        for filled, edge in enumerate(best[node]):
            if edge >= 0:
                other = np.uint32(tails[edge] ^ heads[edge] ^ node)
                insert_sorted(listed[node], others[node], filled, lengths[edge], other)
