import signal
import threading

import numpy as np
import pytest

import nnopt
from nnopt import TSP, InputError, solve_many

POINTS = np.random.default_rng(0).random((12, 30, 2))


@pytest.mark.parametrize("threads", [1, 3])
def test_each_result_is_that_of_solving_its_problem_alone(threads):
    problems = [*map(TSP.from_points, POINTS), nnopt.QUBO(POINTS[0, :2]), TSP.from_points([[0, 0]])]
    alone = [nnopt.solve(problem, seed=4, threads=1).labeled for problem in problems]
    assert [one.labeled for one in solve_many(problems, seed=4, threads=threads)] == alone
    assert [one.labeled for one in solve_many(POINTS, seed=4, threads=threads)] == alone[:12]


def test_an_empty_batch_a_generator_and_starts():
    assert solve_many([]) == []
    starts = [None, np.arange(30)]
    first, second = solve_many((TSP.from_points(p) for p in POINTS[:2]), "ring", initial=starts)
    assert (first.stages[0].name, second.stages[0].name) == ("ring", "initial")


@pytest.mark.parametrize(
    ("bad", "method", "cause"),
    [
        (np.full((5, 2), np.nan), "auto", "finite"),
        (POINTS[:6, :6, 0], "auto", "from_matrix"),
        ("a.tsp", "auto", "expected a problem"),
        (TSP.from_matrix(1 - np.eye(6)), "ring", "coordinates"),
        (np.zeros((1001, 2)), "hopfield-tank", "at most 1,000"),
    ],
)
def test_a_bad_problem_is_named_before_any_is_solved(bad, method, cause):
    seen = []
    with pytest.raises(InputError, match=f"problem 3: .*{cause}"):
        solve_many([*POINTS[:3], bad], method, callback=seen.append)
    assert seen == []


@pytest.mark.parametrize(
    ("problems", "options"),
    [
        (POINTS[0], {}),
        (TSP.from_points(POINTS[0]), {}),
        (POINTS, {"initial": [None]}),
        (POINTS, {"initial": 5}),
        (POINTS, {"time_limit": -1}),
        (POINTS, {"target": "low"}),
    ],
)
def test_bad_arguments_are_refused(problems, options):
    with pytest.raises(InputError):
        solve_many(problems, **options)


def test_ctrl_c_stops_every_thread_and_keeps_what_there_is():
    once = threading.Lock()

    def press(progress):
        if progress.stage == "polish" and once.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with pytest.raises(nnopt.Interrupted) as caught:
        solve_many(POINTS, time_limit=3600, threads=2, callback=press)
    results = caught.value.results
    assert any(result and result.feasible for result in results[:2])
    assert results[2:] == [None] * 10


def test_an_interrupt_in_a_worker_ends_the_batch():
    def interrupt(progress):
        raise KeyboardInterrupt

    with pytest.raises(nnopt.Interrupted) as caught:
        solve_many(POINTS, callback=interrupt)
    assert len(caught.value.results) == 12


def test_progress_counts_the_problems(capsys):
    solve_many(POINTS, progress=True)
    assert "12 of 12 solved" in capsys.readouterr().err
