"""An answer by name is read back as the same answer, whatever the names."""

import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from nnopt import (
    QAP,
    QUBO,
    TSP,
    Clique,
    Coloring,
    ConstraintModel,
    InputError,
    Ising,
    MaxCut,
    evaluate,
    solve,
)
from nnopt.formats.strict_json import to_json
from nnopt.tables.labels import join_by_name

pytestmark = pytest.mark.filterwarnings("error")

POINTS = [(0, 0), (7, 1), (2, 5), (9, 9), (4, 1)]
ORDER = np.array([0, 4, 1, 3, 2])
SHUFFLED = [3, 1, 4, 0, 2]
NAMES = {
    "shuffled": SHUFFLED,
    "reversed": range(4, -1, -1),
    "from one": range(1, 6),
    "shuffled from one": [5, 2, 1, 3, 4],
    "large": [10**9 + k for k in SHUFFLED],
    "huge": [2**63 + k for k in SHUFFLED],
    "floats": [0.5, 1.0, 4.0, 2.0, 3.0],
    "digits": list("31402"),
    "mixed": [2, "a", 0, (1, 2), 1],
    "pairs": [(k, 1) for k in SHUFFLED],
}


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_a_tour_by_name_and_by_position_is_the_same(names):
    problem = TSP.from_points(POINTS, labels=names)
    labeled = problem.labeled(ORDER)
    assert labeled == [names[city] for city in ORDER]
    for answer in ORDER, labeled, tuple(labeled), pickle.loads(pickle.dumps(labeled)):
        assert problem.as_solution(answer).tolist() == ORDER.tolist()
    assert problem.as_solution(labeled[::-1]).tolist() == ORDER[::-1].tolist()
    assert problem.walk(labeled) == labeled + labeled[:1]


@pytest.mark.parametrize("kind", [kind for kind in NAMES if kind not in ("shuffled", "reversed")])
def test_plain_lists_are_read_where_they_have_one_meaning(kind):
    problem = TSP.from_points(POINTS, labels=NAMES[kind])
    for answer in ORDER.tolist(), json.loads(json.dumps(problem.labeled(ORDER))):
        assert problem.as_solution(answer).tolist() == ORDER.tolist()


def test_a_list_with_two_meanings_is_refused_with_both_ways_out():
    problem = TSP.from_points(POINTS, labels=SHUFFLED)
    with pytest.raises(InputError, match=r"names or positions.*NumPy.*as text"):
        problem.as_solution(ORDER.tolist())
    assert problem.as_solution([str(SHUFFLED[at]) for at in ORDER]).tolist() == ORDER.tolist()
    saved = json.loads(json.dumps(problem.labeled(ORDER)))
    assert problem.positions(saved).tolist() == ORDER.tolist()


def test_a_shuffled_problem_without_names_takes_positions_quietly():
    problem = TSP.from_points(POINTS).reordered(np.array(SHUFFLED))
    assert problem.as_solution(ORDER.tolist()).tolist() == ORDER.tolist()


def test_a_result_by_name_is_a_warm_start():
    rng = np.random.default_rng(0)
    problem = TSP.from_points(rng.random((40, 2)), labels=rng.permutation(40))
    first = solve(problem, seed=0)
    assert evaluate(problem, first.labeled).objective == first.objective
    again = solve(problem, initial=first.labeled, seed=1)
    assert again.stages[0].objective == first.objective


def test_an_unknown_name_among_numbers_is_named():
    problem = TSP.from_points(POINTS, labels=[10, 20, 30, 40, 50])
    assert evaluate(problem, np.array([10, 50, 20, 40, 30])).feasible
    with pytest.raises(InputError, match="no city 21"):
        evaluate(problem, [10, 50, 21, 40, 30])


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_every_other_problem_reads_its_names_back_also_from_json(names):
    weights = np.arange(25).reshape(5, 5) % 7
    graph = nx.relabel_nodes(nx.cycle_graph(5), dict(enumerate(names)))
    bits = np.array([1, 1, 0, 0, 0])
    for problem, solution in [
        (QUBO(weights, labels=names), bits),
        (Ising(np.ones(5), weights, labels=names), 2 * bits - 1),
        (ConstraintModel(names, minimize=weights), bits),
        (MaxCut(graph), bits),
        (Clique(graph), bits),
        (Coloring(graph), ORDER),
        (QAP(weights, weights.T, facilities=names, locations=names), ORDER),
    ]:
        labeled = problem.labeled(solution)
        backwards = dict(reversed(labeled.items()))
        for answer in solution, backwards, json.loads(to_json(backwards)):
            assert problem.as_solution(answer).tolist() == solution.tolist()


@pytest.mark.parametrize("names", [SHUFFLED, range(1, 6), "abcde"])
def test_an_assignment_may_list_its_locations_by_name(names):
    problem = QAP(np.eye(5), np.eye(5), locations=names)
    assert problem.as_solution(problem.labeled(ORDER).values()).tolist() == ORDER.tolist()


def test_a_counting_series_goes_by_name_if_it_holds_the_names():
    problem = QUBO(np.diag([1, 2, 4, 8, 16]), labels=SHUFFLED)
    assert evaluate(problem, pd.Series([1, 0, 0, 0, 0])).objective == 8


def test_one_variable_under_two_spellings_is_refused():
    with pytest.raises(InputError, match="twice"):
        evaluate(QUBO(np.eye(2)), {0: 1, "0": 0, 1: 1})


def test_a_join_can_pass_over_other_names():
    offered = ["note", "B", "note", "a"]
    assert join_by_name("ab", offered, "here", "there", allow_extra=True) == [3, 1]
    with pytest.raises(InputError, match="'c' in here but not there"):
        join_by_name("ac", offered, "here", "there", allow_extra=True)
    with pytest.raises(InputError, match="'a' occurs 2 times in there"):
        join_by_name("ab", [*offered, "a"], "here", "there", allow_extra=True)
