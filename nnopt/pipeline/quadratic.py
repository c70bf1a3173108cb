"""The methods for QUBO, Ising, max-cut and the multi-flop, which need no code but an encoder."""

import numpy as np

from nnopt.encoders.multiflop import encode_multiflop
from nnopt.encoders.quadratic import encode_ising, encode_maxcut, encode_qubo
from nnopt.jobs.exact import MOST_BITS, Enumeration, bit_terms, tiny_proofs
from nnopt.jobs.hopfield import Encoder, hopfield_method, hopfield_methods
from nnopt.jobs.method import Kind
from nnopt.problems.base import Problem, Solution
from nnopt.problems.coefficients import without_diagonal
from nnopt.problems.ising import Ising
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.multiflop import MultiFlop
from nnopt.problems.qubo import QUBO
from nnopt.solvers.bifurcation import Bifurcation, bifurcate
from nnopt.solvers.exact.bits import best_bits

_ON_AND_OFF = np.array([[0, 0], [1, 0]])
_SPINS = np.array([[1, -1], [-1, 1]])
_OWN_SPIN = np.array([[-1, 0], [0, 1]])


def _best_qubo(problem: QUBO) -> tuple[Solution, bool]:
    terms = bit_terms(problem.q)
    return best_bits(-terms if problem.maximize else terms, None)


def _best_cut(problem: MaxCut) -> tuple[Solution, bool]:
    return best_bits(-bit_terms(problem.adjacency, _ON_AND_OFF), None)


def _best_spins(problem: Ising) -> tuple[Solution, bool]:
    fields = bit_terms(np.eye(problem.size, dtype=np.int64) * problem.h, _OWN_SPIN)
    terms = bit_terms(without_diagonal(problem.j), _SPINS) + fields
    bits, feasible = best_bits(-terms if problem.maximize else terms, None)
    return 2 * bits - 1, feasible


def _best_flop(problem: MultiFlop) -> tuple[Solution, bool]:
    return best_bits(bit_terms(1 - 2 * problem.k * np.eye(problem.size, dtype=np.int64)), None)


def _unconstrained(problem: type[Problem], encoder: Encoder, best_of: Enumeration) -> Kind:
    bifurcation = hopfield_method("hopfield-bifurcation", encoder, bifurcate, Bifurcation)
    methods = [*hopfield_methods(encoder), bifurcation]
    return Kind(problem, methods, tiny_proofs(problem, MOST_BITS, best_of))


KINDS = (
    _unconstrained(QUBO, encode_qubo, _best_qubo),
    _unconstrained(Ising, encode_ising, _best_spins),
    _unconstrained(MaxCut, encode_maxcut, _best_cut),
    Kind(
        MultiFlop,
        hopfield_methods(encode_multiflop),
        tiny_proofs(MultiFlop, MOST_BITS, _best_flop, any_is_best=True),
    ),
)
