import numpy as np
import pytest

import nnopt
from nnopt.training.instances import generate


@pytest.mark.parametrize("name", ["uniform50", "oneway40", "globe80", "petals240"])
def test_auto_reaches_the_proven_optimum(name):
    result = nnopt.solve(nnopt.instance(name), seed=0, threads=1)
    assert result.gap_percent == 0
    assert result.solution[0] == 0


@pytest.mark.parametrize(
    "name", ["linhp318", "att532", "gr431", "pa561", "brg180", "fl417", "ftv170", "pr1002"]
)
def test_auto_comes_close_to_published_optima(data, name):
    result = nnopt.solve(nnopt.instance(name), seed=0, threads=1)
    assert result.feasible
    assert 0 <= result.gap_percent < 0.3


def test_the_ring_is_reported_apart_from_the_polish():
    problem = nnopt.instance("grid1024")
    alone = nnopt.solve(problem, "ring", seed=0)
    assert [stage.name for stage in alone.stages] == ["ring"]
    polished = nnopt.solve(problem, "ring", polish=True, effort=0.1, seed=0)
    ring, candidates, polish = polished.stages
    assert (ring.name, candidates.name, polish.name) == ("ring", "candidates", "polish")
    assert polished.objective == polish.objective < ring.objective


@pytest.mark.parametrize("kind", ["clustered", "one-way"])
def test_a_long_open_path_keeps_its_ends_and_fixed_edges(kind):
    closed = generate(kind, 120, seed=1)
    options = {"closed": False, "start": 7, "end": 3, "fixed_edges": [(7, 50), (20, 90), (90, 21)]}
    if closed.points is None:
        problem = nnopt.TSP.from_matrix(closed.metric.data, **options)
    else:
        problem = nnopt.TSP.from_points(closed.points, **options)
    reported = []
    result = nnopt.solve(problem, seed=0, callback=lambda now: reported.append(now.objective))
    assert result.feasible
    assert [stage.name for stage in result.stages] == ["ring", "repair", "candidates", "polish"]
    assert reported[-1] == pytest.approx(result.objective)


def test_a_hidden_cycle_is_found_among_forbidden_edges():
    generator = np.random.default_rng(0)
    matrix = np.where(generator.random((150, 150)) < 0.015, 5.0, np.inf)
    cycle = generator.permutation(150)
    matrix[cycle, np.roll(cycle, 1)] = 5
    assert nnopt.solve(nnopt.TSP.from_matrix(np.minimum(matrix, matrix.T)), seed=0).objective == 750


def test_two_threads_repeat_themselves_on_a_tour_in_stretches():
    problem = generate("towns", 6000, seed=0)
    first, second = (nnopt.solve(problem, effort=0.05, seed=3, threads=2) for _ in range(2))
    assert first.feasible
    assert first.solution.tolist() == second.solution.tolist()


@pytest.mark.parametrize("ranking", ["mlp", "alpha", "distance"])
def test_every_ranking_serves_the_polish(ranking):
    settings = nnopt.AutoTour(ranking=ranking, candidates=6)
    assert nnopt.solve(nnopt.instance("uniform50"), settings, seed=0).gap_percent == 0


@pytest.mark.parametrize("settings", [{"ranking": "best"}, {"candidates": 0}, {"candidates": 99}])
def test_wrong_settings_are_refused(settings):
    with pytest.raises(nnopt.InputError, match=next(iter(settings))):
        nnopt.AutoTour(**settings)


def test_without_time_for_crossover_the_edge_net_gives_the_start():
    points = generate("drilling", 1500, seed=2).points
    problem = nnopt.TSP.from_points(
        np.r_[points, points[:200]], closed=False, start=5, end=1600, fixed_edges=[(5, 9), (70, 80)]
    )
    result = nnopt.solve(problem, effort=0.1, seed=0, threads=1)
    names = [stage.name for stage in result.stages]
    assert names == ["ring", "repair", "candidates", "hopfield", "repair", "path-search", "polish"]
    _, by_ring, _, _, _, by_net, polished = result.stages
    assert by_net.feasible
    assert result.objective == polished.objective < by_net.objective < by_ring.objective


@pytest.mark.parametrize("metric", ["euclidean", "haversine"])
def test_a_tour_too_large_for_a_survey_still_gets_the_net(metric, monkeypatch):
    monkeypatch.setattr("nnopt.tours.candidates.choice.MOST_SURVEYED", 1000)
    monkeypatch.setattr("nnopt.tours.candidates.choice.survey", None)
    points = generate("towns", 4000, seed=2).points
    points = 10 * np.r_[points, points[:200]] / points.max()
    problem = nnopt.TSP.from_points(points, metric=metric, fixed_edges=[(5, 9), (70, 80)])
    result = nnopt.solve(problem, effort=0.12, seed=0, threads=1)
    assert [stage.name for stage in result.stages[2:]] == [
        "candidates",
        "hopfield",
        "repair",
        "path-search",
        "polish",
    ]
    assert result.feasible
    assert result.objective < result.stages[5].objective < 1.03 * result.objective


def test_far_clusters_are_not_left_to_a_hurried_net():
    random = np.random.default_rng(5)
    centres = 1e3 * random.random((25, 2))
    shortest = nnopt.solve(nnopt.TSP.from_points(centres), seed=0).objective
    problem = nnopt.TSP.from_points(0.01 * random.random((5000, 2)) + centres.repeat(200, axis=0))
    assert nnopt.solve(problem, effort=0.09, seed=1, threads=1).objective < 1.05 * shortest
