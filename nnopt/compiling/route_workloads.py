"""Small generated fleets that between them call every kernel of the route search."""

import numpy as np

import nnopt


def route_search() -> None:
    """Solve from each kind of start. All variants share the same kernels."""
    problem = nnopt.Routing.from_points(
        np.random.default_rng(0).random((30, 2)), demands=1, capacity=8
    )
    for start in "ring", "savings":
        nnopt.solve(problem, nnopt.AutoRoutes(start, recombine=True), effort=1.0, seed=0, threads=1)
