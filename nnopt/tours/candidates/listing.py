"""`nnopt.candidates`: the edge scorer's ranking, in the user's own cities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError, whole_number
from nnopt.geometry.neighbours import cheapest_edges, nearest_points
from nnopt.geometry.pool import best_edges
from nnopt.geometry.trees import FORCED
from nnopt.problems.convert import as_problem
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.run import Run
from nnopt.tours.candidates.choice import Ranking, checked_ranking, edge_costs, steps_for
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.geometry.survey import survey
from nnopt.tuning.model import Model, as_model

_MOST_CANDIDATES = 100_000_000


def candidates(
    problem: Any, k: int = 5, model: Any = None, ranking: Ranking = "mlp"
) -> NDArray[np.int64]:
    """Rank the edges that a short tour is likeliest to use.

    Args:
        problem: a tour problem.
        k: how many edges each city gets.
        model: what `tune` made, or its file. By default, the shipped weights.
        ranking: what scores the edges: "mlp", "alpha" or "distance".

    Returns:
        An (n, k) array of each city's likeliest neighbours, the likeliest first. Where distances
        are one-way, they are its successors. There are no more columns than other cities.

    Raises:
        InputError: the problem is no tour, or an argument is wrong.
    """
    problem, run = as_problem(problem), Run(seed=0)
    if not isinstance(problem, TSP):
        raise InputError(f"only tours have candidate edges, not {type(problem).__name__}")
    cities, k = np.arange(problem.size), min(whole_number("k", k, 1), problem.size - 1)
    if k * problem.size > _MOST_CANDIDATES:
        raise InputError(f"k times the number of cities must be at most {_MOST_CANDIDATES:,}")
    circuit = Circuit(problem)
    nodes = _ranked_nodes(circuit, k, as_model(model), checked_ranking(ranking), run)
    if circuit.sites is not None:
        site_of = circuit.sites.sites_of(cities)
        others = np.where(nodes < 0, -1, circuit.sites.first_city[nodes])[site_of]
        along_curve = circuit.sites.cities_in(np.arange(len(circuit.sites)))
    else:
        others = nodes if problem.symmetric else nodes[1::2] // 2
        site_of = along_curve = cities
    # Cities at the same point come first, and any others fill what is still open.
    place = np.argsort(along_curve)[:, None]
    beside = along_curve[(place + np.array([1, -1])) % len(cities)]
    beside[site_of[beside] != site_of[:, None]] = -1
    fillers = along_curve[(place + 1 + np.arange(k)) % len(cities)]
    return _first_distinct(np.hstack([cities[:, None], beside, others, fillers]), k + 1)[:, 1:]


def _ranked_nodes(
    circuit: Circuit, k: int, model: Model, ranking: Ranking, run: Run
) -> NDArray[np.int64]:
    """Return the scorer's choice for each node, and then its nearest. -1 stands for none."""
    metric, sites = circuit.metric._replace(hub=-1), circuit.sites
    size = circuit.metric.size
    if size < 4 or k == 0:
        return np.tile(np.arange(metric.size), (metric.size, 1))
    steps = steps_for(size, ranking, run)
    found = survey(circuit.metric, circuit.fixed, sites, circuit.plain_tour(), steps, run)
    assert found is not None
    costs = edge_costs(found, model, ranking, run)
    assert costs is not None
    tails, heads, lengths = found.edges
    costs[lengths == FORCED] = FORCED
    costs[(lengths >= metric.barrier) | (heads == circuit.metric.hub)] = np.inf
    best = best_edges(found.edges, costs, size, k + 1)[: metric.size]
    ranked = np.where(best < 0, -1, tails[best] ^ heads[best] ^ np.arange(metric.size)[:, None])
    if (ranked >= 0).all():
        return ranked
    if sites is None:
        nearest = cheapest_edges(metric, np.zeros(metric.size), k + 1, run)
    else:
        nearest = nearest_points(sites.space, k, run)
    assert nearest is not None
    return np.hstack([ranked, nearest])


def _first_distinct(rows: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """Return the first `count` distinct entries of each row, in their order."""
    order = np.argsort(rows, axis=1, kind="stable")
    ascending = np.take_along_axis(rows, order, 1)
    repeats = np.empty(rows.shape, bool)
    np.put_along_axis(repeats, order, np.diff(ascending, axis=1, prepend=-1) == 0, 1)
    return np.take_along_axis(rows, np.argsort(repeats, axis=1, kind="stable")[:, :count], 1)
