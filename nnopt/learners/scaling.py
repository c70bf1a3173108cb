"""Training on standardised data, with the scaling folded into the net's outer layers."""

from dataclasses import dataclass

import numpy as np

from nnopt.learners.checks import Floats
from nnopt.learners.mlp import MLP

_MANY_COLUMNS = 32
_MOST = 0.8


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
        input_centre, input_spread = _centre_and_spread(inputs)
        input_spread = _share_unit(input_spread)
        if targets is None:
            return cls(input_centre, input_spread)
        centre, spread = _centre_and_spread(targets)
        return cls(input_centre, input_spread, centre, float(spread.max()))

    def standardize(self, inputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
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
    """Where most of many columns vary alike, they have one unit, and the few that vary more
    tend to be the signal. Those keep their lead, up to tenfold."""
    usual = np.median(spread)
    alike = (spread > usual / 1.5) & (spread < usual * 1.5)
    if len(spread) < _MANY_COLUMNS or alike.mean() < _MOST:
        return spread
    return np.where((spread > usual) & (spread < 10 * usual), usual, spread)


def _centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    by_column = np.ascontiguousarray(values.T)  # reductions are far quicker along rows
    extent = np.ptp(by_column, axis=1)
    # By its deviation alone, a column that is nearly always the same would drown the others.
    spread = np.maximum(by_column.std(axis=1), extent / 10)
    return by_column.mean(axis=1), np.where(extent > 0, spread, 1)
