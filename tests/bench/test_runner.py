import numpy as np
import pytest
from threadpoolctl import threadpool_info

from nnopt import evaluate
from nnopt.bench import run_benchmark
from nnopt.formats.catalogue import instance
from nnopt.problems.multiflop import MultiFlop


def in_given_order(problem, time_limit, seed):
    return np.arange(problem.size)


def test_every_combination_is_a_row_with_its_stages():
    table = run_benchmark(["uniform50", "globe80"], ["ring", "auto"], [0, 1], [None, 0.05])
    assert len(table.groupby(["instance", "solver", "seed", "time_limit"], dropna=False)) == 16
    assert table.feasible.all()
    assert table.gap_percent.between(0, table.ring_gap_percent).all()


@pytest.mark.parametrize("name", ["uniform50", "oneway40"])
def test_peers_get_shuffled_nameless_cities_on_one_thread_and_the_gap_stays_known(name):
    seen = []

    def peer(problem, time_limit, seed):
        seen.append(problem.labeled(np.arange(problem.size)))
        assert (problem.name, time_limit) == (None, 2)
        assert all(pool["num_threads"] == 1 for pool in threadpool_info())
        return list(range(problem.size))

    table, problem = run_benchmark([name], {"mine": peer}, [0, 1], [2]), instance(name)
    assert seen[0] != seen[1]
    expected = [evaluate(problem, problem.positions(labels)).gap_percent for labels in seen]
    assert table.gap_percent.tolist() == expected


def test_failures_are_visible_rows(tmp_path):
    solvers = {"crash": lambda *_: 1 / 0, "cheat": lambda *_: [0, 1, 99], "fine": in_given_order}
    table = run_benchmark(["uniform50", tmp_path / "missing.tsp"], solvers)
    assert table.feasible.tolist() == [False, False, True, False, False, False]
    assert table.gap_percent.notna().tolist() == table.feasible.tolist()
    for row, cause in (0, "ZeroDivisionError"), (1, "missing city"), (3, "no such file"):
        assert cause in table.error[row]


def test_any_kind_of_problem_is_taken():
    table = run_benchmark([MultiFlop(9, 4)], ["auto", {"method": "hopfield-discrete"}])
    assert table.feasible.tolist() == [True, True]
