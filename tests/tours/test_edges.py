import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import nnopt
from nnopt import HopfieldEdges
from nnopt.training.instances import generate


def solved(problem, method="hopfield", **options):
    result = nnopt.solve(problem, method, seed=0, **options)
    return result, {key: value for stage in result.stages for key, value in stage.details.items()}


def shortest(problem):
    checked = (nnopt.evaluate(problem, x) for x in itertools.permutations(range(problem.size)))
    return min(one.objective for one in checked if one.feasible)


@pytest.mark.parametrize("size", range(1, 6))
@pytest.mark.parametrize("kind", ["points", "matrix", "oneway"])
@pytest.mark.parametrize("ends", [{}, {"closed": False}, {"closed": False, "start": 0}])
def test_tiny_instances_match_brute_force(size, kind, ends):
    values = np.random.default_rng(size).integers(-20, 100, (size, max(size, 2)))
    if kind == "points":
        problem = nnopt.TSP.from_points(values[:, :2], **ends)
    else:
        matrix = values[:, :size]
        problem = nnopt.TSP.from_matrix(matrix + (kind == "matrix") * matrix.T, **ends)
    result, _ = solved(problem)
    assert result.feasible
    assert result.objective == pytest.approx(shortest(problem))


@pytest.mark.parametrize("name", ["uniform50", "globe80"])
def test_the_net_settles_near_the_optimum_by_itself(name):
    result, details = solved(nnopt.instance(name))
    assert details["settled"]
    assert details["edges_changed"] == 0
    assert result.stop_reason == "stable"
    assert result.stages[1].objective == result.objective
    assert result.gap_percent < 4


def test_the_path_search_finishes_a_one_way_tour():
    result, _ = solved(nnopt.instance("oneway40"))
    assert result.stop_reason == "stable"
    assert result.gap_percent < 4


def test_the_dynamics_do_the_work_and_not_the_repair():
    problem = nnopt.TSP.from_points(np.random.default_rng(0).random((1000, 2)))
    result, details = solved(problem, effort=0.3)
    control, at_rest = solved(problem, HopfieldEdges(sweeps=0))
    assert details["edges_changed"] < 100
    assert (at_rest["settled"], at_rest["edges_changed"]) == (False, 1000)
    assert control.stages[1].objective is None
    assert result.stages[2].objective < 0.95 * control.objective


@pytest.mark.parametrize("kind", ["uniform", "drilling", "towns"])
def test_the_path_search_completes_a_tour_of_thousands_of_cities(kind):
    problem = generate(kind, 2000, seed=5)
    result, details = solved(problem, effort=0.2, threads=1)
    assert (result.stop_reason, details["edges_repaired"]) == ("stable", 0)
    assert 0 < details["flipped"] < 0.2 * problem.size
    assert result.objective < 1.04 * nnopt.lower_bound(problem, time_limit=None)


@pytest.mark.parametrize("oneway", [False, True])
def test_the_path_search_finishes_what_a_few_sweeps_begin(oneway):
    problem = generate("one-way" if oneway else "uniform", 150, seed=1)
    result, details = solved(problem, HopfieldEdges(sweeps=1))
    assert (result.stop_reason, details["settled"]) == ("stable", False)
    assert details["flipped"] > 5


def test_the_nets_figure_owes_nothing_to_the_path_search():
    problem = generate("uniform", 1000, seed=0)
    whole, details = solved(problem, effort=0.5)
    alone, _ = solved(problem, HopfieldEdges(two_state=False), effort=0.5)
    _, net, repair, search = whole.stages
    assert (net.name, net.kind, net.objective) == ("hopfield", "network", None)
    assert (search.name, search.kind) == ("path-search", "classical")
    assert details["rounds"] > 1
    assert [stage.name for stage in alone.stages] == ["candidates", "hopfield", "repair"]
    assert whole.objective == search.objective < repair.objective == alone.objective


def test_rounds_make_use_of_more_effort():
    """Both efforts are enough for the whole first anneal."""
    for seed in range(3):
        problem = generate("uniform", 1000, seed)
        few, many = (solved(problem, effort=effort, threads=1)[0] for effort in (0.15, 0.8))
        assert many.objective < few.objective


@pytest.mark.parametrize("options", [{}, {"closed": False, "fixed_edges": [(0, 1), (5, 9)]}])
def test_each_shorter_tour_is_reported_and_a_target_ends_the_rounds(options):
    problem = nnopt.TSP.from_points(np.random.default_rng(0).random((1000, 2)), **options)
    whole, _ = solved(problem, effort=0.8, threads=1)
    lengths = [length for stage, _, length in whole.trace if stage == "path-search"]
    assert (np.diff(lengths) < 1e-9).all()
    assert lengths[0] > lengths[-1] == pytest.approx(whole.objective)
    early, details = solved(problem, effort=0.8, threads=1, target=lengths[0] + 1e-9)
    assert (early.stop_reason, details["rounds"]) == ("target", 0)
    assert early.objective == pytest.approx(lengths[0])


