import itertools
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import nnopt
from nnopt import QUBO, ConstraintModel, Groups, HopfieldAnnealing, HopfieldNet, MaxCut, solve
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run
from nnopt.solvers.annealing.anneal import _rounds, anneal
from nnopt.solvers.annealing.unfold import unfold_penalties

BITS = np.array(list(itertools.product((0, 1), repeat=12)))


def values_of(q):
    return ((BITS @ q) * BITS).sum(axis=1)


@pytest.mark.parametrize("scale", [1e-9, 1e-3, 1, 1e6, 1e12])
@pytest.mark.parametrize("seed", range(6))
def test_small_models_match_brute_force_at_any_scale(scale, seed):
    rng = np.random.default_rng(seed)
    q = [rng.normal(size=(12, 12)), rng.integers(-5, 6, (12, 12))][seed % 2] * scale
    q = q * (rng.random((12, 12)) < [1, 0.5, 0.2][seed % 3])
    assert solve(QUBO(q), "hopfield", seed=seed).objective == pytest.approx(
        values_of(q).min(), 1e-12, 0
    )


@pytest.mark.parametrize("seed", range(5))
def test_weights_of_many_scales_in_one_model(seed):
    rng = np.random.default_rng(seed)
    q = rng.normal(size=(12, 12)) * 10.0 ** rng.integers(-4, 5, (12, 12))
    assert solve(QUBO(q), "hopfield", seed=seed).objective == pytest.approx(
        values_of(q).min(), 1e-12, 0
    )


def test_a_weak_part_is_annealed_beside_a_strong_one():
    strong, weak = np.random.default_rng(0).normal(size=(2, 12, 12))
    q = np.block([[1e9 * strong, 0 * weak], [0 * weak, 1e-3 * weak]])
    bits = solve(QUBO(q), seed=0).solution[12:]
    assert bits @ weak @ bits == pytest.approx(values_of(weak).min())


@pytest.mark.parametrize("seed", range(8))
def test_constrained_models_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    q, loads = (
        rng.normal(size=(12, 12)) * 10.0 ** (3 * seed - 9),
        rng.random(12) * 10.0 ** (3 - seed),
    )
    model = ConstraintModel(12, minimize=q)
    model.exactly(3, of=range(7))
    model.at_most(2, of=range(5, 12))
    model.limit(loads, lower=0.25 * loads.sum(), upper=0.35 * loads.sum())
    allowed = (BITS[:, :7].sum(axis=1) == 3) & (BITS[:, 5:].sum(axis=1) <= 2)
    allowed &= np.abs(BITS @ loads / loads.sum() - 0.3) <= 0.05
    result = solve(model, "hopfield", seed=seed)
    assert result.feasible
    assert result.objective == pytest.approx(values_of(q)[allowed].min(), 1e-12, 0)


def test_an_impossible_model_is_reported_as_such():
    model = ConstraintModel(4, minimize=[1, 2, 3, 4])
    model.limit([2, 4, 6, 8], lower=5, upper=5, name="odd")
    result = solve(model, "hopfield", seed=0)
    assert not result.feasible
    assert [violation.name for violation in result.violations] == ["odd"]


def folded(costs, rows, totals, penalty):
    q = np.diag(costs) + penalty * (rows.T @ rows - 2 * np.diag(totals @ rows))
    return QUBO(q, offset=penalty * totals @ totals)


