"""The textbook dynamics under a run's limits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.networks.asynchronous import Descent
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.runtime.run import Run, StopReason

GRACE = 0.02  # seconds in which a stopped run may still finish a descent


@dataclass(frozen=True)
class HopfieldDiscrete:
    """Settings of the method `hopfield-discrete`. The textbook net has none."""


def descend(net: HopfieldNet, state: Any, run: Run, generator: np.random.Generator) -> State:
    """Update neurons one at a time until the net is stable, or the run ends."""
    descent = Descent(net, state, generator)
    started = run.elapsed
    while not descent.stable and not (run.elapsed > started + GRACE and run.should_stop()):
        descent.advance()
    return descent.state


def settle(
    net: HopfieldNet, run: Run, settings: HopfieldDiscrete, start: Any = None
) -> tuple[State, StopReason]:
    """One descent from `start`, or from a random state."""
    generator = run.generator()
    state = net.random_state(generator) if start is None else start
    run.report(None, 0.0, state)
    return descend(net, state, run, generator), "stable"
