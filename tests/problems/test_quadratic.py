"""QUBO, Ising and max-cut, as users give them."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from nnopt import QUBO, InputError, Ising, MaxCut, MultiFlop, evaluate

Q = np.array([[1, -3, 0], [2, 0, 5], [0, 0, -4]])


@pytest.mark.parametrize(
    "q",
    [
        Q,
        Q.tolist(),
        Q.astype(np.int8),
        np.asmatrix(Q),
        sparse.csr_matrix(Q),
        sparse.dok_array(Q),
        {(2, 2): -4, (1, 2): 5, (0, 0): 1, (0, 1): -3, (1, 0): 2},
    ],
)
def test_every_form_of_q_gives_the_same_whole_objective(q):
    problem = QUBO(q, offset=10)
    objective = evaluate(problem, [1, 1, 1]).objective
    assert (objective, type(objective)) == (11, int)
    assert evaluate(problem, {2: 1, 1: 0, 0: 0}).objective == 6
    assert problem.fingerprint() == QUBO((Q + Q.T) / 2, 10.0).fingerprint()


def test_a_fingerprint_follows_the_data_the_offset_and_the_sense():
    problems = QUBO(Q), QUBO(Q, 1), QUBO(Q, maximize=True), QUBO(Q + np.eye(3)), QUBO(Q * 1.01)
    assert len({problem.fingerprint() for problem in problems}) == len(problems)


def test_a_problem_keeps_its_own_copy():
    q = sparse.csr_array(Q)
    problem = QUBO(q)
    q.data[:] = 0
    assert problem.objective(np.ones(3, int)) == 1


def test_narrow_integers_do_not_wrap():
    repeated = sparse.coo_array((np.full(3, 100, np.int8), ([0] * 3, [0] * 3)), shape=(1, 1))
    assert evaluate(QUBO(repeated), [1]).objective == 300
    assert evaluate(QUBO(np.diag([2**60, 1])), [1, 1]).objective == 2**60 + 1


def test_ising_takes_lists_dicts_and_matrices():
    spins = [1, -1, -1]
    assert evaluate(Ising([1, 2, 3], Q), spins).objective == -4 + spins @ Q @ spins
    assert evaluate(Ising([1, 2], {(2, 1): 5}), spins).objective == 4
    assert evaluate(Ising({"b": 2}, {("a", "b"): -1}), {"a": 1, "b": -1}).objective == -1


def test_a_cut_agrees_with_networkx():
    graph = nx.MultiGraph([("x", "y"), ("x", "y"), ("y", (1, 2), {"km": 2.5}), ("y", "y")])
    graph.add_node("alone")
    problem = MaxCut(graph, weight="km")
    sides = {"x": 0, "y": 1, (1, 2): 0, "alone": 1}
    assert (
        evaluate(problem, sides).objective == nx.cut_size(graph, ["x", (1, 2)], weight="km") == 4.5
    )
    assert problem.labeled(problem.as_solution(sides)) == sides


def test_a_matrix_may_be_symmetric_up_to_rounding():
    assert MaxCut([[7, 0.1 + 0.2], [0.3, 0]]).objective(np.array([0, 1])) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: QUBO(np.diag([-(2**62)] * 3)), "too large"),
        (lambda: QUBO({(0, 0): 10**400}), "too large"),
        (lambda: QUBO([[1e300]]), "too large"),
        (lambda: QUBO([[np.nan]]), "finite"),
        (lambda: QUBO({(0, 1): np.inf}), "finite"),
        (lambda: QUBO([[1j]]), "real numbers"),
        (lambda: QUBO({(0, 1): "3"}), "real numbers"),
        (lambda: QUBO({(0, 1): None}), "real numbers"),
        (lambda: QUBO([[1, 2], [3]]), "rows of one length"),
        (lambda: QUBO([1, 2]), "square"),
        (lambda: QUBO({"a": 1}), "pairs"),
        (lambda: QUBO({}), "1 to"),
        (lambda: QUBO(Q, offset=np.nan), "offset"),
        (lambda: QUBO(Q, labels="aab"), "differ"),
        (lambda: Ising([1, 2], Q), "2 entries for 3"),
        (lambda: MaxCut(Q), r"symmetric, but \[0, 1\] is -3"),
        (lambda: MaxCut(sparse.csr_array(Q)), "symmetric"),
        (lambda: MaxCut(nx.DiGraph([(0, 1)])), "undirected"),
        (lambda: MaxCut(nx.path_graph(3), weight="km"), "km"),
        (lambda: MultiFlop(3, 4), "at most n"),
        (lambda: MultiFlop(10**12, 4), "1 to"),
        (lambda: evaluate(QUBO(Q), [0, 1]), "3 values"),
        (lambda: evaluate(Ising([1]), [0]), "-1 or 1"),
        (lambda: evaluate(QUBO(Q), {0: 1, 1: 1}), "no value for 2"),
    ],
)
def test_bad_input_is_refused(act, cause):
    with pytest.raises(InputError, match=cause):
        act()
