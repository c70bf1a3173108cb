"""What every method of every problem promises.

The cases come from the table of methods, so a new row joins by itself, and needs only a sample.
That must be too large for `auto` to solve exactly.
"""

import itertools
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nnopt
from nnopt import Groups, InputError, Ring
from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.networks.position import PositionWeights
from nnopt.networks.weights import SparseWeights
from nnopt.pipeline.methods import KINDS
from nnopt.problems.tour.sparse import SparseTour
from nnopt.runtime import clock
from nnopt.tables.labels import Labels
from nnopt.tours.encoders.edges import EdgeEncoding

NUMBERS = np.random.default_rng(0).normal(size=(40, 40))
GRAPH = nx.gnp_random_graph(60, 0.4, seed=0)


def model():
    choice = nnopt.ConstraintModel(40, minimize=NUMBERS)
    choice.exactly(3, of=np.arange(40).reshape(4, 10))
    return choice


SAMPLES = {
    type(problem): problem
    for problem in (
        nnopt.TSP.from_points(NUMBERS[:, :2]),
        SparseTour.from_links(Labels(range(60)), np.array(GRAPH.edges)[::3]),
        nnopt.QAP(abs(NUMBERS[:10, :10]), abs(NUMBERS[10:20, :10])),
        nnopt.QUBO(NUMBERS, maximize=True),
        nnopt.Ising(NUMBERS[0], NUMBERS),
        nnopt.MaxCut(GRAPH),
        nnopt.MultiFlop(40, 9),
        model(),
        nnopt.Clique(GRAPH),
        nnopt.IndependentSet(GRAPH),
        nnopt.Coloring(GRAPH),
        nnopt.Routing.from_points(NUMBERS[:, :2], demands=1, capacity=8),
    )
}
CASES = [
    pytest.param(kind, method.name, id=f"{kind.__name__}-{method.name}")
    for kind, row in KINDS.items()
    for method in row.methods
]
every_method = pytest.mark.parametrize(("kind", "method"), CASES)


def solve(kind, method, **options):
    return nnopt.solve(SAMPLES[kind], method, **{"seed": 0, "threads": 1, "effort": 0.1} | options)


@pytest.fixture
def ticking_clock(monkeypatch):
    """Time passes only when it is read, by 50 microseconds."""
    readings = itertools.count()
    fake = SimpleNamespace(perf_counter=lambda: 5e-5 * next(readings))
    fake.process_time = fake.perf_counter
    monkeypatch.setattr(clock, "time", fake)
    monkeypatch.setattr(clock, "compile_clock", SimpleNamespace(seconds=0.0))


@every_method
def test_the_answer_is_checked_and_a_network_had_a_stage(kind, method):
    result = solve(kind, method)
    checked = nnopt.evaluate(SAMPLES[kind], result.solution)
    assert (checked.feasible, checked.objective) == (result.feasible, result.objective)
    assert result.feasible
    kinds = {stage.name: stage.kind for stage in result.stages}
    assert "network" in kinds.values()
    for name, stage_kind in kinds.items():
        runs_a_net = name.startswith(("hopfield", "ring", "descent"))
        assert stage_kind == ("network" if runs_a_net else "classical")


@every_method
@pytest.mark.parametrize("threads", [1, 2])
def test_a_seed_repeats_whatever_the_clock_says(kind, method, threads, request):
    first = solve(kind, method, threads=threads)
    request.getfixturevalue("ticking_clock")
    assert solve(kind, method, threads=threads).solution.tolist() == first.solution.tolist()


@every_method
@pytest.mark.parametrize("limit", [1e-6, 0.02])
@pytest.mark.usefixtures("ticking_clock")
def test_a_time_limit_holds(kind, method, limit):
    result = solve(kind, method, time_limit=limit, effort=1000)
    assert result.elapsed < 1.1 * limit + 0.005


@every_method
@pytest.mark.parametrize("limit", [None, 1e-6])
def test_a_warm_start_is_never_made_worse(kind, method, limit):
    good = solve(kind, "auto", effort=0.3)
    result = solve(kind, method, initial=good.solution, effort=0.01, time_limit=limit, seed=1)
    sense = -1 if SAMPLES[kind].maximize else 1
    assert result.feasible
    assert sense * result.objective <= sense * good.objective


