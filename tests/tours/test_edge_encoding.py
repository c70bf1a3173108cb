import itertools

import numpy as np
import pytest

import nnopt
from nnopt.runtime.run import Run
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.edges import EdgeEncoding
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.network.dynamics import anneal_edges


def complete(problem):
    circuit = Circuit(problem)
    return EdgeEncoding(circuit, np.column_stack(np.triu_indices(circuit.metric.size, 1)))


def random_matrix(size, oneway=False):
    matrix = np.random.default_rng(size).integers(1, 99, (size, size))
    return nnopt.TSP.from_matrix(matrix if oneway else matrix + matrix.T)


@pytest.mark.parametrize("oneway", [False, True])
def test_a_tour_is_a_stable_state_that_costs_its_length(oneway):
    problem = random_matrix(9, oneway)
    encoding, order = complete(problem), np.random.default_rng(0).permutation(9)
    state = encoding.state_of(encoding.circuit.nodes_of(order))
    net = encoding.network
    assert isinstance(net, nnopt.HopfieldNet)
    assert not net.groups.misses(state).any()
    assert net.is_stable(state)
    assert net.cost(state) == problem.objective(order) == problem.objective(encoding.decode(state))


def test_two_cycles_are_joined_by_the_cheapest_exchange():
    problem = random_matrix(8)
    encoding, d = complete(problem), problem.metric.data
    first, second = ([(c[i - 1], c[i]) for i in range(4)] for c in ((0, 1, 2, 3), (4, 5, 6, 7)))
    on = set(map(frozenset, first + second))
    state = [frozenset(pair) in on for pair in zip(*encoding.edges[:2], strict=True)]
    cheapest = min(
        min(d[a, x] + d[b, y], d[a, y] + d[b, x]) - d[a, b] - d[x, y]
        for (a, b), (x, y) in itertools.product(first, second)
    )
    assert problem.objective(encoding.decode(state)) == encoding.network.cost(state) + cheapest


@pytest.mark.parametrize("pairs", [0, 10, 200])
@pytest.mark.parametrize("oneway", [False, True])
def test_any_state_on_any_edges_decodes_to_a_tour(pairs, oneway):
    problem, generator = random_matrix(30, oneway), np.random.default_rng(pairs)
    circuit = Circuit(problem)
    encoding = EdgeEncoding(circuit, generator.integers(circuit.metric.size, size=(pairs, 2)))
    for _ in range(10):
        order = encoding.decode(generator.random(encoding.network.size))
        assert nnopt.evaluate(problem, order).feasible


def test_a_state_of_the_wrong_size_is_refused():
    with pytest.raises(nnopt.InputError, match="10 values"):
        complete(random_matrix(5)).decode([0, 1])


@pytest.mark.parametrize("rung", [0.0, 1.0])
def test_added_groups_exclude_the_state_and_no_tour(rung):
    """Two triangles: whole ones are subtours, and half-active ones with three rungs an odd cut."""
    encoding = complete(random_matrix(6))
    tails, heads, _ = encoding.edges
    state = np.where(tails // 3 == heads // 3, 1 - rung / 2, rung * (heads == tails + 3))
    assert not encoding.network.groups.misses(state).any()
    state = state.astype(np.float32)
    cuts = Cuts(encoding.network.groups.members, Run(seed=0))
    assert not cuts.is_tour(state)
    cuts.review(state)
    table = cuts.table
    assert table.used[0] > 6
    entries = slice(*table.starts[6:8])
    signs, members = table.signs[entries], table.members[entries]
    assert signs @ state[members] < table.least[6]
    for order in itertools.permutations(range(6)):
        tour = encoding.state_of(np.array(order))
        assert cuts.is_tour(tour.astype(float))
        assert signs @ tour[members] >= table.least[6]


@pytest.mark.parametrize("seed", range(20))
def test_cuts_found_in_any_state_are_violated_by_it_and_by_no_tour(seed):
    encoding, random = complete(random_matrix(8)), np.random.default_rng(seed)
    tours = np.array(
        [encoding.state_of(np.array([0, *rest])) for rest in itertools.permutations(range(1, 8))]
    )
    cuts = Cuts(encoding.network.groups.members, Run(seed=seed))
    table, found = cuts.table, 0
    for _ in range(30):
        state = random.choice([0, 0.5, 1], encoding.network.size, p=[0.7, 0.15, 0.15])
        state = np.abs(state - 0.02 * random.random(len(state))).astype(np.float32)
        for cut in range(cuts.review(state), table.used[0]):
            entries = slice(*table.starts[cut : cut + 2])
            signs, members = table.signs[entries], table.members[entries]
            assert signs @ state[members] < table.least[cut] <= (tours[:, members] @ signs).min()
            found += 1
    assert found


def test_the_dynamics_honour_a_clamp_and_a_bias():
    net, run = complete(random_matrix(8)).network, Run(seed=0)

    def settled(bias, clamped):
        changed = nnopt.HopfieldNet(net.weights, bias, net.groups, clamped)
        return anneal_edges(changed, run, None, run.budget)[0].on

    usual = settled(net.bias, {})
    on, off = int(usual.argmax()), int(usual.argmin())
    assert not settled(net.bias, {on: 0})[on]
    assert settled(net.bias + 500 * (np.arange(net.size) == off), {})[off]


def test_the_dynamics_refuse_weights_and_other_groups():
    net, run = complete(random_matrix(5)).network, Run(seed=0)
    coupled = nnopt.HopfieldNet(1 - np.eye(net.size), net.bias, net.groups)
    with pytest.raises(nnopt.InputError, match="weights"):
        anneal_edges(coupled, run, None, run.budget)
    one_each = nnopt.HopfieldNet(net.weights, net.bias, nnopt.Groups(net.groups.members, 1, 1))
    with pytest.raises(nnopt.InputError, match="2-flop"):
        anneal_edges(one_each, run, None, run.budget)
