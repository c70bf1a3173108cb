"""Strong branching: on an edge, or on whether a tour crosses a set's border twice or more often.

Each candidate gets a few pivots on both sides, and the best few get more.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.tours.geometry.shrinking import Indices
from nnopt.tours.proofs.branch_and_cut.cuts import border_cut, crossings, tape_of
from nnopt.tours.proofs.branch_and_cut.relaxation import Relaxation, Subproblem
from nnopt.tours.proofs.branch_and_cut.separation import WHOLE

_EDGES = 12  # Candidates of each kind.
_SETS = 12
_TRIALS = ((_EDGES + _SETS, 10), (4, 50))  # How many candidates get how many pivots.
_FROM_THREE = 0.7  # How far a set's crossings may be from three, halfway between the two sides.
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
    lengths = relaxation.lengths[edges[fractional]]  # Long edges move the objective most.
    merit = np.minimum(values, 1 - values)[fractional] * (lengths - lengths.min() + relaxation.unit)
    edges, sets = edges[fractional[np.argsort(-merit)[:_EDGES]]], _uneven_sets(relaxation)

    relaxation.add_cuts([])  # This drops the idle ones.
    part = relaxation.part
    relaxation.add_cuts([border_cut(members, 2) for members in sets])
    best, estimates = _best_candidate(relaxation, edges, len(sets), goal)
    if best < len(edges):
        return list(map(Child, estimates, _on_edge(part, edges[best])))
    return list(map(Child, estimates, _on_set(part, sets[best - len(edges)])))


def _best_candidate(
    relaxation: Relaxation, edges: NDArray[np.intp], sets: int, goal: float
) -> tuple[int, list[float]]:
    """Probe some edges, and then the last `sets` rows. Return which is best, and its estimates."""
    relaxation.build()
    simplex, cutoff = relaxation.simplex, relaxation.cutoff(goal)
    simplex.factorise()
    slacks = np.arange(len(simplex.basic) - sets, len(simplex.basic))
    variables = np.concatenate([np.searchsorted(relaxation.columns, edges), slacks])
    estimates, ranking = np.full((len(variables), 2), simplex.objective), np.arange(len(variables))
    for count, pivots in _TRIALS:
        ranking = ranking[:count]
        for candidate in ranking.tolist():
            variable, step = variables[candidate], 1 if candidate < len(edges) else 2
            low, high = simplex.state.low[variable], simplex.state.high[variable]
            for side, bounds in enumerate([(low, low), (low + step, high)]):
                estimates[candidate, side] = simplex.probe(variable, *bounds, cutoff, pivots)
        rises = np.maximum(estimates[ranking] - simplex.objective, _LEAST_RISE)
        ranking = ranking[np.argsort(-rises.prod(axis=1), kind="stable")]
    return ranking[0], estimates[ranking[0]].tolist()


def _uneven_sets(relaxation: Relaxation) -> list[Indices]:
    """Return those sets of the cuts that the solution crosses most nearly three times."""
    tape = tape_of(cuts := relaxation.part.cuts)
    borders = crossings(relaxation.support(), tape, len(cuts))[1]
    places = np.flatnonzero((np.abs(borders - 3) < _FROM_THREE) & (tape > 2))
    sets: dict[bytes, Indices] = {}
    for at in places[np.argsort(np.abs(borders[places] - 3))].tolist():
        if len(sets) == _SETS:
            break
        members = tape[at + 1 : at + 1 + tape[at]]
        sets[members.tobytes()] = members
    return list(sets.values())


def _on_edge(part: Subproblem, edge: int) -> list[Subproblem]:
    low, high = part.low.copy(), part.high.copy()
    low[edge], high[edge] = True, False
    taken = part._replace(low=low, high=part.high | low)
    return [part._replace(high=high), taken]


def _on_set(part: Subproblem, members: Indices) -> list[Subproblem]:
    """A tour crosses any border an even number of times."""
    status = np.insert(part.row_status, len(part.row_status) - len(part.cuts), 0.0)
    sides = border_cut(members, 2, 2), border_cut(members, 4)
    return [part._replace(decisions=(*part.decisions, cut), row_status=status) for cut in sides]
