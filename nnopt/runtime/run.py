"""The clock, randomness and progress of one solve, as the solvers see them."""

import math
import os
import secrets
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import positive_number, whole_number
from nnopt.runtime.jit import compile_clock

StopReason = Literal["stable", "budget", "time_limit", "target", "callback", "interrupted"]
Item = TypeVar("Item")
Output = TypeVar("Output")


@dataclass(frozen=True)
class Report:
    """What a solver says between two pieces of work."""

    value: float | None  # its best so far, in its own terms: an energy, a length
    done: float | None  # the share of its work that is behind it
    state: NDArray[Any] | None  # the network now, for pictures


class Run:
    """Limits that a solver polls between pieces of work, and where it reports.

    A piece should take a few milliseconds, so that time limits and Ctrl-C hold. Without a time
    limit a solver does a fixed amount of work, scaled by `effort`, and never reads the clock.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        effort: float = 1.0,
        seed: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._started = time.perf_counter() - compile_clock.seconds
        self.time_limit = None if time_limit is None else positive_number("time_limit", time_limit)
        self.effort = positive_number("effort", effort)
        self.seed = secrets.randbits(32) if seed is None else whole_number("seed", seed)
        self.threads = usable_cores() if threads is None else whole_number("threads", threads, 1)
        self.stop_reason: StopReason | None = None
        self.listener: Callable[[Report], None] | None = None
        self.watched = False  # whether anyone looks at states, which may be costly to gather
        self._seeds = np.random.SeedSequence(self.seed)

    @property
    def elapsed(self) -> float:
        """Seconds since the start, without one-off compilation."""
        return time.perf_counter() - compile_clock.seconds - self._started

    @property
    def remaining(self) -> float:
        """Seconds left: infinite without a time limit, and zero once the run is stopped."""
        if self.stop_reason is not None:
            return 0.0
        return math.inf if self.time_limit is None else max(self.time_limit - self.elapsed, 0.0)

    def reserve(self, seconds: float) -> None:
        """Bring the time limit forward, by at most half, for last work that cannot be cut short."""
        if self.time_limit is not None:
            self.time_limit -= min(seconds, self.time_limit / 2)

    def generator(self) -> np.random.Generator:
        """The next independent random stream of this run's seed."""
        return np.random.default_rng(self._seeds.spawn(1)[0])

    def stop(self, reason: StopReason) -> None:
        """Ask every stage to hand over what it has. The first reason stands, except to Ctrl-C."""
        if self.stop_reason is None or reason == "interrupted":
            self.stop_reason = reason

    def should_stop(self) -> bool:
        if self.remaining == 0:
            self.stop("time_limit")
        return self.stop_reason is not None

    def report(
        self,
        value: float | None = None,
        done: float | None = None,
        state: NDArray[Any] | None = None,
    ) -> None:
        """Tell the listener, which may stop the run. Call it from the solve's own thread."""
        if self.listener is not None:
            self.listener(Report(value, done, state))

    def map(self, work: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
        """Apply `work`, which should release the GIL, on this run's threads."""
        items = list(items)
        if self.threads == 1 or len(items) <= 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, items))


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
