"""The settings that `tune` may fix for a family of instances, and the values that it tries.

The first value of each is the default. Saved models hold these names, so a setting whose meaning
changes needs a new one.
"""

CHOICES: dict[str, dict[str, tuple[float, ...]]] = {
    "tour-search": {
        "candidates": (0, 10, 14),  # edges for each city; 0 leaves it to the run
        "pool": (8, 32, 80),  # edges for each city that the survey's last scan adds
        "scorer": (0, 1),  # 1 gives small tours the edge scorer and crossover too
        "edge_net": (0, 1),  # 1 does that, and starts the polish from the edge net at every size
    },
    "ring": {  # Fields of `RingSettings`.
        "rate": (1.7, 1.4, 2.0),
        "pull": (1.0, 0.7),
        "growth": (1.3, 1.15, 1.7),
        "fatigue": (0.15, 0.06, 0.3),
    },
    "routes": {  # See `Temper` in fleets/search/schedule.py.
        "hot": (1, 0.1, 0.3, 3),
        "cold": (1, 0.3, 3),
        "ruin": (1, 0.6, 1.5),
    },
    "model-search": {  # See `RoundSettings` in models/search/rounds.py.
        "heat": (1, 0.25, 3, 8),
        "core": (1, 0.1, 0.3, 4),
        "patience": (1, 0.2, 5),
    },
}


def defaults_of(part: str) -> dict[str, float]:
    """Return the values of a part's settings in a model that has none of its own."""
    return {name: values[0] for name, values in CHOICES[part].items()}
