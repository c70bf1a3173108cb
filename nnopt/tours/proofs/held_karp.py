"""The Held-Karp bound: no tour is shorter than the least 1-tree, whatever the node penalties.

The ascent finds good penalties on a sparse pool of edges, where its trees prove nothing. Only
1-trees of the complete graph count, and the edges that they find join the pool.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.pool import Pairs, edges_of, neighbour_pairs, tour_pairs
from nnopt.geometry.sites import NEIGHBOURS, Sites
from nnopt.runtime.costs import CHECKING
from nnopt.runtime.run import Run
from nnopt.tours import costs
from nnopt.tours.geometry.ascent import Ascent
from nnopt.tours.geometry.survey import survey
from nnopt.tours.proofs.balls import balls_of
from nnopt.tours.proofs.complete import complete_one_tree

# The ascent's steps shrink between these two shares of each node's spacing.
_FIRST_SHARE = 0.3
_LAST_SHARE = 1e-4
_SAFE_SHARE = 0.05  # With shorter steps, each round starts from the best penalties so far.
_NODE_STEPS = 15_000_000  # Steps times nodes, within the next two bounds on the steps.
_FEWEST_STEPS = 300
_MOST_STEPS = 1500
_STEPS_PER_ROUND = 100  # Each round ends with a proof on the complete graph.
_PAIRS_IN_ALL_ROUNDS = 4e8  # This limits the rounds where each proof must try all pairs.
_FLOAT_ERROR = 2.0**-48  # Relative to the terms' sizes. A single addition is good to 2^-53.


class _Proof(NamedTuple):
    bound: float
    penalties: NDArray[np.float64]
    tree: Pairs


def held_karp(
    metric: Metric,
    fixed: Pairs,
    sites: Sites | None,
    tour: NDArray[np.uint32],
    slack: float,
    run: Run,
) -> float:
    """Return a lower bound on the tours that hold the `fixed` edges, as `tour` does.

    `slack` is by how much rounding can break the triangle inequality. The bound is -inf if the run
    stops before the first tree.
    """
    size = metric.size
    if size < 4:
        return proven_sum(distances(metric, *tour_pairs(tour).T))
    if (balls := balls_of(metric, size - 1, run)) is None:
        return -math.inf

    def prove(penalties: NDArray[np.float64]) -> _Proof | None:
        tree = complete_one_tree(metric, balls, slack, fixed, penalties, run)
        return None if tree is None else _Proof(_bound_of(metric, tree, penalties), penalties, tree)

    first_proof = run.budget.share()
    if (best := prove(np.zeros(size))) is None:
        return -math.inf
    proof_cost = first_proof.spent
    if (pool := survey(metric, fixed, sites, tour, 0, run)) is None:
        return best.bound
    all_pairs = len(balls.members) == 1
    steps = min(max(_NODE_STEPS // size, _FEWEST_STEPS), _MOST_STEPS)
    rounds = min(steps / _STEPS_PER_ROUND, run.budget.left / (6 * proof_cost + CHECKING))
    if all_pairs:
        rounds = min(rounds, max(_PAIRS_IN_ALL_ROUNDS / size**2, 4))
    step_cost = costs.ASCENT_STEP * size
    budget = run.budget.share(0.9, keep=2 * proof_cost, most=steps * step_cost)
    edges, found, penalties = pool.edges, [best.tree], best.penalties
    for round_end in np.linspace(0, 1, max(int(rounds), 1) + 1)[1:]:
        if run.should_stop():
            break
        if budget.done >= round_end:
            continue
        edges = edges_of(metric, fixed, np.column_stack([edges.tails, edges.heads]), *found)
        ascent = Ascent(edges, pool.spacing, penalties, run)
        with run.team():
            while budget.done < round_end:
                ascent.step(_step_share(budget.done))
                budget.charge(step_cost)
        if (latest := prove(ascent.penalties)) is None:
            break
        found = [latest.tree]
        if all_pairs and budget.done < 1:
            cheapest = cheapest_edges(metric._replace(hub=-1), latest.penalties, NEIGHBOURS, run)
            found += [] if cheapest is None else [neighbour_pairs(cheapest)]
        best = max(best, latest, key=lambda proof: proof.bound)
        # Long steps can throw the penalties further off than short ones could bring them back.
        penalties = (latest if _step_share(budget.done) > _SAFE_SHARE else best).penalties
    return best.bound


def proven_sum(terms: NDArray[np.float64]) -> float:
    """Return a sum, less all that floating point can have added to it."""
    return float(terms.sum(dtype=np.longdouble) - _FLOAT_ERROR * np.abs(terms).sum())


def _bound_of(metric: Metric, tree: Pairs, penalties: NDArray[np.float64]) -> float:
    # The tree was chosen by costs whose last bits the largest penalty can have spoilt.
    misjudged = _FLOAT_ERROR * len(tree) * float(np.abs(penalties).max())
    terms = np.r_[distances(metric, *tree.T), penalties[tree.ravel()], -2 * penalties]
    return proven_sum(terms) - misjudged


def _step_share(done: float) -> float:
    return float(_FIRST_SHARE * (_LAST_SHARE / _FIRST_SHARE) ** done)
