"""The multi-flop: one group and no stored weights."""

import numpy as np

from nnopt.encoders.constrained import encode_model
from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.multiflop import MultiFlop


def encode_multiflop(problem: MultiFlop) -> HopfieldEncoding:
    """Return the net with weight -2 between any two neurons and bias 2k - 1.

    Its energy is (sum x - k)^2 - k^2, which is least where exactly k neurons are on.
    """
    model = ConstraintModel(problem.n)
    model.exactly(problem.k, of=np.arange(problem.n))
    return encode_model(model)
