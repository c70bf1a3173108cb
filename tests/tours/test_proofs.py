"""Branch and cut against dynamic programming, an integer program and published optima."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, sparse

import nnopt
from nnopt import TSP
from nnopt.formats.catalogue import entry_named
from nnopt.geometry.distance import RULES
from nnopt.jobs.job import Job
from nnopt.runtime.run import Run
from nnopt.tours.proofs import stages as tour_proof
from nnopt.tours.proofs.branch_and_cut import search


def any_problem(seed, sizes):
    """Points under any rule or any matrix, with ties, ends, and fixed and forbidden edges."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(*sizes))
    ends = [{}, {"start": 0}, {"end": 0}, {"start": 0, "end": size - 1}][rng.integers(4)]
    options = {"closed": False, **ends} if rng.random() < 0.4 else {}
    if rng.random() < 0.3:
        options["fixed_edges"] = [(1, 2), (2, 3)][: rng.integers(1, 3)]
    if seed % 3 == 0:
        rule, spread = rng.choice(list(RULES)), rng.choice([3, 8, 100])
        points = 0.4 * rng.integers(1, 1 + spread, size=(size, RULES[rule].dimensions or 2))
        return TSP.from_points(points, rule, **options)
    matrix = rng.integers(rng.choice([-5, 1]), rng.choice([4, 20, 1000]), (size, size))
    matrix = matrix * rng.choice([1, 1, 0.1, 1e-30, 1e30]) + rng.choice([0, 0, 0, 1e9])
    matrix[rng.random(matrix.shape) < rng.choice([0, 0.3, 0.5])] = rng.choice([np.inf, np.inf, 1e9])
    matrix[1:4, 1:4] = 1
    return TSP.from_matrix(matrix if seed % 3 == 1 else np.maximum(matrix, matrix.T), **options)


def from_a_random_tour(problem, seed):
    """Run the proof alone, and return its result and every bound on the way."""
    order, bounds = np.random.default_rng(seed).permutation(problem.size), []
    job = Job(problem, Run(seed=seed), initial=order, callback=lambda p: bounds.append(p.bound))
    return job.result("auto", tour_proof.prove_tour(job, lambda: "budget")), bounds


def assert_proven(result, bounds, best):
    assert result.stop_reason == ("optimal" if best < math.inf else "infeasible")
    if best < math.inf:
        slack = 0 if isinstance(best, int) else 2e-9 * abs(best) + 1e-40
        assert result.feasible
        assert abs(result.objective - best) <= slack + 1e-12 * (best == 0)
        assert bounds == sorted(bounds)
        assert bounds[-1] <= best


@pytest.fixture
def unaided(monkeypatch):
    """No good edges to begin with, and no tours but those that the branching finds."""
    monkeypatch.setattr(tour_proof, "_POLISH_SHARE", 0.0)
    monkeypatch.setattr(tour_proof, "_first_edges", lambda *_: np.empty((0, 2), np.int64))


@pytest.mark.parametrize("first", range(0, 2000, 500))
def test_small_problems_of_every_kind_against_dynamic_programming(first, unaided):
    reasons = set()
    for seed in range(first, first + 500):
        problem = any_problem(seed, (5, 12))
        truth = nnopt.solve(problem)
        assert [stage.name for stage in truth.stages] == ["exact"]
        result, bounds = from_a_random_tour(problem, seed)
        assert_proven(result, bounds, truth.objective if truth.feasible else math.inf)
        reasons.add(result.stop_reason)
    assert reasons == {"optimal", "infeasible"}


