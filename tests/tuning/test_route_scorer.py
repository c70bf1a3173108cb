"""The edge scorer of fleets, judged by good plans of instances that it was not trained on."""

from pathlib import Path

import numpy as np
import pytest

import nnopt
from nnopt import Model, Routing
from nnopt.learners.mlp import MLP
from nnopt.pipeline.routes import task_of
from nnopt.polish.routes.nearness import nearest_stops
from nnopt.runtime.run import Run
from nnopt.training import __main__ as rebuild
from nnopt.training.routes import route_examples
from nnopt.training.routing_instances import generate_routing
from nnopt.tuning.route_features import route_features
from nnopt.tuning.route_neighbours import SCORED, SCORER, ranked_neighbours

POINTS = 100 * np.random.default_rng(0).random((60, 2))


def nearest(problem):
    return nearest_stops(task_of(problem), 40, Run(threads=1))


def ranked(problem, model=None):
    return ranked_neighbours(problem, nearest(problem), model or Model(), Run(threads=1))


@pytest.mark.parametrize("windows", [False, True])
def test_the_first_four_hold_more_edges_of_good_plans_than_the_nearest_four(windows):
    by_distance = by_score = 0
    for seed in 101, 102:
        rows, taken = route_examples(generate_routing(120, windows, seed), seed)
        taken, scores = taken.reshape(-1, SCORED), Model()[SCORER].predict(rows)
        order = np.argsort(-scores.reshape(taken.shape))
        by_distance += taken[:, :4].sum()
        by_score += np.take_along_axis(taken, order, axis=1)[:, :4].sum()
    assert by_score > by_distance


def test_it_only_reorders_and_the_models_weights_decide_how():
    problem, good = generate_routing(80, windows=True), Model()[SCORER]
    backwards = Model({SCORER: MLP([good.weights[0], -good.weights[1]], good.biases, "relu")})
    near, usual, other = nearest(problem), ranked(problem), ranked(problem, backwards)
    assert (np.sort(usual) == np.sort(near)).all()
    assert (usual[1:, 0] != other[1:, 0]).all()


def test_units_do_not_matter():
    opens = 3 * POINTS[::-1, 0]
    windows = np.vstack([(0, 900), np.column_stack([opens, opens + 150])[1:]])
    one, other = (
        Routing.from_points(
            far * POINTS, demands=big, capacity=9 * big, time_windows=far * windows / v, speed=v
        )
        for far, big, v in [(1, 1, 1), (1024, 64, 4)]
    )
    near = nearest(one)
    (_, rows), (_, scaled) = (next(route_features(each, near)) for each in (one, other))
    assert rows == pytest.approx(scaled, abs=1e-5)


def test_features_are_finite_at_one_address_and_on_forbidden_legs():
    lengths = np.where(np.random.default_rng(0).random((12, 12)) < 0.5, np.inf, 1.0)
    lengths[0] = lengths[:, 0] = 1
    np.fill_diagonal(lengths, 0)
    for problem in Routing.from_points(np.zeros((9, 2))), Routing.from_matrix(lengths):
        assert np.isfinite(next(route_features(problem, nearest(problem)))[1]).all()


def test_a_model_saved_before_there_were_fleets_uses_the_shipped_scorer():
    old = Model.load(Path(__file__).parents[1] / "released" / "model.json")
    problem = generate_routing(50, windows=False)
    assert (ranked(problem, old) == ranked(problem)).all()
    assert nnopt.solve(problem, model=old, effort=0.05, seed=0, threads=1).feasible


def test_a_rebuild_repeats(tmp_path):
    texts = set()
    for _ in range(2):
        rebuild.main(
            [*["--part", "routes", "--effort", "1e-4", "--workers", "0", "--folder"], str(tmp_path)]
        )
        texts.add((tmp_path / "route-mlp.json").read_text())
    assert len(texts) == 1


def test_tune_trains_the_scorer_on_fleets():
    fleets = [generate_routing(30, windows=False, seed=seed) for seed in range(3)]
    tuning = nnopt.tune(fleets, effort=0.02, workers=0)
    assert [row.part for row in tuning.comparisons] == ["route-search", "routes"]
    assert not tuning.skipped
