"""The textbook dynamics under a run's limits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.runtime.run import Run, StopReason

GRACE_SECONDS = 0.02  # A descent may take this long even if the run has been stopped.


@dataclass(frozen=True)
class HopfieldDiscrete:
    """Settings of the method `hopfield-discrete`. The textbook net has none."""


def descend(net: HopfieldNet, state: Any, run: Run, generator: np.random.Generator) -> State:
    """Update one neuron at a time until the net is stable or the run ends. Return the state."""
    descent = net.descent(state, generator)
    started = run.elapsed
    while not descent.stable and not (run.elapsed > started + GRACE_SECONDS and run.should_stop()):
        descent.advance()
    return descent.state


def settle(
    net: HopfieldNet, run: Run, settings: HopfieldDiscrete, start: Any = None
) -> tuple[State, StopReason]:
    """Descend once, from `start` or from a random state. Return where that ends."""
    generator = run.generator()
    state = net.random_state(generator) if start is None else start
    run.report(None, 0.0, state)
    return descend(net, state, run, generator), "stable"
