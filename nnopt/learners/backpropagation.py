"""Backpropagation (Rumelhart, Hinton and Williams, 1986) over a batch of examples."""

from collections.abc import Sequence

import numpy as np

from nnopt.errors import InputError
from nnopt.learners.activations import Activation, Logistic, Softmax
from nnopt.learners.checks import Floats, one_of

LOSSES = ("squared_error", "cross_entropy")


def check_loss(loss: str, output: Activation) -> None:
    """Raise InputError if the loss is unknown, or does not suit the output activation."""
    one_of("loss", loss, LOSSES)
    if loss == "cross_entropy" and not isinstance(output, Logistic | Softmax):
        raise InputError("cross_entropy needs a logistic or softmax output")


class Signals:
    """Every unit's net input, value and delta for `count` examples, in reusable arrays.

    The arrays have a row per unit, so that NumPy's inner loops run along the batch however
    narrow a layer is. Each layer ends in a constant-1 unit, whose weights are the biases.
    """

    def __init__(
        self, layers: Sequence[Floats], activations: Sequence[Activation], count: int
    ) -> None:
        dtype = layers[0].dtype
        self.layers = layers
        self.activations = activations
        self.nets = [np.empty((layer.shape[1], count), dtype) for layer in layers]
        self.deltas = [np.empty_like(net) for net in self.nets]
        # The inputs arrive a row per example, and BLAS transposes them faster than a copy does.
        self._sources = [np.ones((count, len(layers[0])), dtype).T]
        self._sources += [np.ones((len(net) + 1, count), dtype) for net in self.nets]
        self._inputs, *self.values = (source[:-1] for source in self._sources)

    def forward(self, inputs: Floats) -> Floats:
        """Propagate `inputs`, which have a row per example. Returns a row of outputs for each."""
        self._inputs[...] = inputs.T
        for i, layer in enumerate(self.layers):
            np.dot(layer.T, self._sources[i], out=self.nets[i])
            self.activations[i].forward(self.nets[i], self.values[i])
        return self.values[-1].T

    def compare(self, targets: Floats, loss: str) -> float:
        """After `forward`, set the output deltas. Returns the error, summed over the examples."""
        net, output, delta = self.nets[-1], self.values[-1], self.deltas[-1]
        wanted = np.ascontiguousarray(targets.T)
        np.subtract(output, wanted, out=delta)
        if loss == "squared_error":
            error = float(np.vdot(delta, delta)) / 2
            self.activations[-1].backward(net, output, delta)
            return error
        # With cross-entropy the output's slope cancels, so the delta is just output minus target.
        if isinstance(self.activations[-1], Logistic):
            softplus = np.maximum(net, 0) + np.log1p(np.exp(-np.abs(net)))
            return float((softplus - wanted * net).sum())
        return -float(np.vdot(wanted, np.log(output + np.finfo(output.dtype).tiny)))

    def backward(self) -> None:
        """Compute each hidden delta: its slope times the weighted sum of the next layer's."""
        for i in reversed(range(len(self.layers) - 1)):
            np.dot(self.layers[i + 1][:-1], self.deltas[i + 1], out=self.deltas[i])
            self.activations[i].backward(self.nets[i], self.values[i], self.deltas[i])

    def backpropagate(
        self, inputs: Floats, targets: Floats, loss: str, gradients: Sequence[Floats]
    ) -> float:
        """Write each layer's gradient to `gradients`. Returns the error, summed over examples."""
        self.forward(inputs)
        error = self.compare(targets, loss)
        self.backward()
        for i, gradient in enumerate(gradients):
            np.dot(self._sources[i], self.deltas[i].T, out=gradient)
        return error

    def input_derivatives(self, output: int) -> Floats:
        """After `forward`, return one output's derivatives by the inputs, a row per example."""
        self.deltas[-1].fill(0)
        self.deltas[-1][output] = 1
        self.activations[-1].backward(self.nets[-1], self.values[-1], self.deltas[-1])
        self.backward()
        return (self.layers[0][:-1] @ self.deltas[0]).T
