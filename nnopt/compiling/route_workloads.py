"""Small generated fleets that between them call every kernel of the route search."""

import numpy as np

import nnopt


def route_search() -> None:
    """Solve from each kind of start, and for a lone route. Other variants share these kernels."""
    problem = nnopt.Routing.from_points(
        np.random.default_rng(0).random((30, 2)), demands=1, capacity=8
    )
    for start in "ring", "savings":
        nnopt.solve(problem, nnopt.AutoRoutes(start, recombine=True), effort=1.0, seed=0, threads=1)
    lone = nnopt.Routing.from_places(problem.places, vehicles=1, precedences=[(1, 2)])
    nnopt.solve(lone, effort=0.02, seed=0, threads=1)
