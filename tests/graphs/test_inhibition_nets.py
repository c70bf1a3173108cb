"""The dynamics for graph nets read the weights, biases and groups that they are given."""

import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nnopt
from nnopt.graphs.network.complement import cool_complement
from nnopt.graphs.network.inhibition import ColourWeights, ComplementWeights
from nnopt.graphs.network.winner_take_all import compete
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import SparseWeights
from nnopt.runtime.run import Run


def run_net(dynamics, net, start=None, work=2e6):
    run = Run(seed=0, threads=1)
    return dynamics(net, run, run.budget.share(usual=work), start)[0]


def adjacency(graph):
    return nnopt.Clique(graph).adjacency


def colour_net(graph, colours, bias=None):
    vertices = graph.shape[0]
    flops = Groups(sparse.kron(sparse.eye_array(vertices), np.ones((1, colours))), 1, 1)
    return HopfieldNet(ColourWeights(graph, colours), bias, flops)


@pytest.mark.parametrize("seed", range(4))
def test_biases_make_it_a_weighted_clique(seed):
    graph = nx.gnp_random_graph(40, 0.5, seed=seed)
    values = np.random.default_rng(seed).integers(1, 20, 40)
    nx.set_node_attributes(graph, dict(enumerate(values.tolist())), "weight")
    state = run_net(cool_complement, HopfieldNet(ComplementWeights(adjacency(graph), 20), values))
    assert values @ state == nx.max_weight_clique(graph)[1]


@pytest.mark.parametrize("strength", [0.2, 0.45, 1.5])
def test_the_lowest_state_is_found_whatever_the_inhibition(strength):
    weights = ComplementWeights(adjacency(nx.gnp_random_graph(11, 0.5, seed=1)), strength)
    net = HopfieldNet(weights, np.random.default_rng(0).uniform(-0.3, 1.2, 11))
    states = np.array(list(itertools.product((0, 1), repeat=11)))
    energies = -((states @ weights.dense() / 2 + net.bias) * states).sum(axis=1)
    assert net.energy(run_net(cool_complement, net)) == pytest.approx(energies.min())


def test_a_clique_net_keeps_its_start():
    graph = nx.disjoint_union(nx.cycle_graph(5000), nx.complete_graph(4))
    start = (np.arange(5004) >= 5000).astype(np.int8)
    net = nnopt.encode(nnopt.Clique(graph), "hopfield").network
    assert (run_net(cool_complement, net, start, work=1) == start).all()


def test_biases_make_it_a_list_colouring():
    generator = np.random.default_rng(0)
    hidden = np.arange(60) % 5
    graph = nx.gnp_random_graph(60, 0.3, seed=0)
    graph.remove_edges_from([(u, v) for u, v in graph.edges if hidden[u] == hidden[v]])
    allowed = generator.random((60, 5)) < 0.3
    allowed[np.arange(60), hidden] = True
    net = colour_net(adjacency(graph), 5, np.where(allowed, 0, -1e6).ravel())
    table = run_net(compete, net).reshape(60, 5)
    colours = table.argmax(axis=1)
    assert (table.sum(axis=1) == 1).all()
    assert allowed[np.arange(60), colours].all()
    assert all(colours[u] != colours[v] for u, v in graph.edges)


@pytest.mark.parametrize("weak", range(5))
def test_a_clash_that_cannot_be_avoided_falls_on_the_weakest_weight(weak):
    cycle = nx.cycle_graph(5)
    nx.set_edge_attributes(cycle, 100, "weight")
    cycle.edges[weak, (weak + 1) % 5]["weight"] = 1
    net = colour_net(nx.to_scipy_sparse_array(cycle, dtype=np.int8), 2)
    assert net.cost(run_net(compete, net, work=1e5)) == 1


GRAPH = adjacency(nx.petersen_graph())
CLIQUE_NET = HopfieldNet(ComplementWeights(GRAPH, 2), np.ones(10))
COLOUR_NET = colour_net(GRAPH, 3)
FLOPS = COLOUR_NET.groups.members


@pytest.mark.parametrize(
    ("dynamics", "net"),
    [
        (cool_complement, CLIQUE_NET.clamp({0: 1})),
        (cool_complement, HopfieldNet(CLIQUE_NET.weights, groups=Groups(np.ones(10), 0, 1))),
        (cool_complement, HopfieldNet(SparseWeights(GRAPH))),
        (compete, COLOUR_NET.clamp({0: 1})),
        (compete, HopfieldNet(COLOUR_NET.weights)),
        (compete, HopfieldNet(COLOUR_NET.weights, groups=Groups(FLOPS, 2, 2))),
        (compete, HopfieldNet(COLOUR_NET.weights, groups=Groups(FLOPS[:, np.r_[1:30, 0]], 1, 1))),
        (compete, HopfieldNet(ColourWeights(-GRAPH, 3), groups=COLOUR_NET.groups)),
    ],
)
def test_a_part_that_cannot_be_honoured_is_refused(dynamics, net):
    with pytest.raises(nnopt.InputError, match="need"):
        run_net(dynamics, net)
