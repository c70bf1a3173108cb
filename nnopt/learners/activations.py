"""What a unit does with its net input. Arrays here have a row per unit, a column per example."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from nnopt.learners.checks import Floats, one_of


class Activation:
    """An elementwise function of the net input `a`, with its derivative at `a`.

    For example `Activation(np.sin, np.cos)`. Both are called on whole arrays.
    """

    def __init__(
        self, function: Callable[[Floats], ArrayLike], derivative: Callable[[Floats], ArrayLike]
    ) -> None:
        self.function = function
        self.derivative = derivative

    def forward(self, net: Floats, value: Floats) -> None:
        """Write the units' outputs to `value`."""
        value[...] = self.function(net)

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        """Turn `delta` from a derivative by the outputs into one by the net inputs."""
        delta *= np.asarray(self.derivative(net))


class _BuiltIn(Activation):
    """Works in place, and takes its slope from the output, which is already at hand."""

    def __init__(self) -> None:
        pass


class Identity(_BuiltIn):
    def forward(self, net: Floats, value: Floats) -> None:
        value[...] = net

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        pass


class Logistic(_BuiltIn):
    def forward(self, net: Floats, value: Floats) -> None:
        with np.errstate(over="ignore"):  # 1 / inf is the right answer
            np.exp(-net, out=value)
        value += 1
        np.reciprocal(value, out=value)

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        delta *= value * (1 - value)


class Tanh(_BuiltIn):
    def forward(self, net: Floats, value: Floats) -> None:
        np.tanh(net, out=value)

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        delta *= 1 - value * value


class Relu(_BuiltIn):
    def forward(self, net: Floats, value: Floats) -> None:
        value.fill(0)  # NumPy vectorises the maximum of two arrays, but not that with a scalar
        np.maximum(net, value, out=value)

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        delta *= net > 0


class Step(_BuiltIn):
    """Fires on a net input above 0. It has no slope, so it suits only weights set by hand."""

    def forward(self, net: Floats, value: Floats) -> None:
        value[...] = net > 0

    def backward(self, net: Floats, value: Floats, delta: Floats) -> None:
        delta.fill(0)


class Softmax(_BuiltIn):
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
    if isinstance(activation, Activation):
        return activation
    return ACTIVATIONS[one_of("an activation that is no Activation", activation, ACTIVATIONS)]
