"""Continuous neurons by position: mean-field annealing with rows and columns that sum to 1.

Activations move towards exp(field / T), scaled by Sinkhorn's iteration until each item and each
place holds one unit (softassign). That is the limit of infinitely strong 1-flops, without their
stiffness. docs/how/position.md has the equations.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnopt.errors import InputError, positive_number, whole_number
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.position import TourWeights
from nnopt.runtime import costs
from nnopt.runtime.arrays import Singles
from nnopt.runtime.budget import Budget
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run
from nnopt.solvers.permutation.checks import position_weights
from nnopt.solvers.permutation.fields import Landscape, landscape_of

_SINKHORN_ROUNDS = 20  # In one step, at most.
_SINKHORN_TOLERANCE = 0.01  # How near to 1 every sum must come.
_FREEZING = 0.1  # The last share of an anneal, in which self-coupling rises and noise fades.
_FINAL_RISE = 20.0  # The factor by which it rises. It grows after an anneal that did not settle.
_CLOSING_STEPS = 10  # Extra steps in which an anneal that the clock has hurried may still decide.
_NOISE_OFFSETS = 4096  # At which a row may read the table of noise, which is cheaper than drawing.
_WARM_START = 0.6  # The share of an anneal that a warm start skips.


@dataclass(frozen=True)
class PositionTank:
    """Settings of `hopfield-tank` for tours and QAP. For tours, the tuner fills in each None.

    Args:
        hot: the first temperature, over the one at which the net starts to decide.
        cold: the last temperature. Its unit, as of the next two, is the cities' spacing.
        self_coupling: a neuron's weight to itself, which pushes it to 0 or 1.
        penalty: the cost of one city at two neighbouring steps.
        reach: over what share of the steps that a city is spread across it inhibits others.
        noise: the deviation of each neuron's random input, over the temperature.
        steps: of Euler's method in one anneal.
        anneals: how many are run, before `effort`, if there is no time limit.

    Raises:
        InputError: a setting is out of range.
    """

    hot: float | None = None
    cold: float | None = None
    self_coupling: float | None = None
    penalty: float | None = None
    reach: float | None = None
    noise: float = 0.2
    steps: int = 600
    anneals: int = 4

    def __post_init__(self) -> None:
        whole_number("steps", self.steps, 1)
        whole_number("anneals", self.anneals, 1)
        for name in ("hot", "cold", "self_coupling", "penalty", "reach", "noise"):
            value, most = getattr(self, name), 1 if name == "reach" else 1000
            if (value is None and name != "noise") or (value == 0 and name not in ("hot", "cold")):
                continue
            if not 1e-6 <= positive_number(name, value) <= most:
                raise InputError(f"{name} must be from 1e-6 to {most}, not {value}")


class _Neurons(NamedTuple):
    activations: Singles
    targets: Singles  # exp(field / T), before scaling.
    multipliers: Singles  # One for each item, carried from step to step.
    item_scales: Singles  # Sinkhorn's factors.
    place_scales: Singles
    item_sums: Singles
    spacing: Singles
    noise: Singles  # A table of normal numbers.
    random: RandomState


def anneals(
    net: HopfieldNet,
    run: Run,
    proposals: Iterable[PositionTank],
    start: Any = None,
    share: float = 1.0,
) -> Iterator[tuple[Singles, PositionTank]]:
    """Anneal with each of `proposals`, which hold no None, and yield the activations at the end.

    Anneals fill `share` of the time that is left, or without a time limit their number is
    `anneals` times `effort`. Only the first is from the state `start`.

    Raises:
        InputError: `net` holds more than these dynamics can honour.
    """
    weights = position_weights(net)
    is_tour = isinstance(weights, TourWeights)
    if is_tour and np.ptp(net.bias):
        raise InputError("the dynamics of a tour by position cannot honour unequal biases")
    step_cost = costs.softassign_step(weights.side, 0 if is_tour else len(weights.terms()))
    landscape, generator = landscape_of(net), run.generator()
    budget, rise = run.budget.share(share), _FINAL_RISE
    for number, settings in enumerate(proposals):
        wanted = settings.anneals * budget.effort
        count = math.inf if budget.timed else math.ceil(wanted)
        # Where `effort` asks for a fraction of an anneal, all of them are shortened alike.
        steps = settings.steps if budget.timed else math.ceil(settings.steps * wanted / count)
        neurons = _resting(landscape, generator, start)
        skipped = 0.0 if start is None else _WARM_START
        start = None
        pieces = _pieces(budget.share(most=steps * step_cost), run, step_cost, neurons.activations)
        for done in _cool(landscape, neurons, settings, pieces, skipped, rise):
            run.report(None, (number + done) / count or None, neurons.activations.T)
        yield neurons.activations.T, settings
        if not _decided(neurons.activations):  # Items that are alike need a stronger push apart.
            rise = min(rise * _FINAL_RISE, _FINAL_RISE**3)
        half_an_anneal = budget.spent / (number + 1) / 2
        if number + 1 >= count or budget.left <= half_an_anneal:
            return


def _resting(landscape: Landscape, generator: np.random.Generator, start: Any) -> _Neurons:
    side = len(landscape.spacing)
    activations = np.full((side, side), 1 / side, np.float32)
    if start is not None:
        activations[:] = np.reshape(start, (side, side)).T
    noise = generator.standard_normal(side + _NOISE_OFFSETS, np.float32)
    targets, by_line = np.empty_like(activations), np.zeros((4, side), np.float32)
    spacing, random = landscape.spacing.astype(np.float32), random_state(generator)
    return _Neurons._make([activations, targets, *by_line, spacing, noise, random])


def _cool(
    landscape: Landscape,
    neurons: _Neurons,
    settings: Any,
    pieces: Iterable[tuple[float, int]],
    skipped: float,
    rise: float,
) -> Iterator[float]:
    """Run one anneal, and yield the share that is done after each piece."""
    hot, before = max(settings.hot * landscape.critical, settings.cold), 0.0
    for share, count in pieces:
        for step in range(count):
            done = before + (share - before) * (step + 1) / count
            energies = landscape.costs(neurons.activations, settings.penalty, settings.reach)
            if before == step == 0:
                neurons.multipliers[:] = energies.min(axis=0)
            temperature = hot * (settings.cold / hot) ** (skipped + (1 - skipped) * done)
            frozen = max(1 - (1 - done) / _FREEZING, 0)
            self_coupling = settings.self_coupling * rise**frozen
            noise = settings.noise * (1 - frozen)
            scalars = map(float, (temperature, self_coupling, noise, landscape.time_step))
            _step(neurons, energies, *scalars)
        before = share
        yield share


def _pieces(
    budget: Budget, run: Run, step_cost: float, activations: Singles
) -> Iterator[tuple[float, int]]:
    """The budget's pieces and then, if the clock has hurried it, a few steps in which to decide."""
    yield from budget.pieces(step_cost)
    for _ in range(_CLOSING_STEPS if budget.timed else 0):
        if _decided(activations) or run.budget.left < 2 * step_cost:
            return
        yield 1.0, 1


