"""Tuning the settings of the searches, and the verdict on a part."""

import json

import numpy as np
import pytest

import nnopt
from nnopt.training.instances import generate
from nnopt.training.routing_instances import generate_routing
from nnopt.training.trials import TrainingContext
from nnopt.tuning.choices import CHOICES, defaults_of
from nnopt.tuning.model import Model


def knapsack(seed, items=150):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 1000, (10, items))
    model = nnopt.ConstraintModel(
        items, maximize=sizes.sum(axis=0) + random.integers(5000, size=items)
    )
    model.limit(sizes, upper=125 * items)
    return model


def pretend(monkeypatch, objective):
    """Let each run end at `objective(settings)`, give or take noise that its seed decides."""

    def run(self, trials):
        rows = []
        for trial in trials:
            settings = trial.solver["model"].settings_of("model-search")
            noise = np.random.default_rng(
                [self.seed, trial.seed, int(100 * sum(settings.values()))]
            )
            rows.append(
                {"objective": objective(settings) + noise.normal(), "feasible": True, "seconds": 1}
            )
        return rows

    monkeypatch.setattr(TrainingContext, "run", run)
    return [knapsack(seed, 5) for seed in range(12)]


def test_the_settings_that_raise_a_maximised_objective_are_found(monkeypatch):
    models = pretend(monkeypatch, lambda own: 100 + (own["heat"] == 3) - 2 * (own["core"] != 1))
    tuning = nnopt.tune(models, workers=0)
    (row,), found = tuning.comparisons, tuning.model.settings_of("model-search")
    assert (found["heat"], found["core"], row.kept, row.losses) == (3, 1, True, 0)
    assert row.low_percent < -1 < row.high_percent
    assert (row.before, row.after) == pytest.approx((100, 101), abs=0.5)


def test_gains_within_noise_are_seldom_kept(monkeypatch):
    models = pretend(monkeypatch, lambda _: 100)
    tunings = [nnopt.tune(models, effort=0.25, seed=seed, workers=0) for seed in range(60)]
    assert sum(tuning.comparisons[0].change_percent < 0 for tuning in tunings) > 10
    assert sum(bool(tuning.model.settings) for tuning in tunings) <= 4


@pytest.mark.parametrize(
    ("part", "problem", "method"),
    [
        ("tour-search", generate("changeovers", 150), "auto"),
        ("ring", generate("uniform", 150), "ring"),
        ("routes", generate_routing(100, windows=False), "auto"),
        ("model-search", knapsack(0, 200), "hopfield"),
    ],
)
def test_every_setting_steers_its_search_and_the_defaults_change_nothing(part, problem, method):
    def course(settings):
        model = None if settings is None else Model(settings={part: settings})
        result = nnopt.solve(problem, method, effort=0.15, seed=0, threads=1, model=model)
        assert result.feasible
        return result.solution.tolist(), [stage.objective for stage in result.stages]

    usual = course(None)
    assert course(defaults_of(part)) == usual
    for name, values in CHOICES[part].items():
        assert any(course({name: value}) != usual for value in values[1:]), name


def test_a_model_that_kept_nothing_solves_as_no_model_does():
    tours = [generate("uniform", 60, seed) for seed in range(2)]
    tuning = nnopt.tune(tours, parts="tour-search", effort=0.01, time_limit=0.005, workers=0)
    assert not tuning.comparisons[0].kept
    assert not tuning.model.scores_small_tours


def test_settings_are_saved_and_checked(tmp_path):
    path = tmp_path / "model.json"
    Model(settings={"routes": {"hot": 0.3}, "later": {"x": 1}}).save(path)
    assert Model.load(path).settings_of("routes") == defaults_of("routes") | {"hot": 0.3}
    content = json.loads(path.read_text())
    for damaged in (
        content | {"settings": {"routes": {"hot": 3}}},
        content | {"settings": None},
    ):
        path.write_text(json.dumps(damaged))
        with pytest.raises(nnopt.InputError, match="damaged"):
            Model.load(path)
    with pytest.raises(nnopt.InputError, match="candidates of tour-search must be from 0 to 14"):
        Model(settings={"tour-search": {"candidates": 1e9}})


def test_fleets_are_tuned_for():
    fleets = [generate_routing(30, windows=False, seed=seed) for seed in range(4)]
    tuning = nnopt.tune(fleets, effort=0.02, workers=0)
    assert [(row.part, row.held_out) for row in tuning.comparisons] == [("routes", 3)]
    assert not tuning.skipped
