"""A few good plans, and children that take some routes from one and the rest from another."""

import numpy as np

from nnopt.fleets.search.annealer import Score
from nnopt.fleets.search.task import Plan, Task


class Population:
    """The best distinct plans so far, at most `size` of them."""

    def __init__(self, task: Task, size: int, generator: np.random.Generator) -> None:
        self._task, self._size, self._generator = task, size, generator
        self._members: list[tuple[Score, Plan]] = []

    def offer(self, score: Score, plan: Plan) -> None:
        """Admit a plan in place of the worst, unless a member has the same cost."""
        if all(abs(score.total - other.total) > 1e-9 * score.total for other, _ in self._members):
            self._members = sorted([*self._members, (score, plan)], key=lambda member: member[0])
            del self._members[self._size :]

    def child(self) -> Plan:
        """Return neighbouring routes of one parent, and then the other's routes that they overlap
        least, as in Nagata and Kobayashi's selective route exchange (2010).

        The plan repeats some stops and misses others.
        """
        random, count = self._generator, len(self._members)
        # The lower of two draws favours the better plans.
        first = random.integers(count, size=2).min()
        second = (first + 1 + random.integers(max(count - 1, 1))) % count
        (_, base), (_, donor) = self._members[first], self._members[second]
        if not (donor.routes and base.routes):
            return base
        points = self._task.space.points
        centres = np.array([points[route].mean(axis=0) for route in donor.routes])
        nearest = np.argsort(((centres - random.choice(centres)) ** 2).sum(axis=1), kind="stable")
        given = nearest[: 1 + random.integers(max(len(nearest) // 2, 1))]
        taken = np.zeros(len(points), bool)
        taken[np.concatenate([donor.routes[route] for route in given])] = True
        overlaps = [taken[route].mean() for route in base.routes]
        kept = np.argsort(overlaps, kind="stable")[: max(len(overlaps) - len(given), 0)]
        return Plan(
            [donor.routes[route] for route in given] + [base.routes[route] for route in kept],
            [donor.kinds[route] for route in given] + [base.kinds[route] for route in kept],
        )
