"""The multi-flop: one group and no stored weights."""

import numpy as np

from nnopt.encoders.constrained import encode_model
from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.problems.constrained import ConstraintModel
from nnopt.problems.multiflop import MultiFlop


def encode_multiflop(problem: MultiFlop) -> HopfieldEncoding:
    """Weight -2 between any two neurons and bias 2k - 1, so that (sum x - k)^2 = E + k^2."""
    model = ConstraintModel(problem.n)
    model.exactly(problem.k, of=np.arange(problem.n))
    return encode_model(model)
