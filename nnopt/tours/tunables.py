"""The methods whose settings the weight tuner chooses."""

from functools import partial

from nnopt.problems.tour.problem import TSP
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.solvers.ring import COOLING, RingSettings
from nnopt.tours import costs
from nnopt.tours.features import tour_features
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


def _ring_settings(growth: float, **others: float) -> RingSettings:
    """Return these settings, with the number of epochs that keeps the work of the defaults."""

    def showings(factor: float) -> float:
        """Return how often the average city is shown for each epoch, cooling included."""
        return factor / (factor - 1) + COOLING

    usual = RingSettings()
    return RingSettings(usual.epochs * showings(usual.growth) / showings(growth), growth, **others)


# Only for stored models, which may hold a proposer. `tune` now fixes one schedule for a family.
RING = Tunable(
    "ring",
    {"rate": (1.2, 2.0), "pull": (0.5, 1.0), "growth": (1.08, 2.5)},
    _ring_settings,
    partial(tour_features, patch_size=64, patches=4),
)

RING_SIZES = range(50, 20_001)


def tuned_ring(problem: TSP, settings: RingSettings, model: Model, work: float) -> RingSettings:
    """Return the model's schedule in place of the default one, if the size and `work` suit it."""
    if settings != RingSettings() or problem.size not in RING_SIZES:
        return settings
    if "ring" in model.settings:
        return _ring_settings(**model.settings_of("ring")) if model.settings["ring"] else settings
    if RING.proposer in model.parts and work >= costs.RING_TUNING:
        return _ring_settings(**next(proposals(RING, problem, model)))
    return settings
