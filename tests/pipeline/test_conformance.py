"""What every method of every problem promises.

The cases come from the table of methods. Each path that users take needs a sample, which must be
too large for `auto` to solve exactly.
"""

import contextlib
import gc
import itertools
import re
import sys
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import nnopt
from nnopt import InputError
from nnopt.jobs.job import Job
from nnopt.pipeline.methods import KINDS
from nnopt.problems.tour.sparse import SparseTour
from nnopt.runtime import clock
from nnopt.tables.labels import Labels

NUMBERS = np.random.default_rng(0).normal(size=(40, 40))
GRAPH = nx.gnp_random_graph(60, 0.4, seed=0)


def quadratic_model():
    choice = nnopt.ConstraintModel(40, minimize=NUMBERS)
    choice.exactly(3, of=np.arange(40).reshape(4, 10))
    return choice


def linear_model(most=1):
    weights = abs(NUMBERS[:4])
    return nnopt.ConstraintModel.from_arrays(-weights[0], weights[1:], upper=9, bounds=(0, most))


SAMPLES = {
    "tour": nnopt.TSP.from_points(NUMBERS[:, :2]),
    "cycle": SparseTour.from_links(Labels(range(60)), np.array(GRAPH.edges)[::3]),
    "qap": nnopt.QAP(abs(NUMBERS[:10, :10]), abs(NUMBERS[10:20, :10])),
    "qubo": nnopt.QUBO(NUMBERS, maximize=True),
    "ising": nnopt.Ising(NUMBERS[0], NUMBERS),
    "cut": nnopt.MaxCut(GRAPH),
    "flop": nnopt.MultiFlop(40, 9),
    "quadratic model": quadratic_model(),
    "linear model": linear_model(),
    "clique": nnopt.Clique(GRAPH),
    "independent set": nnopt.IndependentSet(GRAPH),
    "colouring": nnopt.Coloring(GRAPH),
    "fleet": nnopt.Routing.from_points(NUMBERS[:, :2], demands=1, capacity=8),
}
CASES = [
    (kind, method.name) for kind, one in SAMPLES.items() for method in KINDS[type(one)].methods
]
# At these sizes, or with integers, `auto` takes other paths.
OTHER_PATHS = {
    "large tour": nnopt.TSP.from_points(np.random.default_rng(0).random((1500, 2))),
    "sparse set": nnopt.IndependentSet(nx.gnm_random_graph(3000, 6000, seed=0)),
    "integer model": linear_model(most=3),
}
SAMPLES |= OTHER_PATHS
CASES += [(kind, "auto") for kind in OTHER_PATHS]
# The modules whose code keeps a trail, undoes moves, breeds or proves.
CLASSICAL = re.compile(r"nnopt\..*\b(search|path_search|proofs|exact|crossover|recombination)\b")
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


def test_every_row_of_the_table_has_a_sample():
    own = {kind for kind in KINDS if kind.__module__.startswith("nnopt.")}
    assert own == {type(sample) for sample in SAMPLES.values()}


@every_method
def test_the_answer_is_checked_and_a_network_had_a_stage(kind, method):
    result = solve(kind, method)
    checked = nnopt.evaluate(SAMPLES[kind], result.solution)
    assert (checked.feasible, checked.objective) == (result.feasible, result.objective)
    assert result.feasible
    assert "network" in {stage.kind for stage in result.stages}


@every_method
def test_a_networks_stage_calls_no_classical_search(kind, method, monkeypatch):
    called, stage = set(), Job.stage

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_name != "<module>":
            called.add(f"{frame.f_globals.get('__name__')}:{frame.f_code.co_qualname}")

    @contextlib.contextmanager
    def watched(job, name, kind, objective_of=float):
        with stage(job, name, kind, objective_of) as opened:
            sys.setprofile(note if kind == "network" else None)
            try:
                yield opened
            finally:
                sys.setprofile(None)

    solve(kind, method)  # Any compiling is done before the watch.
    gc.collect()  # Closing that run's generators would look like calls.
    monkeypatch.setattr(Job, "stage", watched)
    solve(kind, method)
    assert called
    assert not {name for name in called if CLASSICAL.match(name.partition(":")[0])}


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
    if (kind, method) == ("flop", "auto"):  # Its first answer is proven, and that stands.
        assert result.optimal
    else:
        assert result.stop_reason == ("callback" if calls else "stable")


@pytest.mark.parametrize(
    ("kind", "settings", "right"),
    [
        ("tour", nnopt.HopfieldTank(), "PositionTank"),
        ("tour", nnopt.HopfieldAnnealing(), "HopfieldEdges"),
        ("qubo", nnopt.PositionDiscrete(), "HopfieldDiscrete"),
        ("qubo", nnopt.HopfieldTank, r"HopfieldTank\(\)"),
    ],
)
def test_the_wrong_settings_class_is_answered_with_the_right_one(kind, settings, right):
    with pytest.raises(InputError, match=right):
        solve(kind, settings)
