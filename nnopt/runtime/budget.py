"""The one owner of time and work.

Solvers plan in the work units of `costs.py`, never in seconds. Under a time limit a budget is the
time to a deadline, converted by the speed measured in this run. Without one, the run's own budget
is endless, and each stage bounds its part by a fixed amount of work. That is charged at its
estimated cost, so that the clock decides nothing and a seed repeats.
"""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar

from nnopt.runtime.clock import Clock

Output = TypeVar("Output")

PIECE = 5e6  # Work units between two looks at the clock: a few milliseconds.
_PIECE_SECONDS = 0.003  # The same, for work whose cost is unknown beforehand.
_FEWEST_PIECES = 64  # A schedule changes between pieces, so it needs at least this many.
_WORST_OVERESTIMATE = 30  # Of a step's cost. A coarse clock must not make pieces grow without end.


class Budget:
    """What a run, or a part of one, may still spend.

    A stage takes a `share` of the run's budget, and works through it in `pieces`.

    Args:
        stopped: says whether the run has been stopped, which empties all its budgets.
        deadline: on `clock`, in seconds.
        effort: the user's factor on the usual amount of work.
    """

    def __init__(
        self, clock: Clock, stopped: Callable[[], bool], deadline: float, effort: float
    ) -> None:
        self.effort = effort
        self._clock, self._stopped = clock, stopped
        self._began, self._deadline = 0.0, deadline
        self._allowed, self._charged = math.inf, 0.0
        self._parent: Budget | None = None
        self._fixed_speed: float | None = None

    def share(
        self,
        fraction: float = 1.0,
        *,
        keep: float = 0.0,
        usual: float = math.inf,
        most: float = math.inf,
        longest: float = math.inf,
    ) -> "Budget":
        """Return a part of what is left, which begins now. Its work is charged here too.

        Args:
            fraction: of what is left.
            keep: work that is held back under a time limit, for what must follow the part.
            usual: the part's work, before `effort`, if there is no time limit to fill.
            most: the part's work at most, with or without a time limit.
            longest: the same, but under a time limit it goes by the clock, not by estimates.
        """
        part = copy.copy(self)
        part._parent, part._began, part._charged = self, self._clock.seconds, 0.0
        part._allowed = min(fraction * (self._allowed - self._charged), most)
        if self.timed:
            # One speed for its whole life keeps a part's measurements comparable.
            part._fixed_speed = self._speed
            seconds = fraction * (self._deadline - part._began) - keep / part._speed
            part._deadline = part._began + max(min(seconds, longest / part._speed), 0.0)
        else:
            part._allowed = min(part._allowed, usual * self.effort, longest)
        return part

    def for_threads(self, count: int) -> list["Budget"]:
        """Return a budget for each of `count` threads that work side by side through this one."""
        others = [copy.copy(self) for _ in range(count - 1)]
        for other in others:
            other._parent = None
        return [self, *others]

    def keep_back(self, work: float) -> None:
        """Bring the deadline forward, by at most half, for last work that cannot be cut short."""
        if self.timed:
            self._deadline -= min(work / self._speed, (self._deadline - self._began) / 2)

    @property
    def timed(self) -> bool:
        """Whether the run has a time limit."""
        return self._deadline < math.inf

    @property
    def out_of_time(self) -> bool:
        return self.timed and self._clock.seconds >= self._deadline

    @property
    def seconds_left(self) -> float:
        """The time to the deadline, for a library that takes its limit in seconds."""
        return max(self._deadline - self._clock.seconds, 0.0)

    @property
    def total(self) -> float:
        """All the work of this budget. For a whole run it follows the speed as measured so far."""
        return min(self._allowed, self._work_in(self._deadline - self._began))

    @property
    def left(self) -> float:
        """The work that can still be done."""
        if self._stopped():
            return 0.0
        by_clock = self._work_in(self._deadline - self._clock.seconds)
        return max(min(self._allowed - self._charged, by_clock), 0.0)

    @property
    def spent(self) -> float:
        """The work so far: as the clock shows it under a time limit, and else as charged."""
        return self._work_in(self._clock.seconds - self._began) if self.timed else self._charged

    @property
    def done(self) -> float:
        """The share that is spent, from 0 to 1."""
        return min(self._share_after(0.0, 0.0), 1.0)

    @property
    def ending(self) -> Literal["budget", "time_limit"]:
        """Which limit ended this budget."""
        return "time_limit" if self.timed and self._charged < self._allowed else "budget"

    def charge(self, work: float) -> None:
        """Count work that has been done, at its estimated cost."""
        self._charged += work
        if self._parent is not None:
            self._parent.charge(work)

    def spend(
        self, estimate: float, action: Callable[..., Output], *arguments: Any
    ) -> tuple[Output, float]:
        """Call `action`. Return its output, and the work that it counts for, as in `spent`."""
        before = self.spent
        output = action(*arguments)
        self.charge(estimate)
        return output, self.spent - before if self.timed else estimate

    def pieces(self, step_cost: float) -> Iterator[tuple[float, int]]:
        """Spread a schedule of equal steps, such as sweeps, over this budget.

        Yields the share of the budget that will be spent halfway through the next piece, and the
        number of steps in that piece. The shares approach 1 however wrong `step_cost` is.
        """
        measured = step_cost
        while not self._stopped():
            by_clock = min(PIECE, self._work_in(self._deadline - self._began) / _FEWEST_PIECES)
            by_count = min(self._allowed / _FEWEST_PIECES, self._allowed - self._charged)
            steps = max(int(min(by_clock / measured, by_count / step_cost + 1e-6)), 1)
            share = self._share_after(steps * step_cost / 2, steps * measured / 2)
            if share >= 1:
                if self._charged + steps * step_cost / 2 >= self._allowed:
                    self.charge(max(self._allowed - self._charged, 0.0))
                return
            before = self.spent
            yield share, steps
            self.charge(steps * step_cost)
            if self.timed:
                latest = max((self.spent - before) / steps, step_cost / _WORST_OVERESTIMATE)
                measured = (measured + latest) / 2

    def work_through(self, action: Callable[[slice], int], items: int, first: int) -> None:
        """Hand `items` to `action` in slices of a few milliseconds, until time is up.

        The first slice holds `first` items. `action` returns how many it has dealt with. The clock
        sizes the slices even without a time limit, so the outcome must not depend on them.
        """
        done, count = 0, first
        while done < items and not (self._stopped() or self.out_of_time):
            began = self._clock.seconds
            count = action(slice(done, done + count))
            done += count
            now = self._clock.seconds
            growth = min(min(_PIECE_SECONDS, self._deadline - now) / max(now - began, 1e-9), 3)
            count = max(int(count * growth), 1)

    @property
    def _speed(self) -> float:
        return self._fixed_speed or self._clock.speed()

    def _work_in(self, seconds: float) -> float:
        return seconds * self._speed if self.timed else math.inf

    def _share_after(self, charged: float, timed: float) -> float:
        """The share that is spent after some more work, given as estimated and as measured."""
        by_count = (self._charged + charged) / self._allowed if self._allowed > 0 else 1.0
        if not self.timed:
            return by_count
        whole = self._work_in(self._deadline - self._began)
        return max(by_count, (self.spent + timed) / whole if whole > 0 else 1.0)
