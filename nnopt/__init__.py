"""Combinatorial optimisation with Hopfield nets and self-organising maps."""

from nnopt.errors import InputError
from nnopt.evaluators.evaluation import Evaluation, evaluate
from nnopt.pipeline.result import Interrupted, Progress, Result, Stage
from nnopt.pipeline.solve import encode, solve

__all__ = [
    "Evaluation",
    "InputError",
    "Interrupted",
    "Progress",
    "Result",
    "Stage",
    "encode",
    "evaluate",
    "solve",
]
