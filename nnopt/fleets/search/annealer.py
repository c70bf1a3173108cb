"""One thread's search: its state, its cooling, and plans to and from its records."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnopt.fleets import costs
from nnopt.fleets.search.appending import append_required
from nnopt.fleets.search.iteration import iterate, load_plan
from nnopt.fleets.search.layout import Layout
from nnopt.fleets.search.prices import MOST_OVERLOAD, SOFT_UNTIL, Prices
from nnopt.fleets.search.ruin import WHOLE_GROUPS
from nnopt.fleets.search.schedule import Schedule
from nnopt.fleets.search.sectors import Sector, whole
from nnopt.fleets.search.state import ABSENT, FOREIGN, POOLED, REQUIRED, TALLY, Nodes, State
from nnopt.fleets.search.task import LONG_ROUTE, Floats, Integers, Plan, cleaned
from nnopt.runtime.budget import Budget
from nnopt.runtime.rng import random_state

_NO_STOPS = np.zeros(0, np.uint32)
_REMOVED = 10  # Stops in an average ruin.
_LONGEST_STRING = 10  # Stops.
_BLINK = 0.01  # The share of places that are overlooked. In a small plan it is one in n.
_FILLED_AT_ONCE = 1000  # Stops. A plan with no more is filled even if time is up.
_FIRST_FILLED = 10  # Stops that are inserted in a larger one before the first look at the clock.
_GROUP_SHARE = 0.5  # Of the time that is left, which inserting one large group may take.
_POOL_SHAPE = 2**14, 128  # Routes, and the most stops in each.
_POOL_MARGIN = 30  # Temperatures above the best plan, within which a plan's routes are pooled.
_MOST_SPACINGS = 3  # A good plan's mean leg is shorter than this many ways to a near neighbour.


class Score(NamedTuple):
    """How good a plan is. Lower is better, in the order of the fields."""

    missing: int
    cost: float
    total: float  # The cost by total length, which breaks ties between longest routes.


class Annealer:
    """Ruin and recreate on a plan, or on some of its routes."""

    def __init__(self, layout: Layout, generator: np.random.Generator, pooling: bool) -> None:
        self._layout, self._pooling = layout, pooling
        size, nodes, routes = len(layout.places), len(layout.links), len(layout.routes)
        rows = _POOL_SHAPE[0] * pooling

        def blank(count: int) -> Nodes:
            return np.zeros(count, np.uint32)

        self.state = State(
            *layout.shared,
            tally=np.zeros(1, TALLY),
            random=random_state(generator),
            links=layout.links.copy(),
            kept_links=layout.links.copy(),
            routes=layout.routes.copy(),
            kept_routes=layout.routes.copy(),
            kinds=layout.kinds.copy(),
            timings=layout.timings.copy(),
            aboard=np.zeros((nodes if layout.profiled else 0, layout.task.demands.shape[1])),
            penalties=layout.penalties.copy(),
            surcharges=np.zeros((layout.task.metric.size * layout.rules.forbids, 2)),
            seeds=blank(size),
            edited=blank(10 * size + 8),  # A stop is removed, laid, inserted and removed at most.
            touched=blank(routes),
            pending=blank(size + 1),
            best=blank(nodes),
            unsaved=np.zeros(nodes, np.bool_),
            to_save=blank(nodes),
            pool=np.zeros(rows, POOLED),
            pool_stops=np.zeros((rows, min(size, _POOL_SHAPE[1])), np.uint32),
            order=blank(size),
            sorted_keys=np.zeros(size),
            bounds=blank(size),
            searched=np.zeros(routes, np.int64),
        )
        self._tally, self.prices = self.state.tally[0], Prices(layout, self.state)

    def repair(self, plan: Plan, budget: Budget) -> None:
        """Begin anew from any plan: drop the stops that break a rule, and insert missing ones."""
        self.load(whole(self._layout, cleaned(self._layout.task, plan)))
        if not self._layout.rules.forbids:
            self._fill(budget)
            return
        # Forbidden legs bar the ends of routes, and inserting is no slower than reading the matrix.
        self._fill(budget, to_the_end=True)
        if self._tally["missing"]:
            # Some stops fit only a route that is not there yet. They open one by forbidden legs,
            # which the next stops may replace.
            self._tally["allows_forbidden"] = True
            self._fill(budget, to_the_end=True)
            self._tally["allows_forbidden"] = False
            self._mend(budget, to_the_end=True)

    def load(self, sector: Sector, load_weights: Floats | None = None) -> None:
        """Begin anew from a sector's plan, less the stops that break a rule.

        Args:
            sector: its plan holds each stop at most once, and no part of a group without the rest.
            load_weights: from `store_load_weights`, if the plan is halfway through its cooling.
                It then keeps its overloads and forbidden legs.
        """
        layout, state, tally = self._layout, self.state, self._tally
        size, vehicles = layout.rules.stops, layout.rules.vehicles
        state.links[:], state.routes[:], state.kinds[:] = layout.links, layout.routes, layout.kinds
        state.links["route"][:size] = vehicles + FOREIGN
        state.links["route"][sector.stops] = vehicles + ABSENT
        state.kinds["idle"], ends = sector.supply, state.kinds["first"] + sector.supply
        state.routes["foreign"][:vehicles] = np.arange(vehicles) >= ends[layout.kind_of]

        free, driven = state.kinds["first"].tolist(), dict[int, Integers]()
        for route, kind in zip(*sector.plan, strict=True):
            if len(route) and free[kind] < ends[kind]:
                driven[free[kind]], free[kind] = route, free[kind] + 1
        if load_weights is not None and layout.soft_capacity:
            state.routes["most_load"] *= 1 + MOST_OVERLOAD
            firsts = [route[0] for route in driven.values()]
            state.routes["load_weight"][list(driven)] = load_weights[firsts]
        state.kept_links[:], state.kept_routes[:] = state.links, state.routes
        state.best[:], state.unsaved[:], state.searched[:] = state.links["succ"], False, 0
        state.seeds[: len(sector.stops)], state.tally[:] = sector.stops, 0
        prizes = state.prizes[sector.stops]
        tally["missing"], tally["best_missing"] = (prizes == REQUIRED).sum(), size + 1
        tally["best_cost"] = math.inf
        tally["seeds"], tally["lost"] = len(prizes), prizes[prizes < REQUIRED].sum()
        self.prices.reset()
        tally["allows_forbidden"] = load_weights is not None

        sizes = np.zeros(vehicles + 1, np.int64)
        sizes[1:][list(driven)] = [len(route) for route in driven.values()]
        visits = np.concatenate([_NO_STOPS, *(driven[vehicle] for vehicle in sorted(driven))])
        load_plan(state, layout.node_of[visits].astype(np.uint32), np.cumsum(sizes))
        iterate(state, 0, 1.0, _NO_STOPS)  # This notes the plan as the best.

    def store_load_weights(self, weights: Floats) -> None:
        """Write each route's price for overloads at the places of its stops."""
        vehicles = self.state.links["route"][: self._layout.rules.stops]
        served = vehicles < self._layout.rules.vehicles
        weights[self._layout.places[served]] = self.state.routes["load_weight"][vehicles[served]]

    def _fill(self, budget: Budget, to_the_end: bool = False) -> None:
        """Insert the stops that no route serves, the farthest first.

        Unless `to_the_end`, those for which there is no time go to the ends of routes instead.
        """
        layout, state = self._layout, self.state
        is_small, untried = layout.rules.stops <= _FILLED_AT_ONCE, np.ones(layout.rules.stops, bool)

        def insert(some: Nodes) -> int:
            iterate(state, 0, 1.0, some)
            untried[some] = False
            return len(some)

        # A large group is one step that cannot be cut short, so it is tried only once, if at all.
        for members in layout.large_groups:
            work = costs.group_insertion(len(members), int(state.routes["stops"].max()))
            if is_small or work < _GROUP_SHARE * budget.left:
                insert(members[:1])
            append_required(layout, state, members)
            untried[members] = False
        stops = layout.farthest_first[untried[layout.farthest_first]]
        stops = stops[state.links["route"][stops] == layout.rules.vehicles + ABSENT]
        if is_small or to_the_end:
            insert(stops)
        else:
            budget.work_through(lambda part: insert(stops[part]), len(stops), _FIRST_FILLED)
            if untried[stops].any():
                append_required(layout, state, stops)
            insert(_NO_STOPS)  # This notes the plan.

    def extra_step_cost(self, timed: bool) -> float:
        """Return what very long routes and large groups add to the work of an iteration.

        Without a time limit, a group among short routes is only slow, and keeps its iterations.
        """
        layout, rules = self._layout, self._layout.rules
        longest, route_of = int(self.state.routes["stops"].max()), self.state.links["route"]
        is_long = rules.limited and longest > LONG_ROUTE
        work = _REMOVED * costs.route_timing(longest) * is_long
        for members in layout.large_groups if timed or is_long else ():
            insertion = costs.group_insertion(len(members), longest)
            if route_of[members[0]] >= rules.vehicles:
                work = max(work, insertion)
            elif len(members) <= LONG_ROUTE and (rules.vehicles > 1 or rules.optional):
                work += insertion * WHOLE_GROUPS * len(members) / rules.stops
        return work

    def anneal(
        self, budget: Budget, schedule: Schedule, first: float, last: float
    ) -> Iterator[float]:
        """Cool from one share of the schedule to another. Yields the share of the budget spent."""
        tally, prices, previous = self._tally, self.prices, first
        sizes = self.state.routes["stops"]
        # Shorter strings come in greater numbers, so that a ruin is as large whatever the routes.
        longest = min(_LONGEST_STRING, max(sizes.sum() / max(int(np.count_nonzero(sizes)), 1), 2))
        tally["longest_string"], tally["pooling"] = round(longest), self._pooling
        tally["most_strings"] = 4 * _REMOVED * schedule.temper.ruin / (1 + longest) - 1
        tally["blink"] = max(_BLINK, 1 / (1 + self._layout.rules.stops))
        prices.weigh_forbidden_legs(first, 0.0, schedule.mean_leg)
        if tally["allows_forbidden"] and tally["missing"]:
            self._fill(budget)
        soft = prices.soften()
        if not soft:
            prices.harden()
            self._mend(budget)
        for done, steps in budget.pieces(schedule.step_cost):
            share = first + done * (last - first)
            temperature = schedule.temperature(share) * prices.follow(share)
            prices.weigh_forbidden_legs(share, share - previous, schedule.mean_leg)
            if soft and share < SOFT_UNTIL:
                prices.weigh_overloads(share, share - previous, schedule.mean_leg)
            elif soft:
                soft = False
                prices.harden()
            if not soft:
                self._mend(budget)
            tally["pool_margin"], previous = _POOL_MARGIN * temperature, share
            iterate(self.state, steps, temperature, _NO_STOPS)
            yield done

    def harden(self, budget: Budget) -> None:
        """Allow no overload or forbidden leg any more, and move the stops that cause any."""
        self.prices.harden()
        self.prices.weigh_forbidden_legs(1.0)
        self._mend(budget)

    def _mend(self, budget: Budget, to_the_end: bool = False) -> None:
        """Move the stops that cause overloads, or forbidden legs if those are not allowed now."""
        tally = self._tally
        if tally["overloaded"] or (tally["forbidden"] and not tally["allows_forbidden"]):
            load_plan(self.state, _NO_STOPS, np.zeros(self._layout.rules.vehicles + 1, np.int64))
            self._fill(budget, to_the_end)

    def score(self, best: bool) -> Score:
        """Return the score of the best plan, or of the current one with the price of overloads."""
        tally = self._tally
        if best:
            return Score(*tally[["best_missing", "best_cost", "best_total"]].item())
        routes = self.state.routes
        toll = routes["load_weight"] @ np.maximum(routes["load"] - routes["capacity"], 0)
        total = tally["length"] + tally["fixed"] + tally["lost"]
        return Score(int(tally["missing"]), float(tally["cost"] + toll), float(total))

    def plan(self, best: bool) -> Plan:
        """Return the best plan, or the current one."""
        layout, size = self._layout, self._layout.rules.stops
        successors = self.state.best if best else self.state.links["succ"]
        used = np.flatnonzero(successors[size::2] < size)
        following, visits, bounds = successors[:size].tolist(), [], [0]
        for stop in successors[size::2][used].tolist():
            while stop < size:
                visits.append(stop)
                stop = following[stop]
            bounds.append(len(visits))
        places = layout.places[np.array(visits, np.int64)]
        return Plan([places[a:b] for a, b in pairwise(bounds)], layout.kind_of[used].tolist())

    def mean_leg(self) -> float:
        """Return the mean length of the legs between two stops, as a good plan would have it."""
        layout, rules = self._layout, self._layout.rules
        links = self.state.links[: rules.stops]
        legs = links["leg"][(links["route"] < rules.vehicles) & (links["succ"] < rules.stops)]
        guesses = float(legs.mean()) if len(legs) else 0.0, _MOST_SPACINGS * layout.spacing
        return (
            min(filter(None, guesses), default=layout.task.diameter / math.sqrt(rules.stops)) or 1.0
        )
