"""fast-tsp, LKH and OR-Tools as solvers for the benchmark runner, for comparison only.

    pip install fast-tsp elkai ortools
    nnopt bench pr1002 --solver reports/peers.py:lkh --time-limit 1

Set-up. nnopt's seconds include everything after the instance is in memory. A peer's seconds are
those of its own calls alone: importing it and writing the instance in its format (a distance
matrix, TSPLIB text) are left out, which favours the peer, and are recorded in the column `untimed`.

Overruns. Each peer is given the whole time limit. A late tour is not thrown away: it counts with
its real seconds, and the row is marked "overrun". LKH is late where its preprocessing, which its
limit does not cut short, takes longer than the limit.

Seeds. LKH takes the seed. The others have none, but the seed shuffles the cities.
"""

import time

import numpy as np

from nnopt.bench import Timed
from nnopt.geometry.distance import distances

LKH_TUNED = """\
RUNS = 1
MAX_TRIALS = 100000000
INITIAL_PERIOD = 30
MOVE_TYPE = 4
GAIN23 = NO
PROBLEM_FILE = :stdin:
"""
LKH_IN_THE_PLANE = """\
CANDIDATE_SET_TYPE = DELAUNAY
EXTRA_CANDIDATES = 4
INITIAL_TOUR_ALGORITHM = GREEDY
"""
MOST_CITIES_IN_A_MATRIX = {"fast-tsp": 20_000, "OR-Tools": 6_000}
WHOLE = 1_000_000  # the longest side, where unrounded distances have to become whole numbers


def lkh(problem, time_limit, seed):
    """LKH 3 through elkai, tuned for short runs. Its defaults are much slower."""
    from elkai._elkai import solve_problem

    check(problem, time_limit)
    parameters = f"{LKH_TUNED}TOTAL_TIME_LIMIT = {time_limit}\nSEED = {seed + 1}\n"
    lines = [f"TYPE: {'TSP' if problem.symmetric else 'ATSP'}", f"DIMENSION: {problem.size}"]
    if problem.rule in ("EUC_2D", "CEIL_2D", "ATT", "GEO", "euclidean"):
        points, rule = problem.points, problem.rule
        if rule == "euclidean":
            points, rule = points * (WHOLE / np.ptp(points, axis=0).max()), "EUC_2D"
        parameters += LKH_IN_THE_PLANE
        lines += [f"EDGE_WEIGHT_TYPE: {rule}", "NODE_COORD_SECTION"]
        lines += [f"{city} {x!r} {y!r}" for city, (x, y) in enumerate(points.tolist(), 1)]
    else:
        lines += ["EDGE_WEIGHT_TYPE: EXPLICIT", "EDGE_WEIGHT_FORMAT: FULL_MATRIX"]
        lines += ["EDGE_WEIGHT_SECTION"]
        lines += [" ".join(map(str, row)) for row in matrix(problem, np.int32, 10**7).tolist()]
    text = "\n".join([*lines, "EOF\n"])
    started = time.perf_counter()
    tour = solve_problem(parameters, text)
    seconds = time.perf_counter() - started
    return Timed(np.array(tour) - 1, seconds)


def fast_tsp(problem, time_limit, seed):
    """It takes 16-bit distances, so longer ones are scaled down. Symmetric instances only."""
    from fast_tsp import find_tour

    check(problem, time_limit, "fast-tsp")
    if not problem.symmetric:
        raise ValueError("fast-tsp takes symmetric distances only")
    table = matrix(problem, np.uint16, 2**16 - 1)
    started = time.perf_counter()
    tour = find_tour(table, duration_seconds=time_limit)
    return Timed(tour, time.perf_counter() - started)


def or_tools(problem, time_limit, seed):
    """The routing solver: cheapest arcs, then guided local search, on a matrix held in C++."""
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    check(problem, time_limit, "OR-Tools")
    manager = pywrapcp.RoutingIndexManager(problem.size, 1, 0)
    model = pywrapcp.RoutingModel(manager)
    costs = model.RegisterTransitMatrix(matrix(problem, np.int64, 10**9).tolist())
    model.SetArcCostEvaluatorOfAllVehicles(costs)
    search = pywrapcp.DefaultRoutingSearchParameters()
    search.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
    search.local_search_metaheuristic = (
        routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    )
    search.time_limit.FromMilliseconds(round(1000 * time_limit))
    started = time.perf_counter()
    found = model.SolveWithParameters(search)
    seconds = time.perf_counter() - started
    if found is None:
        raise TimeoutError("no tour within the time limit")
    tour, index = [], model.Start(0)
    while not model.IsEnd(index):
        tour.append(manager.IndexToNode(index))
        index = found.Value(model.NextVar(index))
    return Timed(tour, seconds)


PEERS = {"LKH": lkh, "fast-tsp": fast_tsp, "OR-Tools": or_tools}


def check(problem, time_limit, peer=None):
    if time_limit is None:
        raise ValueError("this solver needs a time limit")
    if problem.size > MOST_CITIES_IN_A_MATRIX.get(peer, np.inf):
        raise ValueError(f"not run: its matrix of {problem.size:,} cities is too large")


def matrix(problem, dtype, largest):
    """Whole distances of at most `largest`, built a row at a time."""
    cities = np.arange(problem.size)

    def row(city):
        return np.where(cities == city, 0.0, distances(problem.metric, city, cities))

    longest = max(row(city).max() for city in cities)
    scale = 1 if problem.integral and longest <= largest else min(largest, WHOLE) / longest
    table = np.empty((problem.size, problem.size), dtype)
    for city in cities:
        table[city] = np.rint(row(city) * scale)
    return table
