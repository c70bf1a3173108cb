"""The weight tuner: an MLP proposes a method's settings.

It reads an instance's features and a point of the cube [-1, 1]^k. Each axis of the cube is one of
the method's k knobs, and spans its range on a log scale.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.learners.checks import Floats
from nnopt.tuning.model import Model

_CANDIDATES = 256  # random points that are scored for each proposal


@dataclass(frozen=True)
class Tunable:
    """What the tuner needs to know of a method.

    Attributes:
        proposer: the name, in a `Model`, of the network that predicts a run's regret.
        knobs: the least and the greatest value of each setting, both above 0.
        features: takes a problem, and returns numbers that are each within a few units of 0.
    """

    proposer: str
    knobs: Mapping[str, tuple[float, float]]
    features: Callable[[Any], Floats]

    def draw(self, count: int, generator: np.random.Generator) -> Floats:
        """Return `count` uniform random points of the cube, a row each."""
        return generator.uniform(-1, 1, (count, len(self.knobs)))

    def values_at(self, point: Floats) -> dict[str, float]:
        """Return each knob's value at a point of the cube, to three digits."""
        low, high = np.log(list(self.knobs.values())).T
        values = np.exp(low + (high - low) * (point + 1) / 2)
        return {name: float(f"{value:.3g}") for name, value in zip(self.knobs, values, strict=True)}

    def point_of(self, values: Mapping[str, float]) -> Floats:
        """Return the point of the cube nearest to these values; NaN for a knob without one."""
        low, high = np.array(list(self.knobs.values())).T
        given = np.clip([values.get(name, np.nan) for name in self.knobs], low, high)
        return 2 * np.log(given / low) / np.log(high / low) - 1


def inputs_of(features: Floats, points: Floats) -> Floats:
    """Return the networks' input for each point: the features, the point, and its squares."""
    return np.column_stack([np.tile(features, (len(points), 1)), points, points**2])


def proposals(
    tunable: Tunable, problem: Any, model: Model, given: Mapping[str, float] | None = None
) -> Iterator[dict[str, float]]:
    """Yield values for the knobs without end, each time the best of a new batch of random points.

    The values in `given` stay as they are, and the others are chosen to suit them.
    """
    given = dict(given or {})
    features, held = tunable.features(problem), tunable.point_of(given)
    generator = np.random.default_rng(0)
    while True:
        points = np.where(np.isnan(held), tunable.draw(_CANDIDATES, generator), held)
        regrets = model[tunable.proposer].predict(inputs_of(features, points))[:, 0]
        yield tunable.values_at(points[regrets.argmin()]) | given