def by_integer_program(matrix):
    """The shortest tour's length, with each subtour ruled out once it has appeared."""
    size, is_symmetric = len(matrix), (matrix == matrix.T).all()
    allowed = np.isfinite(matrix) & ~np.eye(size, dtype=bool)
    tails, heads = np.nonzero(np.triu(allowed) if is_symmetric else allowed)
    leaves, enters = (1.0 * (np.arange(size)[:, None] == ends) for ends in (tails, heads))
    rows = [(leaves + enters, 2, 2)] if is_symmetric else [(leaves, 1, 1), (enters, 1, 1)]
    while True:
        options = {"integrality": 1, "bounds": (0, 1), "options": {"mip_rel_gap": 0}}
        found = optimize.milp(matrix[tails, heads], constraints=rows, **options)
        used = found.x > 0.5
        graph = sparse.coo_array((found.x[used], (tails[used], heads[used])), (size, size))
        count, piece = sparse.csgraph.connected_components(graph, directed=False)
        if count == 1:
            return round(found.fun)
        for inside in piece == np.arange(count)[:, None]:
            rows.append((1.0 * (inside[tails] & inside[heads]), 0, inside.sum() - 1))


def test_deep_branching_against_an_integer_program(monkeypatch, unaided):
    monkeypatch.setattr(search.TourSearch, "_tails_off", lambda *_: True)
    subproblems = 0
    for seed in range(12):
        monkeypatch.setattr(search, "_MOST_WAITING", 1000 if seed % 2 else math.inf)
        rng = np.random.default_rng(seed)
        matrix = TSP.from_points(rng.random((26, 2)) * 200, "EUC_2D").distances()
        matrix += rng.integers(30, size=matrix.shape) * (seed % 3 == 0)
        result, bounds = from_a_random_tour(TSP.from_matrix(matrix), seed)
        assert_proven(result, bounds, by_integer_program(matrix))
        subproblems += result.stages[-1].details["subproblems"]
    assert subproblems > 100


def test_petersens_graph_has_no_tour_although_it_has_a_fractional_one(unaided):
    pairs = list(itertools.combinations(range(5), 2))
    matrix = np.array([[np.inf if {*one} & {*other} else 1 for one in pairs] for other in pairs])
    assert_proven(*from_a_random_tour(TSP.from_matrix(matrix), 0), math.inf)
    assert_proven(*from_a_random_tour(TSP.from_matrix(matrix, closed=False), 0), 9)


def test_lengths_too_large_for_the_duals_are_still_told_apart(unaided):
    for seed in range(4):
        matrix = np.random.default_rng(seed).integers(50, size=(5, 5))
        best = nnopt.solve(TSP.from_matrix(matrix)).objective + 5 * 2**48
        assert_proven(*from_a_random_tour(TSP.from_matrix(matrix + 2**48), seed), best)


@pytest.mark.parametrize("outlier", [-1e9, 1e9])
def test_a_huge_leg_does_not_hide_the_others(outlier, unaided):
    for seed in range(5):
        matrix = TSP.from_points(np.random.default_rng(seed).random((12, 2))).distances()
        best = nnopt.solve(TSP.from_matrix(matrix, fixed_edges=[(0, 1)])).objective - matrix[0, 1]
        matrix[0, 1] = matrix[1, 0] = outlier
        problem = TSP.from_matrix(matrix, fixed_edges=[(0, 1)] if outlier > 0 else None)
        result, _ = from_a_random_tour(problem, seed)
        assert result.optimal
        assert result.objective - outlier == pytest.approx(best, abs=2e-3)


def test_a_tour_that_lacks_a_fixed_edge_proves_nothing(monkeypatch):
    points = np.random.default_rng(0).random((12, 2))
    problem = TSP.from_matrix(TSP.from_points(points).distances(), fixed_edges=[(0, 1), (2, 3)])
    best, loose = nnopt.solve(problem), nnopt.solve(TSP.from_points(points))
    assert loose.objective < best.objective
    monkeypatch.setattr(tour_proof, "_POLISH_DELAY", 0)
    monkeypatch.setattr(tour_proof._Listener, "_polish", lambda *_: loose.solution.astype("u4"))
    assert_proven(*from_a_random_tour(problem, 0), best.objective)


@pytest.mark.parametrize("name", ["uniform50", "oneway40", "globe80"])
def test_the_bundled_optima(name):
    assert_proven(*from_a_random_tour(nnopt.instance(name), 0), entry_named(name).best)


@pytest.mark.parametrize("name", ["pr76", "gr96", "brg180", "br17", "ftv70"])
def test_published_optima(data, name):
    assert_proven(*from_a_random_tour(nnopt.instance(name), 0), entry_named(name).best)
