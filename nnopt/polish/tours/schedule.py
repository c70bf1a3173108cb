"""The polish from start to end: descend, breed if there is time, and kick in what is left.

Crossover gives far shorter tours than kicks, but needs time quadratic in the number of cities.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from nnopt.polish.tours.breeding import breed_tours
from nnopt.polish.tours.population import Starts
from nnopt.polish.tours.record import Record
from nnopt.polish.tours.sweeps import Sweeper
from nnopt.polish.tours.tour import Graph, Order, drowned, length_of, new_tour
from nnopt.runtime.run import Run

_LEAST_DEPTH, _DEPTH = 3, 40  # in 3-opt steps
_SECONDS_A_STEP = 4e-7  # a city: where time is short, a shallow pass at least reaches them all
_KICK_DEPTH = 25
_KICK_SECONDS = 1e-4  # where nothing is measured
# Small kicks pay first, so they start the smaller, the fewer there will be for each city.
_REACH_A_KICK, _FIRST_REACHES, _REACH_GROWTH, _LAST_REACH = 200, (10, 300), 1.3, 2000
_ROAMING_SHARE, _ROAMING_KICKS = 0.5, 100

# Cutting a tour into stretches hides the moves between them, so stretches are long, and threads
# leave some sweeps to one of them.
_STRETCH, _SHORTEST_STRETCH = 100_000, 2500
_SWEEPS_TO_A_WHOLE_ONE = 4


def polish_tour(
    graph: Graph, fixed: NDArray[np.int64], order: Order, starts: Starts, run: Run
) -> Order:
    """A tour at least as short as `order`. Its lengths so far are reported to `run`."""
    record, cities = Record(graph, order, run), len(order)
    threads = max(min(run.threads, cities // _SHORTEST_STRETCH), 1)
    fewest = -(-cities // _STRETCH)
    shared = threads * -(-fewest // threads)

    def new_sweeper() -> Sweeper:
        tour, length = new_tour(graph.metric, fixed, record.best), record.length

        def report(gain: float) -> None:
            now = length - gain
            record.report(length_of(graph.metric, tour.cities) if drowned(length, now) else now)

        return Sweeper(graph, tour, run, run.generator(), report)

    sweeper = new_sweeper()
    affordable = record.seconds_left / (_SECONDS_A_STEP * cities)
    sweeper.descend(int(np.clip(affordable, _LEAST_DEPTH, _DEPTH)), shared)
    sweeper.descend(_DEPTH, shared if fewest > 1 else 1)
    record.offer(sweeper.tour.cities)
    if record.length > graph.metric.barrier / 2:
        _shed_forbidden_edges(graph, fixed, record, run)

    breed_tours(graph, fixed, starts, record, run)
    if record.seconds_left <= 0:
        return record.best

    sweeper = new_sweeper()
    kicks_a_city = record.seconds_left / (_KICK_SECONDS * cities)
    reach, sweeps = float(np.clip(_REACH_A_KICK * kicks_a_city**2, *_FIRST_REACHES)), 0
    while record.seconds_left > 0:
        sweeps += 1
        whole = fewest == 1 and sweeps % _SWEEPS_TO_A_WHOLE_ONE == 0
        stretches = 1 if whole else shared
        kicks = max(cities // 20, 200) * min(stretches, threads) // threads
        sweep = partial(sweeper.kick, kicks, _KICK_DEPTH, int(reach), stretches)
        record.spend(sweep, kicks * _KICK_SECONDS * min(cities / 500, 1))
        reach = min(reach * _REACH_GROWTH, _LAST_REACH)
    record.offer(sweeper.tour.cities)
    return record.best


def _shed_forbidden_edges(graph: Graph, fixed: NDArray[np.int64], record: Record, run: Run) -> None:
    """Where few edges are allowed, the short tours may all be far from any feasible one."""
    sweeper = Sweeper(graph, new_tour(graph.metric, fixed, record.best), run, run.generator())
    cities, spared = len(record.best), (1 - _ROAMING_SHARE) * record.seconds_left
    roam = partial(sweeper.roam, _ROAMING_KICKS, _KICK_DEPTH, cities)
    while record.length > graph.metric.barrier / 2 and record.seconds_left > spared:
        record.spend(roam, _ROAMING_KICKS * _KICK_SECONDS * min(cities / 500, 1))
        record.offer(sweeper.tour.cities.copy())
