"""Fitting a schedule to its budget, be that a number of sweeps or the time that is left."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from nnopt.runtime.run import Run, StopReason

_STAGES = 64  # temperatures in a schedule, at least
_PIECE = 0.005  # seconds
_SLICE = 0.02  # seconds between two reports
_SHORTEST_ROUND = 64  # sweeps


@dataclass(frozen=True)
class Span:
    """Ends after `sweeps`, or at `deadline` on the run's clock, whichever comes first."""

    sweeps: float = math.inf
    deadline: float = math.inf

    def pieces(self, run: Run, sweep_seconds: float) -> Iterator[tuple[float, int]]:
        """Yields the share of the span that is behind, and the number of sweeps to do next.

        `sweep_seconds` is an estimate, which the clock corrects only if there is a deadline.
        """
        started = now = run.elapsed
        seconds = max(self.deadline - started, 1e-9)
        done = 0
        while not run.should_stop():
            count = min(_PIECE, seconds / _STAGES) / sweep_seconds
            count = max(1, int(min(count, self.sweeps / _STAGES, self.sweeps - done)))
            share = max(
                (done + count / 2) / self.sweeps,
                (now - started + count * sweep_seconds / 2) / seconds,
            )
            if share >= 1:
                return
            yield share, count
            done += count
            if self.deadline < math.inf:
                before, now = now, run.elapsed
                sweep_seconds = (sweep_seconds + (now - before) / count) / 2

    def stop_reason(self, run: Run, sweep_seconds: float) -> StopReason:
        """Which of the two ended the span, asked just after it did."""
        by_clock = self.sweeps == math.inf or run.elapsed + 2 * sweep_seconds >= self.deadline
        return "time_limit" if by_clock else "budget"


def growing_spans(
    run: Run, sweeps: float, sweep_seconds: float, growth: float, reserve: float
) -> Iterator[tuple[float, float, Span]]:
    """Split a run into rounds, each `growth` times as long as the last, so that there is an
    answer early and most of the work goes into one slow schedule.

    Yields the shares of the whole at which each round starts and ends, and its span. A run without
    a time limit does `sweeps` times its effort. Any other fills its time, but for `reserve`
    seconds and as long as the round before took to wind up.
    """
    started, seconds = run.elapsed, run.remaining - reserve
    total = sweeps * run.effort if run.time_limit is None else max(seconds, 0) / sweep_seconds
    rounds = 1 + int(math.log(max(total / _SHORTEST_ROUND, 1), growth))
    wind_up = reserve
    for number in range(rounds):
        start, end = growth ** (number - rounds) if number else 0, growth ** (number + 1 - rounds)
        if run.should_stop():
            return
        if run.time_limit is None:
            yield start, end, Span(sweeps=math.ceil((end - start) * total))
        elif (deadline := started + end * (seconds - wind_up)) > run.elapsed:
            yield start, end, Span(deadline=deadline)
            wind_up = max(run.elapsed - deadline, 0)


def side_by_side(tasks: list[Iterator[float]], run: Run) -> Iterator[float]:
    """Advance tasks on the run's threads, and now and then yield the least share that is done."""

    def advance(task: Iterator[float]) -> float:
        until = time.perf_counter() + _SLICE
        return next((share for share in task if time.perf_counter() > until), 1.0)

    while (share := min(run.map(advance, tasks))) < 1:
        yield share
