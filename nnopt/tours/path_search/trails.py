"""The walk from one loose end to another, along a trail that adds and drops edges in turn.

Each step toggles an edge at the trail's head, which passes the wrong degree on to its other node.
The walk is real-time A*: it takes the step whose cost plus estimate is least, and the state that it
leaves gets the second least as its estimate. It may step back, but never crosses its own trail.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.reference import by_address, merged
from nnopt.tours.path_search.subgraph import (
    Subgraph,
    closes_short_cycle,
    cost_of_toggle,
    scale_of,
    toggle,
)

# These costs are in local scales of length.
_STEP_COST = 0.03  # For each edge of a trail, so that it stays short where lengths are equal.
_GOAL_REWARD = 0.5  # For reaching another loose end, so that a walk does not pass one by.
_SHORT_CYCLE_COST = 1.8  # For closing a short cycle, which a later walk would have to open.
_DEAD_END_COST = 1.0  # Added to the estimate of a state from which the only step is back.


@kernel
def walk_from(
    whole: Subgraph, nodes: NDArray[np.int64], most_each: int, most: int, margin: float
) -> tuple[int, int]:
    """Give the loose end at each of `nodes` up to `most_each` steps in which to reach another.

    Returns how many of the nodes are done, and the steps taken. After `most` steps it pauses. The
    next call must then begin with the same node, or be to `undo_trail`.
    """
    graph, total = by_address(whole), 0
    head = graph.head[0]
    for done, node in enumerate(nodes):
        if not head.steps_left:
            if not graph.deficits[node]:
                continue
            head.state, head.steps_left = 2 * node + (graph.deficits[node] < 0), most_each
        allowed = min(head.steps_left, most - total)
        arrived, steps = _walk(graph, allowed, margin)
        total, head.steps_left = total + steps, head.steps_left - steps
        if not arrived and head.steps_left and steps == allowed:
            return done, total
        _end_walk(graph, arrived)
    return len(nodes), total


@kernel
def undo_trail(whole: Subgraph) -> None:
    """Undo the walk that is under way, if there is one."""
    _end_walk(by_address(whole), False)


@merged
def _walk(graph: Subgraph, most: int, margin: float) -> tuple[bool, int]:
    """Take up to `most` steps. Return whether they reached a goal, and their number."""
    head = graph.head[0]
    for steps in range(most):
        state, back = head.state, signed(graph.trail[head.trail - 1]) if head.trail else -1
        edge, second_best = _best_step(graph, state, back)
        if edge < 0:
            return False, steps
        graph.visited[head.visited] = state
        head.visited += graph.estimates[state] == 0
        graph.estimates[state] = max(graph.estimates[state], second_best)
        graph.estimates[state] += margin * graph.scales[state >> 1]
        head.state = _state_after(graph, state, edge)
        arrived = edge != back and _is_goal(graph, head.state)
        toggle(graph, edge)
        if arrived:
            return True, steps + 1
        if edge == back:
            graph.on_trail[head.state], graph.locked[edge] = False, False
            head.trail -= 1
        else:
            graph.on_trail[state], graph.locked[edge], graph.trail[head.trail] = True, True, edge
            head.trail += 1
    return False, most


@helper
def _end_walk(graph: Subgraph, arrived: bool) -> None:
    """Forget the walk's estimates, and undo its trail unless it has arrived."""
    head = graph.head[0]
    for edge in graph.trail[: head.trail]:
        graph.locked[edge] = False
        if not arrived:
            toggle(graph, edge)
    for state in graph.visited[: head.visited]:
        graph.estimates[state], graph.on_trail[state] = 0.0, False
    head.steps_left = head.trail = head.visited = 0


@inline
def _best_step(graph: Subgraph, state: int, back: int) -> tuple[int, float]:
    """Return the best edge to toggle, or -1, and the cost by way of the second best.

    `back` is the trail's last edge.
    """
    node, too_many = state >> 1, state & 1 == 1
    scale = graph.scales[node]
    best, least, second = -1, np.inf, np.inf
    for edge in graph.members[graph.starts[node] : graph.starts[node + 1]]:
        if graph.chosen[edge] != too_many:
            continue
        after = _state_after(graph, state, edge)
        step_cost = _STEP_COST * scale_of(graph, edge)
        if edge == back:
            cost = cost_of_toggle(graph, edge) + graph.estimates[after] - step_cost
        elif graph.locked[edge] or graph.on_trail[after]:
            continue
        else:
            cost = cost_of_toggle(graph, edge) + step_cost
            is_goal = _is_goal(graph, after)
            cost += -_GOAL_REWARD * graph.scales[after >> 1] if is_goal else graph.estimates[after]
            if cost < least and (too_many or is_goal) and closes_short_cycle(graph, edge):
                cost += _SHORT_CYCLE_COST * scale
        if cost < least:
            best, least, second = signed(edge), cost, least
        else:
            second = min(second, cost)
    return best, second if second < np.inf else least + _DEAD_END_COST * scale * (best == back)


@inline
def _state_after(graph: Subgraph, state: int, edge: int) -> int:
    """Return the state that a step leads to: the opposite fault, at the edge's other node."""
    return 2 * signed(graph.ends[edge, 0] ^ graph.ends[edge, 1]) ^ state ^ 1


@inline
def _is_goal(graph: Subgraph, state: int) -> bool:
    """Return whether arriving in this state cancels a fault that its node already has."""
    return graph.deficits[state >> 1] * (2 * (state & 1) - 1) > 0
