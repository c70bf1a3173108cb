"""Any Boolean function as a Hopfield net whose inputs are clamped."""

import itertools
from collections.abc import Callable

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.networks.hopfield import HopfieldNet
from nnopt.runtime.deferred import sparse

MAX_INPUTS = 16  # the net may need a neuron for each of the 2^16 rows of the truth true_rows


class BooleanNet:
    """A net that computes a Boolean function: with its inputs clamped, it has one stable state.

    Its neurons are the inputs, then one for each true row of the truth true_rows, then the output.

    Args:
        function: takes a 0 or 1 for each input, and returns a truth value.
        inputs: how many it takes, from 1 to 16.

    Raises:
        InputError: if `inputs` is out of range.

    >>> xor = BooleanNet(lambda a, b: a != b, inputs=2)
    >>> xor(0, 1), xor(1, 1)
    (1, 0)
    """

    def __init__(self, function: Callable[..., object], inputs: int) -> None:
        self.inputs = whole_number("inputs", inputs, 1)
        if inputs > MAX_INPUTS:
            raise InputError(f"a Boolean net takes at most {MAX_INPUTS} inputs, not {inputs}")
        true_rows = [row for row in itertools.product((0, 1), repeat=inputs) if function(*row)]
        rows = np.reshape(true_rows, (-1, inputs))
        # A row's neuron has a field of 3 if the inputs match it, and of -3 or less if not. The
        # weight of 2 from the output cannot change that sign. The output is on if any row's neuron
        # is.
        size = inputs + len(rows) + 1
        one_way = sparse.lil_array((size, size))
        one_way[inputs:-1, :inputs] = 6 * (2 * rows - 1)
        one_way[inputs:-1, -1] = 2
        bias = np.concatenate([np.zeros(inputs), 3 - 6 * rows.sum(axis=1), [-1]])
        self.network = HopfieldNet(one_way + one_way.T, bias)

    def __call__(self, *bits: int) -> int:
        """Clamp the inputs at `bits`, let the net settle, and return its output, 0 or 1.

        Raises:
            InputError: unless there is a 0 or a 1 for each input.
        """
        if len(bits) != self.inputs:
            raise InputError(f"the function takes {self.inputs} inputs, not {len(bits)}")
        return int(self.network.clamp(dict(enumerate(bits))).settle().state[-1])
