import numpy as np
import pytest
from scipy import stats

from nnopt import MaxCut, bench
from nnopt.bench.paired import paired


def test_the_interval_is_students_over_the_instances():
    means = np.array([-3.0, -1.0, 0.0, -2.5])
    found = paired(np.full(8, 100.0), 100 + np.r_[2 * means, 0 * means], [*"abcd"] * 2)
    assert found[:4] == (3, 1, 0, pytest.approx(means.mean()))
    assert found[4:] == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())
    assert found.verdict == "unclear"


def test_equal_solvers_seldom_differ_clearly():
    runs = np.random.default_rng(0).normal(100, 1, (1000, 2, 12))
    verdicts = [paired(*pair, np.arange(12) % 4).verdict for pair in runs]
    assert 10 < verdicts.count("better") < 40
    assert 10 < verdicts.count("worse") < 40


@pytest.mark.parametrize("count", [2, 3, 6])
def test_chance_failures_are_seldom_a_clear_gain(count):
    runs = np.random.default_rng(0).choice([100, np.inf], (1000, 2, count))
    assert [paired(*pair, range(count)).verdict for pair in runs].count("better") < 40


def test_many_seeds_of_one_instance_prove_nothing():
    found = paired([10] * 50, [9] * 50, ["a"] * 50)
    assert (found.wins, found.verdict, found.cells()[-2:]) == (1, "unclear", ("-10.00%", "-"))


def test_failures_zeros_and_rounding():
    found = paired([np.inf, 5, np.inf, 0, 0, 0.3], [5, np.inf, np.inf, 0, 2, 0.1 + 0.2], range(6))
    assert found[:4] == (1, 3, 2, pytest.approx(100 / 6))


def test_solvers_meet_at_each_limit_in_the_problems_own_sense(tmp_path):
    paths = [MaxCut(np.eye(size, k=1) + np.eye(size, k=-1)) for size in (9, 10, 11)]
    solvers = {
        "poor": lambda problem, *_: np.arange(problem.size) > 0,
        "best": lambda problem, *_: np.arange(problem.size) % 2,
    }
    table = bench.run_benchmark(paths, solvers, [0, 1], [1, 2], output=tmp_path)
    found = bench.compare_solvers(table)
    assert found[["solver", "baseline", "wins", "verdict"]].to_numpy().tolist() == [
        [f"best, {limit} s", f"poor, {limit} s", 3, "better"] for limit in (1, 2)
    ]
    assert found["mean"][0] == pytest.approx(-100 * np.mean([7 / 8, 8 / 9, 9 / 10]))
    assert "| best, 1 s | poor, 1 s | better | 3 | 0 | 0 |" in (tmp_path / "report.md").read_text()
    assert bench.compare_solvers(table[table.solver == "best"]).empty
