"""Inputs on which a search is easily led astray: few allowed edges, and huge numbers."""

import itertools
import pickle

import networkx as nx
import numpy as np
import pytest

import nnopt
from nnopt import QAP, QUBO, TSP, Ising, MaxCut
from nnopt.encoders.constrained import encode_model
from nnopt.networks.weights import SparseWeights


def planted_tour(cities, exits, seed):
    generator = np.random.default_rng(seed)
    matrix, cycle = np.full((cities, cities), np.inf), generator.permutation(cities)
    others = generator.integers(cities, size=(exits - 1, cities))
    for heads in (np.roll(cycle, -1), *others):
        matrix[cycle, heads] = generator.integers(100, 200, cities)
    return matrix


def shortest_by_enumeration(matrix):
    graph = nx.DiGraph(np.argwhere(np.isfinite(matrix)).tolist())
    tours = (cycle for cycle in nx.simple_cycles(graph) if len(cycle) == len(matrix))
    return min(matrix[tour, np.roll(tour, -1)].sum() for tour in tours)


@pytest.mark.parametrize("seed", range(4))
def test_the_shortest_of_few_one_way_tours_is_found(seed):
    matrix = planted_tour(20, 3, seed)
    result = nnopt.solve(TSP.from_matrix(matrix), seed=0)
    covers = next(stage for stage in result.stages if stage.name == "cycle-covers")
    assert result.objective == covers.objective == shortest_by_enumeration(matrix)


@pytest.mark.parametrize("exits", [2, 3])
def test_a_planted_one_way_tour_of_a_thousand_cities_is_found(exits):
    assert nnopt.solve(TSP.from_matrix(planted_tour(1000, exits, 1)), effort=0.1, seed=0).feasible


def test_few_exits_on_a_path_with_ends_and_fixed_edges():
    matrix = planted_tour(150, 3, 2)
    tour = nnopt.solve(TSP.from_matrix(matrix), seed=0).solution
    problem = TSP.from_matrix(matrix, False, tour[0], tour[-1], fixed_edges=[tour[5:7], tour[6:8]])
    covers = next(s for s in nnopt.solve(problem, seed=1).stages if s.name == "cycle-covers")
    assert covers.feasible


def test_tied_decimal_lengths_are_covered():
    for seed in range(20):
        matrix = planted_tour(16, 3, seed)
        matrix[np.isfinite(matrix)] = matrix[np.isfinite(matrix)] % 30 / 10
        result = nnopt.solve(TSP.from_matrix(matrix), seed=0)
        assert result.objective == pytest.approx(shortest_by_enumeration(matrix))


@pytest.mark.parametrize("exits", [3, 40])
def test_a_placeholder_is_searched_as_a_forbidden_edge(exits):
    matrix = planted_tour(80, exits, 3)
    forbidden, huge = (
        nnopt.solve(TSP.from_matrix(np.minimum(matrix, top)), seed=0) for top in (np.inf, 1e9)
    )
    assert (huge.objective, huge.labeled) == (forbidden.objective, forbidden.labeled)


def test_a_tour_takes_no_more_placeholders_than_it_must():
    matrix = np.minimum(planted_tour(60, 2, 4), 1e9)
    matrix[:3] = 1e9
    assert nnopt.solve(TSP.from_matrix(matrix), seed=0).objective // 1e9 == 3


def test_without_a_feasible_answer_auto_tries_seven_times_as_hard():
    matrix = np.ones((20, 20))
    matrix[0] = np.inf
    for options, tries in ({}, 3), ({"time_limit": 0.02}, 1), ({"method": "hopfield"}, 1):
        result = nnopt.solve(TSP.from_matrix(matrix), seed=0, **options)
        names = [stage.name for stage in result.stages]
        assert (result.feasible, names.count(names[0])) == (False, tries)


