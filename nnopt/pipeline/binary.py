"""How a problem from outside the package gets its methods."""

from nnopt.jobs.hopfield import Encoder, hopfield_methods
from nnopt.jobs.method import Kind
from nnopt.pipeline.methods import KINDS
from nnopt.problems.base import Problem


def register_hopfield(problem_type: type[Problem], encoder: Encoder) -> None:
    """Offer `auto`, `hopfield`, `hopfield-tank` and `hopfield-discrete` for a kind of problem.

    Args:
        problem_type: the class. Its subclasses get the same methods.
        encoder: takes such a problem, and returns its `HopfieldEncoding`.
    """
    KINDS[problem_type] = Kind(problem_type, hopfield_methods(encoder))
