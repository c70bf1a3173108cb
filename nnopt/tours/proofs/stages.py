"""The stages `exact`, for a tiny tour, and `proof`: branch and cut, after the method's search."""

import math
from collections.abc import Callable

import numpy as np

from nnopt.errors import NotApplicable
from nnopt.geometry.pool import Pairs, neighbour_pairs
from nnopt.geometry.trees import FORCED, Edges
from nnopt.jobs.exact import tiny_proofs
from nnopt.jobs.job import PROOFS, Job
from nnopt.jobs.proofs import Proofs
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import CHECKING
from nnopt.runtime.run import Run, StopReason
from nnopt.tours import costs
from nnopt.tours.bound import (
    MOST_CITIES,
    exact_circuit,
    nearest_pairs,
    one_tree_bound,
    plain_bound,
)
from nnopt.tours.candidates.choice import best_graph, choose_edges
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.joining import joined_circuit
from nnopt.tours.encoders.one_way import allowed_lengths, solution_of_cycle
from nnopt.tours.encoders.repair import canonical, repaired
from nnopt.tours.geometry.shrinking import Indices
from nnopt.tours.proofs.branch_and_cut.search import TourSearch
from nnopt.tours.proofs.subsets import shortest_cycle
from nnopt.tours.search.record import Record
from nnopt.tours.search.restarts import Episodes

_SEARCH_SHARE = 0.2  # Of a time limit, at most, for the first tour.
_HURRIED_SEARCH_SHARE = 0.5  # The same if there is no time for the relaxation.
_ONE_TREE_SHARE = 0.8  # Of what is then left, for a bound by 1-trees.
# A small tour's proof finds a shorter one sooner than a longer search would.
_SMALL_TOUR, _SMALL_EFFORT = 1000, 0.3  # Nodes, and the share of the usual search.
_POLISH_SHARE = 0.1  # Of the proof's work, for tours made from the relaxation's solutions.
_POLISH_DELAY = 3  # Turns of it that are left out at first, since most proofs end before.
_FEWEST_FOR_SCORER = 300  # Nodes. With fewer, to price in what the nearest edges lack is quicker.
_CANDIDATES = 5
_MOST_FOR_EXACT = 14  # Cities.


def proofs_for(kind: type[TSP]) -> Proofs:
    """Return the proofs of a class of tour problem."""
    others = {"check": check_size, "go_on": prove_tour, "is_polish": kind is TSP}
    return tiny_proofs(kind, _MOST_FOR_EXACT, _shortest_tour, **others)


def _shortest_tour(problem: TSP) -> tuple[Solution, bool]:
    two_way_fixed = problem.fixed_edges[: None if problem.symmetric else 0]
    cycle = shortest_cycle(allowed_lengths(problem), two_way_fixed)
    if cycle is None:  # There is only one city, or else no tour: any order will do.
        return canonical(problem, repaired(problem, np.arange(problem.size))), problem.size == 1
    return solution_of_cycle(problem, cycle), True


def check_size(problem: TSP) -> None:
    """Refuse a tour that is too large for a proof."""
    if problem.size > MOST_CITIES:
        raise NotApplicable(
            f"prove takes at most {MOST_CITIES:,} cities, not {problem.size:,}; "
            "for more, there is lower_bound (--bound)"
        )


