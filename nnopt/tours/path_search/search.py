"""A search for augmenting paths, which turns a set of edges into a tour.

A loose end is a node whose degree is not 2. Toggling the edges of an alternating path between two
loose ends mends both. When none is left, the edges form cycles. Each is then opened by adding an
edge that leaves it, which makes two loose ends. The path between them must leave the cycle too.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Flags, Floats, signed
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import ARRAY_STEP
from nnopt.runtime.jit import inline, kernel
from nnopt.tours import costs
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.network.start import by_size
from nnopt.tours.path_search.subgraph import (
    Subgraph,
    copy_of,
    cost_of_toggle,
    new_subgraph,
    recount,
    scale_of,
    toggle,
)
from nnopt.tours.path_search.trails import undo_trail, walk_from

# Each visit raises a state's estimate by a margin, in local scales of length. A wide one takes
# fewer steps and a narrow one finds better paths, so it goes by the steps that the budget holds.
_MARGIN_BY_STEPS_PER_NODE = (10, 0.15), (1000, 0.04)

# A walk that strays makes a long trail of poor edges. So it is undone after some steps, and gets
# more on its next turn. The near pairs are thus joined first.
_FIRST_STEPS = 1000
_STEPS_GROWTH = 4
_FIRST_SUBTOUR_STEPS = 40  # These two loose ends begin side by side.
_SUBTOUR_STEPS_GROWTH = 1.1  # From one edge out of the subtour to the next.
_STEPS_AT_ONCE = 20_000  # They take a few milliseconds.
_MOST_STEPS = 1e12  # This keeps the count within an integer.
_FEWEST_ENDS_PER_THREAD = 3  # With fewer, threads would often go for the same one.

# These two are in local scales of length.
_NEW_CUT = 0.2  # Added to a subtour's multiplier each time that it is found.
_SURCHARGE = 1.0  # Added to an edge's cost each time that it fails to open a subtour.
_CUT_GROWTH = 0.05  # The share of an edge's cost that the multiplier gains with each try.


class PathSearch:
    """Changes the `chosen` edges within `budget`.

    Args:
        lengths: of the edges, reduced by the nodes' multipliers.
        fixed: the edges that must stay as they are.
        scales: each node's local scale of length.
        cuts: the graph, and its subtours with their multipliers. It is left as it is.
    """

    def __init__(
        self,
        chosen: Flags,
        lengths: Floats,
        fixed: Flags,
        scales: Floats,
        cuts: Cuts,
        budget: Budget,
    ) -> None:
        cuts = cuts.subtours_only()  # Edges without a loose end satisfy every odd cut.
        self._cuts, self._budget = cuts, budget
        self._graph = new_subgraph(chosen, lengths, fixed, scales, cuts)
        affordable = budget.left / (costs.PATH_STEP * cuts.nodes)
        self._margin = by_size(affordable, _MARGIN_BY_STEPS_PER_NODE)

    def join_loose_ends(self) -> bool:
        """Search until each node has two edges or the budget ends, and return whether each has."""
        graph, most, before = self._graph, _FIRST_STEPS, np.inf
        while len(loose := np.flatnonzero(graph.deficits)):
            if self._budget.left == 0:
                return False
            threads = min(self._cuts.threads, len(loose) // _FEWEST_ENDS_PER_THREAD)
            # Trails that clash may do so again for ever, so one thread takes over after a failure.
            if threads > 1 and len(loose) < before:
                self._walk_side_by_side(np.array_split(loose, threads), most)
            else:
                self._walk(graph, loose, most, self._budget)
            most, before = int(min(most * _STEPS_GROWTH, _MOST_STEPS)), min(before, len(loose))
        return True

    def open_subtours(self) -> None:
        """Search until the edges form one cycle, or the budget ends. There must be no loose end."""
        graph, cuts, table = self._graph, self._cuts, self._cuts.table
        while self._budget.left > 0:
            cuts.review(graph.chosen.astype(np.float32), odd_cuts=False)
            recount(table, graph)
            self._budget.charge(costs.EDGE_REVIEW * len(graph.chosen) + ARRAY_STEP)
            violated = cuts.nodes + np.flatnonzero(graph.slacks[cuts.nodes : table.used[0]] < 0)
            if not len(violated) or not all(self._open(cut) for cut in violated.tolist()):
                return

    def _open(self, cut: int) -> bool:
        """Add a cut's edges in turn, until a path joins the loose ends of one. Return whether the
        cut then holds."""
        graph, most = self._graph, float(_FIRST_SUBTOUR_STEPS)
        size = int(graph.starts[cut + 1] - graph.starts[cut])
        while graph.slacks[cut] < 0 and self._budget.left > 0:
            edge = _add_across(graph, cut, most == _FIRST_SUBTOUR_STEPS)
            self._budget.charge(costs.PATH_STEP * size / 4)
            if edge < 0:
                break
            self._walk(graph, graph.ends[edge, :1].astype(np.int64), int(most), self._budget)
            _unlock(graph, edge)
            most = min(most * _SUBTOUR_STEPS_GROWTH, _MOST_STEPS)
        return bool(graph.slacks[cut] >= 0)

    def _walk(self, graph: Subgraph, nodes: NDArray[np.int64], most: int, budget: Budget) -> None:
        """Walk from these loose ends in turn. A walk that reaches no other in `most` steps, or
        within the budget, is undone."""
        while len(nodes) and budget.left > 0:
            done, steps = walk_from(graph, nodes, most, _STEPS_AT_ONCE, self._margin)
            budget.charge(costs.PATH_STEP * steps + ARRAY_STEP)
            nodes = nodes[done:]
        undo_trail(graph)

    def _walk_side_by_side(self, shares: list[NDArray[np.int64]], most: int) -> None:
        """Let each thread walk from a share of the loose ends in a copy of the graph, and take over
        every change. Where two trails clash, that leaves loose ends for the next turn."""
        graph, budgets = self._graph, self._budget.for_threads(len(shares))

        def changes(thread: int) -> Flags:
            own = copy_of(graph)
            self._walk(own, shares[thread], most, budgets[thread])
            return np.not_equal(own.chosen, graph.chosen)

        graph.chosen[np.any(self._cuts.map(changes, range(len(shares))), axis=0)] ^= True
        recount(self._cuts.table, graph)
        self._budget.charge(costs.EDGE_REVIEW * len(graph.chosen) / 4)


@kernel
def _add_across(graph: Subgraph, cut: int, first_try: bool) -> int:
    """Add and lock a violated cut's cheapest edge, and raise the cut's multiplier. Return that
    edge, or -1 if there is none."""
    edge = _cheapest_across(graph, cut)
    if edge >= 0:
        growth = _CUT_GROWTH * max(cost_of_toggle(graph, edge), 0.0)
        graph.multipliers[cut] += growth + first_try * _NEW_CUT * scale_of(graph, edge)
        toggle(graph, edge)
        graph.locked[edge] = True
    return edge


@kernel
def _unlock(graph: Subgraph, edge: int) -> None:
    """Unlock an added edge. Unless a path has joined its loose ends, drop it with a surcharge."""
    graph.locked[edge] = False
    if graph.deficits[graph.ends[edge, 0]]:
        toggle(graph, edge)
        graph.surcharges[edge] += _SURCHARGE * scale_of(graph, edge)


@inline
def _cheapest_across(graph: Subgraph, cut: int) -> int:
    """Return the cut's edge that costs least to add if both its nodes drop another, or -1."""
    best, least = -1, np.inf
    for edge in graph.members[graph.starts[cut] : graph.starts[cut + 1]]:
        if not (graph.chosen[edge] or graph.locked[edge]):
            cost = cost_of_toggle(graph, edge) + graph.surcharges[edge]
            for node in graph.ends[edge]:
                cheapest = np.inf
                for other in graph.members[graph.starts[node] : graph.starts[node + 1]]:
                    if graph.chosen[other] and not graph.locked[other]:
                        cheapest = min(cheapest, cost_of_toggle(graph, other))
                cost += cheapest
            if cost < least:
                best, least = signed(edge), cost
    return best
