"""The Held-Karp bound: no tour is shorter than the least 1-tree, whatever the node penalties.

The ascent finds good penalties on a sparse pool of edges, where its trees prove nothing. Only
1-trees of the complete graph count, and the edges that they find join the pool.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.ascent import Ascent
from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.pool import Pairs, edges_of, neighbour_pairs, tour_pairs
from nnopt.geometry.sites import NEIGHBOURS, Sites
from nnopt.geometry.survey import survey
from nnopt.proofs.balls import balls_of
from nnopt.proofs.complete import complete_one_tree
from nnopt.runtime.run import Run

_FIRST_SHARE, _SAFE_SHARE, _LAST_SHARE = 0.3, 0.05, 1e-4
_NODE_STEPS = 15_000_000  # the work budget, within the next two
_FEWEST_STEPS, _MOST_STEPS = 300, 1500
_STEPS_A_ROUND = 100
_PAIRS_IN_ALL_ROUNDS = 4e8
_FLOAT_ERROR = 2.0**-48  # of the terms' sizes; a single addition is good to 2^-53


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
    """A bound on tours that hold the `fixed` edges, as `tour` does; -inf if the run stops before
    the first tree. `slack` is by how much rounding can break the triangle inequality."""
    size = metric.size
    if size < 4:
        return proven_sum(distances(metric, *tour_pairs(tour).T))
    if (balls := balls_of(metric, size - 1, run)) is None:
        return -math.inf

    def prove(penalties: NDArray[np.float64]) -> _Proof | None:
        tree = complete_one_tree(metric, balls, slack, fixed, penalties, run)
        return None if tree is None else _Proof(_bound_of(metric, tree, penalties), penalties, tree)

    began = run.elapsed
    if (best := prove(np.zeros(size))) is None:
        return -math.inf
    proof_seconds = run.elapsed - began
    if (pool := survey(metric, fixed, sites, tour, 0, run)) is None:
        return best.bound
    all_pairs = len(balls.members) == 1
    cooling = _Cooling(size, all_pairs, proof_seconds, run)
    edges, found, penalties = pool.edges, [best.tree], best.penalties
    while cooling.done < 1 and not run.should_stop():
        edges = edges_of(metric, fixed, np.column_stack([edges.tails, edges.heads]), *found)
        ascent = Ascent(edges, pool.spacing, penalties)
        for share in cooling.next_round():
            ascent.step(share)
        if (latest := prove(ascent.penalties)) is None:
            break
        found = [latest.tree]
        if all_pairs and cooling.done < 1:
            cheapest = cheapest_edges(metric._replace(hub=-1), latest.penalties, NEIGHBOURS, run)
            found += [] if cheapest is None else [neighbour_pairs(cheapest)]
        best = max(best, latest, key=lambda proof: proof.bound)
        # Long steps can throw the penalties further off than short ones could bring them back.
        penalties = (latest if cooling.share > _SAFE_SHARE else best).penalties
    return best.bound


def proven_sum(terms: NDArray[np.float64]) -> float:
    """A sum, less all that floating point can have added to it."""
    return float(terms.sum(dtype=np.longdouble) - _FLOAT_ERROR * np.abs(terms).sum())


def _bound_of(metric: Metric, tree: Pairs, penalties: NDArray[np.float64]) -> float:
    # The tree was chosen by costs whose last bits the largest penalty can have spoilt.
    misjudged = _FLOAT_ERROR * len(tree) * float(np.abs(penalties).max())
    terms = np.r_[distances(metric, *tree.T), penalties[tree.ravel()], -2 * penalties]
    return proven_sum(terms) - misjudged


class _Cooling:
    """Ever shorter steps, in rounds. They shrink by their count, or faster if time is short."""

    def __init__(self, size: int, all_pairs: bool, proof_seconds: float, run: Run) -> None:
        self._steps = min(max(_NODE_STEPS // size, _FEWEST_STEPS), _MOST_STEPS)
        rounds = min(self._steps / _STEPS_A_ROUND, run.remaining / (6 * proof_seconds + 1e-3))
        if all_pairs:
            rounds = min(rounds, max(_PAIRS_IN_ALL_ROUNDS / size**2, 4))
        self._rounds = max(int(rounds), 1)
        self._run, self._began = run, run.elapsed
        self._seconds = max(0.9 * run.remaining - 2 * proof_seconds, 1e-9)  # a last proof follows
        self.done = 0.0

    @property
    def share(self) -> float:
        return float(_FIRST_SHARE * (_LAST_SHARE / _FIRST_SHARE) ** self.done)

    def next_round(self) -> Iterator[float]:
        goal = min((math.floor(self.done * self._rounds + 1e-6) + 1) / self._rounds, 1.0)
        while self.done < goal:
            yield self.share
            by_clock = (self._run.elapsed - self._began) / self._seconds
            self.done = max(self.done + 1 / self._steps, by_clock)
