"""Activation functions. Arrays here have a row per unit and a column per example."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from nnopt.learners.checks import Floats, one_of


class Activation:
    """A custom elementwise activation, for example `Activation(np.sin, np.cos)`.

    Args:
        function: maps an array of net inputs to the units' outputs.
        derivative: maps the same array to the slopes of `function`.
    """

    def __init__(
        self, function: Callable[[Floats], ArrayLike], derivative: Callable[[Floats], ArrayLike]
    ) -> None:
        self.function = function
        self.derivative = derivative

    def forward(self, net: Floats, value: Floats) -> None:
        """Write the units' outputs for the net inputs `net` to `value`."""
        value[...] = self.function(net)

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        """Apply the chain rule in place: `delta` enters as the error's derivative by the outputs,
        and leaves as its derivative by the net inputs."""
        delta *= np.asarray(self.derivative(net))


class _BuiltIn(Activation):
    """An activation that works in place, and computes its slope from the stored output."""

    def __init__(self) -> None:
        pass


class Identity(_BuiltIn):
    """f(a) = a."""

    def forward(self, net: Floats, value: Floats) -> None:
        value[...] = net

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        pass


class Logistic(_BuiltIn):
    """f(a) = 1 / (1 + exp(-a))."""

    def forward(self, net: Floats, value: Floats) -> None:
        with np.errstate(over="ignore"):  # An overflow gives 1 / inf = 0, which is right.
            np.exp(-net, out=value)
        value += 1
        np.reciprocal(value, out=value)

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        delta *= value * (1 - value)


class Tanh(_BuiltIn):
    """f(a) = tanh(a)."""

    def forward(self, net: Floats, value: Floats) -> None:
        np.tanh(net, out=value)

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        delta *= 1 - value * value


class Relu(_BuiltIn):
    """f(a) = max(a, 0)."""

    def forward(self, net: Floats, value: Floats) -> None:
        value.fill(0)  # NumPy vectorises the maximum of two arrays, but not that with a scalar
        np.maximum(net, value, out=value)

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        delta *= net > 0


class Step(_BuiltIn):
    """1 for a net input above 0, else 0. Its slope is 0, so it suits only weights set by hand."""

    def forward(self, net: Floats, value: Floats) -> None:
        value[...] = net > 0

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        delta.fill(0)


class Softmax(_BuiltIn):
    """exp(a), normalised so that each example's outputs sum to 1."""

    def forward(self, net: Floats, value: Floats) -> None:
        np.subtract(net, net.max(axis=0), out=value)
        np.exp(value, out=value)
        value /= value.sum(axis=0)

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        delta -= (delta * value).sum(axis=0)
        delta *= value


ACTIVATIONS: dict[str, Activation] = {
    kind.__name__.lower(): kind() for kind in (Identity, Logistic, Tanh, Relu, Step, Softmax)
}


def as_activation(activation: str | Activation) -> Activation:
    """Return an `Activation` unchanged, or the built-in one of this name."""
    if isinstance(activation, Activation):
        return activation
    return ACTIVATIONS[one_of("the name of an activation", activation, ACTIVATIONS)]
