"""dimod's models as problems."""

from typing import Any

import dimod
import numpy as np

from nnopt.errors import InputError
from nnopt.problems.base import Problem, Solution
from nnopt.problems.binary import variable_labels
from nnopt.problems.coefficients import as_numbers, from_entries
from nnopt.problems.ising import Ising
from nnopt.problems.model.bounds import read_bounds, with_implied_bounds
from nnopt.problems.model.objective import Quadratic
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.model.terms import Product
from nnopt.problems.qubo import QUBO
from nnopt.runtime.deferred import sparse

# dimod lets a constraint be missed by the first, plus the second times its right-hand side.
ABSOLUTE_TOLERANCE = 1e-8
RELATIVE_TOLERANCE = 1e-6


class CQMModel(ConstraintModel):
    """A CQM. A solution holds each spin as 0 or 1, and `labeled` shows it as -1 or 1.

    Attributes:
        spins: The positions of the spins.
    """

    spins: Solution

    def labeled(self, solution: Solution) -> Any:
        """Return a solution as dimod takes it."""
        return super().labeled(self.samples(solution))

    def samples(self, solutions: Solution) -> Solution:
        """Return a solution, or rows of them, with dimod's values."""
        samples = solutions.copy()
        samples[..., self.spins] = 2 * solutions[..., self.spins] - 1
        return samples

    def _value_of_each(self, answer: Any, plural: str) -> Solution:
        values = super()._value_of_each(answer, plural)
        values[self.spins[values[self.spins] == -1]] = 0
        return values


def to_problem(model: Any) -> Problem:
    """Convert a BQM to a `QUBO` or an `Ising` model, and a CQM to a `ConstraintModel`.

    Raises:
        InputError: The model is of another kind, or is a CQM with a real variable, or with an
            integer that cannot be bounded.
    """
    if isinstance(model, dimod.BinaryQuadraticModel):
        return from_bqm(model)
    if isinstance(model, dimod.ConstrainedQuadraticModel):
        return from_cqm(model)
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


def from_cqm(cqm: dimod.ConstrainedQuadraticModel) -> CQMModel:
    """Return a CQM with the same labels, energies and feasible samples."""
    names = variable_labels(cqm.variables)
    kinds = {name: cqm.vartype(name) for name in names.names}
    for name, kind in kinds.items():
        if kind is dimod.REAL:
            raise InputError(f"variable {name!r} is continuous, and only whole numbers are solved")
    spins = [name for name, kind in kinds.items() if kind is dimod.SPIN]
    integers = [name for name, kind in kinds.items() if kind is dimod.INTEGER]
    bounds = {name: (cqm.lower_bound(name), cqm.upper_bound(name)) for name in integers}
    is_spin = set(spins)
    linear, pairs, offset = _expanded(cqm.objective, is_spin)
    ends = names.positions(name for pair in pairs for name in pair)
    q = sparse.csr_array((list(pairs.values()), (ends[::2], ends[1::2])), (len(names),) * 2, float)
    objective = Quadratic(np.array([linear.get(name, 0.0) for name in kinds]), q)

    def build(within: Any) -> CQMModel:
        model = CQMModel(names.names, minimize=objective, offset=offset, bounds=within)
        model.spins = names.positions(spins)
        for label, constraint in cqm.constraints.items():
            side, sense = constraint.lhs, constraint.sense.value
            weights, products, constant = _expanded(side, is_spin)
            model.limit(
                weights | {Product(pair): weight for pair, weight in products.items()},
                lower=None if sense == "<=" else constraint.rhs - constant,
                upper=None if sense == ">=" else constraint.rhs - constant,
                name=str(label),
                penalty=side.weight() if side.is_soft() else None,
                squared=side.is_soft() and side.penalty() == "quadratic",
                tolerance=ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * abs(constraint.rhs),
            )
        return model

    return with_implied_bounds(build, *read_bounds(bounds, names))


def _expanded(expression: Any, spins: set[Any]) -> tuple[dict[Any, float], dict[Any, float], float]:
    """Return an expression's linear terms, pairs and constant, with 2x - 1 for each spin."""
    linear = dict(expression.iter_linear())
    pairs = {(u, v): bias for u, v, bias in expression.iter_quadratic()}
    constant = float(expression.offset)
    for spin in [name for name in linear if name in spins]:
        constant -= linear[spin]
        linear[spin] *= 2
    for (u, v), bias in pairs.items() if spins else ():
        u_spin, v_spin = u in spins, v in spins
        pairs[u, v] = bias * (1 + u_spin) * (1 + v_spin)
        linear[u] -= bias * (1 + u_spin) * v_spin
        linear[v] -= bias * (1 + v_spin) * u_spin
        constant += bias * u_spin * v_spin
    return linear, pairs, constant
