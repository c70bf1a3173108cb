"""The methods for independent set, clique and colouring, each as its list of stages.

    a set        auto, hopfield    encode, hopfield, and on a large sparse graph crossover
    a colouring  auto              greedy, encode, hopfield, tabu-search
                 hopfield          greedy, encode, hopfield

The textbook methods run their dynamics on the same nets, for a colouring once for each number of
colours.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.graphs import costs
from nnopt.graphs.encoders import encode_clique, encode_coloring, encode_independent_set, encode_set
from nnopt.graphs.exact import best_colouring, best_set
from nnopt.graphs.greedy import first_fit
from nnopt.graphs.network.complement import cool_complement
from nnopt.graphs.network.inhibition import ComplementWeights, clique_size_bound, from_zero
from nnopt.graphs.network.winner_take_all import compete
from nnopt.graphs.search import search_colouring
from nnopt.jobs.exact import MOST_BITS, tiny_proofs
from nnopt.jobs.hopfield import (
    Dynamics,
    Encoder,
    encoded_method,
    run_annealing,
    run_network,
    textbook_methods,
)
from nnopt.jobs.job import Job
from nnopt.jobs.method import Kind, Method
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.problems.base import Solution
from nnopt.problems.vertices import Clique, Coloring, IndependentSet
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.annealing.cooling import HopfieldAnnealing
from nnopt.solvers.discrete import HopfieldDiscrete, settle
from nnopt.solvers.tank import HopfieldTank, relax

# The net's share of a colouring's budget in `auto`. It does better on sparse and geometric graphs,
# and tabu search on dense random ones.
_NET_SHARE = 0.5
_LARGE_GRAPH = 10_000  # Vertices. Tabu search then compares too few clashes, and the net gets all.
_SETUP_PASSES = 2  # A colour net needs about as long as this many greedy passes to get going.
_MOST_NEURONS = 20_000_000  # Of all threads' colour nets in `auto`: under 1 GB.
_MOST_TABU_MOVES = 200_000_000  # Vertices times colours times threads: 1.6 GB of tables.
_EXACT_GREEDY = 3  # Colours. Up to here `first_fit` is optimal, since it 2-colours what can be.
_LEAST_ROUND = 6  # The work of a round of textbook dynamics over that of its encoding, at least.


@dataclass(frozen=True)
class HopfieldExchange:
    """Settings of the method `hopfield` for independent set, clique and colouring. It has none."""


def find_set(job: Job, encoding: HopfieldEncoding, settings: HopfieldExchange) -> StopReason:
    """Run the dynamics that suit a set's net."""
    net = encoding.network
    if isinstance(net.weights, ComplementWeights):
        return run_network(job, encoding, "hopfield", _cool_clique_net, settings)
    if job.run.budget.left < costs.ANNEALING_PER_VERTEX * net.size:
        return run_network(job, encoding, "hopfield", relax, HopfieldTank())
    return run_annealing(job, encoding, HopfieldAnnealing())


def find_set_auto(job: Job, encoding: HopfieldEncoding, settings: HopfieldExchange) -> StopReason:
    """Do the same, and call a clique optimal if the degrees allow no larger one."""
    reason, weights = find_set(job, encoding, settings), encoding.network.weights
    if isinstance(weights, ComplementWeights) and job.feasible:
        return "optimal" if job.best.sum() == clique_size_bound(weights.graph) else reason
    return reason


def colour_auto(job: Job, settings: HopfieldExchange) -> StopReason:
    """Colour greedily, let the net go on from there, and finish with tabu search.

    Both end as "stable" only at a number of colours that the graph is shown to need.
    """
    problem, run = job.problem, job.run
    assert isinstance(problem, Coloring)
    colours, setup = _greedy(job, problem)
    if colours <= _EXACT_GREEDY:
        return "optimal"

    neurons = problem.size * colours * run.threads
    share = _NET_SHARE if problem.size < _LARGE_GRAPH else 1.0
    reason: StopReason = "budget"
    if share * run.budget.left < setup + costs.COLOUR_NET or neurons > _MOST_NEURONS:
        share = 0.0
    else:
        reason = _colour_net(job, problem, colours, job.best, share)
    if reason != "stable" and share < 1 and neurons <= _MOST_TABU_MOVES and not run.should_stop():
        reason = _tabu_search(job, problem, 1 - share)
    return "optimal" if reason == "stable" else reason


