"""Any Boolean function as a Hopfield net whose inputs are clamped."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy import sparse

from nnopt.errors import InputError, whole_number
from nnopt.networks.hopfield import HopfieldNet

MAX_INPUTS = 16


class BooleanNet:
    """The inputs come first and the output last, with a neuron for each true row between them.

    With the inputs clamped, the net has one stable state, whatever it starts from.

    >>> xor = BooleanNet(lambda a, b: a != b, inputs=2)
    >>> xor(0, 1), xor(1, 1)
    (1, 0)
    """

    def __init__(self, function: Callable[..., object], inputs: int) -> None:
        self.inputs = whole_number("inputs", inputs, 1)
        if inputs > MAX_INPUTS:
            raise InputError(f"a Boolean net takes at most {MAX_INPUTS} inputs, not {inputs}")
        table = [row for row in itertools.product((0, 1), repeat=inputs) if function(*row)]
        rows = np.reshape(table, (-1, inputs))
        # A row's neuron gets 3 from matching inputs and -3 or less from any others, which the
        # output's 2 cannot overrule. The output follows if any row's neuron is on.
        size = inputs + len(rows) + 1
        one_way = sparse.lil_array((size, size))
        one_way[inputs:-1, :inputs] = 6 * (2 * rows - 1)
        one_way[inputs:-1, -1] = 2
        bias = np.concatenate([np.zeros(inputs), 3 - 6 * rows.sum(axis=1), [-1]])
        self.network = HopfieldNet(one_way + one_way.T, bias)

    def __call__(self, *bits: int) -> int:
        if len(bits) != self.inputs:
            raise InputError(f"the function takes {self.inputs} inputs, not {len(bits)}")
        return int(self.network.clamp(dict(enumerate(bits))).settle().state[-1])
