"""Saved rows are reused for an unchanged solver, and never for a changed one."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from nnopt import Model, MultiFlop, instance
from nnopt.bench import run_benchmark

HELPERS = "STEPS = [1, 2]\n"
SOLVER = """
import dataclasses, enum, functools, sys, threading
from pathlib import Path

import numba
import numpy as np
import scipy

import my_helpers

SHIFTS = [1, 2]
WEIGHTS = np.loadtxt(Path(__file__).with_name("weights.txt"))
NAMES = {"north", "east", "south", "west"}
LOCK, LOG = threading.Lock(), sys.stderr

class Side(enum.Enum):
    LEFT = 1

@dataclasses.dataclass
class Options:
    scale: int = 1

OPTIONS = Options()

@functools.cache
def cached():
    return 1

@numba.njit
def compiled():
    return 1

def solver(problem, time_limit, seed):
    with LOCK:
        unused = compiled, LOG, scipy.datasets.__name__, "up" in {"north", "east", "south"}
        total = sum(SHIFTS[i] * WEIGHTS[i] for i in range(2)) + len(NAMES) + cached()
        total += my_helpers.STEPS[0] + Side.LEFT.value + OPTIONS.scale
    return np.roll(np.arange(problem.size), int(total))
"""
SCRIPT = """
from nnopt.bench import run_benchmark
import my_solver

made = []
solvers = {"script": solver, "module": my_solver.solver, "ring": "ring"}
table = run_benchmark(["uniform50"], solvers, SEEDS, output="out", report=False, on_row=made.append)
print(len(made), *set(table.status))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_helpers.py").write_text(HELPERS)
    (tmp_path / "my_solver.py").write_text(SOLVER)
    (tmp_path / "weights.txt").write_text("1 2")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    forget_modules()


def forget_modules():
    for name in "my_helpers", "my_solver":
        sys.modules.pop(name, None)


def imported_anew():
    forget_modules()
    return importlib.import_module("my_solver")


def runs_made(solver, folder, problem="uniform50"):
    made = []
    options = {"output": folder / "out", "report": False, "on_row": made.append, "workers": 0}
    table = run_benchmark([problem], {"mine": solver}, **options)
    assert table.status.tolist() == ["ok"]
    return len(made)


def test_another_process_resumes_even_if_the_script_has_gained_a_seed(folder):
    printed = []
    for seeds in 1, 2:  # Only the second process finds compiled .pyc files.
        (folder / "script.py").write_text(
            f"SEEDS = range({seeds})" + "\n" * seeds + SOLVER + SCRIPT
        )
        variables = os.environ | {"PYTHONHASHSEED": str(seeds), "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "script.py"]
        printed.append(subprocess.check_output(command, cwd=folder, env=variables, text=True))
    assert printed == ["3 ok\n", "3 ok\n"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("my_solver.py", "SHIFTS = [1, 2]", "SHIFTS = [1, 3]"),
        ("my_solver.py", "total +=", "total -="),
        ("my_helpers.py", "2", "3"),
        ("weights.txt", "2", "3"),
    ],
)
def test_an_edit_to_a_file_repeats_the_run(folder, file, old, new):
    before = imported_anew().solver
    assert [runs_made(before, folder), runs_made(imported_anew().solver, folder)] == [1, 0]
    stale = imported_anew().solver
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    runs_made(stale, folder)  # The old code, still in memory, must not pass for the new file.
    assert runs_made(imported_anew().solver, folder) == 1


@pytest.mark.parametrize(
    "change",
    [
        "SHIFTS[1] = 3",
        "WEIGHTS[1] = 3",
        "NAMES.add('up')",
        "OPTIONS.scale = 2",
        "my_helpers.STEPS[0] = 2",
        "Side = enum.Enum('Side', {'LEFT': 2})",
        "cached.__wrapped__.__code__ = (lambda: 2).__code__",
        "compiled.py_func.__code__ = (lambda: 2).__code__",
    ],
)
def test_a_change_in_memory_repeats_the_run(folder, change):
    module = imported_anew()
    assert [runs_made(module.solver, folder) for _ in range(2)] == [1, 0]
    exec(change, vars(module))
    assert [runs_made(module.solver, folder) for _ in range(2)] == [1, 0]


def test_a_solver_that_cannot_be_pickled_is_never_taken_for_unchanged(tmp_path):
    shifts = (shift for shift in range(9))

    def solver(problem, *_):
        return np.roll(np.arange(problem.size), next(shifts))

    with pytest.warns(UserWarning, match="saved runs of mine are not reused.*generator"):
        assert [runs_made(solver, tmp_path) for _ in range(2)] == [1, 1]


def test_a_model_counts_by_its_weights(tmp_path):
    model = Model.load(Path(__file__).parents[1] / "released" / "model.json")
    problem = instance("globe80")
    solver = {"method": "auto", "model": model}
    assert [runs_made(solver, tmp_path, problem) for _ in range(2)] == [1, 0]
    model["edge-mlp"].biases[-1][0] += 0.1
    assert runs_made(solver, tmp_path, problem) == 1


def test_a_problem_without_a_fingerprint_counts_by_its_data(tmp_path):
    problem = MultiFlop(9, 4)
    problems = problem, problem, MultiFlop(9, 5)
    assert [runs_made("auto", tmp_path, one) for one in problems] == [1, 0, 1]


def test_an_edit_to_a_module_imported_inside_the_solver_repeats_its_runs(folder):
    (folder / "my_solver.py").write_text(
        "def solver(problem, time_limit, seed):\n"
        "    from my_helpers import STEPS\n"
        "    return [(city + STEPS[0]) % problem.size for city in range(problem.size)]\n"
    )
    assert [runs_made(imported_anew().solver, folder) for _ in range(2)] == [1, 0]
    (folder / "my_helpers.py").write_text("STEPS = [3, 2]\n")
    assert runs_made(imported_anew().solver, folder) == 1
