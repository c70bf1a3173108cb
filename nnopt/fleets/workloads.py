"""Small generated fleets that between them call every kernel of the route search."""

import numpy as np

from nnopt.fleets.methods import AutoRoutes
from nnopt.jobs.workloads import Solve, uniform
from nnopt.problems.routing.problem import Routing


def _route_search(solve: Solve) -> None:
    """Solve from each kind of start, for a lone route, around a forbidden leg, with no time,
    and exactly.

    Other variants share these kernels.
    """
    problem = Routing.from_points(uniform(30, 2), demands=1, capacity=8)
    for start in "ring", "savings":
        solve(problem, AutoRoutes(start, recombine=True), effort=1.0)
    lone = Routing.from_places(problem.places, vehicles=1, precedences=[(1, 2)])
    solve(lone)
    lengths = problem.places.distances()
    lengths[1, 2] = np.inf
    one_way = Routing.from_matrix(lengths, symmetric=False)
    solve(one_way)
    many = Routing.from_points(uniform(1100, 2))
    solve(many, AutoRoutes("insertion"), time_limit=1e-6)
    solve(Routing.from_points(uniform(5, 2)))


WORKLOADS = (_route_search,)
