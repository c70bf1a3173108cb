"""The circuit, the repair and the ring's encoding, against every order of a few cities."""

import itertools

import numpy as np
import pytest

import nnopt
from nnopt import TSP
from nnopt.geometry.distance import distances
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.repair import canonical, repaired

ENDS = [
    {},
    {"start": 2},
    {"closed": False},
    {"closed": False, "start": 0},
    {"closed": False, "end": 4},
    {"closed": False, "start": 0, "end": 4},
]
FIXED = [[], [(0, 3)], [(3, 4), (1, 3)], [(0, 1), (2, 4)], [(0, 2), (2, 1), (1, 3), (3, 4)]]
ORDERS = np.array(list(itertools.permutations(range(5))))


def problems(kind):
    numbers = np.random.default_rng(0).integers(-9, 80, (5, 5))
    for ends, fixed in itertools.product(ENDS, FIXED):
        if kind in ("GEO", "euclidean"):
            yield TSP.from_points(numbers[:, :2], kind, fixed_edges=fixed, **ends)
        else:
            matrix = numbers + numbers.T if kind == "symmetric" else numbers
            yield TSP.from_matrix(matrix, fixed_edges=fixed, **ends)


def holds(nodes, fixed):
    edges = {frozenset(edge) for edge in zip(nodes, np.roll(nodes, 1), strict=True)}
    return all(frozenset(edge) in edges for edge in fixed)


def objective(circuit, nodes):
    return circuit.objective_of(distances(circuit.metric, nodes, np.roll(nodes, 1)).sum())


kinds = pytest.mark.parametrize("kind", ["euclidean", "GEO", "symmetric", "one-way"])


@kinds
def test_a_solution_is_a_circuit_of_the_same_length_and_comes_back(kind):
    for problem in problems(kind):
        circuit = Circuit(problem)
        assert holds(circuit.plain_tour(), circuit.fixed)
        for order in (order for order in ORDERS[::3] if not problem.violations(order)):
            nodes, length = circuit.nodes_of(order), pytest.approx(problem.objective(order))
            assert sorted(nodes) == list(range(circuit.metric.size))
            assert holds(nodes, circuit.fixed)
            assert objective(circuit, nodes) == length
            for turned in (np.roll(nodes, 3), nodes[::-1]):
                checked = nnopt.evaluate(problem, circuit.solution_of(turned))
                assert (checked.feasible, checked.objective) == (True, length)


@kinds
def test_repair_makes_any_order_feasible(kind):
    for problem, order in itertools.product(problems(kind), ORDERS[::5]):
        assert problem.violations(canonical(problem, repaired(problem, order))) == []


def test_repair_leaves_a_feasible_cycle_as_it_is():
    for problem in problems("symmetric"):
        for order in (
            order for order in ORDERS if problem.closed and not problem.violations(order)
        ):
            assert problem.objective(repaired(problem, order)) == problem.objective(order)


def test_a_free_path_is_cut_at_the_longest_leg_that_is_not_fixed():
    line = [(0, 0), (1, 0), (5, 0), (7, 0)]
    for fixed, length in (([], 7), ([(0, 3)], 10)):
        problem = TSP.from_points(line, closed=False, fixed_edges=fixed)
        assert problem.objective(repaired(problem, np.array([1, 2, 3, 0]))) == length


def test_a_closed_tour_begins_at_its_start():
    problem = TSP.from_matrix(np.ones((4, 4)), start=2)
    assert canonical(problem, np.array([1, 0, 2, 3])).tolist() == [2, 0, 1, 3]


def test_a_forbidden_edge_outweighs_any_tour_without_one():
    matrix = np.random.default_rng(1).choice([-50.0, 0, 50, np.inf], (5, 5))
    problem = TSP.from_matrix(matrix)
    circuit = Circuit(problem)
    found = [objective(circuit, circuit.nodes_of(order)) for order in ORDERS]
    assert found == [None if problem.violations(o) else problem.objective(o) for o in ORDERS]
    assert None in found
    assert len(set(found)) > 1


@pytest.mark.parametrize("rule", ["euclidean", "GEO"])
def test_repeated_points_share_a_node_unless_they_are_ends(rule):
    points = np.tile(np.random.default_rng(0).random((10, 2)) * 50, (4, 1))
    problem = TSP.from_points(points, rule, closed=False, start=3, end=13)
    circuit = Circuit(problem)
    nodes = circuit.plain_tour()
    assert len(nodes) == 10 + 2 + 1
    checked = nnopt.evaluate(problem, circuit.solution_of(nodes))
    assert checked.feasible
    assert checked.objective == pytest.approx(objective(circuit, nodes))


def test_a_ring_is_decoded_once_it_holds_every_city_and_in_the_cheaper_direction():
    problem = nnopt.instance("oneway40")
    encoding = nnopt.encode(problem)
    ring = encoding.network
    with pytest.raises(nnopt.InputError, match="of 40 cities hold a neuron"):
        encoding.decode(ring)
    ring.grow(40)
    ring.train()
    order = encoding.decode(ring)
    assert sorted(order) == list(range(40))
    assert problem.objective(order) <= problem.objective(order[::-1])
