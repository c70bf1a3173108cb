"""PyVRP and OR-Tools on a `Routing` with whole distances, or tenths. For comparison only.

Writing the problem in a peer's form, with its matrix, is not timed. That favours the peer.
"""

import time

import numpy as np

from nnopt.geometry.distance import TRUNCATED

NEVER = 2**40


def whole(values, scale=1):
    return np.rint(np.minimum(np.asarray(values) * scale, NEVER)).astype(np.int64).tolist()


def pyvrp_costs(problem, limits, seed):
    """Run PyVRP once, with its default settings. Return its best cost at each of the limits."""
    import pyvrp

    scale, size = 10 if problem.metric.tag == TRUNCATED else 1, problem.size
    # One more place, at no distance from the others, is the end of open routes.
    matrix = np.pad(np.rint(problem.places.distances() * scale).astype(np.int64), (0, 1))
    windows, service = whole(problem.time_windows, scale), whole(problem.service_times, scale)
    preload, carried = problem.loads.preload, problem.loads.change + problem.loads.preload
    clients = [
        pyvrp.Client(
            stop,
            whole(preload[stop]),
            whole(carried[stop]),
            service[stop],
            *windows[stop],
            prize=whole(problem.prizes[stop], scale),
            required=bool(problem.required[stop]),
        )
        for stop in np.setdiff1d(problem.stops, problem.precedences).tolist()
    ]
    shipments = [
        pyvrp.Shipment(a, b, *windows[a], service[a], *windows[b], service[b], whole(carried[a]))
        for a, b in problem.precedences.tolist()
    ]
    depots = [*problem.depots.tolist(), size]
    types = [
        pyvrp.VehicleType(
            int(count),
            whole(capacity),
            depots.index(start),
            depots.index(end % (size + 1)),
            *whole([fixed, earliest, latest, duration], scale),
        )
        for capacity, start, end, earliest, _, latest, duration, fixed, count in zip(
            *problem.fleet[:-1], strict=True
        )
    ]
    locations = [pyvrp.Location(x, y) for x, y in [*problem.places.points.tolist(), (0, 0)]]
    durations = matrix if problem.timed else np.zeros_like(matrix)
    homes = [pyvrp.Depot(depot) for depot in depots]
    data = pyvrp.ProblemData(locations, clients, homes, types, [matrix], [durations], [], shipments)
    costs, began = dict.fromkeys(limits, np.nan), time.perf_counter()

    def stop(best):
        seconds = time.perf_counter() - began
        costs.update({limit: best / scale for limit in limits if seconds <= limit and best < NEVER})
        return seconds > max(limits)

    pyvrp.solve(data, stop, seed=seed, collect_stats=False)
    return costs


def ortools_costs(problem, limits, seed):
    """Return the longest route that guided local search reaches, for a fleet with no other rule."""
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    (limit,), vehicles = limits, len(problem.fleet.type_of)
    manager = pywrapcp.RoutingIndexManager(problem.size, vehicles, 0)
    model = pywrapcp.RoutingModel(manager)
    lengths = model.RegisterTransitMatrix(whole(problem.places.distances()))
    model.SetArcCostEvaluatorOfAllVehicles(lengths)
    model.AddDimension(lengths, 0, NEVER, True, "length")
    dimension = model.GetDimensionOrDie("length")
    dimension.SetGlobalSpanCostCoefficient(100)
    settings = pywrapcp.DefaultRoutingSearchParameters()
    settings.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
    settings.local_search_metaheuristic = (
        routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    )
    settings.time_limit.FromMilliseconds(int(1000 * limit))
    found = model.SolveWithParameters(settings)
    ends = [dimension.CumulVar(model.End(vehicle)) for vehicle in range(vehicles)]
    return {limit: max(map(found.Value, ends)) if found else np.nan}
