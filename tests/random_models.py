"""Small constraint models with every feature, and their solutions by brute force."""

import itertools

import numpy as np

from nnopt import ConstraintModel


def random_model(seed, scale=1):
    """Return a model with integers, products, and hard and soft constraints."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(1, 5))
    is_bit = rng.random(size) < (0.4, 1)[seed % 4 == 0]
    low = np.where(is_bit, 0, rng.integers(-3, 2, size))
    high = np.where(is_bit, 1, low + rng.integers(0, 5, size))

    def polynomial(count):
        keys = [tuple(rng.integers(size, size=rng.integers(1, 4)).tolist()) for _ in range(count)]
        return {key: scale * int(rng.integers(-5, 6)) for key in keys}

    goal = {"maximize" if seed % 3 == 0 else "minimize": polynomial(6)}
    model = ConstraintModel(size, **goal, bounds=(low, high), offset=2)
    for _ in range(rng.integers(4)):
        edge = scale * int(rng.integers(-4, 5))
        limits = [{"lower": edge}, {"upper": edge}, {"lower": edge, "upper": edge + 3}]
        soft = [{}, {}, {"penalty": 3}, {"penalty": 2, "squared": True}]
        model.limit(polynomial(3), **limits[rng.integers(3)], **soft[rng.integers(4)])
    return model


def feasible_states(model):
    """Return every feasible solution, best first."""
    states = map(np.array, itertools.product(*map(range, model.low, model.high + 1)))
    feasible = [state for state in states if not model.violations(state)]
    return sorted(feasible, key=model.objective, reverse=model.maximize)
