"""Making a model smaller before it is searched."""

from dataclasses import replace

import numpy as np

from nnopt.models.network.net import StepNet
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.model.propagation import tighten
from nnopt.problems.model.terms import term_bounds


def narrowed(model: ConstraintModel, net: StepNet) -> StepNet | None:
    """Return the net within the bounds that the constraints imply, or None if those conflict."""
    terms = model.terms()
    bounds = term_bounds(terms.factors, model.low, model.high)
    low, high, broken = tighten(terms.rows, *terms.hard_limits(), *bounds)
    if broken >= 0:
        return None
    low, high = np.clip([low[: net.size], high[: net.size]], net.low, net.high).astype(np.int64)
    return replace(net, low=low, high=high)
