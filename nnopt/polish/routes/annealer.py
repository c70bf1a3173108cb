"""One thread's search: its state, its cooling schedule, and plans to and from its records."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnopt.polish.routes.iteration import iterate, load_plan
from nnopt.polish.routes.layout import LONGEST_WEIGHT, Layout
from nnopt.polish.routes.overloads import weigh_overloads
from nnopt.polish.routes.state import FOREIGN, POOLED, REQUIRED, TALLY, Nodes, State
from nnopt.polish.routes.task import Integers, Plan
from nnopt.polish.routes.tuning import K
from nnopt.runtime.budget import Budget
from nnopt.runtime.rng import random_state

_NO_FILL = np.zeros(0, np.uint32)
_TINY = 12  # Stops. Up to here, no iteration ends early.
_FILLED_AT_ONCE = 1000  # Stops. So many are inserted even if time is up.
_POOL_ROWS = 2**14
_IMPATIENCE = 0.02  # What a missing stop's penalty gains at each try, as a share of its first one.
_IMPATIENT_UNTIL = 0.6  # Of the schedule. After that, a partial plan is only made shorter.
_POOL_MARGIN = 30  # Temperatures above the best plan, within which a plan's routes are pooled.


class Score(NamedTuple):
    """How good a plan is. Lower is better, in the order of the fields."""

    missing: int
    cost: float
    total: float  # The cost by total length, which breaks ties between longest routes.


class Schedule(NamedTuple):
    """The temperatures at which cooling begins and ends, and the work of an iteration."""

    hot: float
    cold: float
    step_cost: float

    def temperature(self, share: float) -> float:
        return self.hot * (self.cold / self.hot) ** share


class Annealer:
    """Ruin and recreate on a plan, or on some of its routes."""

    def __init__(self, layout: Layout, generator: np.random.Generator, pooling: bool) -> None:
        self.layout, self._generator = layout, generator
        size, nodes, routes = len(layout.places), len(layout.links), len(layout.routes)
        rows = _POOL_ROWS if pooling else 0
        self._pooling, self._impatient = pooling, False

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
            seeds=blank(size),
            edited=blank(10 * size + 8),  # A stop is removed, laid, inserted and removed at most.
            touched=blank(routes),
            pending=blank(size + 1),
            best=blank(nodes),
            unsaved=np.zeros(nodes, np.bool_),
            to_save=blank(nodes),
            pool=np.zeros(rows, POOLED),
            pool_stops=np.zeros((rows, min(size, 128)), np.uint32),
            order=blank(size),
            sorted_keys=np.zeros(size),
            bounds=blank(size),
            searched=np.zeros(routes, np.int64),
        )
        self.tally = self.state.tally[0]

    def load(
        self,
        plan: Plan,
        stops: Integers | None = None,
        supply: Integers | None = None,
        overloaded: bool = False,
    ) -> None:
        """Begin anew from a plan, less the stops that break a rule.

        Args:
            plan: it holds each stop at most once, and no part of a group without the rest.
            stops, supply: the nodes and the vehicles of each kind that this search has, if not all.
        """
        layout, state, tally = self.layout, self.state, self.tally
        size, vehicles = layout.rules.stops, layout.rules.vehicles
        stops = np.arange(size) if stops is None else stops
        state.links[:], state.routes[:], state.kinds[:] = layout.links, layout.routes, layout.kinds
        state.links["route"][:size] = vehicles + FOREIGN
        state.links["route"][stops] = layout.links["route"][stops]
        if supply is not None:
            state.kinds["idle"], kind_of = supply, layout.kind_of
            state.routes["foreign"][:vehicles] = (
                np.arange(vehicles) >= (state.kinds["first"] + supply)[kind_of]
            )
        if overloaded:
            state.routes["most_load"] *= 1 + K.overload
        state.kept_links[:], state.kept_routes[:] = state.links, state.routes
        state.best[:], state.unsaved[:], state.searched[:] = state.links["succ"], False, 0
        state.seeds[: len(stops)], state.tally[:] = stops, 0
        prizes = state.prizes[stops]
        tally["seeds"], tally["best_missing"] = len(stops), size + 1
        tally["missing"], tally["lost"] = (
            (prizes == REQUIRED).sum(),
            prizes[prizes < REQUIRED].sum(),
        )
        tally["length_weight"] = LONGEST_WEIGHT * layout.rules.longest

        free, driven = state.kinds["first"].tolist(), dict[int, Integers]()
        ends = (state.kinds["first"] + state.kinds["idle"]).tolist()
        for route, kind in zip(*plan, strict=True):
            if len(route) and free[kind] < ends[kind]:
                driven[free[kind]], free[kind] = route, free[kind] + 1
        sizes = np.zeros(vehicles + 1, np.int64)
        sizes[1:][list(driven)] = [len(route) for route in driven.values()]
        visits = np.concatenate([_NO_FILL, *(driven[vehicle] for vehicle in sorted(driven))])
        load_plan(state, layout.node_of[visits].astype(np.uint32), np.cumsum(sizes))
        iterate(state, 0, 1.0, _NO_FILL)
        self._size_ruins()

    def fill(self, budget: Budget) -> None:
        """Insert the stops that no route serves, the farthest first."""
        state, rules = self.state, self.layout.rules
        absent = np.flatnonzero(state.links["route"][: rules.stops] == rules.vehicles)
        ordered = absent[np.argsort(state.keys[absent, 1], kind="stable")].astype(np.uint32)

        def insert(stops: Nodes) -> int:
            iterate(state, 0, 1.0, stops)
            return len(stops)

        rest = ordered[insert(ordered[:_FILLED_AT_ONCE]) :]
        budget.work_through(lambda part: insert(rest[part]), len(rest), _FILLED_AT_ONCE // 10)
        self._size_ruins()

    def _size_ruins(self) -> None:
        """Size strings so that a ruin removes the usual number of stops from any routes."""
        sizes = self.state.routes["stops"]
        longest = min(K.string, max(sizes.sum() / max(np.count_nonzero(sizes), 1), 2))
        self.tally["longest_string"] = round(longest)
        self.tally["most_strings"] = 4 * K.removed / (1 + longest) - 1
        self.tally["repeat_share"] = K.repeat
        self.tally["blink"] = max(
            K.blink, 1 / self.layout.rules.stops if self.layout.rules.stops else 0
        )

    def anneal(
        self, budget: Budget, schedule: Schedule, first: float, last: float
    ) -> Iterator[float]:
        """Cool from one share of the schedule to another. Yields the share of the budget spent."""
        tally = self.tally
        rules, previous = self.layout.rules, 0.0
        soft = self.layout.soft_capacity and first < K.until and tally["length"] > 0
        tally["shortcut"] = self.layout.required_penalty * (rules.stops <= _TINY)
        if soft:
            self._soften(schedule)
        else:
            self.harden(budget)
        for done, steps in budget.pieces(schedule.step_cost):
            share = first + done * (last - first)
            if self._impatient and share >= _IMPATIENT_UNTIL:
                self.state.penalties[:] = self.layout.penalties
            self._impatient = share < _IMPATIENT_UNTIL
            tally["impatience"] = self._impatient * _IMPATIENCE * self.layout.required_penalty
            temperature = schedule.temperature(share)
            tally["pooling"], tally["pool_margin"] = self._pooling, _POOL_MARGIN * temperature
            if soft and share >= K.until:
                soft = False
                self.harden(budget)
            elif soft:
                wanted = K.feasible * (1 - share / K.until) ** K.pw
                step = K.eta * (done - previous) * (last - first)
                weigh_overloads(
                    self.state.routes,
                    self.state.kept_routes,
                    step,
                    wanted,
                    K.toll * schedule.cold / K.cold,
                    K.overload,
                )
            iterate(self.state, steps, temperature, _NO_FILL)
            previous = done
            yield done

    def _soften(self, schedule: Schedule) -> None:
        routes = self.state.routes[: self.layout.rules.vehicles]
        routes["load_weight"] = (
            K.load_weight * self.tally["length"] / max(routes["load"].sum(), 1e-300)
        )

    def harden(self, budget: Budget) -> None:
        """Forbid overloads, and move the stops that cause any."""
        for routes in self.state.routes, self.state.kept_routes:
            routes["most_load"] = self.layout.routes["most_load"]
        if self.tally["overloaded"]:
            load_plan(self.state, _NO_FILL, np.zeros(self.layout.rules.vehicles + 1, np.int64))
            self.fill(budget)

    def score(self, best: bool) -> Score:
        """Return the score of the best plan, or of the current one."""
        tally = self.tally
        if best:
            return Score(
                int(tally["best_missing"]), float(tally["best_cost"]), float(tally["best_total"])
            )
        cost = math.inf if tally["overloaded"] else float(tally["cost"])
        return Score(
            int(tally["missing"]), cost, float(tally["length"] + tally["fixed"] + tally["lost"])
        )

    def plan(self, best: bool) -> Plan:
        """Return the best plan, or the current one."""
        layout, size = self.layout, self.layout.rules.stops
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
        """Return the mean length of the current legs between two stops, which is the scale of the
        temperature. Without such legs, it is that of the ways to the nearest neighbours."""
        links, rules = self.state.links[: self.layout.rules.stops], self.layout.rules
        legs = links["leg"][(links["route"] < rules.vehicles) & (links["succ"] < rules.stops)]
        mean = float(legs.mean()) if len(legs) else 0.0
        return mean or self.layout.task.diameter / math.sqrt(rules.stops) or 1.0
