"""What every Hopfield method promises, on every binary problem."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from nnopt import QUBO, ConstraintModel, InputError, Ising, MaxCut, MultiFlop, encode, solve
from nnopt.encoders.quadratic import encode_qubo
from nnopt.pipeline.binary import register_hopfield
from nnopt.problems.base import Violation
from nnopt.solvers.annealing.cooling import HopfieldAnnealing

METHODS = ["auto", "hopfield", "hopfield-tank", "hopfield-discrete"]
UNCONSTRAINED = [*METHODS, "hopfield-bifurcation"]
GRAPH = MaxCut(nx.gnm_random_graph(300, 1500, seed=0))


@pytest.mark.parametrize("method", UNCONSTRAINED)
def test_inputs_that_trip_other_solvers(method):
    faint = solve(Ising([1e-6] * 50, {}), method)
    assert faint.solution.tolist() == [-1] * 50
    assert faint.objective == pytest.approx(-5e-5)
    lone = solve(Ising({0: -2}, {}), method)
    assert (lone.labeled, lone.objective) == ({0: 1}, -2)
    assert solve(QUBO({(0, 0): 0}), method).objective == 0
    assert solve(QUBO({(0, 1): -3}), method, initial=(1, 0)).objective == -3
    with pytest.raises(InputError, match="0 or 1, not 7"):
        solve(QUBO({(0, 1): -3}), method, initial=(0, 7))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n", "k"), [(1, 0), (1, 1), (3, 1), (10, 9), (200, 0), (3000, 1234)])
def test_a_multiflop_is_right_on_every_run(method, n, k):
    for seed in range(3):
        result = solve(MultiFlop(n, k), method, seed=seed, effort=0.05)
        assert (result.solution.sum(), result.objective, result.feasible) == (k, 0, True)


def test_a_million_neurons_need_no_matrix():
    assert solve(MultiFlop(1_000_000, 1000), seed=0).solution.sum() == 1000


@pytest.mark.parametrize("method", UNCONSTRAINED)
@pytest.mark.parametrize("threads", [1, 2])
def test_a_seed_repeats_a_stable_result(method, threads):
    effort = 4 if method == "hopfield" else 0.05  # a short run keeps to one thread
    first, again, other = (
        solve(GRAPH, method, seed=seed, threads=threads, effort=effort) for seed in (1, 1, 2)
    )
    assert first.solution.tolist() == again.solution.tolist() != other.solution.tolist()
    assert encode(GRAPH, method).network.is_stable(first.solution)


@pytest.mark.parametrize("method", UNCONSTRAINED)
def test_a_start_is_never_made_worse(method):
    good = solve(GRAPH, seed=0)
    assert solve(GRAPH, method, initial=good.labeled, effort=0.01).objective >= good.objective


@pytest.mark.parametrize("constrained", [False, True])
def test_replicas_search_from_a_given_state(constrained):
    """A cold search from random states ends far above the start, which lacks only a pair that
    gains nothing apart. The net is dense, so no merge could bring that pair in."""
    q = np.pad(100 * np.random.default_rng(0).normal(size=(300, 300)), (0, 2))
    q[-2:, -2:] = [[1, -3], [0, 1]]
    problem = ConstraintModel(302, minimize=q) if constrained else QUBO(q)
    if constrained:
        problem.exactly(150, of=range(300))
    start = solve(problem, seed=0, effort=0.2).solution
    start[-2:] = 0
    result = solve(problem, HopfieldAnnealing(1, 0.1), initial=start, seed=0, effort=0.02)
    assert result.objective < problem.objective(start) - 0.5
    assert (result.solution != start).sum() < 10


def test_polish_is_not_ignored_in_silence():
    with pytest.warns(UserWarning, match="for tours"):
        solve(QUBO({(0, 1): -3}), polish=True)


def test_a_target_a_callback_and_a_time_limit_each_stop_the_run():
    reached = solve(GRAPH, target=1050, time_limit=60, seed=0)
    assert (reached.stop_reason, reached.objective >= 1050) == ("target", True)
    assert solve(GRAPH, time_limit=60, callback=lambda _: True).stop_reason == "callback"
    assert solve(GRAPH, time_limit=1e-6).stop_reason == "time_limit"
    assert solve(GRAPH, time_limit=0.05).stop_reason == "time_limit"


def test_a_run_ends_once_nothing_can_be_lower():
    colours = np.arange(90).reshape(30, 3)
    clashes = np.kron(nx.to_numpy_array(nx.triangular_lattice_graph(4, 10))[:30, :30], np.eye(3))
    model = ConstraintModel(90, minimize=clashes)
    model.exactly(1, of=colours)
    result = solve(model, time_limit=60, seed=0)
    assert (result.objective, result.feasible, result.stop_reason) == (0, True, "stable")


def test_progress_shows_only_feasible_objectives():
    model = ConstraintModel(30, maximize=np.arange(30))
    model.at_most(3, of=range(30))
    result = solve(model, seed=0)
    assert max(objective for *_, objective in result.trace) == result.objective == 27 + 28 + 29


def test_one_call_registers_a_problem_and_repair_is_a_stage_of_its_own():
    class NotAllOn(QUBO):
        def violations(self, solution):
            return [Violation("all on", "")] if solution.all() else []

    def encoder(problem):
        return replace(encode_qubo(problem), repair=lambda _: np.array([0, 1]))

    register_hopfield(NotAllOn, encoder)
    for method in METHODS:
        result = solve(NotAllOn(-np.eye(2)), method)
        assert result.solution.tolist() == [0, 1]
        assert [(stage.name, stage.feasible) for stage in result.stages[-1:]] == [("repair", True)]
        assert result.stages[-2].feasible is False
