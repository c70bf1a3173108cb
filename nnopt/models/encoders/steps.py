"""A constraint model as a `StepNet`, with a neuron for each variable and a group for each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.encoders.constrained import encode_model
from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.errors import InputError
from nnopt.models.network.net import StepNet
from nnopt.networks.groups import Groups
from nnopt.networks.weights import finite_floats
from nnopt.problems.base import Solution
from nnopt.problems.model.problem import ConstraintModel


@dataclass(frozen=True, eq=False)
class StepEncoding:
    """A net whose levels are the model's values. The objective is `offset + scale * cost`."""

    network: StepNet
    offset: float
    scale: float

    def decode(self, state: Any) -> Solution:
        """Return the solution nearest to a state.

        Raises:
            InputError: unless the state has one finite number for each neuron.
        """
        net, levels = self.network, finite_floats("a state", state)
        if levels.shape != (net.size,):
            raise InputError(f"a state must hold {net.size} values, not shape {levels.shape}")
        return np.rint(levels).clip(net.low, net.high).astype(np.int64)

    def objective_of(self, cost: float) -> float:
        """Return the objective of a feasible state of this cost."""
        return self.offset + self.scale * cost


def encode_any_model(model: ConstraintModel) -> HopfieldEncoding | StepEncoding:
    """Return a `HopfieldNet` if the model is plain enough for one, and else a `StepNet`."""
    if model.is_plain:
        return encode_model(model)
    terms, sense = model.terms(), -1.0 if model.maximize else 1.0
    groups = Groups(terms.rows, terms.lower, terms.upper, tolerance=terms.tolerance)
    bias, charges = -sense * terms.cost, (terms.penalty, terms.squared)
    net = StepNet(model.low, model.high, bias, terms.factors, groups, *charges)
    return StepEncoding(net, terms.offset, sense)
