import dataclasses
import functools
import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from nnopt import TSP, InputError
from nnopt.bench import read_rows, run_benchmark

POINTS = np.random.default_rng(0).random((9, 2))


def rolled(problem, time_limit, seed, by=0):
    return np.roll(np.arange(problem.size), by)


@pytest.fixture
def sweep(tmp_path):
    """Returns the table, and how many runs were made for it."""

    def sweep(problem=None, solver=rolled, seeds=(0, 1), **options):
        made = []
        instances = {"a": problem or TSP.from_points(POINTS)}
        options |= {"output": tmp_path, "report": False, "on_row": made.append}
        return run_benchmark(instances, {"mine": solver}, seeds, **options), len(made)

    return sweep


def test_saved_runs_are_not_repeated_and_a_wider_sweep_adds_its_own(sweep, tmp_path):
    (first, _), (second, made) = sweep(), sweep()
    assert made == 0
    pd.testing.assert_frame_equal(first, second)
    table, made = sweep(seeds=[1, 2])
    assert (table.seed.tolist(), made, len(read_rows(tmp_path))) == ([1, 2], 1, 3)
    row = json.loads((tmp_path / "rows.jsonl").read_text().splitlines()[0])
    assert (row["format_version"], row["numpy"]) == (1, np.__version__)
    assert TSP.from_points(POINTS).objective(np.array(row["solution"])) == row["objective"]


@pytest.mark.parametrize(
    "change",
    [
        {"problem": TSP.from_points(POINTS * 2)},
        {"problem": TSP.from_points(POINTS[::-1])},
        {"problem": TSP.from_points(POINTS, closed=False)},
        {"solver": functools.partial(rolled, by=1)},
        {"solver": lambda problem, *_: np.arange(problem.size)},
        {"time_limits": [5]},
        {"threads": 2},
        {"shuffle": False},
    ],
)
def test_rows_of_other_settings_are_not_mixed_in_and_not_lost(sweep, change):
    sweep()
    table, made = sweep(**change)
    assert (len(table), made, sweep()[1]) == (2, 2, 0)


def test_what_a_function_closes_over_is_a_setting(sweep):
    def solver(by):
        return lambda *arguments: rolled(*arguments, by)

    assert [sweep(solver=solver(by))[1] for by in (1, 2, 1)] == [2, 2, 0]


def test_so_is_the_state_of_a_callable_object(sweep):
    @dataclasses.dataclass(slots=True)
    class Solver:
        by: Fraction

        def __call__(self, *arguments):
            return rolled(*arguments, int(self.by))

    assert [sweep(solver=Solver(Fraction(by)))[1] for by in (1, 2, 1)] == [2, 2, 0]


def test_saved_rows_take_the_references_of_the_sweep_at_hand(sweep, tmp_path):
    first, _ = sweep(references=[1])
    assert read_rows(tmp_path).gap_percent.tolist() == first.gap_percent.tolist()
    table, made = sweep(references=[2])
    assert (made, table.gap_percent[0]) == (0, pytest.approx(50 * table.objective[0] - 100))
    assert sweep()[0].gap_percent.isna().all()


@pytest.mark.parametrize("kept", [5, 200])
def test_a_line_cut_short_costs_only_its_own_run(sweep, tmp_path, kept):
    sweep()
    file = tmp_path / "rows.jsonl"
    first, second = file.read_bytes().splitlines(keepends=True)
    file.write_bytes(first + second[:kept])
    assert [sweep()[1], sweep()[1]] == [1, 0]


def test_failed_runs_are_repeated_only_on_request(sweep):
    made = [sweep(solver=lambda *_: 1 / 0, retry=retry)[1] for retry in (False, False, True)]
    assert made == [2, 0, 2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("rows.jsonl", "my notes\n", "line 1: this is no row"),
        ("rows.jsonl", '{"format": "nnopt bench", "format_version": 2}\n', "format version 2"),
        ("report.md", "my notes\n", "would be overwritten"),
    ],
)
def test_a_file_that_is_not_ours_is_left_alone(sweep, tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        sweep()
    assert [file.read_text() for file in tmp_path.iterdir()] == [content]