def test_a_knapsack_given_as_a_plain_qubo_reaches_its_optimum():
    values, weights = np.random.default_rng(0).integers(1, 60, (2, 30))
    best = np.zeros(512, int)
    for value, weight in zip(values, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    row = np.append(weights, 2 ** np.arange(9))
    problem = folded(np.append(-values, [0] * 9), row[None], np.array([511]), 61)
    net = nnopt.encode(problem).network
    groups = unfold_penalties(net, net.weights.norms()).groups
    assert (groups.members.toarray()[0].tolist(), groups.lower[0]) == (row.tolist(), 511)
    assert solve(problem, seed=0, effort=3).objective == -best[-1]


@pytest.mark.parametrize("as_qubo", [False, True])
def test_an_assignment_reaches_its_optimum(as_qubo):
    costs = np.random.default_rng(0).integers(1, 100, (12, 12))
    rows = np.vstack([np.kron(np.eye(12), np.ones(12)), np.kron(np.ones(12), np.eye(12))])
    problem = ConstraintModel(144, minimize=costs.ravel())
    problem.limit(rows, lower=1, upper=1)
    problem = folded(costs.ravel(), rows, np.ones(24), 100) if as_qubo else problem
    assert solve(problem, seed=0).objective == costs[linear_sum_assignment(costs)].sum()


def test_a_penalty_too_weak_to_hold_is_not_taken_for_a_constraint():
    costs = np.array([-30] * 9 + [1] * 3)
    problem = folded(costs, np.ones((1, 12), int), np.array([3]), 2)
    assert (
        solve(problem, "hopfield", seed=0).objective == values_of(problem.q).min() + problem.offset
    )


def test_clamped_neurons_count_in_the_fields_and_the_groups():
    half = np.triu(np.random.default_rng(0).normal(size=(12, 12)), 1)
    net = HopfieldNet(half + half.T, None, Groups(np.ones((1, 12)), 5, 5, 50), {0: 1, 7: 1, 3: 0})
    state = anneal(net, Run(seed=0), HopfieldAnnealing())
    allowed = (BITS[:, [0, 7, 3]] == [1, 1, 0]).all(axis=1) & (BITS.sum(axis=1) == 5)
    assert net.cost(state) == pytest.approx(values_of(-half)[allowed].min())


def test_a_lattice_is_cut_completely():
    grid = nx.grid_2d_graph(30, 30, periodic=True)
    assert solve(MaxCut(grid), seed=0, effort=0.2).objective == grid.number_of_edges()


def spin_glass(graph):
    signs = np.random.default_rng(0).choice([-1, 1], graph.number_of_edges())
    nx.set_edge_attributes(graph, dict(zip(graph.edges, signs.tolist(), strict=True)), "weight")
    return MaxCut(graph)


LATTICE = spin_glass(nx.grid_2d_graph(80, 80, periodic=True))


@pytest.mark.parametrize(
    ("problem", "names"),
    [
        (LATTICE, "hopfield crossover hopfield crossover"),
        (
            spin_glass(nx.gnm_random_graph(1000, 8000, seed=0)),
            "hopfield crossover population-annealing crossover",
        ),
        (spin_glass(nx.complete_graph(300)), "hopfield population-annealing"),
    ],
)
def test_classical_steps_have_stages_of_their_own(problem, names):
    stages = solve(problem, seed=0, threads=1, effort=0.1).stages[1:]
    assert [stage.name for stage in stages] == names.split()
    assert all((stage.kind == "network") == (stage.name == "hopfield") for stage in stages)


def test_the_network_owes_nothing_to_crossover():
    options = {"seed": 0, "threads": 1, "effort": 0.05}
    encoding = nnopt.encode(LATTICE)
    alone = anneal(encoding.network, Run(**options), HopfieldAnnealing())
    *_, crossed_early, network, crossed = solve(LATTICE, **options).stages
    assert network.objective == LATTICE.objective(encoding.decode(alone))
    assert network.objective < min(crossed_early.objective, crossed.objective)


def test_crossover_reaches_a_target_early():
    seen = []
    result = solve(LATTICE, seed=0, threads=1, target=4510, callback=seen.append)
    assert (result.stop_reason, result.stages[-1].name) == ("target", "crossover")
    assert max(progress.done or 0 for progress in seen) < 1 / 8


@pytest.mark.parametrize("method", ["hopfield", "hopfield-tank", "hopfield-bifurcation"])
def test_a_dense_spin_glass_comes_near_the_known_ground_energy(method):
    size = 400
    half = np.triu(np.random.default_rng(0).choice([-1, 1], (size, size)), 1)
    result = solve(nnopt.Ising({}, half), method, seed=0, effort=0.3)
    # Parisi's limit is -0.763, of which this size reaches about -0.75. A plain descent: -0.66.
    assert result.objective / size**1.5 < {"hopfield-tank": -0.72}.get(method, -0.74)


def test_given_temperatures_are_used():
    problem = MaxCut(nx.random_regular_graph(5, 400, seed=0))
    molten = solve(problem, HopfieldAnnealing(hot=100, cold=100), seed=0, effort=0.1)
    assert molten.objective < 0.99 * solve(problem, seed=0, effort=0.1).objective
    with pytest.raises(nnopt.InputError, match="hot must be at least cold"):
        HopfieldAnnealing(hot=1, cold=2)


@pytest.mark.parametrize("name", ["bqp250_1", "bqp500_2", "G1", "G11"])
def test_published_values_are_reached(data, name):
    assert solve(nnopt.instance(name), seed=0, threads=1, effort=0.3).gap_percent == 0


def test_a_bisection_is_recovered_exactly_from_its_penalty():
    graph = nx.to_numpy_array(nx.random_geometric_graph(200, 0.13, seed=0))
    cut = np.diag(graph.sum(axis=1)) - graph
    net = nnopt.encode(QUBO(cut + np.ones((200, 200)) - 200 * np.eye(200))).network
    unfolded = unfold_penalties(net, net.weights.norms())
    assert (unfolded.groups.lower, unfolded.groups.strength) == (100, 1)
    assert (unfolded.weights.dense() == 2 * graph).all()


def test_a_default_run_ends_once_its_replicas_agree_unless_more_effort_is_asked():
    problem = QUBO(np.random.default_rng(0).integers(-9, 10, (30, 30)))

    def run(effort):
        seen = []
        result = solve(problem, "hopfield", seed=0, threads=1, effort=effort, callback=seen.append)
        return result.objective, seen[-1].done

    (quick, stopped_at), (thorough, ended_at) = run(1), run(20)
    assert quick == thorough
    assert (stopped_at < 0.5, ended_at) == (True, 1)


def test_a_round_that_the_clock_overtakes_gets_no_negative_budget(monkeypatch):
    """Each reading of the share that is done gives a later one, as on a busy machine."""
    readings = itertools.count(0.1, 0.1)
    monkeypatch.setattr(Budget, "done", property(lambda _: min(next(readings), 1.0)))
    budget = Run(time_limit=100).budget.share()
    search = SimpleNamespace(growth=8.0, sweep_cost=budget.total / 1000)
    assert [one.total > 0 for *_, one in _rounds(budget, search, 0.0)] == [True, True]
