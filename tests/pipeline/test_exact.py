"""Tiny problems under `auto`, against brute force in Python's own exact numbers."""

import itertools
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nnopt
from nnopt import QAP, QUBO, Clique, Coloring, ConstraintModel, IndependentSet, Ising, MaxCut
from nnopt.encoders.quadratic import encode_qubo
from nnopt.pipeline.binary import register_hopfield

NUMBERS = {
    "whole": lambda rng, shape: rng.integers(-9, 10, shape),
    "huge": lambda rng, shape: rng.integers(-1, 2, shape) * 2**54 + rng.integers(-3, 4, shape),
    "float": lambda rng, shape: rng.normal(size=shape),
    "faint": lambda rng, shape: 1e-200 * rng.normal(size=shape),
    "mixed": lambda rng, shape: rng.normal(size=shape) + 1e15 * rng.integers(-1, 2, shape),
}
every_number = pytest.mark.parametrize("numbers", NUMBERS.values(), ids=NUMBERS)


def exact(array):
    """Return the array in numbers that never round."""
    return np.frompyfunc(lambda x: x if isinstance(x, int) else Fraction(x), 1, 1)(array)


def proven(problem, **options):
    result = nnopt.solve(problem, **options)
    assert [(stage.name, stage.kind) for stage in result.stages] == [("exact", "exact")]
    assert (result.optimal, result.feasible, result.bound) == (True, True, result.objective)
    return result.solution


def settings(size, values=(0, 1)):
    return np.array(list(itertools.product(values, repeat=size)))


def assert_least(cost, solution, candidates):
    assert cost(solution) == min(map(cost, candidates))


