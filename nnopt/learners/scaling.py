"""Training on standardised data, with the scaling folded into the net's outer layers."""

from dataclasses import dataclass

import numpy as np

from nnopt.learners.checks import Floats
from nnopt.learners.mlp import MLP

# Columns are taken to share a unit, as pixels do, if there are many and most have a like spread.
_SHARED_UNIT_MIN_COLUMNS = 32
_SHARED_UNIT_MIN_SHARE = 0.8  # of the columns
_ALIKE_WITHIN = 1.5  # times the median spread, either way
_OTHER_UNIT_ABOVE = 10  # times the median spread: such a column is scaled by its own
_MAX_RANGE = 10  # spreads between a column's least and greatest value


@dataclass(frozen=True)
class Scaling:
    """Standard values are `(value - centre) / spread`.

    The targets share one spread, so that their errors keep their proportions. They may only be
    scaled where the net's output is the identity.
    """

    input_centre: Floats
    input_spread: Floats
    target_centre: Floats | float = 0.0
    target_spread: float = 1.0

    @classmethod
    def of(cls, inputs: Floats, targets: Floats | None = None) -> "Scaling":
        """The scaling that standardises these inputs, and the targets if they are given."""
        input_centre, input_spread = _centre_and_spread(inputs)
        input_spread = _share_unit(input_spread)
        if targets is None:
            return cls(input_centre, input_spread)
        centre, spread = _centre_and_spread(targets)
        return cls(input_centre, input_spread, centre, float(spread.max()))

    def standardize(self, inputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """Return standardised copies of the inputs and the targets."""
        standard = inputs - self.input_centre
        standard /= self.input_spread
        return standard, (targets - self.target_centre) / self.target_spread

    def fold(self, net: MLP) -> None:
        """Turn a net for standard values into the same function of the original ones."""
        weights, biases = net.weights, net.biases
        weights[0] /= self.input_spread[:, None]
        biases[0] -= self.input_centre @ weights[0]
        weights[-1] *= self.target_spread
        biases[-1][:] = biases[-1] * self.target_spread + self.target_centre

    def unfold(self, net: MLP) -> None:
        """Undo `fold`."""
        weights, biases = net.weights, net.biases
        biases[-1][:] = (biases[-1] - self.target_centre) / self.target_spread
        weights[-1] /= self.target_spread
        biases[0] += self.input_centre @ weights[0]
        weights[0] *= self.input_spread[:, None]


def _share_unit(spread: Floats) -> Floats:
    """Return the spreads to divide by. If the columns seem to share a unit, those that vary more
    than the median tend to carry the signal, so they are divided by the median and stay larger."""
    usual = np.median(spread)
    alike = (spread > usual / _ALIKE_WITHIN) & (spread < usual * _ALIKE_WITHIN)
    if len(spread) < _SHARED_UNIT_MIN_COLUMNS or alike.mean() < _SHARED_UNIT_MIN_SHARE:
        return spread
    return np.where((spread > usual) & (spread < _OTHER_UNIT_ABOVE * usual), usual, spread)


def _centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    by_column = np.ascontiguousarray(values.T)  # reductions are far quicker along rows
    extent = np.ptp(by_column, axis=1)
    # A nearly constant column has a tiny deviation, which would make its rare outliers huge.
    spread = np.maximum(by_column.std(axis=1), extent / _MAX_RANGE)
    return by_column.mean(axis=1), np.where(extent > 0, spread, 1)
