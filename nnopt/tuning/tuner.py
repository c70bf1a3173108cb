"""The weight tuner: an MLP proposes a method's settings, and a perceptron vetoes infeasible ones.

Both see an instance's features and a point of the cube [-1, 1]^knobs, which stands for settings.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.learners.checks import Floats
from nnopt.tuning.model import Model

_CANDIDATES = 256  # for each proposal


@dataclass(frozen=True)
class Tunable:
    """What the tuner needs to know of a method."""

    name: str
    knobs: Mapping[str, tuple[float, float]]  # the range of each setting, searched on a log scale
    settings: Callable[..., Any]  # from a value for each knob to what `method=` takes
    features: Callable[[Any], Floats]  # of a problem: each within a few units of 0

    @property
    def proposer(self) -> str:
        """The model's part that predicts how much worse than others some settings end."""
        return f"{self.name}-proposer"

    @property
    def veto(self) -> str:
        """The part that is positive where they end feasible. Not every method can fail."""
        return f"{self.name}-veto"

    def draw(self, count: int, generator: np.random.Generator) -> Floats:
        return generator.uniform(-1, 1, (count, len(self.knobs)))

    def values_at(self, point: Floats) -> dict[str, float]:
        low, high = np.log(list(self.knobs.values())).T
        values = np.exp(low + (high - low) * (point + 1) / 2)
        return {name: float(f"{value:.3g}") for name, value in zip(self.knobs, values, strict=True)}

    def point_of(self, values: Mapping[str, float]) -> Floats:
        """The nearest point to some values, with NaN for each knob that is not among them."""
        low, high = np.array(list(self.knobs.values())).T
        given = np.clip([values.get(name, np.nan) for name in self.knobs], low, high)
        return 2 * np.log(given / low) / np.log(high / low) - 1


def inputs_of(features: Floats, points: Floats) -> Floats:
    """A row for each point. The squares let a perceptron veto both ends of a range."""
    return np.column_stack([np.tile(features, (len(points), 1)), points, points**2])


def proposals(
    tunable: Tunable, problem: Any, model: Model, given: Mapping[str, float] | None = None
) -> Iterator[dict[str, float]]:
    """Values for the knobs, without end: each time the best of a new batch of candidates.

    Those that are `given` stay as they are, and the others are chosen to suit them.
    """
    given = dict(given or {})
    features, held = tunable.features(problem), tunable.point_of(given)
    generator = np.random.default_rng(0)
    while True:
        points = np.where(np.isnan(held), tunable.draw(_CANDIDATES, generator), held)
        best = best_row(tunable, model, inputs_of(features, points))
        yield tunable.values_at(points[best]) | given


def best_row(tunable: Tunable, model: Model, inputs: Floats) -> int:
    """The most promising row that is not vetoed, or if all are, the one nearest to feasible."""
    predicted = model[tunable.proposer].predict(inputs)[:, 0]
    if tunable.veto not in model:
        return int(predicted.argmin())
    shortfall = np.maximum(-model[tunable.veto].predict(inputs)[:, 0], 0)
    return int(np.lexsort([predicted, shortfall])[0])
