"""The strongest pipelines that we could build on the same polish, with no network or learner.

Candidates are ranked by alpha value after Held and Karp's ascent, as in LKH. Greedy tours take
edges with a low alpha value that the ascent's 1-trees often held. That beat greedy tours by length,
by penalised length and by alpha value alone. If the time is too short for 1-trees, both go by
distance.

The second control also has the path search that follows the edge net. There it completes the greedy
tour's surest edges, led by the ascent's penalties in place of the net's multipliers.
"""

from typing import NamedTuple

import numpy as np

from nnopt.geometry.pool import best_edges, edges_of, neighbour_pairs
from nnopt.geometry.trees import Edges
from nnopt.runtime.run import Run
from nnopt.tours import costs
from nnopt.tours.candidates.choice import (
    best_graph,
    choose_edges,
    edge_costs,
    steps_for,
    usual_count,
)
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.edges import in_tour, incidence_of
from nnopt.tours.encoders.joining import joined_circuit
from nnopt.tours.geometry.survey import survey
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.path_search.search import PathSearch
from nnopt.tours.search.schedule import polish_tour

LEAST_WORK = costs.SURVEY / 2  # For each city. Alpha values cost less than the scorer's ranking.
LEAST_STEPS = 5  # Of the ascent. With fewer, its penalties mislead the path search.
MORE_STEPS = 2  # Times those of `auto`.
EDGES_EACH = 8
NOISE = 0.25  # Tours for crossover are drawn as `auto` draws them, which beat uniform noise.
SURE = 0.3  # The share of the 1-trees that held an edge.
PATH_SHARE = 0.4  # Of the time left.
STEPS_PER_NODE = 3000


class Ranked(NamedTuple):
    graph: object  # The polish's candidates.
    edges: Edges  # Those for greedy tours.
    unlikeliness: np.ndarray
    noise: np.ndarray  # How far to vary that, for further tours.
    evidence: tuple | None = None  # By edge: alpha, the penalised length and the usage.


def no_networks(problem, time_limit, seed, paths=True):
    """Return a tour of a problem with coordinates, with or without the search for `paths`."""
    run, circuit = Run(time_limit, seed=seed, threads=1), Circuit(problem)
    nearest = circuit.sites.neighbours(Run(threads=1))
    ranked = by_alpha(circuit, run) or by_distance(circuit, nearest, run)

    def starts(generator):
        while True:
            yield greedy(circuit, ranked, -generator.gumbel(0, NOISE * ranked.noise))

    tour = first_tour(circuit, ranked, run) if paths else greedy(circuit, ranked)
    if ranked.graph is not None:
        tour = polish_tour(ranked.graph, circuit.fixed, tour, starts, run)
    return circuit.solution_of(tour)


def path_searches(problem):
    """Yield unpolished tours of a plain closed tour: the control's first, then varied ones."""
    run, circuit = Run(seed=0, threads=1), Circuit(problem)
    varied = ranked = by_alpha(circuit, run)
    generator = run.generator()
    while True:
        yield circuit.solution_of(first_tour(circuit, varied, run))
        noise = generator.gumbel(0, NOISE * ranked.noise)
        varied = ranked._replace(unlikeliness=ranked.unlikeliness - noise)


def greedy(circuit, ranked, bias=0.0):
    return joined_circuit(circuit.metric, ranked.edges, np.argsort(ranked.unlikeliness + bias))


def first_tour(circuit, ranked, run):
    tour = greedy(circuit, ranked)
    if ranked.evidence is None:
        return tour
    return greedy(circuit, ranked, -2 * ranked.unlikeliness.max() * augmented(tour, ranked, run))


def by_alpha(circuit, run):
    size = circuit.metric.size
    if run.budget.left < LEAST_WORK * size:
        return None
    steps = int(np.clip(MORE_STEPS * steps_for(size, "alpha", run), LEAST_STEPS, 300))
    found = survey(circuit.metric, circuit.fixed, circuit.sites, circuit.plain_tour(), steps, run)
    if found is None:
        return None
    alphas = edge_costs(found, None, "alpha", run)
    graph = best_graph(found.metric, found.edges, alphas, usual_count(run))
    best = best_edges(found.edges, alphas + 1e-3 * found.edges.lengths, size, EDGES_EACH)
    kept = np.flatnonzero(np.bincount(best[best >= 0]))
    edges = tails, heads, lengths = Edges._make(column[kept] for column in found.edges)
    alphas, usage, penalties = alphas[kept], found.usage[kept], found.ascent.penalties
    spacing = (found.spacing[tails] + found.spacing[heads]) / 2
    unlikeliness = alphas + spacing * (1 - usage) + 0.05 * lengths
    evidence = alphas, lengths + penalties[tails] + penalties[heads], usage
    return Ranked(graph, edges, unlikeliness, spacing, evidence)


def by_distance(circuit, nearest, run):
    edges = edges_of(circuit.metric, circuit.fixed, neighbour_pairs(nearest[:, :6]))
    count = usual_count(run)
    graph = choose_edges(circuit, circuit.plain_tour(), count, run, ranking="distance").graph
    return Ranked(graph, edges, edges.lengths, edges.lengths / 2)


def augmented(tour, ranked, run):
    """Return which edges are on once paths have joined the loose ends of the tour's sure edges."""
    (tails, heads, _), (alphas, penalised, usage) = ranked.edges, ranked.evidence
    size, count = len(tour), len(tails)
    on = in_tour(ranked.edges, tour) & (usage > SURE)
    best = best_edges(ranked.edges, penalised, size, 4)
    least = penalised[np.where(best < 0, best[:, :1], best).T]
    scales = least.max(axis=0) - least[0]
    scales[scales == 0] = np.median(scales)
    # This mix of two reduced costs led the search better than either alone.
    level = (least[1] + least[2]) / 4
    reduced = penalised - level[tails] - level[heads]
    fields = 0.05 * usage * (scales[tails] + scales[heads]) - (reduced + alphas) / 2
    incidence = incidence_of(ranked.edges, size).tocsr()
    budget = run.budget.share(PATH_SHARE, most=costs.PATH_STEP * STEPS_PER_NODE * size)
    fixed = np.zeros(count, bool)
    PathSearch(on, -fields, fixed, scales, Cuts(incidence, run), budget).join_loose_ends()
    return on
