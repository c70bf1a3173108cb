"""A model, a benchmark's folder and solutions that commit 6901b75 saved. Never write them again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import nnopt
from nnopt.bench import read_rows, run_benchmark, write_report
from tests.released.problems import problems

HERE = Path(__file__).with_name("6901b75")
ROWS = {
    row["instance"]: row for row in map(json.loads, (HERE / "rows.jsonl").read_text().splitlines())
}
SEEDED = {"seed": 0, "threads": 1, "effort": 0.2}
POINTS = np.random.default_rng(0).random((150, 2))
WEIGHTS = np.random.default_rng(0).integers(1, 1000, (11, 200))
KNAPSACKS = nnopt.ConstraintModel.from_arrays(
    -WEIGHTS.sum(axis=0), WEIGHTS[1:], upper=30_000, bounds=(0, 1)
)


@pytest.fixture
def cases(tmp_path):
    return problems(tmp_path)


def test_the_model_keeps_its_parts_and_settings(tmp_path):
    nnopt.Model.load(HERE / "model.json").save(tmp_path / "model.json")
    before, after = (json.loads((at / "model.json").read_text()) for at in (HERE, tmp_path))
    assert after == before


@pytest.mark.parametrize(
    ("part", "method", "problem"),
    [
        ("tour-search", "auto", nnopt.instance("petals240")),
        ("ring", "ring", nnopt.instance("petals240")),
        ("routes", "auto", nnopt.Routing.from_points(POINTS, demands=1, capacity=9)),
        ("model-search", "hopfield", KNAPSACKS),
    ],
)
def test_each_searchs_saved_settings_still_act(part, method, problem):
    saved = nnopt.Model.load(HERE / "model.json").settings[part]
    usual, tuned = (
        nnopt.solve(problem, method, model=nnopt.Model(settings={part: own}), **SEEDED)
        for own in ({}, saved)
    )
    assert tuned.feasible
    assert [step[::2] for step in tuned.trace] != [step[::2] for step in usual.trace]


def test_the_rows_open_with_every_value(tmp_path):
    table = read_rows(HERE, solutions=True).set_index("instance", drop=False)
    for name, row in ROWS.items():
        for column in row.keys() - {"format", "format_version", "key", "content"}:
            if row[column] is not None:
                opened = np.ravel(table.loc[name, column]).tolist()
                assert opened == pytest.approx(np.ravel(row[column]).tolist())
    write_report(read_rows(HERE), tmp_path)
    assert "| colouring |" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_new_runs_know_the_same_instances_and_their_proven_optima(cases, tmp_path):
    folder = shutil.copytree(HERE, tmp_path / "bench")
    fresh = run_benchmark(cases, ["auto"], seeds=[1], output=folder, report=False, workers=0)
    assert fresh.gap_percent.tolist() == [0] * len(cases)  # Only a saved proof can give a gap.
    assert set(read_rows(folder).instance) == set(cases)


@pytest.mark.parametrize("file", sorted(HERE.glob("solutions/*")), ids=lambda file: file.name)
def test_a_solution_opens_at_its_optimum(file, cases):
    checked = nnopt.evaluate(cases[file.stem], nnopt.read_solution(cases[file.stem], file))
    assert checked.feasible
    assert checked.objective == pytest.approx(ROWS[file.stem]["objective"])
