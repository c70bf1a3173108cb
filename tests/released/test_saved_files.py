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

HERE = Path(__file__).parent
PARTS = {
    *("edge-mlp", "edge-perceptron", "edge-quick"),
    *("position-proposer", "position-veto", "ring-proposer"),
}


def test_the_model_opens_with_every_weight(tmp_path):
    model = nnopt.Model.load(HERE / "model.json")
    assert set(model.parts) == PARTS
    model.save(tmp_path / "model.json")
    before, after = (json.loads((at / "model.json").read_text()) for at in (HERE, tmp_path))
    assert after["parts"] == before["parts"]


def test_every_part_of_the_model_is_used(monkeypatch):
    used = set()

    class Watched(nnopt.Model):
        def __getitem__(self, name):
            used.add(name)
            return self.parts[name]

    model, problem = Watched.load(HERE / "model.json"), nnopt.instance("petals240")
    for method in "ring", "auto", nnopt.AutoTour(ranking="perceptron"):
        assert nnopt.solve(problem, method, model=model, effort=0.1, seed=0).gap_percent < 15
    assert nnopt.solve(nnopt.instance("uniform50"), "hopfield-tank", model=model, seed=0).feasible
    # The quick scorer serves runs that are too large or too short for a survey.
    monkeypatch.setattr("nnopt.tours.candidates.choice.MOST_SURVEYED", 0)
    assert nnopt.solve(problem, model=model, effort=0.1, seed=0).gap_percent < 15
    assert used == PARTS


def test_the_models_own_weights_decide_the_answer():
    problem = nnopt.instance("petals240")
    shipped, tuned = (
        nnopt.solve(problem, "ring", model=model, seed=0) for model in (None, HERE / "model.json")
    )
    assert shipped.objective != tuned.objective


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
