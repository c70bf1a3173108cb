"""A one-way tour problem with few allowed edges, as a sparse graph."""

from __future__ import annotations

import numpy as np

from nnopt.encoders.repair import closed_fixed_edges
from nnopt.problems.tsp import TSP
from nnopt.runtime.deferred import sparse

_MOST_EXITS = 12  # A city's mean. With more, Lin-Kernighan moves find their way.


def has_few_exits(problem: TSP) -> bool:
    """Return whether most edges of a matrix are forbidden."""
    if problem.metric.data.max() < np.inf:
        return False
    exits = np.isfinite(problem.metric.data).sum() / problem.size - 1
    return exits <= min(_MOST_EXITS, problem.size / 2)


def allowed_graph(problem: TSP) -> sparse.csr_array:
    """Return the edges that a feasible tour may use, with their lengths lifted above 0.

    An open path gets one more city, the last, which joins its ends.
    """
    lengths = np.pad(problem.metric.data, (0, 0 if problem.closed else 1))
    np.fill_diagonal(lengths, np.inf)
    fixed = closed_fixed_edges(problem)
    tails, heads = np.nonzero(np.isfinite(lengths))
    wanted = np.full(len(lengths), -1)
    wanted[fixed[:, 0]] = fixed[:, 1]
    kept = (wanted[tails] < 0) | (wanted[tails] == heads)
    values = lengths[tails[kept], heads[kept]]
    lifted = values - values.min(initial=0) + (np.abs(values).max(initial=0) or 1.0)
    return sparse.csr_array((lifted, (tails[kept], heads[kept])), lengths.shape)
