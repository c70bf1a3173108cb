"""The route search on all threads.

A large plan cools once, in epochs. In each it is split into sectors, and each thread searches one.
Threads beyond the number of sectors search the same ones again, and the best outcome for each
sector goes on. A small plan with ample time is bred instead: several cool from the start, and then
children of two of them from halfway.
"""

import math
from collections.abc import Iterator
from itertools import cycle, pairwise

import numpy as np

from nnopt.fleets import costs
from nnopt.fleets.search.annealer import Annealer, Score
from nnopt.fleets.search.layout import Layout
from nnopt.fleets.search.pool import RoutePool, gathered
from nnopt.fleets.search.population import Population
from nnopt.fleets.search.prices import SOFT_UNTIL
from nnopt.fleets.search.schedule import FOUNDING_SHARE, Schedule, Temper, schedule_for
from nnopt.fleets.search.sectors import joined, split, whole
from nnopt.fleets.search.sequence import Sequencer, is_one_sequence, legs_of
from nnopt.fleets.search.task import Integers, Plan, Task
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import WORTH_A_THREAD
from nnopt.runtime.run import Run

_MOST_EPOCHS = 24
_EPOCH_SWEEPS = 20  # Iterations for each stop, at least, which repay the making of sectors.
_TIDYING_SHARE = 0.1  # Of the work, for the total length once the longest route is settled.
_SERVING_SHARE = 0.4  # Of it, at most, for finding a way round forbidden legs at any cost.
_CHILD_WORK = 0.3  # Of a founder's.
_CHILD_BEGINS = 0.4  # Of the cooling: warm enough to mend it, and too cool to forget its parents.
_DEAR_VEHICLE = 10.0  # Mean legs. The cooling alone weighs a lower fixed cost well enough.
_SHEDDING_SHARE = 0.3  # Of the work, for doing with fewer such vehicles.
_SHEDDING_HEAT = 0.2, 0.55  # The shares of the cooling between which each try runs.
_MOST_SHEDDING_STOPS = 1000  # A larger plan has too many routes to drop them one at a time.
_USUAL_TEMPER = Temper()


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
        self.best, self.score = Plan([], []), Score(len(task.stops) + 1, math.inf, math.inf)

    @property
    def cost(self) -> float:
        """The objective of the best plan."""
        return self.score.cost

    def start_from(self, plan: Plan) -> None:
        """Go on from any plan. Stops that break a rule leave it, and missing ones are inserted."""
        self._annealers[0].repair(plan, self._run.budget)
        self._note(self._annealers[:1])

    def anneal(self, budget: Budget, temper: Temper = _USUAL_TEMPER) -> None:
        """Spend a budget on improving the plan, and report to the run now and then."""
        task, run = self._task, self._run
        if not (len(task.stops) and budget.left):
            return
        threads = run.threads if budget.left >= WORTH_A_THREAD else 1
        if is_one_sequence(self._layout) and not self.score.missing:
            progress = self._reorder(budget, threads)
        else:
            while len(self._annealers) < threads:
                self._annealers.append(Annealer(self._layout, run.generator(), self._pooling))
            schedule = self._schedule(budget, threads, temper)
            progress = self._improve(self._annealers[:threads], budget, schedule)
        for score in progress:
            best = min(score, self.score)
            run.report(None if best.missing else best.cost, budget.done)
        run.report(None if self.score.missing else self.cost, 1.0)

    def complete(self, budget: Budget) -> None:
        """Anneal only until a plan serves every required stop."""
        if self.score.missing and budget.left:
            self._annealers[0].load(whole(self._layout, self.best))
            for done in self._serve_all(budget, self._schedule(budget, 1, _USUAL_TEMPER), 0.0, 1.0):
                self._run.report(None, done)

    def pool(self) -> RoutePool:
        """Return the distinct routes that good plans have held."""
        return gathered([annealer.state for annealer in self._annealers], self._layout.places)

    def _schedule(self, budget: Budget, threads: int, temper: Temper) -> Schedule:
        task, mean_leg = self._task, self._annealers[0].mean_leg()
        step_cost = costs.route_iteration(task.timed, paired=np.bincount(task.group).max() == 2)
        step_cost += self._annealers[0].extra_step_cost(budget.timed)
        rugged = task.timed or len(task.precedences) > 0
        return schedule_for(
            len(task.stops), rugged, mean_leg, budget.left, step_cost, threads, temper
        )

    def _improve(self, team: list[Annealer], budget: Budget, schedule: Schedule) -> Iterator[Score]:
        """Breed or cool. If the longest route counts, shorten the others afterwards."""
        task = self._task
        if task.forbids and self.score.missing and (task.longest or task.fleet.fixed_cost.any()):
            for _ in self._serve_all(budget.share(_SERVING_SHARE), schedule, 0.0, 1.0):
                yield self.score
            team[0].load(whole(self._layout, self.best))
        if self._has_dear_vehicles(schedule):
            yield from self._shed_vehicles(budget.share(_SHEDDING_SHARE), schedule)
        part = budget.share(1 - _TIDYING_SHARE * task.longest)
        yield from (self._breed if schedule.founders else self._cool)(team, part, schedule)
        if task.longest and not self._run.should_stop():
            for annealer in team:
                annealer.load(whole(self._layout, self.best))
                annealer.prices.capped = True
            yield from self._side_by_side(team, 1, budget.share(), schedule, SOFT_UNTIL, 1.0)

    def _has_dear_vehicles(self, schedule: Schedule) -> bool:
        """Whether windows keep routes from merging, though all vehicles cost the same large sum."""
        rules, fixed_costs = self._layout.rules, self._task.fleet.fixed_cost
        is_dear = fixed_costs.max() == fixed_costs.min() > _DEAR_VEHICLE * schedule.mean_leg
        suits = rules.timed and rules.stops <= _MOST_SHEDDING_STOPS
        return bool(is_dear and suits and not (rules.optional or rules.longest))

    def _shed_vehicles(self, budget: Budget, schedule: Schedule) -> Iterator[Score]:
        """Drop the route with the fewest stops, for as long as the other vehicles can take them.

        No single iteration empties a route, but the search is good at fitting in missing stops.
        """
        layout, annealer, plan = self._layout, self._annealers[0], self.best
        while len(plan.routes) > 1 and budget.left and not self.score.missing:
            kept = np.argsort([-len(route) for route in plan.routes], kind="stable")[:-1]
            plan = Plan([plan.routes[row] for row in kept], [plan.kinds[row] for row in kept])
            supply = np.bincount(plan.kinds, minlength=len(layout.kinds))
            if self._task.overfills(supply):
                break
            annealer.load(whole(layout, plan)._replace(supply=supply))
            for _ in self._serve_all(budget.share(), schedule, *_SHEDDING_HEAT):
                yield self.score
            if annealer.score(best=True).missing:
                break
            plan = annealer.plan(best=True)
        annealer.load(whole(layout, self.best))

    def _serve_all(
        self, budget: Budget, schedule: Schedule, first: float, last: float
    ) -> Iterator[float]:
        """Let the first annealer cool until it serves every required stop, and keep the best.

        It goes by total length, since one-way streets may need more vehicles or a longer route.
        """
        annealer = self._annealers[0]
        annealer.prices.by_total = True
        for done in annealer.anneal(budget, schedule, first, last):
            yield done
            if not annealer.score(best=True).missing:
                break
        self._note([annealer])

    def _cool(self, team: list[Annealer], budget: Budget, schedule: Schedule) -> Iterator[Score]:
        """Cool one plan, which the first annealer holds. Yields the best score now and then."""
        if len(team) == 1:
            yield from self._side_by_side(team, 1, budget, schedule, 0.0, 1.0)
            return
        sweeps = budget.left / schedule.step_cost / len(self._task.stops)
        epochs = int(min(max(sweeps / _EPOCH_SWEEPS, 1), _MOST_EPOCHS))
        winners, weights = team[:1], np.zeros(self._task.metric.size)
        for epoch, (first, last) in enumerate(pairwise(np.linspace(0, 1, epochs + 1).tolist())):
            if self._run.should_stop():
                return
            plan = joined([winner.plan(best=False) for winner in winners])
            for winner in winners:
                winner.store_load_weights(weights)
            # A missing stop may fit anywhere, and the longest route may lie anywhere.
            apart = not (self._task.longest or any(w.score(best=False).missing for w in winners))
            sectors = split(self._layout, plan, len(team) if apart else 1, self._generator)
            for annealer, sector in zip(team, cycle(sectors)):
                annealer.load(sector, weights)
            part, count = budget.share(1 / (epochs - epoch)), len(sectors)
            yield from self._side_by_side(team, count, part, schedule, first, last)
            winners = _leaders(team, count, best=False)

    def _breed(self, team: list[Annealer], budget: Budget, schedule: Schedule) -> Iterator[Score]:
        """Cool a population's founders, and then its children, one on each thread at a time."""
        population = Population(self._task, schedule.founders, self._generator)
        start, batches = self.best, math.ceil(schedule.founders / len(team))
        population.offer(self.score, start)
        children = round(batches * (1 / FOUNDING_SHARE - 1) / _CHILD_WORK)
        works = [1.0] * batches + [_CHILD_WORK] * children
        for batch, work in enumerate(works):
            if self._run.should_stop():
                return
            for annealer in team:
                if batch < batches:
                    annealer.load(whole(self._layout, start))
                else:
                    annealer.repair(population.child(), budget)
            part = budget.share(work / sum(works[batch:]))
            first = 0.0 if batch < batches else _CHILD_BEGINS
            yield from self._side_by_side(team, 1, part, schedule, first, 1.0)
            for annealer in team:
                population.offer(annealer.score(best=True), annealer.plan(best=True))

    def _side_by_side(
        self,
        team: list[Annealer],
        sectors: int,
        budget: Budget,
        schedule: Schedule,
        first: float,
        last: float,
    ) -> Iterator[Score]:
        """Let each annealer cool from one share of the schedule to another, and keep the best."""
        budgets = zip(team, budget.for_threads(len(team)), strict=True)
        for _ in self._together([one.anneal(own, schedule, first, last) for one, own in budgets]):
            yield _total(_leaders(team, sectors, best=True))
        if last == 1 or self._run.should_stop():
            for annealer in team:
                annealer.harden(budget)
        self._note(_leaders(team, sectors, best=True))

    def _reorder(self, budget: Budget, threads: int) -> Iterator[Score]:
        """Anneal the order of the only route, once on each thread."""
        layout, fixed_cost = self._layout, float(self._task.fleet.fixed_cost[0])
        legs = legs_of(layout, self._generator)
        team = [Sequencer(layout, legs, self.best, self._run.generator()) for _ in range(threads)]
        for _ in self._together(
            list(map(Sequencer.anneal, team, budget.share().for_threads(threads)))
        ):
            cost = fixed_cost + min(member.length for member in team)
            yield Score(0, cost, cost)
        self.start_from(min(team, key=lambda member: member.length).plan())

    def _together(self, tasks: list[Iterator[float]]) -> Iterator[float]:
        """A lone task needs no threads, and so pauses for a report after every piece."""
        return tasks[0] if len(tasks) == 1 else self._run.side_by_side(tasks)

    def _note(self, parts: list[Annealer]) -> None:
        """Keep the plan made of these annealers' best ones, if it is the best so far."""
        if (score := _total(parts)) < self.score:
            self.best, self.score = joined([part.plan(best=True) for part in parts]), score


def _leaders(team: list[Annealer], sectors: int, best: bool) -> list[Annealer]:
    """Return for each sector the annealer whose best plan, or whose current one, scores lowest."""
    return [min(team[own::sectors], key=lambda one: one.score(best)) for own in range(sectors)]


def _total(parts: list[Annealer]) -> Score:
    """Return the score of the plan made of these annealers' best ones."""
    return Score._make(map(sum, zip(*(part.score(best=True) for part in parts), strict=True)))
