"""Small generated fleets that between them call every kernel of the route search."""

import numpy as np

import nnopt


def route_search() -> None:
    """Solve from each kind of start, for a lone route, around a forbidden leg, and with no time.

    Other variants share these kernels.
    """
    problem = nnopt.Routing.from_points(
        np.random.default_rng(0).random((30, 2)), demands=1, capacity=8
    )
    for start in "ring", "savings":
        nnopt.solve(problem, nnopt.AutoRoutes(start, recombine=True), effort=1.0, seed=0, threads=1)
    lone = nnopt.Routing.from_places(problem.places, vehicles=1, precedences=[(1, 2)])
    nnopt.solve(lone, effort=0.02, seed=0, threads=1)
    lengths = problem.places.distances()
    lengths[1, 2] = np.inf
    one_way = nnopt.Routing.from_matrix(lengths, symmetric=False)
    nnopt.solve(one_way, effort=0.02, seed=0, threads=1)
    many = nnopt.Routing.from_points(np.random.default_rng(0).random((1100, 2)))
    nnopt.solve(many, nnopt.AutoRoutes("insertion"), time_limit=1e-6, seed=0, threads=1)
