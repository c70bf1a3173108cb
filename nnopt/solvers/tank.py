"""Continuous neurons: Hopfield and Tank's equation, and mean-field annealing.

Each neuron has a potential u and an activation v = logistic(u / T), and du/dt = field(v) - u.
At one temperature these are Hopfield and Tank's dynamics. Their fixed points solve the mean-field
equations, so lowering the temperature on the way is mean-field annealing.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.errors import InputError, positive_number, whole_number
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import finite_floats
from nnopt.runtime import costs
from nnopt.runtime.arrays import Floats
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.arrays import Arrays

_TIE_BREAK = 1e-3  # A fixed random bias that tells equal neurons apart, over the net's scale.
_SATURATED = 1e-3  # The net has decided once every activation is this near to 0 or 1.
_FEWEST_STEPS = 30
_MOST_STEPS = 1000
_OPERATIONS = 30  # On arrays, in a step and in each round of the multipliers.
_LONGEST_TIME_STEP = 0.5  # Of Euler's method, in the neurons' time constant.
_TIME_SHARE = 0.9  # The rest is for the descent that follows.


@dataclass(frozen=True)
class HopfieldTank:
    """Settings of the method `hopfield-tank`.

    Args:
        hot, cold: the first and the last temperature, as multiples of the one near which the
            net starts to decide. Make them equal for Hopfield and Tank's constant gain.
        steps: of Euler's method, before `effort`. By default up to 1,000, fewer on huge nets.
        self_coupling: a neuron's weight to itself, on the same scale. A positive one pushes
            activations to 0 and 1.
        arrays: an array library, such as the module `cupy`. By default NumPy.

    Raises:
        InputError: a setting is out of range, or `hot` is below `cold`.
    """

    hot: float = 1.0
    cold: float = 0.003
    steps: int | None = None
    self_coupling: float = 0.0
    arrays: Any = None

    def __post_init__(self) -> None:
        if positive_number("hot", self.hot) < positive_number("cold", self.cold):
            raise InputError(f"hot must be at least cold, but {self.hot} < {self.cold}")
        if self.steps is not None:
            whole_number("steps", self.steps, 1)
        finite_floats("self_coupling", self.self_coupling)


def relax(
    net: HopfieldNet, run: Run, settings: HopfieldTank, start: Any = None
) -> tuple[Floats, StopReason]:
    """Return the final activations, from 0 to 1, and why the dynamics ended."""
    arrays = Arrays(settings.arrays)
    arrays.warm_up(_rehearse)
    return _integrate(net, run, settings, start, arrays)


def _rehearse(arrays: Arrays) -> None:
    """Run a small net, without groups and with them."""
    size = 300
    for groups in None, Groups(np.eye(2).repeat(size // 2, axis=1), 1, 1, 1.0):
        net = HopfieldNet(1 - np.eye(size), np.ones(size), groups)
        _integrate(net, Run(seed=0), HopfieldTank(steps=3), None, arrays)


def _integrate(
    net: HopfieldNet, run: Run, settings: HopfieldTank, start: Any, arrays: Arrays
) -> tuple[Floats, StopReason]:
    generator, set_up = run.generator(), run.budget.share()
    xp, resting = arrays.xp, net.resting_activity()
    scale = _deciding_temperature(net, resting, generator)
    bias = xp.asarray(net.bias + _TIE_BREAK * scale * generator.standard_normal(net.size))
    free, held = xp.asarray(np.isin(np.arange(net.size), net.free)), xp.asarray(resting)
    multipliers, product = _Multipliers(net.groups, arrays), arrays.multiplier(net.weights)

    def activate(potential: Any, temperature: float) -> Any:
        return xp.where(free, 0.5 + 0.5 * xp.tanh(potential / (2 * temperature)), held)

    activation = held if start is None else xp.asarray(net.as_state(start).astype(float))
    potential = product(activation) + bias
    time_step = longest = xp.asarray(_LONGEST_TIME_STEP)
    last_drift = xp.zeros_like(potential)
    step_cost = costs.tank_step(net.size, net.weights.stored, net.groups.members.nnz)
    step_cost = arrays.step_cost(step_cost, _OPERATIONS * (1 + multipliers.rounds))
    steps = settings.steps or np.clip(costs.USUAL_HOPFIELD / step_cost, _FEWEST_STEPS, _MOST_STEPS)
    # On a huge net, the descent that follows takes about as long as the set-up did.
    keep = max((1 - _TIME_SHARE) * run.budget.left, set_up.spent)
    budget = run.budget.share(keep=keep, most=np.ceil(steps * run.budget.effort) * step_cost)
    for share, count in budget.pieces(step_cost):
        temperature = float(scale * settings.hot * (settings.cold / settings.hot) ** share)
        for _ in range(count):
            for _ in range(multipliers.rounds):
                multipliers.adapt(activate(potential + multipliers.field, temperature), temperature)
            activation = activate(potential + multipliers.field, temperature)
            self_field = float(settings.self_coupling * scale) * (activation - 0.5)
            drift = product(activation) + bias + self_field - potential
            # A drift that turns back has overshot: the equation is stiff there.
            overshot = xp.sum((drift / scale) * last_drift) < 0
            time_step = xp.where(overshot, time_step / 2, xp.minimum(1.1 * time_step, longest))
            potential, last_drift = potential + time_step * drift, drift / scale
        arrays.wait()
        run.report(None, share, arrays.to_numpy(activation) if run.watched else None)
        unrest = xp.maximum(xp.minimum(activation, 1 - activation), xp.abs(last_drift))
        if float(xp.max(unrest)) < _SATURATED and not len(net.groups):
            return arrays.to_numpy(activation), "stable"
    return arrays.to_numpy(activation), budget.ending


def _deciding_temperature(net: HopfieldNet, resting: Floats, generator: Any) -> float:
    """Estimate the temperature at which the neurons leave their resting activity.

    Either the weights make it unstable, at a point that Wigner's semicircle law gives, or the
    biases outweigh the heat.
    """

    def root_mean_square(values: Floats) -> float:
        unit = np.abs(values).max() or 1.0
        return unit * np.sqrt(np.mean((values / unit) ** 2))

    response = resting * (1 - resting)
    coupling = root_mean_square(net.weights.product(generator.standard_normal(net.size) * response))
    return (
        float(2 * coupling + root_mean_square(net.weights.product(resting) + net.bias) / 4) or 1.0
    )


class _Multipliers:
    """The groups' part of the field: a multiplier for each, moved until its sum is within limits.

    This is the limit of infinite strength, without the stiffness that large weights would bring.
    """

    def __init__(self, groups: Groups, arrays: Arrays) -> None:
        xp, self._arrays = arrays.xp, arrays
        members = groups.members
        self.rounds = 2 if members.nnz else 0
        self.field: Any = 0.0
        if not self.rounds:
            return
        overlap = members.astype(bool).sum(axis=0)
        self._sum, self._spread = arrays.multiplier(members), arrays.multiplier(members.T.tocsr())
        self._response = arrays.multiplier((members.power(2) * overlap).tocsr())
        self._limits = xp.asarray(groups.lower), xp.asarray(groups.upper)
        self._limited = [xp.isfinite(limit) for limit in self._limits]
        largest = abs(members).max(axis=1).toarray().ravel()
        self._stride = xp.asarray(2 / np.where(largest > 0, largest, 1))
        self._values = xp.zeros_like(self._stride)

    def adapt(self, activation: Any, temperature: float) -> None:
        """Take a damped Newton step. A lower limit only ever pushes up, and an upper one down."""
        xp, clip, sums = self._arrays.xp, self._arrays.clip, self._sum(activation)
        response = self._response(activation * (1 - activation) + 1e-12) + 1e-100
        up, down = (
            self._values
            + temperature * clip((limit - sums) / response, -self._stride, self._stride)
            for limit in self._limits
        )
        lower, upper = self._limited
        self._values = xp.where(lower & (up > 0), up, xp.where(upper & (down < 0), down, 0 * up))
        self.field = self._spread(self._values)
