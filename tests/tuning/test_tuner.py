import itertools

import numpy as np
import pytest

import nnopt
from nnopt.tours.features import tour_features
from nnopt.training.instances import MATRIX_KINDS, POINT_KINDS, generate
from nnopt.training.settings import Runs, fit_tuner
from nnopt.tuning.model import Model
from nnopt.tuning.tuner import Tunable, inputs_of, proposals

# A made-up method: `a` is best at 10^feature, and a smaller `b` is better, but fails below 1.
TOY = Tunable("toy-proposer", {"a": (0.1, 10), "b": (0.1, 10)}, np.atleast_1d)


@pytest.fixture(scope="module")
def model():
    generator = np.random.default_rng(0)
    features = np.linspace(-0.8, 0.8, 30)
    inputs = np.concatenate([inputs_of([x], TOY.draw(40, generator)) for x in features])
    feature, a, b = inputs[:, :3].T
    objectives = np.where(b > 0, 10 + (a - feature) ** 2 + b / 2, np.inf)
    runs = Runs(inputs, np.repeat(np.arange(30), 40), objectives)
    return Model(fit_tuner(TOY, runs, seed=0))


@pytest.mark.parametrize("feature", [-0.5, 0.0, 0.5])
def test_the_mlp_follows_the_instance_and_avoids_failures(model, feature):
    values = next(proposals(TOY, feature, model))
    assert np.log10(values["a"]) == pytest.approx(feature, abs=0.25)
    assert 1 < values["b"] < 4


def test_given_values_stay_and_proposals_differ(model):
    first, second = itertools.islice(proposals(TOY, 0.0, model, {"b": 0}), 2)
    assert first["b"] == second["b"] == 0
    assert first["a"] != second["a"]


@pytest.mark.parametrize("kind", POINT_KINDS + MATRIX_KINDS)
def test_features_know_neither_units_nor_the_order_of_the_cities(kind):
    problem = generate(kind, 40)
    matrix = np.array([[problem.legs([i, j])[0] for j in range(40)] for i in range(40)])
    matrix += np.add.outer(*[np.random.default_rng(0).random(40)] * 2)  # no ties
    order = np.random.default_rng(1).permutation(40)
    plain, other = (nnopt.TSP.from_matrix(m) for m in (matrix, 1e-9 * matrix[order][:, order]))
    assert tour_features(plain) == pytest.approx(tour_features(other))


def test_features_keep_their_meaning():
    """Saved models depend on it: a part with other features takes a new name."""
    features = tour_features(nnopt.instance("oneway40"))
    assert features == pytest.approx(
        [-0.398, 0.724, -0.333, 0.027, -0.074, 0.225, 0.204, 0.141, -0.089], abs=1e-3
    )
