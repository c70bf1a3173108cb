"""Tours drawn at random from the edge scorer's odds, for crossover to begin with.

They agree on the edges that the scorer is sure of. So a population of them converges in fewer
generations than one of rings, and a larger one fits the time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric
from nnopt.geometry.pool import best_edges
from nnopt.geometry.trees import FORCED, Edges
from nnopt.tours.encoders.joining import joined_circuit

_EDGES_EACH = 5  # Only each node's likeliest are drawn from.
_TEMPERATURE = 3.0  # With less, the tours are too alike to hold every edge of the best one.


class ScoredEdges(NamedTuple):
    """A pool of edges, and the scorer's log-odds that a shortest tour holds each."""

    edges: Edges
    log_odds: NDArray[np.float64]


def sampled_tours(
    metric: Metric, scored: ScoredEdges, generator: np.random.Generator
) -> Iterator[NDArray[np.uint32]]:
    """Yield tours without end. Each takes the fixed edges first, and the others as drawn."""
    fixed = scored.edges.lengths == FORCED
    best = best_edges(scored.edges, -scored.log_odds, metric.size, _EDGES_EACH)
    kept = np.union1d(best[best >= 0], np.flatnonzero(fixed))
    edges = Edges._make(column[kept] for column in scored.edges)
    log_weights = np.where(fixed, np.inf, scored.log_odds / _TEMPERATURE)[kept]
    while True:
        # Sorting by these sums is the same as drawing by weight without replacement.
        drawn = np.argsort(-(log_weights + generator.gumbel(size=len(kept))))
        yield joined_circuit(metric, edges, drawn)