def test_threads_sweep_parts_of_the_net_and_repeat_themselves():
    problem = generate("uniform", 6000, seed=0)
    alone, first, second = (solved(problem, effort=0.3, threads=count)[0] for count in (1, 3, 3))
    assert first.solution.tolist() == second.solution.tolist() != alone.solution.tolist()
    assert first.objective == pytest.approx(alone.objective, rel=0.005)
    assert first.stop_reason == "stable"


@pytest.mark.parametrize("seed", range(4))
def test_loose_ends_meet_although_the_threads_trails_clash(seed, monkeypatch):
    """Each loose end gets a thread of its own, so that two often go for each other."""
    monkeypatch.setattr("nnopt.tours.network.cuts._FEWEST_NODES_PER_THREAD", 20)
    monkeypatch.setattr("nnopt.tours.path_search.search._FEWEST_ENDS_PER_THREAD", 1)
    problem = generate("uniform", 400, seed)
    result, details = solved(problem, HopfieldEdges(sweeps=40), threads=16)
    assert (result.stop_reason, details["edges_repaired"]) == ("stable", 0)
    assert result.objective < 1.1 * nnopt.solve(problem, effort=0.1, seed=0).objective


@pytest.mark.parametrize("as_matrix", [False, True])
def test_far_clusters_are_visited_once_each(as_matrix):
    corners = 1e4 * np.exp(2j * np.pi * np.arange(7) / 7)
    points = np.column_stack([corners.real, corners.imag]).repeat(30, axis=0)
    points += np.random.default_rng(0).random(points.shape)
    make = nnopt.TSP.from_matrix if as_matrix else nnopt.TSP.from_points
    result, _ = solved(make(cdist(points, points) if as_matrix else points))
    assert result.objective == pytest.approx(7 * abs(corners[1] - corners[0]), rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_large_far_clusters_settle_at_a_low_effort(seed):
    generator = np.random.default_rng(seed)
    centres = 1000 * generator.random((7, 2))
    problem = nnopt.TSP.from_points(centres.repeat(400, axis=0) + generator.random((2800, 2)))
    result, _ = solved(problem, effort=0.05, threads=1)
    assert result.stop_reason == "stable"
    within_clusters = 7 * 0.8 * 400**0.5  # A little over the optimum for uniform points.
    assert result.objective < 1.01 * (shortest(nnopt.TSP.from_points(centres)) + within_clusters)


@pytest.mark.parametrize("sweeps", [0, 10, None])
@pytest.mark.parametrize("oneway", [False, True])
def test_fixed_edges_and_ends_hold_however_far_the_net_got(sweeps, oneway):
    matrix = np.random.default_rng(1).random((40, 40))
    problem = nnopt.TSP.from_matrix(
        matrix if oneway else matrix + matrix.T, False, 3, 7, fixed_edges=[(0, 1), (1, 2), (9, 5)]
    )
    assert solved(problem, HopfieldEdges(sweeps=sweeps))[0].feasible


def test_forbidden_edges_are_avoided():
    generator = np.random.default_rng(2)
    matrix = np.where(generator.random((60, 60)) < 0.06, generator.random((60, 60)), np.inf)
    cycle = generator.permutation(60)
    matrix[cycle, np.roll(cycle, 1)] = 2
    assert solved(nnopt.TSP.from_matrix(matrix))[0].feasible
    matrix[5] = np.inf
    assert not solved(nnopt.TSP.from_matrix(matrix), effort=0.1)[0].feasible


@pytest.mark.parametrize(
    ("problem", "length"),
    [
        (nnopt.TSP.from_matrix(np.ones((50, 50))), 50),
        (nnopt.TSP.from_points(np.zeros((50, 2))), 0),
        (nnopt.TSP.from_points(np.tile([(0, 0), (3, 4), (3, 0)], (20, 1))), 12),
        (nnopt.TSP.from_points(np.arange(50.0)[:, None]), 98),
    ],
)
def test_ties_and_repeated_points(problem, length):
    assert solved(problem)[0].objective == length


def test_the_unit_of_length_does_not_matter_and_a_seed_repeats():
    points = np.random.default_rng(3).random((80, 2))
    tours = [solved(nnopt.TSP.from_points(points * unit))[0] for unit in (1, 2.0**-40, 2.0**40)]
    assert tours[0].solution.tolist() == tours[1].solution.tolist() == tours[2].solution.tolist()


def test_a_run_that_is_stopped_early_still_gives_a_tour():
    problem = nnopt.instance("grid1024")
    for options, reason in (
        ({"time_limit": 1e-6}, "time_limit"),
        ({"callback": lambda progress: progress.stage == "hopfield"}, "callback"),
    ):
        result, details = solved(problem, **options)
        assert (result.feasible, result.stop_reason, details["settled"]) == (True, reason, False)


def test_polish_follows_repair():
    result, _ = solved(nnopt.instance("uniform50"), HopfieldEdges(sweeps=0), polish=True)
    assert result.stages[-1].name == "polish"
    assert result.gap_percent == 0


@pytest.mark.parametrize("settings", [{"neighbours": 1}, {"sweeps": -1}, {"sweeps": 2.5}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(nnopt.InputError):
        HopfieldEdges(**settings)
