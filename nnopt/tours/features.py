"""The weight tuner's features of a tour problem: nine small numbers, free of its units.

Stored models were trained on exactly these formulas. Their constants only centre and scale each
feature, and must not change.
"""

import numpy as np

from nnopt.geometry.distance import distances
from nnopt.learners.checks import Floats
from nnopt.problems.tour.problem import TSP

_NEIGHBOURS = 8  # The nearest of each city, which describe its surroundings.
_MOST_CITIES = 250  # A larger problem is described by this many, around a random one.


def tour_features(problem: TSP) -> Floats:
    """Return the log of the size, and eight features of the distances."""
    cities = np.arange(problem.size)
    if problem.size > _MOST_CITIES:
        centre = np.random.default_rng(0).integers(problem.size)
        away = distances(problem.metric, centre, cities)
        cities = np.argpartition(away, _MOST_CITIES)[:_MOST_CITIES]
    shape = _matrix_features(distances(problem.metric, cities[:, None], cities))
    # Clipping keeps the networks from extrapolating far beyond their training data.
    return np.clip([np.log10(problem.size) - 2, *shape], -1.5, 1.5)


def _matrix_features(matrix: Floats) -> list[float]:
    """Describe a distance matrix. The diagonal and forbidden edges count as the longest edge."""
    size = len(matrix)
    allowed = np.isfinite(matrix) & ~np.eye(size, dtype=bool)
    values = matrix[allowed] if allowed.any() else np.zeros(1)
    low, extent = min(values.min(), 0), np.ptp(values) or 1.0
    matrix = (np.where(allowed, matrix, values.max()) - low) / extent

    ranked = np.sort(matrix, axis=1)[:, np.minimum(np.arange(_NEIGHBOURS), max(size - 2, 0))]
    tiny = 1e-3 * matrix.mean() + 1e-9
    spacing = ranked[:, :5].mean(axis=1) + tiny
    rise = np.diff(ranked, axis=1)
    nearest = matrix.argmin(axis=1)
    detour = abs(matrix[nearest] - matrix)[allowed & allowed[nearest]] / spacing.mean()
    mean = matrix.mean() + tiny
    first, last = ranked[:, 0].mean(), ranked[:, -1].mean()

    asymmetry = np.sqrt(abs(matrix - matrix.T).mean() / mean)
    far_over_near = np.log10(mean / spacing.mean())
    uneven_density = np.log(spacing).std()
    clumping = np.log((last + tiny) / (first + tiny))
    ties = (rise[:, :4] < 0.02 * spacing[:, None]).mean()
    elongation = matrix.std() / mean  # It is also high if the cities lie in separate groups.
    # This is high if a city's distances differ much from its nearest neighbour's.
    incoherence = np.log10(detour.sum() / size**2 + 0.1)
    pairing = first / spacing.mean()  # It is low if the cities come in close pairs.
    return [
        float(asymmetry) * 2,
        float(far_over_near - 0.7) * 2,
        float(uneven_density - 0.4) * 2,
        float(clumping - 1.2),
        float(ties) * 2,
        float(elongation - 0.5) * 4,
        float(incoherence + 0.3),
        float(pairing - 0.6) * 4,
    ]
