import numpy as np
import pytest

import nnopt
from nnopt.geometry.distance import distances
from nnopt.runtime.run import Run
from nnopt.tours.candidates import choice as scoring
from nnopt.tours.encoders.circuit import Circuit
from nnopt.training.instances import generate


def missed_percent(lists, tour):
    before, after = np.roll(tour, 1)[:, None], np.roll(tour, -1)[:, None]
    return 100 - 50 * ((lists[tour] == before).any(1).mean() + (lists[tour] == after).any(1).mean())


@pytest.mark.parametrize("name", ["pcb442", "pa561", "gr666", "pr1002"])
def test_five_candidates_hold_nearly_all_published_optimal_edges(data, name):
    problem = nnopt.instance(name)
    tour = nnopt.read_solution(problem, next(data.rglob(f"{name}.opt.tour")))
    learned, nearest = (nnopt.candidates(problem, ranking=by) for by in ("mlp", "distance"))
    assert missed_percent(learned, tour) < 1 < 3 < missed_percent(nearest, tour)


def test_ranking_by_distance_gives_the_nearest():
    points = np.random.default_rng(0).random((60, 2))
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1:6]
    assert (nnopt.candidates(nnopt.TSP.from_points(points), ranking="distance") == nearest).all()


def test_the_scorer_ignores_the_unit_of_length():
    points = generate("clustered", 200, seed=5).points
    small, large = (nnopt.TSP.from_points(points * scale) for scale in (2.0**-30, 2.0**30))
    assert (nnopt.candidates(small) == nnopt.candidates(large)).all()


@pytest.mark.parametrize("k", [1, 5, 30])
@pytest.mark.parametrize("cities", [1, 2, 3, 4, 7, 90])
@pytest.mark.parametrize("kind", ["repeats", "equal", "path", "one-way", "detours"])
def test_each_row_holds_distinct_other_cities(kind, cities, k):
    points = np.random.default_rng(cities).integers(1 if kind == "equal" else 6, size=(cities, 2))
    if kind in ("one-way", "detours"):
        problem = generate(kind, cities)
    else:
        problem = nnopt.TSP.from_points(points, closed=kind != "path")
    lists = nnopt.candidates(problem, k)
    assert lists.shape == (cities, min(k, cities - 1))
    for city, row in enumerate(lists.tolist()):
        assert len(set(row) & set(range(cities)) - {city}) == len(row)


def test_one_way_candidates_are_successors():
    matrix = 9 - 8 * np.roll(np.eye(20), 1, axis=1)
    lists = nnopt.candidates(nnopt.TSP.from_matrix(matrix), k=1)
    assert lists[:, 0].tolist() == [*range(1, 20), 0]


def test_the_quick_perceptron_beats_distance(monkeypatch):
    problem = generate("towns", 600, seed=77)
    circuit = Circuit(problem)
    tour = circuit.nodes_of(nnopt.solve(problem, seed=0).solution)
    monkeypatch.setattr("nnopt.tours.costs.SURVEY", 1e15)
    quick, nearest = (
        scoring.choose_edges(circuit, tour, 4, Run(time_limit=600), ranking=by).graph
        for by in ("mlp", "distance")
    )
    assert missed_percent(quick.candidates, tour) < missed_percent(nearest.candidates, tour)
    lengths = distances(circuit.metric, np.arange(len(tour))[:, None], quick.candidates)
    assert (quick.lengths == np.sort(lengths, axis=1)).all()


def test_bad_arguments_are_refused():
    with pytest.raises(nnopt.InputError, match="k must be"):
        nnopt.candidates(nnopt.instance("uniform50"), k=0)
    with pytest.raises(nnopt.InputError, match="ranking must be one of mlp, alpha, distance"):
        nnopt.candidates(nnopt.instance("uniform50"), ranking="perceptron")
    with pytest.raises(nnopt.InputError, match="only tours"):
        nnopt.candidates(nnopt.MultiFlop(3, 1))
