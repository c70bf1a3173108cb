"""Solves beside each other, in other processes, and where nothing can be written."""

import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import nnopt
from nnopt.formats.catalogue import FOLDER

PROBLEMS = [
    nnopt.TSP.from_points(np.random.default_rng(0).random((200, 2))),
    nnopt.instance("oneway40"),
    nnopt.QUBO(np.random.default_rng(0).normal(size=(60, 60))),
]
JOBS = [(number, seed) for seed in (7, 8) for number in range(len(PROBLEMS))]


def answer(number, seed):
    """With so little effort, the answer depends on the seed."""
    result = nnopt.solve(PROBLEMS[number], seed=seed, threads=2, effort=0.1)
    return [result.solution.tolist(), [stage.objective for stage in result.stages]]


@pytest.fixture(scope="module")
def alone():
    answers = [answer(*job) for job in JOBS]
    assert answers[: len(PROBLEMS)] != answers[len(PROBLEMS) :]
    return answers


def test_threads_that_share_problems_get_what_each_would_alone(alone):
    with ThreadPoolExecutor(len(JOBS)) as pool:
        assert list(pool.map(answer, *zip(*JOBS, strict=True))) == alone


@pytest.mark.parametrize("method", ["auto", "hopfield"])
@pytest.mark.parametrize(("threads", "users_limit"), [(1, 2), (2, 1)])
def test_a_model_holds_blas_to_its_threads_and_the_users_limit(method, threads, users_limit):
    weights, counts = np.random.default_rng(0).integers(1, 50, (4, 60)), set()
    model = nnopt.ConstraintModel.from_arrays(-weights[0], weights[1:], upper=[300] * 3)

    def note(progress):
        if progress.stage in ("circuit", "local-search"):
            counts.update(pool["num_threads"] for pool in threadpool_info())

    with threadpool_limits(users_limit):
        nnopt.solve(model, method, seed=0, threads=threads, effort=0.05, callback=note)
    assert counts == {1}


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_forks_of_a_process_that_has_solved_get_the_same(alone):
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    for job in JOBS:
        context.Process(target=lambda job=job: results.put((job, answer(*job)))).start()
    assert dict(results.get(timeout=120) for _ in JOBS) == dict(zip(JOBS, alone, strict=True))


def test_a_seed_repeats_in_a_new_process(alone):
    program = "import runpy, sys; m = runpy.run_path(sys.argv[1]); "
    program += "print([m['answer'](*job) for job in m['JOBS']])"
    printed = subprocess.check_output(
        [sys.executable, "-c", program, __file__], env=os.environ | {"PYTHONHASHSEED": "1"}
    )
    assert json.loads(printed.replace(b"None", b"null")) == alone


def test_results_and_errors_can_be_sent_between_processes():
    result = nnopt.solve(PROBLEMS[0], "ring")
    error = nnopt.InputError("no header", "stops.csv", 3)
    stop, copy = pickle.loads(pickle.dumps([nnopt.Interrupted(result), error]))
    assert (stop.result.labeled, stop.result.stages) == (result.labeled, result.stages)
    assert (str(copy), copy.line) == ("stops.csv, line 3: no header", 3)


@pytest.mark.skipif(sys.platform != "linux", reason="knows where Linux keeps caches")
def test_an_install_with_no_writable_cache_solves_and_writes_nothing(tmp_path):
    """Permissions do not bind root, so a file stands where each cache folder would go."""
    package = tmp_path / "nnopt"
    uncached = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(nnopt.__file__).parent, package, ignore=uncached)
    shutil.copytree(FOLDER, package / "instances", dirs_exist_ok=True, ignore=uncached)
    for module in package.rglob("__init__.py"):
        (blocked := module.with_name("__pycache__")).touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    before = set(tmp_path.rglob("*"))
    line = [sys.executable, "-m", "nnopt", "solve", "uniform50", "--method", "ring", "--json"]
    done = subprocess.run(line, cwd=tmp_path, env=os.environ | places, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"compiling" in done.stderr
    assert json.loads(done.stdout)["gap_percent"] < 9
    assert set(tmp_path.rglob("*")) == before
