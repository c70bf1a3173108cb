"""A run's time, and how much work the machine does in it."""

import time

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime import costs
from nnopt.runtime.jit import compile_clock, kernel

_PROBE_STEPS = 8192
_PROBES = 3  # The fastest counts, since an interruption can only slow one down.
_PROCESSOR_CLOCK_TICK = 0.016  # Seconds by which processor time may lag on the coarsest systems.
_PROBE_TABLE = np.arange(1024, dtype=np.uint32) * np.uint32(2654435761)


class Clock:
    """Counts seconds from its creation, and leaves out those spent compiling kernels."""

    def __init__(self) -> None:
        self._compiled_before = compile_clock.seconds
        self._started = time.perf_counter() - self._compiled_before
        self._processor_started = time.process_time()
        self._full_speed: float | None = None

    @property
    def seconds(self) -> float:
        return time.perf_counter() - compile_clock.seconds - self._started

    @property
    def compile_seconds(self) -> float:
        return compile_clock.seconds - self._compiled_before

    def speed(self) -> float:
        """Return the work units that one thread of this run does in a second.

        A probe of some microseconds tells how fast the processor is. That is scaled by the share
        of the time in which the process has had one, which falls when other programs are busy.
        """
        if self._full_speed is None:
            fastest = min(self._time_probe() for _ in range(_PROBES))
            self._full_speed = _PROBE_STEPS * costs.PROBE_STEP / fastest
        working = time.process_time() - self._processor_started + _PROCESSOR_CLOCK_TICK
        return self._full_speed * working / max(self.seconds, working)

    def _time_probe(self) -> float:
        began = self.seconds
        _probe(_PROBE_TABLE, _PROBE_STEPS)
        return max(self.seconds - began, 1e-6)


@kernel
def _probe(table: NDArray[np.uint32], steps: int) -> int:
    """Follow a chain of dependent loads and multiplications. Returning its end keeps the compiler
    from dropping the loop."""
    value = np.uint64(1)
    for _ in range(steps):
        value = value * np.uint64(0x9E3779B97F4A7C15) + table[value >> np.uint64(54)]
    return int(value >> np.uint64(1))
