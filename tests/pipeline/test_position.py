import itertools

import numpy as np
import pytest

import nnopt
from nnopt import QAP, TSP, PositionDiscrete, PositionTank
from nnopt.plotting import ActivationRecorder, plot_activations, plot_result

BY_POSITION = ["hopfield-tank", "hopfield-discrete"]


def stage(result, name):
    return next(stage for stage in result.stages if stage.name == name)


def brute_force(problem):
    orders = map(np.array, itertools.permutations(range(problem.size)))
    return min(problem.objective(order) for order in orders if not problem.violations(order))


def random_qap(size, seed=0, scale=1):
    return QAP(*np.random.default_rng(seed).integers(-5, 30, (2, size, size)) * scale)


@pytest.mark.parametrize(("name", "most"), [("uniform50", 8), ("globe80", 8), ("oneway40", 15)])
def test_the_continuous_net_settles_on_a_short_tour(name, most):
    result = nnopt.solve(nnopt.instance(name), "hopfield-tank", seed=0)
    assert stage(result, "hopfield-tank").details["settled"]
    assert stage(result, "hopfield-tank").gap_percent == result.gap_percent < most
    assert stage(result, "repair").details == {"edges_changed": 0}


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("hopfield-tank", PositionTank(cold=5, self_coupling=0)),
        ("hopfield-discrete", PositionDiscrete(penalty=0.03)),
    ],
)
def test_a_net_that_does_not_settle_gets_no_credit(method, settings):
    result = nnopt.solve(nnopt.instance("uniform50"), settings, seed=0)
    assert result.feasible
    assert stage(result, method).objective is None
    assert stage(result, method).details["settled"] is False
    assert stage(result, "repair").details["edges_changed"] > 0


@pytest.mark.parametrize("method", BY_POSITION)
@pytest.mark.parametrize(
    ("problem", "length"),
    [
        (TSP.from_points([[1, 1]]), 0),
        (TSP.from_points([[1, 1]], closed=False, start=0), 0),
        (TSP.from_matrix([[0, 2], [5, 0]]), 7),
        (TSP.from_points([[0, 0], [3, 0], [0, 4]]), 12),
        (TSP.from_points(np.zeros((6, 2))), 0),
    ],
)
def test_tiny_tours(method, problem, length):
    result = nnopt.solve(problem, method, seed=0)
    assert (result.feasible, result.objective) == (True, length)


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"closed": False},
        {"closed": False, "start": 2, "end": 5},
        {"start": 3, "fixed_edges": [(0, 4), (4, 6)]},
    ],
)
def test_the_net_itself_heeds_ends_and_fixed_and_forbidden_edges(symmetric, options):
    points = np.random.default_rng(3).random((7, 2))
    matrix = abs(points[:, None] - points).sum(axis=2) + 0.3 * (points[:, :1] > points[:, 0])
    matrix[[1, 2, 3], [2, 3, 5]] = np.inf
    problem = TSP.from_matrix(matrix + matrix.T if symmetric else matrix, **options)
    found = stage(nnopt.solve(problem, "hopfield-tank", seed=0), "hopfield-tank")
    assert found.feasible
    assert found.objective <= 1.25 * brute_force(problem)


def test_many_cities_at_one_point_are_told_apart():
    points = np.repeat([[0, 0], [0, 3], [4, 3], [4, 0]], [30, 1, 8, 1], axis=0)
    found = stage(nnopt.solve(TSP.from_points(points), "hopfield-tank", seed=0), "hopfield-tank")
    assert found.objective == 14


def test_units_do_not_matter():
    points = np.random.default_rng(0).random((30, 2))
    tours = [
        nnopt.solve(TSP.from_points(points * 2.0**power), "hopfield-tank", seed=1).solution.tolist()
        for power in (-200, 0, 200)
    ]
    assert tours[0] == tours[1] == tours[2]


@pytest.mark.parametrize("method", BY_POSITION)
def test_warm_starts_polish_and_short_limits(method):
    problem = nnopt.instance("uniform50")
    polished = nnopt.solve(problem, method, polish=True, seed=0)
    assert polished.gap_percent < 1
    assert nnopt.solve(problem, method, initial=polished.solution).objective <= polished.objective
    hurried = nnopt.solve(problem, method, time_limit=1e-6)
    assert hurried.feasible


def test_the_activations_are_drawn_as_they_settle():
    problem, recorder = nnopt.instance("oneway40"), ActivationRecorder()
    result = nnopt.solve(problem, "hopfield-tank", seed=0, callback=recorder)
    first, *_, last = (
        axes.images[0].get_array() for axes in plot_activations(problem, recorder).axes
    )
    assert first.max(axis=1).mean() < 0.3
    assert np.array_equal(last > 0.5, np.eye(40))
    assert sum(bool(axes.images) for axes in plot_result(problem, result, recorder).axes) == 4


@pytest.mark.parametrize(
    "settings", [{"hot": 0}, {"reach": 2}, {"noise": None}, {"cold": "x"}, {"steps": 0}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(nnopt.InputError, match=next(iter(settings))):
        PositionTank(**settings)


@pytest.mark.parametrize("scale", [1, 1e-7, 10**6])
@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_annealing_finds_the_best_assignment(size, scale):
    problem = random_qap(size, size, scale)
    result = nnopt.solve(problem, "hopfield", seed=0, threads=1)
    assert result.objective == pytest.approx(brute_force(problem), rel=1e-9, abs=0)


@pytest.mark.parametrize("method", ["auto", "hopfield", *BY_POSITION])
def test_every_method_assigns_and_repeats(method):
    problem = random_qap(12)
    first, second = (nnopt.solve(problem, method, seed=4, threads=2) for _ in range(2))
    assert first.feasible
    assert first.solution.tolist() == second.solution.tolist()
    assert nnopt.solve(QAP(np.zeros((4, 4)), np.ones((4, 4))), method).objective == 0
    assert nnopt.solve(problem, method, time_limit=1e-6).feasible
    with pytest.raises(nnopt.InputError, match="each location once"):
        nnopt.solve(problem, method, initial=[0] * 12)


def test_a_planted_assignment_is_found_and_stops_the_run():
    grid = np.indices((6, 10)).reshape(2, -1).T
    distance = abs(grid[:, None] - grid).sum(axis=2)
    order = np.random.default_rng(0).permutation(60)
    neighbours = (distance == 1)[order][:, order]
    result = nnopt.solve(QAP(neighbours, distance), time_limit=20, target=neighbours.sum(), seed=0)
    assert (result.objective, result.stop_reason) == (neighbours.sum(), "target")


def test_the_reported_costs_are_true():
    result = nnopt.solve(random_qap(25), seed=0, threads=1)
    reported = [objective for _, _, objective in result.trace]
    assert reported == sorted(reported, reverse=True)
    assert reported[-1] == result.objective


@pytest.mark.parametrize("name", ["nug12", "had20", "bur26a"])
def test_published_optima(data, name):
    results = (nnopt.solve(nnopt.instance(name), seed=seed, threads=1) for seed in range(3))
    assert min(result.gap_percent for result in results) == 0
