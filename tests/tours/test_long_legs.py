import numpy as np
import pytest
from scipy.spatial.distance import cdist

import nnopt
from nnopt.runtime.run import Run
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.search.long_legs import reconnect_long_legs
from nnopt.tours.search.record import Record
from nnopt.tours.search.tour import Graph


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["points", "matrix", "one-way"])
@pytest.mark.parametrize("closed", [True, False])
def test_clusters_end_in_the_best_order(seed, kind, closed):
    """The first tour passes each cluster twice. `auto` is exact on the twelve centres."""
    generator = np.random.default_rng(seed)
    centres = 1e6 * generator.random((12, 2))
    points = np.tile(centres.repeat(10, axis=0), (2, 1)) + generator.random((240, 2))
    options = {"closed": closed, "fixed_edges": [(0, 1)]}
    if kind == "points":
        problem = nnopt.TSP.from_points(points, **options)
    else:
        matrix = cdist(points, points) + (kind == "one-way") * generator.random((240, 240))
        problem = nnopt.TSP.from_matrix(matrix, **options)
    circuit, run = Circuit(problem), Run(seed=seed)
    first = circuit.nodes_of(np.arange(240))
    record = Record(Graph(circuit.metric, None, None), first, run, run.budget)
    reconnect_long_legs(circuit.metric, circuit.fixed, record, run, run.budget)
    checked = nnopt.evaluate(problem, circuit.solution_of(record.best))
    best = nnopt.solve(nnopt.TSP.from_points(centres, closed=closed))
    assert checked.feasible
    assert best.optimal
    assert checked.objective == pytest.approx(best.objective, rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_short_run_finds_the_order_of_regions(seed):
    generator = np.random.default_rng(seed)
    regions = 1e6 * generator.random((12, 2))
    towns = regions.repeat(6, axis=0) + 300 * generator.random((72, 2))
    problem = nnopt.TSP.from_points(towns.repeat(100, axis=0) + generator.random((7200, 2)))
    best = nnopt.solve(nnopt.TSP.from_points(regions)).objective
    assert nnopt.solve(problem, effort=0.001, seed=0, threads=1).objective < 1.005 * best
