"""Simulated bifurcation: continuous neurons with momentum, many replicas in one matrix product.

Each neuron is a particle between walls at -1 and 1. A spring holds it at 0 and fades, while its
field pushes it to one wall. This is the ballistic rule of Goto and others (2021).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats, SparseWeights
from nnopt.runtime import costs
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.arrays import Arrays

_USUAL_STEPS = 1000
_TIME_SHARE = 0.95  # The rest, and a few steps' time, is for the descent that follows.


@dataclass(frozen=True)
class Bifurcation:
    """Settings of the method `hopfield-bifurcation`.

    Args:
        replicas: states that run side by side. A GPU can take hundreds.
        steps: before `effort`. By default 1,000, or as many as a time limit allows.
        arrays: an array library, such as the module `cupy`. By default NumPy.

    Raises:
        InputError: `replicas` or `steps` is not a whole number above 0.
    """

    replicas: int = 16
    steps: int | None = None
    arrays: Any = None

    def __post_init__(self) -> None:
        whole_number("replicas", self.replicas, 1)
        if self.steps is not None:
            whole_number("steps", self.steps, 1)


def bifurcate(
    net: HopfieldNet, run: Run, settings: Bifurcation, start: Any = None
) -> tuple[Floats, StopReason]:
    """Return the activations, from 0 to 1, of the replica that ends lowest, and why it ended.

    The particles always start near 0, so `start` is not used.
    """
    if len(net.groups) or net.clamped:
        raise InputError("simulated bifurcation takes a net without groups or clamped neurons")
    arrays, generator = Arrays(settings.arrays), run.generator()
    xp = arrays.xp
    # For positions p = 2x - 1, twice the field is W p + pull.
    pull = net.weights.product(np.ones(net.size)) + 2 * net.bias
    gain = 0.5 / (np.sqrt(np.mean(net.weights.norms() ** 2 + pull**2)) or 1.0)
    product = arrays.multiplier(net.weights, gain, np.float32)
    pull = xp.asarray(gain * pull[:, None], dtype=xp.float32)
    shape = 2, net.size, settings.replicas
    position, momentum = map(xp.asarray, generator.uniform(-0.1, 0.1, shape).astype(np.float32))
    time_step = min(1.25, 1.8 / (1 + _stiffness(product, position, xp)) ** 0.5)

    dense = not isinstance(net.weights, SparseWeights)
    step_cost = costs.bifurcation_step(net.size, net.weights.stored, dense, settings.replicas)
    work = np.ceil((settings.steps or _USUAL_STEPS) * run.budget.effort) * step_cost
    fills_time = settings.steps is None and run.budget.timed
    budget = run.budget.share(_TIME_SHARE, keep=5 * step_cost, most=np.inf if fills_time else work)
    for share, count in budget.pieces(step_cost):
        for _ in range(count):
            force = product(position) + pull - float(1 - share) * position
            momentum = momentum + time_step * force
            position = position + time_step * momentum
            momentum = momentum * xp.astype(xp.abs(position) < 1, xp.float32)
            position = xp.clip(position, -1.0, 1.0)
        run.report(None, share)
    spins = xp.sign(position)
    lowest = int(xp.argmax(xp.sum(spins * (product(spins) / 2 + pull), axis=0)))
    activations = (arrays.to_numpy(position[:, lowest]).astype(float) + 1) / 2
    return activations, budget.ending


def _stiffness(product: Callable[[Any], Any], vectors: Any, xp: Any) -> float:
    """Return the size of the largest eigenvalue, by power iteration. It limits the time step."""
    vector, growth = vectors[:, :1], 0.0
    for _ in range(8):
        vector = product(vector / (float(xp.linalg.vector_norm(vector)) or 1.0))
        growth = float(xp.linalg.vector_norm(vector))
    return growth
