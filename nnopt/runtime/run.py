"""The budget, randomness, threads and progress of one solve, as the solvers see them."""

import contextlib
import itertools
import math
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import positive_number, whole_number
from nnopt.runtime.budget import Budget
from nnopt.runtime.clock import Clock
from nnopt.runtime.threads import usable_cores

StopReason = Literal[
    "stable", "budget", "optimal", "infeasible", "time_limit", "target", "callback", "interrupted"
]
Item = TypeVar("Item")
Output = TypeVar("Output")

_LONGEST_LIMIT = 1e9  # Seconds. The work in a longer limit might overflow.
# Threads that work side by side pause for a report this often. Without a time limit they count
# pieces, since a report may stop the run, and the clock must decide nothing.
_REPORT_SECONDS = 0.02
_REPORT_PIECES = 16


@dataclass(frozen=True)
class Report:
    """What a solver says between two pieces of work."""

    value: float | None  # Its best so far, in its own terms: an energy or a length.
    done: float | None  # The share of its work that is behind it.
    state: NDArray[Any] | None  # The network now, for pictures.


class Run:
    """What a solver needs from its caller: a `budget`, random streams, threads and a listener.

    A solver works in pieces of a few milliseconds, and asks `should_stop` between them, so that
    time limits and Ctrl-C hold. The arguments are those of `nnopt.solve`.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        effort: float = 1.0,
        seed: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._clock = Clock()
        deadline = math.inf if time_limit is None else positive_number("time_limit", time_limit)
        deadline = deadline if time_limit is None else min(deadline, _LONGEST_LIMIT)
        effort = positive_number("effort", effort)
        self.budget = Budget(self._clock, self.should_stop, deadline, effort)
        self.seed = secrets.randbits(32) if seed is None else whole_number("seed", seed)
        self.threads = usable_cores() if threads is None else whole_number("threads", threads, 1)
        self.stop_reason: StopReason | None = None
        self.listener: Callable[[Report], None] | None = None
        self.watched = False  # Whether anyone looks at states, which may be costly to gather.
        self._in_part = False
        self._team: ThreadPoolExecutor | None = None
        self._seeds = np.random.SeedSequence(self.seed)

    @property
    def elapsed(self) -> float:
        """Seconds since the start, without one-off compilation."""
        return self._clock.seconds

    @property
    def compile_seconds(self) -> float:
        """Seconds since the start in which kernels were compiled or loaded."""
        return self._clock.compile_seconds

    def generator(self) -> np.random.Generator:
        """Return the next independent random stream of this run's seed."""
        return np.random.default_rng(self._seeds.spawn(1)[0])

    def stop(self, reason: StopReason) -> None:
        """Ask every stage to hand over what it has. Only Ctrl-C replaces an earlier reason."""
        ends_only_part = self._in_part and self.stop_reason == "time_limit"
        if self.stop_reason is None or reason == "interrupted" or ends_only_part:
            self.stop_reason = reason

    def should_stop(self) -> bool:
        """Return whether the run has been stopped, or has reached its time limit."""
        if self.budget.out_of_time:
            self.stop("time_limit")
        return self.stop_reason is not None

    @contextlib.contextmanager
    def within(self, part: Budget) -> Iterator[None]:
        """Let a share of the budget stand for all of it. Its end does not end the run."""
        before, self.budget, self._in_part = (self.budget, self._in_part), part, True
        try:
            yield
        finally:
            self.budget, self._in_part = before
            if self.stop_reason == "time_limit":
                self.stop_reason = None

    def report(
        self,
        value: float | None = None,
        done: float | None = None,
        state: NDArray[Any] | None = None,
    ) -> None:
        """Tell the listener, which may stop the run. Call this from the solve's own thread."""
        if self.listener is not None:
            self.listener(Report(value, done, state))

    def threads_for(self, items: int, fewest: int) -> int:
        """Return how many threads can each have at least `fewest` of the items, or else 1."""
        return max(min(self.threads, items // fewest), 1)

    def map(self, work: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
        """Apply `work`, which should release the GIL, on this run's threads."""
        items = list(items)
        if self.threads == 1 or len(items) <= 1:
            return [work(item) for item in items]
        if self._team is not None:
            others = self._team.map(work, items[1:])
            return [work(items[0]), *others]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, items))

    @contextlib.contextmanager
    def team(self) -> Iterator[None]:
        """Keep threads ready for many short calls of `map`, which must not nest."""
        with ThreadPoolExecutor(max(self.threads - 1, 1)) as self._team:
            try:
                yield
            finally:
                self._team = None

    def side_by_side(self, tasks: Sequence[Iterator[float]]) -> Iterator[float]:
        """Run tasks to their ends on this run's threads.

        Each task yields the share of its work that is done. Now and then all pause, and this
        yields the least of their shares on the caller's thread, which may then report.
        """

        def advance(task: Iterator[float]) -> float:
            if not self.budget.timed:
                return next(itertools.islice(task, _REPORT_PIECES - 1, None), 1.0)
            until = self.elapsed + _REPORT_SECONDS
            return next((share for share in task if self.elapsed > until), 1.0)

        while (share := min(self.map(advance, tasks))) < 1:
            yield share
