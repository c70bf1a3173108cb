import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nnopt import instance, write_solution
from nnopt.cli import main

SOLVER = """
import pathlib, time

def slow(problem, time_limit, seed):
    with open("started", "a") as log:
        print(seed, file=log)
    while pathlib.Path(f"hold{seed}").exists():
        time.sleep(0.01)
    return range(problem.size)
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line):
        with pytest.raises(SystemExit) as ending:
            main(["bench", *line.split()])
        return ending.value.code, *capsys.readouterr()

    return run


def lines(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


def test_after_a_kill_and_ctrl_c_the_same_command_loses_and_repeats_no_finished_run(run):
    Path("held.py").write_text(SOLVER)
    line = "uniform50 --solver held.py:slow --method ring --seeds 6 --workers 1"
    for seed, stop, status in (2, signal.SIGKILL, -9), (4, signal.SIGINT, 130):
        Path(f"hold{seed}").touch()
        command = [sys.executable, "-m", "nnopt", "bench", *line.split()]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            while (
                str(seed) not in lines("started")
                or len(lines("nnopt-bench/rows.jsonl")) <= 2 * seed
            ):
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(stop)
            # The pipe closes only once the worker, which shares it, has ended too.
            assert "Traceback" not in process.communicate(timeout=30)[1]
        assert process.returncode == status
        Path(f"hold{seed}").unlink()
    status, _, err = run(line.replace("--workers 1", "--workers 0"))
    assert (status, "".join(lines("started"))) == (0, "01223445")
    assert "12 of 12 runs (9 from before)" in err
    assert len({json.loads(row)["key"] for row in lines("nnopt-bench/rows.jsonl")}) == 12


def test_tours_and_references_come_from_tables_and_batches_from_npy(run):
    write_solution(instance("uniform50"), np.arange(50), "a.tour")
    np.save("batch.npy", [[[0, 0], [0, 3], [4, 0]]])
    Path("old.csv").write_text("My runs\r\nSeconds;Instance;Tour\r\n1,5;Uniform50;a.tour\r\n")
    Path("best.csv").write_text("instance,reference\nbatch.npy#0,10\n")
    line = "uniform50 batch.npy --tours old.csv --references best.csv --polish --seeds 1"
    status, out, err = run(f"{line} --workers 0 -o out")
    table = pd.read_csv("out/runs.csv").set_index(["instance", "solver"])
    assert table.seconds["uniform50", "old"] == 1.5
    assert table.gap_percent["uniform50", "old + polish"] < 3
    assert table.gap_percent["batch.npy#0", "auto"] == 20
    assert (status, "1 of 2" in out, "old on batch.npy#0" in err) == (1, True, True)


def test_a_method_that_does_not_apply_sets_the_status_only_if_nothing_was_run(run):
    options = "--method ring --seeds 1 --workers 0"
    status, out, _ = run(f"uniform50 oneway40 {options}")
    assert (status, "not applicable" in out) == (0, True)
    status, _, err = run(f"oneway40 {options}")
    assert (status, "needs coordinates" in err) == (2, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("nowhere.tsp", "no such file"),
        ("nowhere.npy", "cannot be read"),
        ("--method rign", "no method"),
        ("--solver nowhere.py:f", "no such file"),
        ("--solver json:nothing", "no function"),
        ("--sizes big", "--sizes"),
        ("--time-limit soon", "--time-limit"),
        ("--seeds 0", "--seeds"),
        ("--workers -1", "workers"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(run, line, cause):
    status, out, err = run(line)
    assert (status, out, err.count("\n"), list(Path().iterdir())) == (2, "", 1, [])
    assert cause in err
