"""A model and benchmark rows that version 0.1.0 wrote. Never write these files again.

The model comes from `nnopt tune --effort 0.1`, with the shipped veto added and the weights rounded.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nnopt
from nnopt.bench import read_rows, run_benchmark, write_report
from nnopt.training.instances import generate

HERE = Path(__file__).parent
USED = {"edge-mlp", "edge-quick", "position-proposer"}
RETIRED = {"edge-perceptron", "position-veto", "ring-proposer"}


def saved_parts(folder):
    return json.loads((folder / "model.json").read_text())["parts"]


def test_the_model_opens_with_every_weight(tmp_path):
    model = nnopt.Model.load(HERE / "model.json")
    assert set(model.parts) == USED | RETIRED
    model.save(tmp_path / "model.json")
    assert saved_parts(tmp_path) == saved_parts(HERE)


def test_tuning_the_model_keeps_its_retired_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("nnopt.bench.paired.Paired.verdict", "better")  # The new part is kept.
    tours = [generate("clustered", 30, seed) for seed in range(4)]
    options = {"parts": ["position"], "effort": 0.01, "workers": 0}
    nnopt.tune(tours, model=HERE / "model.json", **options).model.save(tmp_path / "model.json")
    before, after = saved_parts(HERE), saved_parts(tmp_path)
    assert after.keys() == before.keys()
    assert [name for name in before if after[name] != before[name]] == ["position-proposer"]


@pytest.mark.filterwarnings("error")
def test_the_methods_read_every_part_but_the_retired_ones(monkeypatch):
    used = set()

    class Watched(nnopt.Model):
        def __getitem__(self, name):
            used.add(name)
            return self.parts[name]

    model, problem = Watched.load(HERE / "model.json"), nnopt.instance("petals240")
    for method in "ring", "auto":
        assert nnopt.solve(problem, method, model=model, effort=0.1, seed=0).gap_percent < 15
    assert nnopt.solve(nnopt.instance("uniform50"), "hopfield-tank", model=model, seed=0).feasible
    # The quick scorer serves runs that are too large or too short for a survey.
    monkeypatch.setattr("nnopt.tours.candidates.choice.MOST_SURVEYED", 0)
    assert nnopt.solve(problem, model=model, effort=0.1, seed=0).gap_percent < 15
    assert used == USED


def test_the_models_own_weights_decide_the_answer():
    problem = nnopt.instance("petals240")
    shipped, tuned = (nnopt.candidates(problem, 8, model) for model in (None, HERE / "model.json"))
    assert (shipped != tuned).any()


def test_the_rows_open_with_every_value():
    saved = [json.loads(line) for line in (HERE / "rows.jsonl").read_text().splitlines()]
    table = read_rows(HERE, solutions=True)
    assert set(table.status) == {"ok", "overrun", "infeasible", "failed"}
    for row, (_, opened) in zip(saved, table.iterrows(), strict=True):
        if "reference" in row and row["feasible"]:
            row["gap_percent"] = 100 * (row["objective"] / row["reference"] - 1)
        for name in row.keys() - {"format", "format_version", "key"}:
            if row[name] is not None:
                assert np.ravel(opened[name]).tolist() == pytest.approx(
                    np.ravel(row[name]).tolist()
                )


def test_new_runs_join_the_rows_and_all_are_reported(tmp_path):
    shutil.copy(HERE / "rows.jsonl", tmp_path)
    run_benchmark(["globe80"], ["ring"], output=tmp_path, report=False, workers=0)
    assert (tmp_path / "rows.jsonl").read_text().startswith((HERE / "rows.jsonl").read_text())
    write_report(read_rows(tmp_path), tmp_path)
    assert pd.read_csv(tmp_path / "runs.csv").instance.tolist() == [
        *["nine"] * 7,
        *("uniform50", "oneway40", "path", "globe80"),
    ]
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    for line in "| nine | crash, 0.05 s | failed |", "| auto | ", "| ring, 0.05 s | ring | - |":
        assert line in page
