import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

import nnopt
from nnopt import TSP
from nnopt.bench import compare_solvers, optima, read_rows, run_benchmark
from nnopt.bench.journal import save_proof, saved_proofs
from nnopt.cli import main

POINTS = np.random.default_rng(0).random((3, 8, 2))
RAGGED = {"solution": [[0], [1, 2]]}


def in_order(problem, time_limit, seed):
    assert nnopt.evaluate(problem, np.arange(problem.size)).gap_percent is None
    return np.arange(problem.size)


def shortest(points):
    tours = np.array([(0, *rest, 0) for rest in itertools.permutations(range(1, len(points)))])
    return np.linalg.norm(np.diff(points[tours], axis=1), axis=2).sum(axis=1).min()


@pytest.fixture
def attempts(monkeypatch):
    """The options of each proof that is tried. One with less than a second does not finish."""
    made = []

    def solve(problem, **options):
        made.append(options)
        result = nnopt.solve(problem, **options)
        short = (options["time_limit"] or 1) < 1
        return replace(result, stop_reason="time_limit", bound=1.5) if short else result

    monkeypatch.setattr(optima, "solve", solve)
    return made


def test_gaps_are_from_the_optimum_also_in_runs_saved_before_the_proof(tmp_path, attempts):
    assert run_benchmark(POINTS, [in_order], output=tmp_path, report=False).gap_percent.isna().all()
    table = run_benchmark(POINTS, [in_order], prove=True, output=tmp_path)
    gaps = 100 * (table.objective / [shortest(points) for points in POINTS] - 1)
    for rows in table, read_rows(tmp_path):
        assert rows.gap_percent.tolist() == pytest.approx(gaps.tolist())
    assert "Proofs: 3 optimal." in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_a_proof_follows_the_data_and_not_the_name(tmp_path, attempts):
    sweep = {"solvers": [in_order], "output": tmp_path, "report": False}
    run_benchmark({"a": POINTS[0], "twin": POINTS[0]}, prove=True, **sweep)
    table = run_benchmark({"b": POINTS[0], "a": POINTS[1]}, **sweep)
    assert table.reference.tolist() == pytest.approx([shortest(POINTS[0]), np.nan], nan_ok=True)
    path = TSP.from_points(POINTS[0]).with_ends(closed=False)
    table = run_benchmark({"b": path, "a": POINTS[1]}, prove=True, **sweep)
    assert table.reference[0] < shortest(POINTS[0])
    assert (table.reference[1], len(attempts)) == (pytest.approx(shortest(POINTS[1])), 3)


def test_an_unfinished_proof_is_no_optimum_and_waits_for_more_time(tmp_path, attempts):
    sweep = {"solvers": [in_order], "prove": True, "output": tmp_path}
    table = run_benchmark(POINTS[:1], prove_limit=0.5, **sweep)
    assert (table.proof[0], table.proof_bound[0]) == ("unfinished", 1.5)
    assert table.gap_percent.isna().all()
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert f"| {100 * (table.objective[0] / shortest(POINTS[0]) - 1):.2f}% |" in page
    run_benchmark(POINTS[:1], prove_limit=0.5, report=False, **sweep)
    assert run_benchmark(POINTS[:1], prove_limit=None, report=False, **sweep).proof[0] == "optimal"
    assert [options["initial"] is None for options in attempts] == [True, False]


def test_ctrl_c_keeps_the_finished_proofs(tmp_path, monkeypatch, attempts):
    def interrupted(problem, solve=optima.solve, **options):
        if len(attempts) == 2:
            raise nnopt.Interrupted(None)
        return solve(problem, **options)

    sweep = {"solvers": [in_order], "prove": True, "output": tmp_path, "report": False}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(optima, "solve", interrupted)
        run_benchmark(POINTS, **sweep)
    assert (set(run_benchmark(POINTS, **sweep).proof), len(attempts)) == ({"optimal"}, 3)


@pytest.mark.parametrize(
    "edit", [{"objective": 1.0}, {"bound": "x"}, {"status": "infeasible", "solution": None}]
)
def test_an_edited_proof_is_not_used_and_is_made_again(tmp_path, edit):
    sweep = {"solvers": [in_order], "prove": True, "output": tmp_path, "report": False}
    run_benchmark(POINTS[:1], **sweep)
    saved = tmp_path / "optima.jsonl"
    saved.write_text(json.dumps(json.loads(saved.read_text()) | edit))
    assert "proof" not in read_rows(tmp_path)
    assert run_benchmark(POINTS[:1], **sweep).reference[0] == pytest.approx(shortest(POINTS[0]))
    saved.write_text(json.dumps(json.loads(saved.read_text().splitlines()[0]) | RAGGED))
    with pytest.raises(nnopt.InputError, match="line 1: this solution is damaged"):
        read_rows(tmp_path)


def test_runs_on_a_files_earlier_data_are_kept_apart(tmp_path):
    sweep = {"output": tmp_path, "report": False}
    run_benchmark({"a": POINTS[0]}, {"first": in_order}, prove=True, **sweep)
    run_benchmark({"a": POINTS[1]}, {"second": in_order}, **sweep)
    rows = read_rows(tmp_path)
    assert rows.instance.tolist() == ["a (earlier 1)", "a"]
    assert compare_solvers(rows).empty


def test_a_saved_value_that_its_solution_belies_is_proven_again(tmp_path):
    sweep = {"solvers": [in_order], "prove": True, "output": tmp_path, "report": False}
    run_benchmark(POINTS[:1], **sweep)
    (proof,) = saved_proofs(tmp_path).values()
    save_proof(tmp_path, proof | {"objective": 1.0})
    assert run_benchmark(POINTS[:1], **sweep).reference[0] == pytest.approx(shortest(POINTS[0]))


def test_every_ending_is_reported(tmp_path):
    star = np.full((4, 4), np.inf)
    star[0] = star[:, 0] = 1
    instances = {
        "zero": TSP.from_points(np.zeros((5, 2))),
        "none": TSP.from_matrix(star),
        "cut": nnopt.MaxCut(np.ones((200, 200)) - np.eye(200)),
        "given": TSP.from_points(POINTS[0]),
        "known": "uniform50",
        "missing": "nowhere.tsp",
    }
    options = {"references": {"given": 3}, "output": tmp_path, "workers": 0}
    table = run_benchmark(instances, [{"effort": 0.01}], prove=True, **options)
    assert table.proof.fillna("").tolist() == [
        "optimal",
        "infeasible",
        "not applicable",
        "",
        "",
        "",
    ]
    assert (table.gap_percent[0], table.reference[3]) == (0, 3)
    assert "| cut | not applicable: " in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_the_command_proves_in_another_process(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("batch.npy", POINTS)
    with pytest.raises(SystemExit) as ending:
        main(["bench", "batch.npy", "--prove", "--seeds", "1", "--workers", "1"])
    assert (ending.value.code, "Proofs: 3 optimal." in capsys.readouterr().out) == (0, True)
    assert read_rows("nnopt-bench").gap_percent.tolist() == pytest.approx([0] * 3)
