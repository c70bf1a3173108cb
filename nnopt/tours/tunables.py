"""What a model chooses for tours: the settings of the net by position, and the ring's schedule."""

from nnopt.problems.tour.problem import TSP
from nnopt.solvers.ring import COOLING, RingSettings
from nnopt.tours.features import tour_features
from nnopt.tuning.model import Model
from nnopt.tuning.tuner import Tunable

POSITION = Tunable(
    "position-proposer",
    {
        "hot": (0.15, 1.1),
        "cold": (0.04, 0.6),
        "self_coupling": (0.01, 2.0),
        "penalty": (0.05, 4.0),
        "reach": (0.01, 0.4),
    },
    tour_features,
)
RING_SIZES = range(50, 20_001)  # The numbers of cities for which `tune` chooses a schedule.


def tuned_ring(problem: TSP, settings: RingSettings, model: Model) -> RingSettings:
    """Return the model's schedule in place of the default one, if it has one for this size."""
    if settings != RingSettings() or problem.size not in RING_SIZES:
        return settings
    if not model.settings.get("ring"):
        return settings
    tuned = model.settings_of("ring")
    # The epochs make up for another growth, so that the work stays that of the default schedule.
    epochs = settings.epochs * _showings(settings.growth) / _showings(tuned["growth"])
    return RingSettings(epochs, **tuned)


def _showings(growth: float) -> float:
    """Return how often the average city is shown for each epoch, cooling included."""
    return growth / (growth - 1) + COOLING
