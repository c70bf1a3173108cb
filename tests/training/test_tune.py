import json

import numpy as np
import pytest

import nnopt
from nnopt.cli import main
from nnopt.learners.mlp import MLP
from nnopt.training import __main__ as rebuild
from nnopt.training.instances import MATRIX_KINDS, POINT_KINDS, generate, generate_many
from nnopt.training.tune import tune
from nnopt.tuning.model import Model


@pytest.mark.parametrize("kind", POINT_KINDS + MATRIX_KINDS)
def test_generators_are_seeded(kind):
    first, again, other = (generate(kind, 37, seed) for seed in (1, 1, 2))
    assert first.size == 37
    assert first.fingerprint() == again.fingerprint() != other.fingerprint()


def test_training_mends_a_bad_model():
    good = Model.shipped()["position-proposer"]
    backwards = MLP([good.weights[0], -good.weights[1]], good.biases, "tanh")
    heard = []
    tuning = tune(
        generate_many(16, (30, 40), kinds=["unrelated"]),
        model=Model({"position-proposer": backwards}),
        parts=["position"],
        effort=0.25,
        workers=0,
        progress=lambda part, done: heard.append(done),
    )
    (comparison,) = tuning.comparisons
    assert (comparison.part, comparison.trained_on, comparison.held_out) == ("position", 10, 6)
    assert comparison.kept
    assert comparison.low_percent < comparison.change_percent < comparison.high_percent < 0
    assert comparison.after < comparison.before
    assert tuning.model["position-proposer"] is not backwards
    assert heard == sorted(heard)
    assert heard[-1] == 1


def test_a_part_that_is_no_better_is_left_out():
    circles = [np.exp(2j * np.pi * np.arange(size) / size) for size in (50, 52)]
    problems = [nnopt.TSP.from_points(np.c_[z.real, z.imag]) for z in circles]
    tuning = tune(problems, parts="ring", effort=0.02, workers=0)
    assert not tuning.comparisons[0].kept
    assert "ring" not in tuning.model.settings


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"instances": ["uniform50", "uniform50"]}, "2 or more different"),
        ({"instances": [nnopt.MultiFlop(3, 1)]}, "only tour problems"),
        ({"parts": ["rings"]}, "must be among"),
        ({"effort": 0}, "effort"),
        ({"time_limit": -1}, "time_limit"),
        ({"parts": "model-search"}, "2 or more different"),
        ({"model": 3}, "must be a Model"),
    ],
)
def test_bad_requests_are_refused(arguments, cause):
    with pytest.raises(nnopt.InputError, match=cause):
        tune(**arguments)


def test_the_command_saves_a_model_that_solve_takes(tmp_path, monkeypatch, capsys):
    def run(line):
        with pytest.raises(SystemExit) as ending:
            main(line.split())
        return ending.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    status, out, err = run(
        "tune uniform50 globe80 --part position --effort 0.02 --workers 1 --json"
    )
    assert (status, json.loads(out)["parts"][0]["held_out"]) == (0, 1)
    assert "training position, 100%" in err
    assert run("solve oneway40 --method hopfield-tank --model model.json")[0] == 0
    out = run("tune uniform50 globe80 --part position --effort 0.02 --workers 0")[1]
    assert "judging needs 4 instances" in out
    assert "no part was kept" in out
    (tmp_path / "notes.txt").write_text("mine")
    assert run("tune --output notes.txt")[0] == run("solve --model notes.txt")[0] == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_rebuild_repeats(tmp_path):
    texts = []
    for workers in "01":
        rebuild.main(
            [
                *f"--part position --effort 0.001 --workers {workers}".split(),
                "--folder",
                str(tmp_path),
            ]
        )
        texts.append((tmp_path / "position-proposer.json").read_text())
    assert texts[0] == texts[1]
