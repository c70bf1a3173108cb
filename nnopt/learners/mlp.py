"""The multi-layer perceptron: its weights, and what it computes with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from nnopt.errors import InputError, whole_number
from nnopt.learners.activations import Activation, as_activation
from nnopt.learners.backpropagation import Signals, check_loss
from nnopt.learners.checks import Floats, Seed, finite_matrix, float_matrix, floats

MAX_WEIGHTS = 500_000_000
_BLOCK_ROWS = 1024  # examples in one pass, so that a small net's signals stay in the cache


@dataclass(frozen=True)
class Trace:
    """One pass forward and back. Lists have an entry per layer, from the first hidden one on.

    `nets`, `values` and `deltas` have a row per example; a delta is the derivative of the error
    by a unit's net input. The error and its gradients are sums over the examples.
    """

    error: float
    nets: list[Floats]
    values: list[Floats]
    deltas: list[Floats]
    weight_gradients: list[Floats]
    bias_gradients: list[Floats]


class MLP:
    """A net of fully connected layers. With a single matrix of weights it is a perceptron.

    Args:
        weights: a matrix per layer; `weights[l][i, j]` leads from unit i to unit j of the next.
        biases: a vector per layer; zero by default.
        activation: that of the hidden layers, by name or as an `Activation`.
        output: the activation of the last layer.

    Raises:
        InputError: if the shapes do not fit together, or a number is not finite.
    """

    def __init__(
        self,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike] | None = None,
        activation: str | Activation = "relu",
        output: str | Activation = "identity",
    ) -> None:
        if not len(weights) or (biases is not None and len(biases) != len(weights)):
            raise InputError("a net needs a layer or more, each with weights and biases")
        layers: list[Floats] = []
        for i, values in enumerate(weights):
            matrix = finite_matrix(f"weights[{i}]", values)
            if layers and len(matrix) != layers[-1].shape[1]:
                raise InputError(
                    f"weights[{i}] needs a row for each of the {layers[-1].shape[1]} units "
                    f"before it, but has {len(matrix)}"
                )
            bias = np.zeros_like(matrix[0]) if biases is None else floats("a bias", biases[i])
            if bias.size != matrix.shape[1] or not np.isfinite(bias).all():
                raise InputError(f"biases[{i}] must be {matrix.shape[1]} finite numbers")
            layers.append(np.vstack([matrix, bias.ravel()]))
        self.sizes = (len(layers[0]) - 1, *(layer.shape[1] for layer in layers))
        #: All weights and biases as one vector, which is what an optimiser moves.
        self.parameters: Floats = np.concatenate([layer.ravel() for layer in layers])
        self.activations = [as_activation(activation)] * (len(layers) - 1) + [as_activation(output)]

    @classmethod
    def random(
        cls,
        sizes: Sequence[int],
        activation: str | Activation = "relu",
        output: str | Activation = "identity",
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> "MLP":
        """Return a net with random weights, by the rule of Glorot and Bengio (2010).

        Args:
            sizes: the units in each layer, inputs first.
            activation, output: as for `MLP`.
            seed: for the weights.
            dtype: float64, or float32, which trains faster.

        Raises:
            InputError: if a size is below 1, or there would be more than `MAX_WEIGHTS` weights.
        """
        shapes = list(pairwise(whole_number("a layer's size", size, 1) for size in sizes))
        if sum(sources * units for sources, units in shapes) > MAX_WEIGHTS:
            raise InputError(f"a net may have at most {MAX_WEIGHTS:,} weights")
        generator = np.random.default_rng(seed)
        weights, biases = [], []
        for sources, units in shapes:
            bound = np.sqrt(6 / (sources + units))
            layer = generator.uniform(-bound, bound, (sources + 1, units)).astype(dtype)
            weights.append(layer[:-1])
            biases.append(layer[-1])
        return cls(weights, biases, activation, output)

    @property
    def weights(self) -> list[Floats]:
        """Each layer's weights. Writing into these arrays changes the net."""
        return [layer[:-1] for layer in self.split(self.parameters)]

    @property
    def biases(self) -> list[Floats]:
        """Each layer's biases. Writing into these arrays changes the net."""
        return [layer[-1] for layer in self.split(self.parameters)]

    def split(self, vector: Floats) -> list[Floats]:
        """View a vector like `parameters` as a matrix per layer, with biases in the last row."""
        layers, start = [], 0
        for sources, units in pairwise(self.sizes):
            stop = start + (sources + 1) * units
            layers.append(vector[start:stop].reshape(sources + 1, units))
            start = stop
        return layers

    def predict(self, inputs: ArrayLike) -> Floats:
        """Return the outputs, shape (examples, outputs). float32 inputs are computed in float32.

        Raises:
            InputError: if `inputs` does not have the shape (examples, inputs).
        """
        inputs = float_matrix("inputs", inputs, self.sizes[0])
        outputs = np.empty((len(inputs), self.sizes[-1]), inputs.dtype)
        for rows, signals in self._forward_by_block(inputs):
            outputs[rows] = signals.values[-1].T
        return outputs

    def jacobian(self, inputs: ArrayLike) -> Floats:
        """Return the derivatives of the outputs by the inputs, shape (examples, outputs, inputs).

        Raises:
            InputError: if `inputs` does not have the shape (examples, inputs).
        """
        inputs = float_matrix("inputs", inputs, self.sizes[0])
        derivatives = np.empty((len(inputs), self.sizes[-1], self.sizes[0]), inputs.dtype)
        for rows, signals in self._forward_by_block(inputs):
            for output in range(self.sizes[-1]):
                derivatives[rows, output] = signals.input_derivatives(output)
        return derivatives

    def trace(self, inputs: ArrayLike, targets: ArrayLike, loss: str = "squared_error") -> Trace:
        """Backpropagate without changing a weight, and return all that was computed.

        Args:
            inputs, targets: a row of each for every example.
            loss: "squared_error" or "cross_entropy".

        Raises:
            InputError: if the examples or the loss do not fit the net.
        """
        inputs, targets = self.examples(inputs, targets, loss)
        signals = Signals(self.split(self.parameters), self.activations, len(inputs))
        gradients = self.split(np.empty_like(self.parameters))
        error = signals.backpropagate(inputs, targets, loss, gradients)
        return Trace(
            error,
            nets=[net.T for net in signals.nets],
            values=[value.T for value in signals.values],
            deltas=[delta.T for delta in signals.deltas],
            weight_gradients=[gradient[:-1] for gradient in gradients],
            bias_gradients=[gradient[-1] for gradient in gradients],
        )

    def examples(self, inputs: ArrayLike, targets: ArrayLike, loss: str) -> tuple[Floats, Floats]:
        """Check the examples and the loss against this net. Returns both arrays in its dtype."""
        check_loss(loss, self.activations[-1])
        inputs = finite_matrix("inputs", inputs, self.sizes[0])
        targets = floats("targets", targets)
        targets = targets[:, None] if targets.ndim == 1 else targets
        targets = finite_matrix("targets", targets, self.sizes[-1])
        if len(inputs) != len(targets):
            raise InputError(f"there are {len(inputs)} rows of inputs but {len(targets)} targets")
        dtype = self.parameters.dtype
        return np.ascontiguousarray(inputs, dtype), np.ascontiguousarray(targets, dtype)

    def _forward_by_block(self, inputs: Floats) -> Iterator[tuple[slice, Signals]]:
        layers = self.split(self.parameters.astype(inputs.dtype, copy=False))
        for start in range(0, len(inputs), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = inputs[rows]
            if start == 0 or len(block) < _BLOCK_ROWS:
                signals = Signals(layers, self.activations, len(block))
            signals.forward(block)
            yield rows, signals
