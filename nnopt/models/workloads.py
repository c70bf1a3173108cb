"""Small generated models that between them call every kernel for models."""

import numpy as np

from nnopt.jobs.workloads import SIZES, Solve, by_every_method, uniform
from nnopt.models.methods import KINDS
from nnopt.problems.model.problem import ConstraintModel


def _models(solve: Solve) -> None:
    for size in SIZES:
        model = ConstraintModel(size, maximize=uniform(size))
        model.limit(np.arange(1, size + 1), upper=size)
        by_every_method(solve, KINDS, model)
    solve(ConstraintModel.from_arrays([1], [[1]], upper=3, bounds=(0, None)))


WORKLOADS = (_models,)
