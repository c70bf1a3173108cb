import numpy as np
import pytest

from nnopt.geometry.distance import distances, point_metric
from nnopt.tours.search.tour import Graph


@pytest.fixture
def graph_of():
    """Random cities with whole distances, and their nearest neighbours as candidates."""

    def build(cities, seed, count=6):
        metric = point_metric(np.random.default_rng(seed).random((cities, 2)) * 1e4, "EUC_2D")
        matrix = distances(metric, np.arange(cities)[:, None], np.arange(cities))
        np.fill_diagonal(matrix, np.inf)
        nearest = np.argsort(matrix, axis=1)[:, : min(count, cities - 1)]
        lengths = np.take_along_axis(matrix, nearest, axis=1)
        return Graph(metric, nearest.astype(np.uint32), np.ascontiguousarray(lengths)), matrix

    return build
