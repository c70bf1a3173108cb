"""The stage `path-search`: one search from the edge net's state, and more in rounds.

A round biases the net towards the latest tour, sweeps it briefly, and searches from its new state.
The edges that recur thus become certain, and the multipliers turn to the others. The sweeps of a
round build on the search's tours, so they count as part of this classical stage.
"""

import math
from dataclasses import replace

import numpy as np

from nnopt.geometry.distance import distances
from nnopt.jobs.job import Job
from nnopt.runtime.budget import Budget
from nnopt.tours import costs
from nnopt.tours.network.dynamics import EdgeNet, EdgeState
from nnopt.tours.network.stages import EdgeOutcome, joined_tour
from nnopt.tours.path_search.search import PathSearch

_STEPS_PER_NODE = 1000  # The most that one search takes.
_RETRY_SHARE = 0.1  # Of those steps, for most searches that follow a failure.
_ROUND = 15  # Periods of sweeps.
_ROUND_SELF_COUPLING = 0.1  # It is weak, so that the neurons can leave the latest tour.
_BIAS = 2.5  # What all rounds together add to the potential of an edge that is in every tour.
_MOST_BIAS = 0.25  # The same for one round. With more, a few rounds would only repeat a tour.


def search_paths(job: Job, outcome: EdgeOutcome, once: bool = False) -> EdgeOutcome:
    """Search from a net that has not settled, and return the outcome without that net.

    With `once` there are no rounds, and the last few cycles are left to the repair's exchanges.
    """
    circuit, _, state, net = outcome
    if net is None or net.budget.left <= net.period_cost:
        return outcome._replace(net=None)
    fixed = float(distances(circuit.metric, *circuit.fixed.T).sum())  # These edges have no bias.
    with job.stage("path-search", "classical", lambda x: circuit.objective_of(x + fixed)) as stage:
        if once:
            # A search that fails must not take far longer than the anneal that the effort allowed.
            steps = _STEPS_PER_NODE * min(net.periods / net.longest_anneal, 1.0)
            state, rounds = _search(net, net.budget, steps, subtours=False), 0
        else:
            state, rounds = _in_rounds(net, net.budget)
        flipped = np.count_nonzero(state.on != outcome.state.on)
        outcome = outcome._replace(state=state, net=None)
        stage.solution, repaired = joined_tour(job, outcome)
        stage.details.update(flipped=int(flipped), rounds=rounds, edges_repaired=repaired)
    return outcome


def _search(
    net: EdgeNet, budget: Budget, steps_per_node: float = _STEPS_PER_NODE, subtours: bool = True
) -> EdgeState:
    """Join the loose ends of the net's active edges and, with `subtours`, their cycles too."""
    budget = budget.share(most=costs.PATH_STEP * steps_per_node * net.cuts.nodes)
    state = net.state(budget.ending)
    if state.reason == "stable" or budget.left <= net.period_cost:
        return state
    chosen = state.on
    search = PathSearch(chosen, net.reduced_lengths(), net.clamped, net.scales, net.cuts, budget)
    if search.join_loose_ends() and subtours:
        search.open_subtours()
    reason = "stable" if net.cuts.is_tour(chosen) else budget.ending
    return replace(state, activations=chosen.astype(float), reason=reason)


def _in_rounds(net: EdgeNet, budget: Budget) -> tuple[EdgeState, int]:
    """Return the shortest tour or, if there was none, the last state. Also count the rounds."""

    def length(state: EdgeState) -> float:
        return -float(net.bias[state.on].sum()) if state.reason == "stable" else math.inf

    latest, search_cost = budget.spend(0, _search, net, budget)
    best, least, bias, failures, done = latest, length(latest), _BIAS, 0, 0
    rounds = (net.periods - net.longest_anneal) // _ROUND
    round_cost = search_cost + _ROUND * net.period_cost
    tours_differ = not net.clamped.all() and np.ptp(net.bias[~net.clamped]) > 0
    while True:
        shortest = least if tours_differ and least < math.inf else None
        net.run.report(shortest, done / max(done + rounds, 1), best.activations)
        rounds = int(min(rounds, budget.left / round_cost))
        # A net that forms a tour unaided would only form it again.
        is_final = latest.reason == "stable" and (not tours_differ or net.is_tour())
        if rounds <= 0 or is_final:
            return best, done
        began, step = budget.spent, min(bias / rounds, _MOST_BIAS)
        net.bias_towards(latest.activations, step)
        net.sweep(budget.share(most=_ROUND * net.period_cost), _ROUND_SELF_COUPLING)
        # A failure uses up all its steps. So in a row of them, only the 1st, 2nd, 4th, 8th and so
        # on are followed by a full search. The last planned round gets one too.
        failures = 0 if latest.reason == "stable" else failures + 1
        full = failures.bit_count() <= 1 or rounds == 1
        latest = _search(net, budget, _STEPS_PER_NODE * (1 if full else _RETRY_SHARE))
        if (found := length(latest)) <= least:
            best, least = latest, found
        rounds, bias, done = rounds - 1, bias - step, done + 1
        round_cost = (round_cost + budget.spent - began) / 2
