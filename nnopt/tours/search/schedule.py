"""The polish from start to end: descend, breed if there is time, and kick in what is left.

Crossover gives far shorter tours than kicks, but needs time quadratic in the number of cities.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run
from nnopt.tours import costs
from nnopt.tours.search.breeding import breed_tours
from nnopt.tours.search.long_legs import reconnect_long_legs
from nnopt.tours.search.population import Starts
from nnopt.tours.search.record import Record
from nnopt.tours.search.restarts import Episodes
from nnopt.tours.search.sweeps import Sweeper, first_reach
from nnopt.tours.search.tour import Graph, Order, length_of, lost_precision, new_tour

# The most 3-opt steps in one move. A path of `path.MAX_PIECES` pieces holds at most 63.
_DEPTH = 40
_LEAST_DEPTH = 3  # Where time is short, a shallow first pass at least reaches every city.
_KICK_DEPTH = 25

# A kick's reach is how many cities apart its edges may be.
_REACH_GROWTH = 1.3  # From one sweep of kicks to the next.
_LAST_REACH = 2000

_ROAMING_SHARE = 0.5  # Of the budget, at most, for getting rid of forbidden edges.
_ROAMING_KICKS = 100  # Between two looks at whether any is left.

# Cutting a tour into stretches hides the moves between them. So stretches are long, and threads
# leave every fourth sweep to one of them, which takes the whole tour.
_LONGEST_STRETCH = 100_000
_SHORTEST_STRETCH = 2500
_SWEEPS_TO_A_WHOLE_ONE = 4


def polish_tour(
    graph: Graph,
    fixed: NDArray[np.int64],
    order: Order,
    starts: Starts,
    run: Run,
    persist: bool = True,
) -> Order:
    """Return a tour at least as short as `order`, and report the lengths on the way.

    Args:
        graph: the distances, and the candidate edges that moves may add.
        fixed: the (k, 2) edges that every tour must hold, as `order` does.
        starts: supplies varied tours for crossover to begin with.
        persist: whether to go on if the first descent leaves a forbidden edge in the tour.
    """
    cities = len(order)
    slowdown = costs.polish_slowdown(graph.metric.axes)
    slowdown *= costs.candidates_slowdown(graph.candidates.shape[1])
    budget = run.budget.share(usual=costs.usual_polish(cities) / slowdown)
    record = Record(graph, order, run, budget)
    reconnect_long_legs(graph.metric, fixed, record, run, budget)
    threads = run.threads_for(cities, _SHORTEST_STRETCH)
    fewest_stretches = math.ceil(cities / _LONGEST_STRETCH)
    stretches = threads * math.ceil(fewest_stretches / threads)

    def new_sweeper() -> Sweeper:
        tour, length = new_tour(graph.metric, fixed, record.best), record.length

        def report(gain: float) -> None:
            now = length - gain
            record.report(
                length_of(graph.metric, tour.cities) if lost_precision(length, now) else now
            )

        return Sweeper(graph, tour, run, run.generator(), report)

    sweeper = new_sweeper()
    affordable_depth = budget.left / (costs.DESCENT_STEP * cities)
    sweeper.descend(int(np.clip(affordable_depth, _LEAST_DEPTH, _DEPTH)), stretches)
    sweeper.descend(_DEPTH, stretches if fewest_stretches > 1 else 1)
    record.offer(sweeper.tour.cities)
    if record.length > graph.metric.barrier / 2:
        if not persist:
            return record.best
        _shed_forbidden_edges(graph, fixed, record, run, budget.share(_ROAMING_SHARE))

    breed_tours(graph, fixed, starts, record, run, budget)
    if budget.left == 0:
        return record.best

    sweeper = new_sweeper()
    reach, sweeps = first_reach(budget.left / (costs.KICK * cities)), 0
    while budget.left > 0:
        sweeps += 1
        whole = fewest_stretches == 1 and sweeps % _SWEEPS_TO_A_WHOLE_ONE == 0
        kicks = max(cities // 20, 200) // (threads if whole else 1)
        sweeper.kick(kicks, _KICK_DEPTH, int(reach), 1 if whole else stretches)
        budget.charge(costs.kicks(kicks, cities))
        reach = min(reach * _REACH_GROWTH, _LAST_REACH)
    record.offer(sweeper.tour.cities)
    return record.best


def polish_small_tour(
    graph: Graph, fixed: NDArray[np.int64], order: Order, starts: Starts, run: Run, persist: bool
) -> Order:
    """Do as `polish_tour` does, by short episodes of kicks and with hardly any set-up."""
    budget = run.budget.share(keep=costs.SMALL_CHECKING, usual=costs.small_polish(len(order)))
    record = Record(graph, order, run, budget)
    reconnect_long_legs(graph.metric, fixed, record, run, budget)
    episodes = Episodes(graph, fixed, record, run, budget)
    episodes.descend()
    if record.length > graph.metric.barrier / 2:
        # The tour holds a forbidden edge, which the full polish is better at removing.
        return polish_tour(graph, fixed, record.best, starts, run, persist)
    episodes.search()
    return record.best


def _shed_forbidden_edges(
    graph: Graph, fixed: NDArray[np.int64], record: Record, run: Run, budget: Budget
) -> None:
    """Kick without regard to length, until the tour holds no forbidden edge.

    Where few edges are allowed, the short tours may all be far from any feasible one.
    """
    sweeper = Sweeper(graph, new_tour(graph.metric, fixed, record.best), run, run.generator())
    cities = len(record.best)
    while record.length > graph.metric.barrier / 2 and budget.left > 0:
        sweeper.roam(_ROAMING_KICKS, _KICK_DEPTH, cities)
        budget.charge(costs.kicks(_ROAMING_KICKS, cities))
        record.offer(sweeper.tour.cities)
