"""`prove=True` as users meet it: for every kind of problem, and under limits."""

import itertools
import math
import signal

import networkx as nx
import numpy as np
import pytest

import nnopt
from nnopt import TSP
from nnopt.errors import NotApplicable
from nnopt.formats.catalogue import entry_named
from nnopt.jobs.job import Job
from nnopt.models.encoders.linear import linearize
from nnopt.models.proofs.stages import prove_model
from nnopt.problems.tour.sparse import SparseTour
from nnopt.runtime.run import Run
from nnopt.tables.labels import Labels
from tests.random_models import feasible_states, random_model

POINTS = np.random.default_rng(0).random((40, 2))


def proven(problem, method="auto", **options):
    result = nnopt.solve(problem, method, prove=True, seed=0, threads=1, **options)
    assert (result.optimal, result.feasible, result.bound) == (True, True, result.objective)
    return result


@pytest.mark.parametrize("method", ["auto", "ring", "hopfield"])
def test_the_proof_follows_any_method_and_mends_its_tour(method):
    result = proven(nnopt.instance("uniform50"), method)
    assert result.objective == entry_named("uniform50").best
    assert (result.stages[-1].name, result.stages[-1].kind) == ("proof", "exact")
    tiny = proven(TSP.from_points(POINTS[:9]), method)
    assert tiny.objective == pytest.approx(nnopt.solve(TSP.from_points(POINTS[:9])).objective)


@pytest.mark.parametrize("rule", ["euclidean", "CEIL_2D"])
@pytest.mark.parametrize("places", [1, 2, 3, 12])
def test_repeated_points_add_nothing(rule, places):
    points = np.rint(1000 * POINTS[:places])
    once, often = (TSP.from_points(some, rule) for some in (points, np.tile(points, (30, 1))))
    assert proven(often).objective == pytest.approx(nnopt.solve(once).objective)


def test_a_return_to_a_repeated_point_is_found_where_rounding_makes_it_pay():
    tips = [(0.45, 0), (0, 0.45), (-0.45, 0), (0, -0.45)]
    assert proven(TSP.from_points(tips + [(0, 0)] * 40, "EUC_2D")).objective == 0


@pytest.mark.parametrize(("side", "length"), [(6, 36), (5, 24 + math.sqrt(2))])
def test_a_grid_is_proven_despite_its_ties(side, length):
    grid = np.indices((side, side)).reshape(2, -1).T
    assert proven(TSP.from_points(0.1 * grid)).objective == pytest.approx(0.1 * length)


def test_a_graph_without_a_hamiltonian_cycle_is_proven_so():
    graph = nx.cycle_graph(11)  # It grows into the generalised Petersen graph G(11, 2).
    graph.add_edges_from((11 + k, end) for k in range(11) for end in (k, 11 + (k + 2) % 11))
    problem = SparseTour.from_links(Labels(range(len(graph))), np.array(graph.edges))
    result = nnopt.solve(problem, prove=True, effort=0.01)
    assert (result.stop_reason, result.feasible, result.bound) == ("infeasible", False, None)


@pytest.mark.parametrize("name", ["globe80", "oneway40"])
def test_the_bound_holds_wherever_the_time_runs_out(name, monkeypatch):
    problem, best, ticks = nnopt.instance(name), entry_named(name).best, itertools.count()
    monkeypatch.setattr("nnopt.runtime.clock.Clock.seconds", property(lambda _: 1e-4 * next(ticks)))
    monkeypatch.setattr("nnopt.runtime.clock.Clock.speed", lambda _: 1e9)
    results = []
    for limit in np.geomspace(1e-4, 0.3, 14):
        ticks = itertools.count()
        results.append(result := nnopt.solve(problem, prove=True, time_limit=limit, seed=0))
        assert result.bound <= best <= result.objective
        assert result.elapsed < 1.1 * limit + 0.005
        assert result.stop_reason == (
            "optimal" if result.bound == result.objective else "time_limit"
        )
    assert results[-1].optimal
    assert any(0.9 * best < result.bound < best for result in results)


def test_ctrl_c_gives_the_best_tour_and_the_bound_so_far():
    def interrupt(progress):
        if progress.bound:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(nnopt.Interrupted) as caught:
        nnopt.solve(nnopt.instance("petals240"), "ring", prove=True, callback=interrupt, seed=0)
    result = caught.value.result
    assert (result.stop_reason, result.feasible) == ("interrupted", True)
    assert 0 < result.bound <= entry_named("petals240").best <= result.objective


def test_a_seed_repeats_the_whole_search():
    problem = TSP.from_points(np.random.default_rng(3).random((120, 2)))
    first, second = proven(problem), proven(problem)
    assert first.solution.tolist() == second.solution.tolist()
    assert first.stages[-1].details == second.stages[-1].details


def test_a_model_goes_on_to_its_proof():
    values, weights = np.random.default_rng(0).integers(10, 100, (2, 40))
    best = np.zeros(501, int)
    for value, weight in zip(values, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    knapsack = nnopt.ConstraintModel(40, maximize=values)
    knapsack.limit(weights, upper=500)
    assert proven(knapsack, "hopfield-discrete").objective == best[-1]
    knapsack.limit(values, lower=best[-1] + 1, name="too much")
    result = nnopt.solve(knapsack, "hopfield-discrete", prove=True)
    assert result.stop_reason == "infeasible"
    assert "too much" in result.conflict


@pytest.mark.parametrize("scale", [1, 0.1])
def test_models_with_every_feature_against_brute_force(scale):
    for model in filter(linearize, (random_model(seed, scale) for seed in range(40))):
        states, job = feasible_states(model), Job(model, Run(seed=0), initial=model.low)
        result = job.result("auto", prove_model(job, lambda: "budget"))
        assert result.stop_reason == ("optimal" if states else "infeasible")
        assert not states or result.objective == pytest.approx(model.objective(states[0]))


def test_a_stop_is_kept_if_it_comes_as_the_first_search_runs_out():
    run = Run(time_limit=1e6)
    for reason in None, "callback":
        with run.within(run.budget.share(0.0)):
            assert run.should_stop()
            if reason:
                run.stop(reason)
        assert run.stop_reason == reason


def test_a_batch_is_proven_and_checked_first():
    tiny, large = nnopt.MaxCut(nx.cycle_graph(7)), nnopt.MaxCut(nx.cycle_graph(99))
    fleet = nnopt.Routing.from_points(POINTS[:5])
    results = nnopt.solve_many([POINTS, tiny, fleet, nnopt.MultiFlop(40, 9)], prove=True)
    assert all(result.optimal for result in results)
    with pytest.raises(NotApplicable, match=r"problem 1: .*MaxCut"):
        nnopt.solve_many([POINTS, large], prove=True, callback=pytest.fail)


def test_what_has_no_proof_is_refused():
    class Reversed(TSP):
        def objective(self, solution):
            return -super().objective(solution)

    for problem, cause in [
        (Reversed.from_points(POINTS), "its own"),
        (nnopt.Routing.from_points(POINTS), "tiny"),
        (TSP.from_points(np.arange(20_002).reshape(-1, 2)), "at most 10,000 cities"),
    ]:
        with pytest.raises(NotApplicable, match=cause):
            nnopt.solve(problem, prove=True)
    with pytest.raises(nnopt.InputError, match="prove must be"):
        nnopt.solve(TSP.from_points(POINTS), prove="yes")
