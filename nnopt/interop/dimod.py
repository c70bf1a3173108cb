"""dimod's models as problems."""

import math
from typing import Any

import dimod

from nnopt.errors import InputError
from nnopt.problems.base import Problem
from nnopt.problems.coefficients import as_numbers, from_entries
from nnopt.problems.constrained import ConstraintModel
from nnopt.problems.ising import Ising
from nnopt.problems.qubo import QUBO


def to_problem(model: Any) -> Problem:
    """Convert a BQM to a `QUBO` or an `Ising` model, and a CQM to a `ConstraintModel`.

    Raises:
        InputError: The model is of another kind, or is a CQM with a variable that is not binary
            or a constraint that is soft or not linear.
    """
    if isinstance(model, dimod.BinaryQuadraticModel):
        return from_bqm(model)
    if isinstance(model, dimod.ConstrainedQuadraticModel):
        return _from_cqm(model)
    raise InputError(f"of dimod's models, a BQM or a CQM can be solved, not {type(model).__name__}")


def from_bqm(bqm: dimod.BinaryQuadraticModel) -> QUBO | Ising:
    """Return a BQM with the same energies and labels: `Ising` for spins, `QUBO` for bits."""
    labels = list(bqm.variables)
    linear, (rows, columns, values), *_ = bqm.to_numpy_vectors(labels)
    size, offset = len(labels), float(bqm.offset)
    pairs = from_entries(size, rows, columns, as_numbers("the model's biases", values))
    if bqm.vartype is dimod.SPIN:
        return Ising(linear, pairs, offset, labels=labels)
    diagonal = from_entries(
        size, range(size), range(size), as_numbers("the model's biases", linear)
    )
    return QUBO(pairs + diagonal, offset, labels=labels)


def _from_cqm(cqm: dimod.ConstrainedQuadraticModel) -> ConstraintModel:
    for variable in cqm.variables:
        if (kind := cqm.vartype(variable)) is not dimod.BINARY:
            raise InputError(f"a CQM's variables must be binary, but {variable!r} is {kind.name}")
    # Every variable is listed first, so that the objective has the order of the CQM.
    goal = dimod.BinaryQuadraticModel(dict.fromkeys(cqm.variables, 0), {}, 0, dimod.BINARY)
    goal.add_linear_from(cqm.objective.iter_linear())
    goal.add_quadratic_from(cqm.objective.iter_quadratic())
    q = from_bqm(goal).q  # type: ignore[union-attr]
    model = ConstraintModel(cqm.variables, minimize=q, offset=cqm.objective.offset)
    for label, constraint in cqm.constraints.items():
        side = constraint.lhs
        if not side.is_linear() or side.is_soft():
            raise InputError(f"a CQM's constraints must be linear and hard, but {label!r} is not")
        bound, sense = float(constraint.rhs - side.offset), constraint.sense.value
        model.limit(
            dict(side.iter_linear()),
            lower=-math.inf if sense == "<=" else bound,
            upper=math.inf if sense == ">=" else bound,
            name=str(label),
        )
    return model
