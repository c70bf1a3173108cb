"""The quadratic assignment problem, by position: a neuron for each facility at each location."""

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.position import check_items, encode_permutation
from nnopt.problems.qap import QAP


def encode_qap(problem: QAP, penalty: float = 1.0) -> HopfieldEncoding:
    check_items(problem.size, "facilities")
    return encode_permutation(problem.flow.astype(float), problem.distance.astype(float), penalty)