@every_method
def test_a_target_stops_the_run_at_the_same_answer_on_any_clock(kind, method, request):
    target = solve(kind, method).objective
    first = solve(kind, method, target=target)
    request.getfixturevalue("ticking_clock")
    assert solve(kind, method, target=target).solution.tolist() == first.solution.tolist()
    assert first.objective == pytest.approx(target)


@every_method
def test_a_callback_stops_even_an_endless_run(kind, method):
    calls = []
    result = solve(kind, method, time_limit=1e300, effort=1e9, callback=lambda _: [calls.append(1)])
    if (kind, method) == (nnopt.MultiFlop, "auto"):  # Its first answer is proven, and that stands.
        assert result.optimal
    else:
        assert result.stop_reason == ("callback" if calls else "stable")


def other_biases(net, noise):
    net.bias = 3 * (net.reach.max() or 1) * noise.normal(size=net.size)


def other_weights(net, noise):
    scale = 3 * (net.reach.max() or 1)
    if isinstance(net.weights, PositionWeights):
        net.weights.items = scale * noise.random(net.weights.items.shape)
        np.fill_diagonal(net.weights.items, 0)
    else:
        pairs = sparse.triu(scale * noise.normal(size=(net.size, net.size)), 1)
        net.weights = SparseWeights(pairs + pairs.T)
    del net.magnitudes


def other_groups(net, noise):
    net.groups = Groups(np.ones(net.size), net.size, net.size, 100 * (net.reach.max() or 1))


def clamps(net, noise):
    net.clamped = dict.fromkeys(range(net.size // 2), 0)


def by_networks(kind, method):
    """The objective of each Hopfield stage and, where nothing else searches, the answer."""
    result = solve(kind, method)
    found = [(stage.name, stage.objective) for stage in result.stages if stage.kind == "network"]
    searched = any(stage.name.endswith(("search", "polish")) for stage in result.stages)
    searched &= kind is not SparseTour  # Its tours all have one length, so only they can differ.
    return found, None if searched else result.solution.tolist()


@pytest.mark.parametrize(
    ("kind", "method"),
    [c for c in CASES if c.id not in ("TSP-auto", "TSP-ring", "Routing-auto", "Routing-ring")],
)
@pytest.mark.parametrize("change", [other_biases, other_weights, other_groups, clamps])
def test_a_changed_net_changes_the_answer_or_is_refused(kind, method, change, monkeypatch):
    before = by_networks(kind, method)
    for encoding in (HopfieldEncoding, EdgeEncoding):

        def build_changed(self, *arguments, build=encoding.__init__, **options):
            build(self, *arguments, **options)
            change(self.network, np.random.default_rng(1))

        monkeypatch.setattr(encoding, "__init__", build_changed)
    try:
        after = by_networks(kind, method)
    except InputError as refusal:
        after = str(refusal)
    assert after != before


@pytest.mark.parametrize("method", ["auto", "ring"])
def test_a_ring_among_other_points_gives_another_tour(method, monkeypatch):
    before = solve(nnopt.TSP, method).stages[0]
    elsewhere = Ring(NUMBERS[:, 2:4]).sites
    monkeypatch.setattr("nnopt.tours.encoders.ring.sites_of", lambda problem: elsewhere)
    assert solve(nnopt.TSP, method, polish=False).stages[0].objective > 2 * before.objective


@pytest.mark.parametrize(
    ("kind", "settings", "right"),
    [
        (nnopt.TSP, nnopt.HopfieldTank(), "PositionTank"),
        (nnopt.TSP, nnopt.HopfieldAnnealing(), "HopfieldEdges"),
        (nnopt.QUBO, nnopt.PositionDiscrete(), "HopfieldDiscrete"),
        (nnopt.QUBO, nnopt.HopfieldTank, r"HopfieldTank\(\)"),
    ],
)
def test_the_wrong_settings_class_is_answered_with_the_right_one(kind, settings, right):
    with pytest.raises(InputError, match=right):
        solve(kind, settings)
