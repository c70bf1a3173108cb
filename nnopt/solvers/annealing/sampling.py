"""Independent samples by plain sweeps: no selection, no merging and no exchanges."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.hopfield import HopfieldNet
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import PIECE
from nnopt.runtime.run import Run
from nnopt.solvers.annealing.noise import Noise, exponential_noise
from nnopt.solvers.annealing.replicas import LaneLayout
from nnopt.solvers.annealing.schedule import is_stiff, soft_schedule, stiff_schedule
from nnopt.solvers.annealing.serial import SerialLayout
from nnopt.solvers.discrete import descend

States = NDArray[np.int8]

_STEPS_PER_TEMPERATURE = 100  # Rounded weights are at least this much finer than any temperature.
_QUENCH = 0.05  # The share of a default schedule in which the smallest differences freeze.


def default_temperatures(net: HopfieldNet, run: Run, stages: int) -> Floats:
    """Return `stages` temperatures, from one that melts the net to one that freezes all of it."""
    generator, norms = run.generator(), net.weights.norms()
    stable = descend(net, net.random_state(generator), run, generator)
    schedule = stiff_schedule(net, stable, generator)
    if norms.any() and not is_stiff(net, stable, norms):
        schedule = np.append(soft_schedule(norms), schedule[-1])
    shares = np.append(np.linspace(0, 1 - _QUENCH, len(schedule)), 1)
    schedule = np.append(schedule, schedule.min() - 1)
    return np.exp(np.interp(np.linspace(1, 0, stages)[::-1], shares, schedule))


def sample(
    net: HopfieldNet,
    run: Run,
    starts: States,
    temperatures: Floats,
    sweeps: NDArray[np.int64],
    interrupt: Callable[[], object] | None = None,
    noise: Noise = exponential_noise,
    random_order: bool = False,
) -> States:
    """Take each row of `starts` through some sweeps at each temperature, and return the states.

    `interrupt` is asked after each row whether that one is to be the last. If the run stops, only
    the finished rows come back, or else the first ones as they stand.
    """
    coarsest = temperatures[temperatures > 0].min(initial=np.inf) / _STEPS_PER_TEMPERATURE
    vector, serial = LaneLayout.vector_cost(net), SerialLayout.replica_cost(net)
    layout: LaneLayout | SerialLayout
    # The lanes of a vector would share their random order, and so not be independent.
    if vector < min(len(starts), 16) * serial and not random_order:
        layout = LaneLayout(net, coarsest)
    else:
        layout = SerialLayout(net, min(len(starts), 4), coarsest, random_order)
    states, piece = starts.copy(), int(PIECE / layout.sweep_cost) + 1

    def cool(block: States, generator: np.random.Generator) -> Iterator[float]:
        replicas = layout.replicas(generator, noise)
        replicas.start_from(block)
        for temperature, count in zip(temperatures.tolist(), sweeps.tolist(), strict=True):
            for done in range(0, count, piece):
                replicas.sweep(temperature, min(piece, count - done))
                yield 0.0
                if run.should_stop():
                    break
            if run.stop_reason:
                break
        block[:] = [replicas.state(replica) for replica in range(len(block))]

    batch = layout.width * run.threads
    for first in range(0, len(states), batch):
        rows = range(first, min(first + batch, len(states)))
        blocks = [states[row : row + layout.width] for row in rows[:: layout.width]]
        for _ in run.side_by_side([cool(block, run.generator()) for block in blocks]):
            pass
        if run.stop_reason:
            return states[: first or rows.stop]
        for row in rows:
            if interrupt is not None and interrupt():
                return states[: row + 1]
    return states
