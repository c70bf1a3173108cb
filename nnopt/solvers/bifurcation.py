"""Simulated bifurcation: continuous neurons with momentum, many replicas in one matrix product.

Each neuron is a particle between walls at -1 and 1. A spring holds it at 0 and fades, while its
field pushes it to one wall. This is the ballistic rule of Goto and others (2021). As in their
later, generalised rule, each particle has its own spring, which fades more slowly near a wall. That
makes the motion mildly chaotic; without it, long runs bring all replicas to the same answer.

A GPU has steps and replicas to spare. Unless the net is stiff, it runs their discrete rule, in
which a particle acts by its sign. That starts slower, but keeps improving in long runs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import SparseWeights
from nnopt.runtime import costs
from nnopt.runtime.arrays import Floats
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.arrays import Arrays

_USUAL_STEPS = 1000
_REPLICAS = 16
_GPU_REPLICAS = 256  # With fewer, a GPU mostly waits for its memory or for Python.
_CHAOS = 0.3  # A spring fades more slowly by this share at a wall than at 0.
_FEWEST_CHAOTIC_STEPS = 300  # A shorter run has no time to settle after the chaos.
_DISCRETE_STIFFNESS = 1.2  # Spin glasses have about 1. On stiff nets the discrete rule oscillates.
_FEWEST_GPU_STEPS = 128  # These take milliseconds, so they are made even if set-up took the time.
# Half precision keeps three digits. Where the pull is over this many times the couplings, as under
# penalties, the force is a small difference of large terms, and needs more.
_HALF_PRECISION_PULL = 4
_CLOSING_WORK = 4  # For each stored weight: the descent and the evaluations, always on the CPU.
_TIME_SHARE = 0.95  # The rest, and a few steps' time, is for the descent that follows.


@dataclass(frozen=True)
class Bifurcation:
    """Settings of the method `hopfield-bifurcation`.

    Args:
        replicas: states that run side by side. By default 16, or 256 on a GPU, which also rounds
            the number up to a multiple of 16.
        steps: before `effort`. By default 1,000, or as many as a time limit allows.
        arrays: an array library, such as the module `cupy`. By default NumPy.

    Raises:
        InputError: `replicas` or `steps` is not a whole number above 0.
    """

    replicas: int | None = None
    steps: int | None = None
    arrays: Any = None

    def __post_init__(self) -> None:
        if self.replicas is not None:
            whole_number("replicas", self.replicas, 1)
        if self.steps is not None:
            whole_number("steps", self.steps, 1)


def bifurcate(
    net: HopfieldNet, run: Run, settings: Bifurcation, start: Any = None
) -> tuple[Floats, StopReason]:
    """Return the activations, from 0 to 1, of the replica that ends lowest, and why it ended.

    The particles always start near 0, so `start` is not used.

    Raises:
        InputError: the net has groups or clamps, or is too large for `settings.arrays`.
    """
    if len(net.groups) or net.clamped:
        raise InputError("simulated bifurcation takes a net without groups or clamped neurons")
    arrays = Arrays(settings.arrays)
    arrays.warm_up(_rehearse)
    return _simulate(net, run, settings, arrays)


def _simulate(
    net: HopfieldNet, run: Run, settings: Bifurcation, arrays: Arrays
) -> tuple[Floats, StopReason]:
    replicas = arrays.padded(settings.replicas or (_GPU_REPLICAS if arrays.on_gpu else _REPLICAS))
    particles = _Particles(net, replicas, arrays, run.generator())
    dense = arrays.on_gpu or not isinstance(net.weights, SparseWeights)
    stored = net.size**2 if arrays.on_gpu else net.weights.stored
    on_one_core = costs.bifurcation_step(net.size, stored, dense, replicas)
    step_cost = arrays.step_cost(on_one_core, operations=2)
    work = np.ceil((settings.steps or _USUAL_STEPS) * run.budget.effort) * step_cost
    fills_time = settings.steps is None and run.budget.timed
    keep = max(5 * step_cost, _CLOSING_WORK * net.weights.stored)
    budget = run.budget.share(_TIME_SHARE, keep=keep, most=np.inf if fills_time else work)
    if not arrays.on_gpu and budget.total < _FEWEST_CHAOTIC_STEPS * step_cost:
        particles.chaos = 0.0
    if arrays.on_gpu and fills_time and budget.left < _FEWEST_GPU_STEPS * step_cost:
        pieces = Run().budget.share(most=_FEWEST_GPU_STEPS * step_cost).pieces(step_cost)
    else:
        pieces = budget.pieces(step_cost)
    reached = 0.0
    for share, count in pieces:
        # At this rate, a spring at 0 has fallen to 1 - share by the end of the piece.
        particles.advance(count, 1 - ((1 - share) / (1 - reached)) ** (1 / count))
        reached = share
        run.report(None, share)
    return (particles.lowest()[: net.size] + 1.0) / 2, budget.ending


def _rehearse(arrays: Arrays) -> None:
    """Run a small net in each precision, by each rule."""
    ones = 1 - np.eye(300)
    pairs = np.eye(300)[::-1]
    for weights, pull in (ones, 0), (ones, 100), (pairs, 0), (pairs, 100):
        net = HopfieldNet(weights, (pull - weights.sum(axis=1)) / 2)
        _simulate(net, Run(seed=0), Bifurcation(steps=2), arrays)


class _Particles:
    """A position, a momentum and a spring for each neuron (row) of each replica (column)."""

    def __init__(
        self, net: HopfieldNet, replicas: int, arrays: Arrays, generator: np.random.Generator
    ) -> None:
        xp, weights = arrays.xp, arrays.place(net.weights)
        self._arrays = arrays
        # For positions p = 2x - 1, twice the field is W p + pull.
        pull = weights.product(np.ones(weights.size))
        pull[: net.size] += 2 * net.bias
        coupling_power, pull_power = np.sum(weights.norms() ** 2), np.sum(pull**2)
        gain = 0.5 / (np.sqrt((coupling_power + pull_power) / net.size) or 1.0)
        self._product = self._quick_product = arrays.multiplier(weights, gain, "float32")
        self._precision = xp.float32
        if arrays.on_gpu and pull_power < _HALF_PRECISION_PULL**2 * coupling_power:
            self._quick_product = arrays.multiplier(weights, gain, "float16")
            self._precision = xp.float16
        # The CPU draws the start, so that every library gets the same. Bytes are quickest.
        noise = generator.integers(-100, 101, (2, weights.size, replicas), dtype=np.int8)
        self._position, self._momentum = (
            xp.astype(xp.asarray(part), xp.float32) / 1000 for part in noise
        )
        self._spring = xp.ones_like(self._position)
        # A copy for each replica is quicker to add than one column that is broadcast.
        self._pull = xp.asarray(gain * pull[:, None], dtype=xp.float32) * self._spring
        stiffness = _stiffness(self._product, self._position, arrays)
        self._discrete = arrays.on_gpu and stiffness < _DISCRETE_STIFFNESS
        self.chaos = 0.0 if self._discrete else _CHAOS
        time_step = min(1.125 if self._discrete else 1.25, 1.8 / (1 + stiffness) ** 0.5)
        self._time_step = xp.asarray(time_step, dtype=xp.float32)
        self._step = arrays.fused(self._move)

    def advance(self, steps: int, fading: float) -> None:
        """Take steps, in each of which the spring of a particle at 0 loses the share `fading`."""
        xp = self._arrays.xp
        state = self._position, self._momentum, self._spring
        constants = self._pull, self._time_step, xp.asarray(fading, dtype=xp.float32)
        output = xp.astype(self._position, self._precision)
        for _ in range(steps):
            output = self._step(self._quick_product(output), *state, *constants)
        self._arrays.wait()

    def lowest(self) -> Floats:
        """Return the positions of the replica whose signs have the lowest energy."""
        xp = self._arrays.xp
        spins = 2 * xp.astype(self._position > 0, xp.float32) - 1
        best = int(xp.argmax(xp.sum(spins * (self._product(spins) / 2 + self._pull), axis=0)))
        return self._arrays.to_numpy(self._position[:, best]).astype(float)

    def _move(
        self,
        field: Any,
        position: Any,
        momentum: Any,
        spring: Any,
        pull: Any,
        time_step: Any,
        fading: Any,
    ) -> Any:
        """Take one step in place, and return what the neurons put into the next product."""
        xp = self._arrays.xp
        spring *= (1 - fading) + (fading * self.chaos) * position * position
        momentum += time_step * (field + pull - spring * position)
        position += time_step * momentum
        momentum *= xp.astype(xp.abs(position) < 1, xp.float32)
        position[...] = self._arrays.clip(position, -1.0, 1.0)
        output = 2 * xp.astype(position > 0, xp.float32) - 1 if self._discrete else position
        return xp.astype(output, self._precision, copy=False)


def _stiffness(product: Callable[[Any], Any], vectors: Any, arrays: Arrays) -> float:
    """Return the size of the largest eigenvalue, by power iteration. It limits the time step."""
    vector, growth = vectors[:, :1], 1.0
    for _ in range(9):
        vector = product(vector / (growth or 1.0))
        growth = float(np.linalg.norm(arrays.to_numpy(vector)))  # CuPy's compiles for each size.
    return growth