@every_number
@pytest.mark.parametrize("size", [1, 2, 3, 5, 6])
def test_quadratic_problems(numbers, size):
    for seed in range(4):
        rng = np.random.default_rng([size, seed])
        q, h = numbers(rng, (size, size)), numbers(rng, size)
        edges = np.triu(q, 1) + np.triu(q, 1).T
        store, sense = (sparse.csr_array, np.array)[seed % 2], (1, -1)[seed // 2]
        q_, h_, edges_ = exact(q), exact(h), exact(edges)
        found = proven(QUBO(store(q), 0.5, maximize=sense < 0))
        assert_least(lambda x, q=sense * q_: q[x > 0][:, x > 0].sum(), found, settings(size))
        found = proven(MaxCut(store(edges)))
        assert_least(lambda x, w=edges_: -w[x > 0][:, x < 1].sum(), found, settings(size))
        found = proven(Ising(h, store(q)))
        assert_least(lambda s, h=h_, j=q_: h @ s + s @ j @ s, found, settings(size, (-1, 1)))


@pytest.mark.parametrize("huge", [1e15, 1e30, 1e90])
def test_a_huge_cost_blurs_no_solution_that_avoids_it(huge):
    weights = np.triu(np.random.default_rng(0).random((8, 8)), 1)
    weights[0, 7] = weights[2, 3] = -huge
    for problem in (MaxCut(weights + weights.T), QUBO(weights, maximize=True)):
        assert problem.objective(proven(problem)) == max(map(problem.objective, settings(8)))


def test_whole_numbers_at_their_limit():
    assert proven(QUBO(np.array([[-(2**61), 2**60], [0, -(2**60) - 1]]))).tolist() == [1, 1]
    assert proven(Ising([2**62, 0], {(0, 1): 2**62})).tolist() == [-1, 1]


@pytest.mark.parametrize("limit", [1e-9, 1000])
def test_twenty_variables_whatever_the_time_limit(limit):
    rng = np.random.default_rng(0)
    planted = rng.choice([-1, 1], 20)
    problem = Ising(-planted, -np.outer(planted, planted) * rng.random((20, 20)))
    assert proven(problem, time_limit=limit).tolist() == planted.tolist()


@pytest.mark.parametrize("scale", [1, 0.1, 2**47 + 1, 1e17 / 3])
def test_constraints_are_judged_as_the_evaluator_does(scale):
    reasons = set()
    for seed in range(25):
        rng = np.random.default_rng(seed)
        size = rng.integers(1, 7)
        sense = "maximize" if seed % 2 else "minimize"
        model = ConstraintModel(size, **{sense: rng.integers(-9, 10, (size, size))})
        for _ in range(seed % 4):
            weights = scale * rng.integers(-5, 6, size) + rng.integers(2, size=size)
            edge = (weights @ rng.integers(2, size=size)).item()
            model.limit(weights, lower=edge, upper=edge if rng.random() < 0.5 else np.inf)
        allowed = [model.objective(x) for x in settings(size) if not model.violations(x)]
        result = nnopt.solve(model)
        assert result.stop_reason == ("optimal" if allowed else "infeasible")
        assert result.feasible == bool(allowed)
        assert result.bound == (max if model.maximize else min)(allowed, default=None)
        reasons.add(result.stop_reason)
    assert reasons == {"optimal", "infeasible"}


@pytest.mark.parametrize(("excess", "best"), [(0.99e-12, 2), (1.01e-12, 1)])
def test_the_edge_of_the_tolerance(excess, best):
    model = ConstraintModel(2, maximize=[1, 1])
    model.limit([0.5, 0.5 + excess], upper=1)
    assert proven(model).sum() == best


def test_an_infeasible_model_names_the_conflict_and_little_else():
    model = ConstraintModel(20)
    model.exactly(1, of=np.arange(20).reshape(5, 4), name="row")
    model.at_least(6, of=range(20), name="total")
    result = nnopt.solve(model, time_limit=1000)
    assert (result.stop_reason, result.optimal, result.bound) == ("infeasible", False, None)
    assert len(result.violations) == 1


@every_number
@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_assignments(numbers, size):
    for seed in range(3):
        rng = np.random.default_rng([size, seed])
        flow, distance = rng.integers(-1, 3, (size, size)), numbers(rng, (size, size))
        found = proven(QAP(flow, distance))
        orders = map(list, itertools.permutations(range(size)))
        matrices = exact(flow), exact(distance)
        assert_least(lambda p, m=matrices: (m[0] * m[1][p][:, p]).sum(), found, orders)


def test_nine_facilities():
    rng = np.random.default_rng(0)
    distance, planted = rng.random((9, 9)), rng.permutation(9)
    assert proven(QAP(-distance[planted][:, planted], distance)).tolist() == planted.tolist()


@pytest.mark.parametrize("size", [1, 2, 7, 13, 20])
@pytest.mark.parametrize("density", [0, 0.2, 0.5, 0.8, 1])
def test_sets_and_multiflops(size, density):
    graph = nx.gnp_random_graph(size, density, seed=size)
    largest = nx.max_weight_clique(graph, weight=None)[1]
    assert proven(Clique(graph)).sum() == largest
    assert proven(IndependentSet(nx.complement(graph))).sum() == largest
    assert proven(nnopt.MultiFlop(size, int(density * size))).sum() == int(density * size)


def chromatic_number(graph):
    """The fewest maximal independent sets that cover the graph."""
    sets = list(map(frozenset, nx.find_cliques(nx.complement(graph))))
    rests, count = {frozenset(graph)}, 0
    while all(rests):
        rests, count = {rest - one for rest in rests for one in sets if min(rest) in one}, count + 1
    return count


def test_colourings():
    graphs = [nx.gnp_random_graph(1 + seed % 17, seed % 11 / 10, seed=seed) for seed in range(187)]
    for graph in (*graphs, nx.mycielski_graph(4)):
        assert set(proven(Coloring(graph))) == set(range(chromatic_number(graph)))


def test_a_bound_that_is_met_is_a_proof_only_in_auto():
    graph = nx.disjoint_union(nx.complete_graph(6), nx.path_graph(40))
    sets = Clique(graph), IndependentSet(nx.complement(graph))
    for problem in (*sets, Coloring(graph), nnopt.MultiFlop(50, 7)):
        assert nnopt.solve(problem, seed=0).bound == (0 if problem.size == 50 else 6)
        assert not nnopt.solve(problem, "hopfield", seed=0).optimal


@pytest.mark.parametrize("size", [4, 30])
@pytest.mark.parametrize("kind", [QUBO, Clique, Coloring])
@pytest.mark.parametrize("name", ["objective", "violations"])
def test_a_subclass_with_its_own_rules_is_never_called_optimal(kind, name, size):
    rules = {"objective": lambda self, x: int(x[0]), "violations": lambda self, x: []}
    result = nnopt.solve(type("Own", (kind,), {name: rules[name]})(np.ones((size, size))), seed=0)
    assert not result.optimal
    assert "exact" not in [stage.kind for stage in result.stages]


def test_a_subclass_is_solved_exactly_until_it_is_registered():
    class Named(QUBO):
        pass

    assert proven(Named(-np.eye(3))).all()
    register_hopfield(Named, encode_qubo)
    assert not nnopt.solve(Named(-np.eye(3))).optimal
