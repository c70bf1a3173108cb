"""nnopt as a `method=` for networkx's `traveling_salesman_problem`."""

import inspect
import traceback
from collections.abc import Hashable
from typing import Any

from nnopt.errors import InputError
from nnopt.pipeline.solve import solve
from nnopt.problems.tour.problem import TSP


def find_tour(
    graph: Any, weight: Any = "weight", source: Hashable | None = None, **options: Any
) -> list[Any]:
    """Find a short closed walk through all nodes of a graph.

    Args:
        graph: Any networkx graph.
        weight: An edge attribute, a function or None, as for `TSP.from_graph`.
        source: The node to start from.
        **options: For `nnopt.solve`. Bind them with `functools.partial(find_tour, seed=1)`.

    Returns:
        The nodes passed, with the first repeated at the end.

    Raises:
        InputError: An edge lacks the attribute, or no walk reaches every node and returns.
    """
    if _is_networkxs_own(graph):
        weight = "weight"
    problem = TSP.from_graph(graph, weight, start=source)
    result = solve(problem, **options)
    if not result.feasible:
        raise InputError(f"no feasible tour found ({result.violations[0]})")
    return problem.walk(result.solution)


def _is_networkxs_own(graph: Any) -> bool:
    """Whether networkx built this graph, with the lengths of the user's graph as "weight".

    Older versions do so, but still pass on the user's `weight`. Only the caller tells that from a
    misspelt attribute.
    """
    callers = (frame.f_code.co_name for frame, _ in traceback.walk_stack(inspect.currentframe()))
    return "traveling_salesman_problem" in callers and all(
        data.keys() == {"weight"} for *_, data in graph.edges(data=True)
    )
