import numpy as np
import pytest
from threadpoolctl import threadpool_info

import nnopt
from nnopt import TSP, InputError, Routing, evaluate, solve, write_solution
from nnopt.bench import Finished, Polished, Timed, run_benchmark
from nnopt.formats.catalogue import instance
from nnopt.problems.multiflop import MultiFlop


def in_given_order(problem, time_limit, seed):
    return np.arange(problem.size)


def test_every_combination_is_a_row_with_its_stages():
    table = run_benchmark(
        ["uniform50", "globe80"], ["ring", "auto"], [0, 1], [None, 0.05], workers=0
    )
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


def test_stages_keep_their_kind():
    table = run_benchmark(["uniform50"], [Polished("ring"), Polished(in_given_order)])
    assert (table.ring_kind[0], *table.polish_kind) == ("network", "classical", "classical")
    assert "given_kind" not in table


def test_any_kind_of_problem_is_taken():
    table = run_benchmark([MultiFlop(9, 4)], ["auto", {"method": "hopfield-discrete"}], workers=0)
    assert table.feasible.tolist() == [True, True]


def test_a_batch_is_measured_against_its_references():
    square = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    batch = np.stack([square, 2 * square, square[[0, 2, 1, 3]]])
    table = run_benchmark(batch, [in_given_order], shuffle=False, references=[4, 6.4, 4])
    assert table.gap_percent.tolist() == pytest.approx([0, 25, 50 * (2**0.5 - 1)])


def test_suites_and_sizes_choose_instances_without_fetching_the_others():
    table = run_benchmark(["bundled", "globe80", "pla85900"], [in_given_order], sizes=(50, 100))
    assert table.instance.tolist() == ["uniform50", "globe80"]


def test_a_late_answer_counts_and_is_marked():
    solvers = {f"{s}": lambda p, *_, s=s: Timed(np.arange(p.size), s) for s in (1.14, 1.16)}
    table = run_benchmark(["uniform50"], solvers, time_limits=[1])
    assert table.status.tolist() == ["ok", "overrun"]
    assert table.seconds.tolist() == [1.14, 1.16]
    assert table.gap_percent.notna().all()


def test_finished_tours_keep_their_times_and_polish_is_counted_apart(tmp_path):
    problem, tour = instance("uniform50"), np.arange(50)
    write_solution(problem, tour, tmp_path / "a.tour")
    finished = Finished({"uniform50": tmp_path / "a.tour"}, {"uniform50": 7}, "mine")
    solvers = [finished, Polished(finished), Polished(in_given_order)]
    table = run_benchmark(["uniform50", "globe80"], solvers, seeds=[0, 1])
    alone, polished, function = (
        table[(table.solver == name) & (table.instance == "uniform50")]
        for name in ("mine", "mine + polish", "in_given_order + polish")
    )
    assert alone[["objective", "seconds"]].to_numpy().tolist() == [[problem.objective(tour), 7]]
    assert polished.given_objective.tolist() == [problem.objective(tour)] * 2
    assert (polished.seconds > 7).all()
    assert max(*polished.gap_percent, *function.gap_percent) < 3
    assert "no solution" in table[table.solver == "mine"].error.iloc[1]


def test_a_warm_start_is_shuffled_with_the_cities():
    best = solve(instance("uniform50"), seed=0)
    table = run_benchmark(["uniform50"], [{"method": "ring", "initial": best.solution}], workers=0)
    assert table.initial_objective[0] == best.objective


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"solvers": ["rign"]}, "no method 'rign'"),
        ({"solvers": [{"efort": 2}]}, "no argument 'efort'"),
        ({"seeds": []}, "from 1 to"),
        ({"seeds": range(10**12)}, "from 1 to"),
        ({"time_limits": [-1]}, "time limit"),
        ({"sizes": (1, 2)}, "no instance"),
        ({"references": [1]}, "1 references for 5"),
        ({"instances": np.zeros((5, 2))}, "shape"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
    ],
)
def test_what_would_fail_in_every_run_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        run_benchmark(**arguments)


def test_fleets_and_models_are_benchmarked_and_batched(tmp_path):
    points = [(0, 0), (3, 4), (6, 8), (0, -5)]
    fleet = nnopt.Routing.from_points(points, demands=1, capacity=2)
    model = nnopt.ConstraintModel.from_arrays([2, 3], [[1, 1]], lower=1)
    problems = {"fleet": fleet, "model": model}
    table = run_benchmark(problems, ["auto"], seeds=[0], workers=0, output=tmp_path)
    assert dict(zip(table.instance, table.objective, strict=True)) == {"fleet": 30, "model": 2}
    assert [result.objective for result in nnopt.solve_many([fleet, model], threads=1)] == [30, 2]


def test_a_peers_list_holds_positions_though_the_shuffled_names_are_numbers_too():
    points = [(0, 0), (3, 0), (3, 4), (0, 4), (-4, 4), (-4, 1)]
    tour, lengths = TSP.from_points(points, labels=range(6)), []
    fleet = Routing.from_points(points, labels=[3, 0, 1, 2, 5, 4])

    def peer(problem, time_limit, seed):
        lengths.append(evaluate(problem, np.arange(6)).objective)
        return list(range(6)) if isinstance(problem, TSP) else [[1, 2, 3, 4, 5]]

    assert run_benchmark({"a": tour, "b": fleet}, {"mine": peer}).objective.tolist() == lengths
