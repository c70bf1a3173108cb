"""Strong branching: on an edge, or on whether a tour crosses a set's border twice or more often.

Each candidate gets a few pivots on both sides, and the best few get more.
"""

from typing import NamedTuple

import numpy as np

from nnopt.proofs.tours.cuts import border_cut, crossings, tape_of
from nnopt.proofs.tours.relaxation import Relaxation, Subproblem
from nnopt.proofs.tours.separation import WHOLE

_EDGES = 12  # Candidates of each kind.
_SETS = 12
_TRIALS = ((24, 10), (4, 50))  # How many candidates get how many pivots.
_LEAST_RISE = 1e-3  # Of a typical edge. It ranks the candidates that leave one side as it was.


class Child(NamedTuple):
    """One side of a branching."""

    estimate: float  # of its objective
    part: Subproblem


def branch(relaxation: Relaxation, goal: float) -> list[Child]:
    """Split the solved subproblem in two. Return none if all its edges are fixed."""
    values, edges = relaxation.values, relaxation.columns
    free = relaxation.part.low[edges] < relaxation.part.high[edges]
    fractional = np.flatnonzero(free & (np.abs(values - 0.5) < WHOLE - 0.5))
    if not len(fractional):  # Only rounding keeps the bound from the goal, so any edge will do.
        chosen = edges[free][np.argsort(-values[free])[:1]]
        return [Child(0.0, part) for edge in chosen for part in _on_edge(relaxation.part, edge)]
    lengths = relaxation.lengths[edges[fractional]]
    merit = np.minimum(values, 1 - values)[fractional] * (lengths - lengths.min() + relaxation.unit)
    edges, sets = edges[fractional[np.argsort(-merit)[:_EDGES]]], _uneven_sets(relaxation)

    relaxation.add_cuts([])
    part = relaxation.part
    relaxation.add_cuts([border_cut(members, 2) for members in sets], drop_idle=False)
    relaxation.build()
    simplex, cutoff = relaxation.simplex, relaxation.cutoff(goal)
    simplex.factorise()
    slacks = np.arange(len(simplex.basic) - len(sets), len(simplex.basic))
    variables = np.r_[np.searchsorted(relaxation.columns, edges), slacks]
    estimates, ranking = np.full((len(variables), 2), simplex.objective), np.arange(len(variables))
    for count, pivots in _TRIALS:
        ranking = ranking[:count]
        for candidate in ranking.tolist():
            variable = variables[candidate]
            low, high = simplex.state.low[variable], simplex.state.high[variable]
            step = 1 if candidate < len(edges) else 2
            for side, bounds in enumerate([(low, low), (low + step, high)]):
                estimates[candidate, side] = simplex.probe(variable, *bounds, cutoff, pivots)
        rises = np.maximum(estimates[ranking] - simplex.objective, _LEAST_RISE)
        ranking = ranking[np.argsort(-rises.prod(axis=1), kind="stable")]
    best = ranking[0]
    sides = (
        _on_edge(part, edges[best]) if best < len(edges) else _on_set(part, sets[best - len(edges)])
    )
    return [Child(*child) for child in zip(estimates[best].tolist(), sides, strict=True)]


def _uneven_sets(relaxation: Relaxation) -> list[np.ndarray]:
    """Return those sets of the cuts that the solution crosses most nearly three times."""
    tape = tape_of(cuts := relaxation.part.cuts)
    borders = crossings(relaxation.support(), tape, len(cuts))[1]
    places = np.flatnonzero((np.abs(borders - 3) < 0.7) & (tape > 2))
    sets: dict[bytes, np.ndarray] = {}
    for at in places[np.argsort(np.abs(borders[places] - 3))].tolist():
        if len(sets) == _SETS:
            break
        members = tape[at + 1 : at + 1 + tape[at]]
        sets[members.tobytes()] = members
    return list(sets.values())


def _on_edge(part: Subproblem, edge: int) -> list[Subproblem]:
    low, high = part.low.copy(), part.high.copy()
    low[edge], high[edge] = True, False
    return [part._replace(high=high), part._replace(low=low)]


def _on_set(part: Subproblem, members: np.ndarray) -> list[Subproblem]:
    """A tour crosses any border an even number of times."""
    status = np.insert(part.row_status, len(part.row_status) - len(part.cuts), 0.0)
    sides = border_cut(members, 2, 2), border_cut(members, 4)
    return [part._replace(decisions=(*part.decisions, cut), row_status=status) for cut in sides]
