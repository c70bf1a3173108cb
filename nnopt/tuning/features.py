"""What the weight tuner knows of a tour problem: a few numbers near 1, free of its units."""

import numpy as np

from nnopt.geometry.distance import distances
from nnopt.learners.checks import Floats
from nnopt.problems.tsp import TSP

_RANKS = 8  # of a city's neighbours, which describe its surroundings


def tour_features(problem: TSP, patch_size: int, patches: int = 1) -> Floats:
    """The size, and the mean shape of some patches, each of the cities nearest to a random one."""
    cities = np.arange(problem.size)
    chosen = [cities]
    if problem.size > patch_size:
        centres = np.random.default_rng(0).integers(problem.size, size=patches)
        rows = (distances(problem.metric, centre, cities) for centre in centres)
        chosen = [np.argpartition(row, patch_size)[:patch_size] for row in rows]
    shapes = [_shape(distances(problem.metric, patch[:, None], patch)) for patch in chosen]
    # The limits keep a net near what it has seen.
    return np.clip(np.append(np.log10(problem.size) - 2, np.mean(shapes, axis=0)), -1.5, 1.5)


def _shape(matrix: Floats) -> list[float]:
    size = len(matrix)
    allowed = np.isfinite(matrix) & ~np.eye(size, dtype=bool)
    values = matrix[allowed] if allowed.any() else np.zeros(1)
    low, extent = min(values.min(), 0), np.ptp(values) or 1.0
    matrix = (np.where(allowed, matrix, values.max()) - low) / extent

    ranked = np.sort(matrix, axis=1)[:, np.minimum(np.arange(_RANKS), max(size - 2, 0))]
    tiny = 1e-3 * matrix.mean() + 1e-9
    spacing = ranked[:, :5].mean(axis=1) + tiny
    rise = np.diff(ranked, axis=1)
    nearest = matrix.argmin(axis=1)
    detour = abs(matrix[nearest] - matrix)[allowed & allowed[nearest]] / spacing.mean()
    return [
        float(np.sqrt(abs(matrix - matrix.T).mean() / (matrix.mean() + tiny))) * 2,  # one-way
        float(np.log10((matrix.mean() + tiny) / spacing.mean()) - 0.7) * 2,  # far over near
        float(np.log(spacing).std() - 0.4) * 2,  # uneven density
        float(np.log((ranked[:, -1].mean() + tiny) / (ranked[:, 0].mean() + tiny)) - 1.2),  # clumps
        float((rise[:, :4] < 0.02 * spacing[:, None]).mean()) * 2,  # ties
        float(matrix.std() / (matrix.mean() + tiny) - 0.5) * 4,  # long and thin, or in parts
        float(np.log10(detour.sum() / size**2 + 0.1) + 0.3),  # neighbours that lead far apart
        float(ranked[:, 0].mean() / spacing.mean() - 0.6) * 4,  # pairs
    ]