def _decided(activations: Singles) -> bool:
    return bool(activations.max(axis=0).min() > 0.5)


@inline
def _exp(x: np.float32) -> np.float32:
    """Return about exp(x) for x <= 0, and at least 1e-10. Unlike exp, this vectorises."""
    y = max(np.float32(1) + x * np.float32(1 / 64), np.float32(0.7))
    for _ in range(6):
        y *= y
    return y


@kernel(fastmath=True)
def _step(
    net: _Neurons,
    energies: Singles,
    temperature: float,
    self_coupling: float,
    noise: float,
    time_step: float,
) -> None:
    """Move the activations by `time_step` towards the balanced exp(field / T).

    `energies` holds what each neuron would cost if it were on: its field, negated.
    """
    side = len(energies)
    gain, coupling = np.float32(1 / temperature), np.float32(self_coupling)
    deviation, rate = np.float32(noise), np.float32(time_step)
    for place in range(side):
        active, cost, target = net.activations[place], energies[place], net.targets[place]
        draws = net.noise[random_below(net.random, len(net.noise) - side) :]
        for i in range(side):
            field = net.multipliers[i] - cost[i] + coupling * net.spacing[i] * active[i]
            target[i] = gain * field + deviation * draws[i]
        highest = target[0]
        for i in range(side):
            highest = max(highest, target[i])
        for i in range(side):
            target[i] = _exp(target[i] - highest)

    _balance(net)
    for place in range(side):
        active, target, scale = net.activations[place], net.targets[place], net.place_scales[place]
        for i in range(side):
            active[i] += rate * (target[i] * scale * net.item_scales[i] - active[i])
    for i in range(side):
        net.multipliers[i] -= temperature * np.log(net.item_sums[i])


@inline
def _balance(net: _Neurons) -> None:
    """Sinkhorn's iteration: scale the places, then the items, to sums of 1."""
    side = len(net.targets)
    for i in range(side):
        net.item_sums[i] = 1
    for _ in range(_SINKHORN_ROUNDS):
        for i in range(side):
            net.item_scales[i], net.item_sums[i] = np.float32(1) / net.item_sums[i], 0
        for place in range(side):
            target, total = net.targets[place], np.float32(0)
            for i in range(side):
                total += target[i] * net.item_scales[i]
            scale = net.place_scales[place] = np.float32(1) / total
            for i in range(side):
                net.item_sums[i] += target[i] * scale
        worst = np.float32(0)
        for i in range(side):
            worst = max(worst, abs(net.item_sums[i] * net.item_scales[i] - np.float32(1)))
        if worst < _SINKHORN_TOLERANCE:
            return