def colour_by_net(job: Job, settings: HopfieldExchange) -> StopReason:
    """Run a net with as many colours as a greedy pass needs. It is not shown that colouring."""
    problem = job.problem
    assert isinstance(problem, Coloring)
    colours, setup = _greedy(job, problem)
    if job.run.budget.left < setup:
        return "time_limit"
    return _colour_net(job, problem, colours, job.initial, share=1.0)


def colour_in_rounds(name: str, dynamics: Dynamics, job: Job, settings: Any) -> StopReason:
    """Run textbook dynamics anew with a colour less, for as long as that succeeds."""
    problem, budget, colours = job.problem, job.run.budget, None
    assert isinstance(problem, Coloring)
    while True:
        with job.stage("encode", kind="classical"):
            encoding, work = budget.spend(0, partial(encode_coloring, problem, colours, store=True))
        if colours is None:
            budget.keep_back(2 * work)  # Repair and the check are each a pass like the encoding.
        reason = run_network(job, encoding, name, dynamics, settings)
        used = len(np.unique(job.best))
        if used > encoding.network.size // problem.size or used <= 2 or job.run.should_stop():
            return reason
        if budget.left < _LEAST_ROUND * work:
            return "time_limit"
        colours = used - 1


def _cool_clique_net(
    net: HopfieldNet, run: Run, settings: HopfieldExchange, start: State | None
) -> tuple[State, StopReason]:
    assert isinstance(net.weights, ComplementWeights)
    usual = costs.usual_clique(net.size, net.weights.graph.nnz)
    return cool_complement(net, run, run.budget.share(usual=usual), start)


def _greedy(job: Job, problem: Coloring) -> tuple[int, float]:
    """Run the stage `greedy`. Return its number of colours, and the work to set up such a net."""
    with job.stage("greedy", kind="classical") as stage:
        stage.solution, work = job.run.budget.spend(0, first_fit, problem.adjacency)
    colours = int(stage.solution.max()) + 1
    return colours, _SETUP_PASSES * work + costs.COLOUR_NEURON * problem.size * colours


def _colour_net(
    job: Job, problem: Coloring, colours: int, start: Solution | None, share: float
) -> StopReason:
    """Encode a net with the greedy number of `colours`, and run it on a share of the budget."""
    run, fewest = job.run, min(colours, _EXACT_GREEDY)
    with job.stage("encode", kind="classical"):
        encoding = encode_coloring(problem, colours)
    with job.stage("hopfield", kind="network") as stage:
        usual = costs.usual_colouring(problem.size, problem.adjacency.nnz)
        budget = run.budget.share(share, usual=share * usual)
        state = None if start is None else encoding.write_in(start)
        state, reason = compete(encoding.network, run, budget, state, fewest)
        stage.solution = encoding.read_out(state)
    return reason


def _tabu_search(job: Job, problem: Coloring, share: float) -> StopReason:
    """Go on from the best colouring, with the time left or a share of the usual work."""
    run, graph = job.run, problem.adjacency
    with job.stage("tabu-search", kind="classical") as stage:
        budget = run.budget.share(usual=share * costs.usual_colouring(problem.size, graph.nnz))
        start = from_zero(job.best)
        stage.solution, reason = search_colouring(graph, run, budget, start, _EXACT_GREEDY)
    return reason


def _encode_colours(problem: Coloring, settings: object) -> HopfieldEncoding:
    """Return the first net of any colouring method."""
    return encode_coloring(problem)


def _set_kind(problem: type[Clique | IndependentSet], textbook_encoder: Encoder) -> Kind:
    methods = [
        encoded_method("auto", encode_set, find_set_auto, HopfieldExchange),
        encoded_method("hopfield", encode_set, find_set, HopfieldExchange),
        *textbook_methods(textbook_encoder),
    ]
    return Kind(problem, methods, tiny_proofs(problem, MOST_BITS, best_set))


def _in_rounds(name: str, dynamics: Dynamics, settings: type) -> Method:
    return Method(name, settings, _encode_colours, partial(colour_in_rounds, name, dynamics))


KINDS = (
    _set_kind(Clique, encode_clique),
    _set_kind(IndependentSet, encode_independent_set),
    Kind(
        Coloring,
        [
            Method("auto", HopfieldExchange, _encode_colours, colour_auto),
            Method("hopfield", HopfieldExchange, _encode_colours, colour_by_net),
            _in_rounds("hopfield-tank", relax, HopfieldTank),
            _in_rounds("hopfield-discrete", settle, HopfieldDiscrete),
        ],
        tiny_proofs(Coloring, MOST_BITS, lambda p: (best_colouring(p.adjacency.toarray()), True)),
    ),
)
