"""The route search on all threads.

The work is cut into epochs. In each, a large plan is split into sectors of whole routes, and each
thread searches one. Threads beyond the number of sectors search the same ones again, and the best
outcome for each sector goes on. A small plan is one sector.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from nnopt.polish.routes.annealer import Annealer, Schedule, Score
from nnopt.polish.routes.layout import Layout
from nnopt.polish.routes.pool import RoutePool
from nnopt.polish.routes.population import Population
from nnopt.polish.routes.sequence import Sequencer, is_one_sequence, legs_of
from nnopt.polish.routes.task import Floats, Integers, Plan, Task
from nnopt.polish.routes.tuning import K
from nnopt.runtime import costs
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run

_SECTOR_STOPS = 200  # The least that a sector holds, so that few good moves cross its borders.
_SECTOR_ROUTES = 8
_FEWEST_FOUNDERS = 3
_MOST_EPOCHS = 24
_EPOCH_STEPS = 20  # Iterations for each stop, at least, which repay the making of sectors.


class RouteSearch:
    """Simulated annealing by ruin and recreate. Call `start_from`, and then `anneal`.

    Args:
        neighbours: a row for each place, as from `nearest_stops`.
        pooling: whether to gather routes for `pool`.

    Attributes:
        best, score: the best plan so far, which breaks no rule but may miss required stops.
    """

    def __init__(self, task: Task, neighbours: Integers, run: Run, pooling: bool = False) -> None:
        self._task, self._run, self._pooling = task, run, pooling
        self._layout = Layout(task, neighbours)
        self._annealers = [Annealer(self._layout, run.generator(), pooling)]
        self._generator = run.generator()
        self._schedule: Schedule | None = None
        self._step_cost = costs.route_iteration(task.timed, len(task.precedences) > 0)
        self.best, self.score = Plan([], []), Score(len(task.stops) + 1, math.inf, math.inf)

    @property
    def cost(self) -> float:
        """The objective of the best plan."""
        return self.score.cost

    def start_from(self, plan: Plan) -> None:
        """Go on from any plan. Stops that break a rule leave it, and missing ones are inserted."""
        first = self._annealers[0]
        first.load(self._cleaned(plan))
        first.fill(self._run.budget)
        self._note([first])

    def anneal(self, budget: Budget, first: float = 0.0, last: float = 1.0) -> None:
        """Spend a budget on the cooling schedule from one share of it to another.

        The first call fixes the temperatures, by the work that the whole schedule would get.
        """
        size, run = len(self._task.stops), self._run
        if not size or not budget.left:
            return
        threads = run.threads if budget.left >= costs.WORTH_A_THREAD else 1
        if K.seq and is_one_sequence(self._layout) and not self.score.missing:
            self._reorder(budget, threads)
            return
        while len(self._annealers) < threads:
            self._annealers.append(Annealer(self._layout, run.generator(), self._pooling))
        sweeps = budget.left / self._step_cost / size
        founders = int(min(K.found * sweeps * threads / (K.round * size / 100), K.pop))
        breeds = (first, last) == (0, 1) and founders >= _FEWEST_FOUNDERS
        if breeds:
            sweeps *= K.found / math.ceil(founders / threads)
        if self._schedule is None:
            # A short run cannot undo the damage of a hot start.
            heat = min(sweeps / (last - first) / K.hot_full, 1.0) ** K.hot_power
            scale = self._annealers[0].mean_leg()
            hot = max(K.hot * heat, K.cold) * scale
            self._schedule = Schedule(hot, K.cold * scale, self._step_cost)
        if breeds:
            progress = self._breed(budget, threads, founders)
        else:
            epochs = 1 if threads == 1 else int(min(max(sweeps / _EPOCH_STEPS, 1), _MOST_EPOCHS))
            progress = self._cool(budget, threads, np.linspace(first, last, epochs + 1))
        for _ in progress:
            run.report(self._feasible_cost(), budget.done)
        run.report(self._feasible_cost(), 1.0)

    def _cool(self, budget: Budget, threads: int, shares: Floats) -> Iterator[float]:
        """Run an epoch between each two shares of the schedule."""
        for epoch, (first, last) in enumerate(pairwise(shares)):
            if not self._run.should_stop():
                yield from self._epoch(
                    budget.share(1 / (len(shares) - 1 - epoch)), threads, first, last
                )

    def _breed(self, budget: Budget, threads: int, founders: int) -> Iterator[float]:
        """Anneal some plans from the start, and then children of two of them from halfway."""
        team, population = (
            self._annealers[:threads],
            Population(self._task, founders, self._generator),
        )
        start, batches = self.best, math.ceil(founders / threads)
        children = round(batches * (1 / K.found - 1) / K.child)
        weights = [1.0] * batches + [K.child] * children
        for batch, weight in enumerate(weights):
            if self._run.should_stop():
                return
            for annealer in team:
                annealer.load(start if batch < batches else self._cleaned(population.child()))
                annealer.fill(budget)
            part = budget.share(weight / sum(weights[batch:]))
            yield from self._side_by_side(team, part, 0.0 if batch < batches else K.child_from, 1.0)
            for annealer in team:
                population.offer(annealer.score(True), annealer.plan(True))
                self._note([annealer])
        team[0].load(self.best)

    def _side_by_side(
        self, team: list[Annealer], budget: Budget, first: float, last: float
    ) -> Iterator[float]:
        assert self._schedule is not None
        budgets = budget.for_threads(len(team))
        tasks = [
            a.anneal(b, self._schedule, first, last) for a, b in zip(team, budgets, strict=True)
        ]
        yield from tasks[0] if len(team) == 1 else self._run.side_by_side(tasks)
        if last == 1 or self._run.should_stop():
            for annealer in team:
                annealer.harden(budget)

    def pool(self) -> RoutePool:
        """Return the distinct routes that good plans have held."""
        states = [annealer.state for annealer in self._annealers]
        rows = [np.flatnonzero(state.pool["stops"]) for state in states]
        entries = np.concatenate([s.pool[used] for s, used in zip(states, rows, strict=True)])
        stops = np.concatenate([s.pool_stops[used] for s, used in zip(states, rows, strict=True)])
        by_cost = np.argsort(entries["cost"], kind="stable")
        chosen = by_cost[np.unique(entries["key"][by_cost], return_index=True)[1]]
        chosen = chosen[np.argsort(entries["plan_cost"][chosen], kind="stable")]
        entries, sizes = entries[chosen], entries["stops"][chosen]
        visits = self._layout.places[stops[chosen][np.arange(stops.shape[1]) < sizes[:, None]]]
        starts = np.append(0, np.cumsum(sizes))
        return RoutePool(
            visits, starts, *(entries[name].copy() for name in ("cost", "kind", "plan_cost"))
        )

    def _reorder(self, budget: Budget, threads: int) -> None:
        """Anneal the order of the only route, once on each thread."""
        layout, run = self._layout, self._run
        legs = legs_of(layout, self._generator)
        team = [Sequencer(layout, legs, self.best, run.generator()) for _ in range(threads)]
        fixed_cost = float(self._task.fleet.fixed_cost[0])
        tasks = list(map(Sequencer.anneal, team, budget.share().for_threads(threads)))
        for done in tasks[0] if threads == 1 else run.side_by_side(tasks):
            run.report(fixed_cost + min(member.length for member in team), done)
        self.start_from(min(team, key=lambda member: member.length).plan())

    def _epoch(self, budget: Budget, threads: int, first: float, last: float) -> Iterator[float]:
        """Run one epoch, and leave its outcome in the first annealer. Yields the share done."""
        assert self._schedule is not None
        annealers, leader = self._annealers[:threads], self._annealers[0]
        self._sectors = count = self._share_out(annealers) if threads > 1 else 1
        yield from self._side_by_side(annealers, budget, first, last)
        teams = [annealers[sector::count] for sector in range(count)]
        self._note([min(team, key=lambda annealer: annealer.score(True)) for team in teams])
        if threads > 1:
            winners = [min(team, key=lambda annealer: annealer.score(False)) for team in teams]
            if winners != [leader]:
                leader.load(_joined([winner.plan(False) for winner in winners]), overloaded=True)
        self._sectors = 1

    def _share_out(self, annealers: list[Annealer]) -> int:
        """Give each annealer a sector of the first one's plan. Return the number of sectors."""
        layout, plan = self._layout, annealers[0].plan(False)
        sizes = np.array([len(route) for route in plan.routes], np.int64)
        count = min(len(annealers), sizes.sum() // _SECTOR_STOPS, len(sizes) // _SECTOR_ROUTES)
        if count < 2 or self._task.longest or annealers[0].score(False).missing:
            for annealer in annealers[1:]:
                annealer.load(plan, overloaded=True)
            return 1
        points = self._task.space.points[layout.places]
        points = (points - points.mean(axis=0)) @ self._generator.normal(size=(points.shape[1], 2))
        nodes = layout.node_of[np.concatenate(plan.routes)]
        angles = np.arctan2(*points.T)
        # A route's stops take the angle of its centre, and an unserved group that of one member.
        groups = layout.groups
        angles[groups.members] = angles[groups.members[groups.starts[groups.of[groups.members]]]]
        starts = np.cumsum(sizes) - sizes
        angles[nodes] = np.repeat(np.arctan2(*np.add.reduceat(points[nodes], starts).T), sizes)
        sector_of = np.searchsorted(np.quantile(angles, np.arange(1, count) / count), angles)
        sectors, kinds = sector_of[nodes[starts]], np.array(plan.kinds)
        if len(np.unique(sectors)) < count:  # The routes lie on top of each other.
            sectors = np.arange(len(sizes)) % count
            sector_of[nodes] = np.repeat(sectors, sizes)
        idle = layout.kinds["idle"] - np.bincount(kinds, minlength=len(layout.kinds))
        turn = int(self._generator.integers(count))
        for thread, annealer in enumerate(annealers):
            own = np.flatnonzero(sectors == thread % count)
            supply = (
                np.bincount(kinds[own], minlength=len(idle))
                + (idle + (thread + turn) % count) // count
            )
            part = Plan([plan.routes[route] for route in own], kinds[own].tolist())
            annealer.load(
                part, np.flatnonzero(sector_of == thread % count), supply, overloaded=True
            )
        return int(count)

    def _note(self, parts: list[Annealer]) -> None:
        """Keep the plan made of these annealers' best ones, if it is the best so far."""
        score = Score(*map(sum, zip(*(part.score(True) for part in parts), strict=True)))
        if score < self.score:
            self.best, self.score = _joined([part.plan(True) for part in parts]), score

    def _feasible_cost(self) -> float | None:
        """Return the cost of the best plan so far, or None if it misses stops."""
        scores = [self.score]
        if self._sectors == 1:
            scores += [annealer.score(True) for annealer in self._annealers[:1]]
        return None if min(scores).missing else min(scores).cost

    _sectors = 1

    def _cleaned(self, plan: Plan) -> Plan:
        """Return a plan without depots, repeated stops, and groups that no route holds whole."""
        task, sizes = self._task, [len(route) for route in plan.routes]
        visits = np.concatenate([np.zeros(0, np.int64), *plan.routes]).astype(np.int64)
        routes = np.repeat(np.arange(len(sizes)), sizes)
        kept = np.zeros(len(visits), bool)
        kept[np.unique(visits, return_index=True)[1]] = True
        kept &= self._layout.node_of[visits] >= 0
        route_of = np.full(task.metric.size, -1)
        route_of[visits[kept]] = routes[kept]
        before, after = task.precedences.T
        kept &= ~np.isin(
            task.group[visits], task.group[before[route_of[before] != route_of[after]]]
        )
        ends = np.cumsum(np.bincount(routes[kept], minlength=len(sizes)))
        return Plan(np.split(visits[kept], ends)[:-1], plan.kinds)


def _joined(plans: list[Plan]) -> Plan:
    return Plan(
        [r for plan in plans for r in plan.routes], [k for plan in plans for k in plan.kinds]
    )
