"""nnopt as a `method=` for networkx's `traveling_salesman_problem`."""

from collections.abc import Hashable
from typing import Any

from nnopt.errors import InputError
from nnopt.pipeline.solve import solve
from nnopt.problems.tsp import TSP


def find_tour(
    graph: Any, weight: Any = "weight", source: Hashable | None = None, **options: Any
) -> list[Any]:
    """A shortest closed walk through all nodes, with the first repeated at its end.

    `options` go to `nnopt.solve`. Bind them with `functools.partial(find_tour, seed=1)`.
    """
    # networkx hands over a complete graph of its own. Older versions store its lengths as
    # "weight", but still pass the name of the user's attribute.
    if all(data.keys() == {"weight"} for *_, data in graph.edges(data=True)):
        weight = "weight"
    problem = TSP.from_graph(graph, weight, start=source)
    result = solve(problem, **options)
    if not result.feasible:
        raise InputError(f"no feasible tour found ({result.violations[0]})")
    return problem.walk(result.solution)
