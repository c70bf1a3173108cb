"""The methods whose settings the weight tuner chooses."""

from functools import partial

from nnopt.problems.tsp import TSP
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.solvers.ring import RingSettings
from nnopt.tuning.features import tour_features
from nnopt.tuning.model import Model
from nnopt.tuning.tuner import Tunable, proposals

POSITION = Tunable(
    "position",
    {
        "hot": (0.15, 1.1),
        "cold": (0.04, 0.6),
        "self_coupling": (0.01, 2.0),
        "penalty": (0.05, 4.0),
        "reach": (0.01, 0.4),
    },
    PositionTank,
    partial(tour_features, patch_size=250),
)


def _ring_settings(rate: float, pull: float, growth: float) -> RingSettings:
    """With as many epochs as make the work that of the untuned schedule."""

    def showings(factor: float) -> float:  # of each city in an epoch: at every size, and to cool
        return factor / (factor - 1) + 1

    usual = RingSettings()
    return RingSettings(
        usual.epochs * showings(usual.growth) / showings(growth), growth, rate, pull
    )


RING = Tunable(
    "ring",
    {"rate": (1.2, 2.0), "pull": (0.5, 1.0), "growth": (1.08, 2.5)},
    _ring_settings,
    partial(tour_features, patch_size=64, patches=4),
)

RING_SIZES = range(50, 20_001)
_RING_TUNING_SECONDS = 0.05  # in less, the proposal costs more than it gains


def tuned_ring(problem: TSP, settings: RingSettings, model: Model, seconds: float) -> RingSettings:
    """The tuner's schedule in place of the default one, for the sizes that it is trained on."""
    if (
        settings != RingSettings()
        or problem.size not in RING_SIZES
        or seconds < _RING_TUNING_SECONDS
    ):
        return settings
    return _ring_settings(**next(proposals(RING, problem, model)))