def prove_tour(job: Job, search: Callable[[], StopReason]) -> StopReason:
    """Search for a tour, and then for a shorter one until it is proven that there is none."""
    problem, run = job.problem, job.run
    assert isinstance(problem, TSP)
    nodes = problem.size * (1 if problem.symmetric else 2)
    hurried = run.budget.left < costs.root_relaxation(nodes)
    with run.within(_search_budget(run.budget, nodes, hurried)):
        reason = search()
    if reason in PROOFS:
        return reason
    job.bound = plain_bound(problem)
    if run.should_stop():
        return reason
    circuit = exact_circuit(problem)
    with job.stage("proof", kind="exact", objective_of=circuit.objective_of) as stage:
        if hurried:
            with run.within(run.budget.share(_ONE_TREE_SHARE)):
                job.bound = one_tree_bound(problem, run)
        tour = circuit.nodes_of(job.best if job.feasible else repaired(problem, job.best))
        budget = run.budget.share(keep=CHECKING)
        if (pairs := _first_edges(job, circuit, tour)) is None:
            return "time_limit"
        listener = _Listener(job, circuit, budget)
        proof = TourSearch(
            circuit.metric, circuit.fixed, tour, pairs, problem.integral, run.generator(), budget
        )
        proof.bound = max(proof.bound, job.bound)
        finished = proof.run(listener)
        listener.tell(proof)
        stage.details["subproblems"] = proof.subproblems
        if proof.length < math.inf:
            stage.solution = canonical(problem, circuit.solution_of(proof.tour))
    if finished and not job.feasible:
        job.bound = None
        return "infeasible"
    return "optimal" if finished else "time_limit"


def _search_budget(whole: Budget, nodes: int, hurried: bool) -> Budget:
    """Return what the first tour gets. A search fills any time limit, so that is cut to size."""
    effort = whole.effort * (_SMALL_EFFORT if nodes <= _SMALL_TOUR else 1.0)
    work = costs.first_tour(nodes, effort) if whole.timed else math.inf
    part = whole.share(_HURRIED_SEARCH_SHARE if hurried else _SEARCH_SHARE, longest=work)
    part.effort = effort
    return part


def _first_edges(job: Job, circuit: Circuit, tour: Indices) -> Pairs | None:
    """Return the edges that the relaxation begins with, or None if the run stops first."""
    if len(tour) < _FEWEST_FOR_SCORER and not job.tuned:
        return nearest_pairs(circuit, job.run)
    graph = choose_edges(circuit, tour, _CANDIDATES, job.run, job.model).graph
    return None if graph is None else neighbour_pairs(graph.candidates)


class _Listener:
    """Passes the proof's progress on, and now and then makes a tour of its fractional one."""

    def __init__(self, job: Job, circuit: Circuit, budget: Budget) -> None:
        self._job, self._circuit, self._budget = job, circuit, budget
        self._quiet = Run(seed=int(job.run.generator().integers(2**32)), threads=1)
        self._turn = costs.kicks(circuit.metric.size, circuit.metric.size)
        self._polished = _POLISH_DELAY * self._turn

    def __call__(self, proof: TourSearch) -> None:
        if self._polished < _POLISH_SHARE * self._budget.spent:
            turn = self._budget.share(longest=self._turn)
            proof.offer(self._polish(proof, turn))
            self._polished += turn.spent + CHECKING
        self.tell(proof)

    def tell(self, proof: TourSearch) -> None:
        """Report the best tour and the bound."""
        whole = proof.whole and math.isfinite(proof.bound)
        self._job.bound = int(proof.bound) if whole else proof.bound
        self._job.run.report(proof.length if proof.length < math.inf else None)

    def _polish(self, proof: TourSearch, budget: Budget) -> Indices:
        """Join the edges by falling value, and improve that tour by those of least reduced cost."""
        metric, fixed, relaxation = self._circuit.metric, self._circuit.fixed, proof.relaxation
        columns = relaxation.columns
        tails, heads = relaxation.ends[columns].T.copy()
        is_fixed = relaxation.given[columns]
        edges = Edges(tails, heads, np.where(is_fixed, FORCED, relaxation.lengths[columns]))
        unlikeliness = relaxation.unlikeliness()
        ranking = np.argsort(np.where(is_fixed, -np.inf, unlikeliness))
        tour = joined_circuit(metric, edges, ranking)

        graph = best_graph(metric, edges, unlikeliness, _CANDIDATES)
        record = Record(graph, tour, self._quiet, budget)
        episodes = Episodes(graph, fixed, record, self._quiet, budget)
        episodes.descend()
        episodes.search()
        return record.best
