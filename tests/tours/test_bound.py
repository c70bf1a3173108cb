import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog

import nnopt
from nnopt import TSP
from nnopt.formats.catalogue import entry_named
from nnopt.geometry.distance import RULES, distances
from nnopt.runtime.run import Run
from nnopt.tours.bound import one_tree_bound


def optimum(problem):
    orders = (np.array(order) for order in itertools.permutations(range(problem.size)))
    lengths = sorted((problem.objective(order), order.tolist()) for order in orders)
    feasible = (length for length, order in lengths if not problem.violations(np.array(order)))
    return next(feasible, math.inf)


def subtour_relaxation(problem):
    """The linear program whose value the ascent approaches, with every cut written out."""
    tails, heads = np.triu_indices(problem.size, 1)
    inside = (np.arange(1, 2 ** (problem.size - 1))[:, None] >> np.arange(problem.size)) & 1
    cuts = (inside[:, tails] != inside[:, heads]).astype(float)
    cities = np.arange(problem.size)[:, None]
    degrees = (cities == tails) | (cities == heads)
    lengths = distances(problem.metric, tails, heads)
    return linprog(lengths, -cuts, np.full(len(cuts), -2), degrees, [2] * problem.size).fun


def tiny_problem(seed):
    generator = np.random.default_rng(seed)
    size = int(generator.integers(1, 7))
    ends = [{}, {"start": 0}, {"end": 0}, {"start": 0, "end": size - 1}][generator.integers(4)]
    options = {"closed": False, **ends} if generator.random() < 0.5 else {}
    if size > 3 and generator.random() < 0.3:
        options["fixed_edges"] = [(1, 2)]
    if seed % 2:
        rule = generator.choice(list(RULES))
        points = generator.integers(8, size=(size, RULES[rule].dimensions or 2)) * 0.4
        return TSP.from_points(points, rule, **options)
    matrix = generator.integers(-5, 20, (size, size)) * generator.choice([1, 0.1, 1e-30])
    matrix[generator.random(matrix.shape) < generator.choice([0, 0.4])] = np.inf
    matrix[1:3, 1:3] = 0
    return TSP.from_matrix(matrix if seed % 4 else np.maximum(matrix, matrix.T), **options)


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_no_tiny_problem_of_any_kind_has_a_shorter_tour(first):
    tight = 0
    for seed in range(first, first + 30):
        problem = tiny_problem(seed)
        bound, best = nnopt.lower_bound(problem), optimum(problem)
        assert bound <= best, seed
        tight += bound == pytest.approx(best, rel=0.01, abs=0)
    assert tight >= 25


@pytest.mark.parametrize("seed", range(6))
def test_the_bound_is_at_least_that_of_the_linear_program(seed):
    generator = np.random.default_rng(seed)
    weights = generator.random((11, 11))
    problem = TSP.from_points(weights[:, :2]) if seed % 2 else TSP.from_matrix(weights + weights.T)
    exact = subtour_relaxation(problem)
    assert 0.999 * exact <= one_tree_bound(problem, Run()) <= exact + 1e-9
    assert 0.99999 * exact <= nnopt.lower_bound(problem) <= nnopt.solve(problem).objective


@pytest.mark.parametrize("name", ["uniform50", "oneway40", "globe80", "petals240", "grid1024"])
def test_the_bundled_optima_are_just_above(name):
    bound = nnopt.lower_bound(nnopt.instance(name))
    assert isinstance(bound, int)
    assert 0.98 * entry_named(name).best <= bound <= entry_named(name).best


@pytest.mark.parametrize("name", ["pr107", "a280", "fl417", "ali535", "brg180", "br17", "ftv64"])
def test_clusters_repeats_and_ties_in_published_instances(data, name):
    best = entry_named(name).best
    assert 0.985 * best <= nnopt.lower_bound(nnopt.instance(name)) <= best


def test_returning_to_a_repeated_point_can_pay_under_rounding():
    tips = [(0.45, 0), (0, 0.45), (-0.45, 0), (0, -0.45)]
    problem = TSP.from_points(tips + [(0, 0)] * 40, "EUC_2D")
    assert problem.objective(np.r_[0, 4, 1, 5, 2, 6, 3, 7:44]) == 0
    assert nnopt.lower_bound(problem) == 0


def test_repeated_points_hardly_weaken_the_bound():
    points = np.random.default_rng(0).random((40, 2)) * 10_000
    once, often = (TSP.from_points(some, "EUC_2D") for some in (points, np.tile(points, (50, 1))))
    assert nnopt.lower_bound(often) == pytest.approx(one_tree_bound(once, Run()), abs=42)


def test_a_fixed_edge_raises_the_bound():
    square = [(0, 0), (0, 30), (40, 30), (40, 0)]
    assert nnopt.lower_bound(TSP.from_points(square, "EUC_2D", fixed_edges=[(0, 2)])) == 160


def test_a_dead_end_is_proved_infeasible():
    matrix = np.ones((8, 8))
    matrix[3, 1:] = matrix[1:, 3] = np.inf
    assert nnopt.lower_bound(TSP.from_matrix(matrix)) == math.inf
    assert nnopt.lower_bound(TSP.from_matrix(matrix, closed=False)) == 7


@pytest.mark.parametrize("matrix", [False, True])
def test_the_bound_holds_wherever_the_time_runs_out(matrix, monkeypatch):
    numbers = np.random.default_rng(0).random((60, 60))
    problem = TSP.from_matrix(numbers - 0.5) if matrix else TSP.from_points(numbers[:, :2])
    ticks = itertools.count()
    length = nnopt.solve(problem, seed=0).objective
    monkeypatch.setattr("nnopt.runtime.clock.Clock.seconds", property(lambda _: next(ticks)))
    bounds = []
    for limit in [*range(1, 60), 500, 5000]:
        ticks = itertools.count()
        bounds.append(nnopt.lower_bound(problem, limit))
    assert -math.inf < min(bounds) <= bounds[0] < bounds[-1] <= max(bounds) <= length
    assert bounds[-1] == pytest.approx(length, rel=0.03)


def test_bad_arguments_are_named():
    with pytest.raises(nnopt.InputError, match="tours only"):
        nnopt.lower_bound(nnopt.MultiFlop(3, 1))
    with pytest.raises(nnopt.InputError, match="time_limit"):
        nnopt.lower_bound(nnopt.instance("uniform50"), time_limit=0)
