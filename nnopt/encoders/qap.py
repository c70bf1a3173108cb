"""The quadratic assignment problem, by position: a neuron for each facility at each location."""

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.narrowing import narrowed, widened
from nnopt.encoders.position import encode_permutation
from nnopt.problems.qap import QAP


def encode_qap(problem: QAP, penalty: float = 1.0) -> HopfieldEncoding:
    """Return the position net. `penalty` scales the strength of its 1-flops."""
    flow, distance, narrowing = problem.flow.astype(float), problem.distance.astype(float), None
    for matrix, other in (flow, distance), (distance, flow):
        whole = np.array_equal(other, np.rint(other))
        if whole and (narrowing := narrowed(matrix, np.abs(other).sum())):
            matrix[:] = narrowing.values
            break
    return widened(encode_permutation(flow, distance, penalty), narrowing)