def with_huge_pairs(huge, size=80):
    generator = np.random.default_rng(0)
    small = np.triu(generator.integers(-100, 100, (size, size)))
    return np.where(np.triu(generator.random((size, size)) < 0.03, 1), huge, small)


@pytest.mark.parametrize("huge", [1e15, 10**15, 1e30, 1e15 * np.arange(3, 83) ** 0.5])
def test_huge_penalties_in_a_qubo_change_nothing(huge):
    usual, other = (nnopt.solve(QUBO(with_huge_pairs(h)), effort=0.2, seed=0) for h in (1e9, huge))
    assert other.objective == usual.objective < 0


@pytest.mark.parametrize("huge", [10**11, 10**13])
def test_huge_distances_in_a_qap_change_nothing(huge):
    generator = np.random.default_rng(0)
    flow = generator.integers(1, 9, (20, 20)) * (generator.random((20, 20)) < 0.2)
    distance, far = generator.integers(1, 50, (20, 20)), generator.random((20, 20)) < 0.05
    usual, other = (
        nnopt.solve(QAP(flow, np.where(far, h, distance)), seed=0) for h in (10**9, huge)
    )
    assert other.objective == usual.objective < 10**9


@pytest.mark.parametrize("kind", ["qubo", "ising", "cut", "qap"])
def test_narrowed_coefficients_keep_every_objective(kind):
    generator = np.random.default_rng(1)
    multiples = generator.integers(-1, 3, (5, 5)) * 10**13
    values = generator.integers(-9, 9, (5, 5)) + multiples
    problem = {
        "qubo": lambda: QUBO(values, offset=10**12),
        "ising": lambda: Ising(values[0], np.triu(values, 1), offset=7),
        "cut": lambda: MaxCut(np.triu(values, 1) + np.triu(values, 1).T),
        "qap": lambda: QAP(generator.integers(4, size=(5, 5)), values),
    }[kind]()
    encoding = nnopt.encode(problem)
    assert encoding.network.reach.max() < 1e9
    states = map(np.array, itertools.product((0, 1), repeat=5))
    if kind == "qap":
        states = (encoding.write_in(list(order)) for order in itertools.permutations(range(5)))
    for state in states:
        reported = encoding.objective_of(encoding.network.cost(state))
        assert reported == pytest.approx(problem.objective(encoding.decode(state)), abs=0.5)


def test_a_large_result_is_labelled_when_asked_and_from_the_solution_as_found():
    result = nnopt.solve(nnopt.MultiFlop(60_000, 3), seed=0)
    chosen = np.flatnonzero(result.solution).tolist()
    result.solution[:] = 0
    for labeled in (pickle.loads(pickle.dumps(result)).labeled, result.labeled):
        assert [name for name, on in labeled.items() if on] == chosen


def test_a_goal_with_weights_of_its_own_is_not_narrowed():
    model = nnopt.ConstraintModel(3, minimize=[1e9, -1e9, 1])
    net = encode_model(model, SparseWeights(1e9 * (1 - np.eye(3)))).network
    assert net.bias.tolist() == [-1e9, 1e9, -1]


def test_an_infeasible_start_is_not_replaced_by_a_worse_one():
    matrix = planted_tour(100, 2, 5)
    tour = nnopt.solve(TSP.from_matrix(matrix), seed=0).solution
    matrix[tour[0], tour[1]] = np.inf
    problem = TSP.from_matrix(matrix)
    result = nnopt.solve(problem, initial=tour, time_limit=1e-9)
    assert np.isinf(problem.legs(result.solution)).sum() <= 1


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_points_with_many_axes_are_searched_as_their_matrix(metric):
    points = np.random.default_rng(0).normal(size=(60, 50))
    problem = TSP.from_points(points, metric, closed=False, start=3)
    as_matrix = TSP.from_matrix(problem.distances(), closed=False, start=3)
    assert nnopt.solve(problem, seed=0).labeled == nnopt.solve(as_matrix, seed=0).labeled
