"""The methods for tours, each a list of the stages in `stages.py` and `network/stages.py`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nnopt.errors import InputError, NotApplicable, whole_number
from nnopt.geometry.distance import distance_matrix, matrix_metric
from nnopt.geometry.sites import Sites
from nnopt.jobs.job import Job
from nnopt.jobs.method import Kind, Method
from nnopt.jobs.position import ByPosition, PositionDiscrete, position_net
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.solvers.ring import RingSettings
from nnopt.tours import costs, stages
from nnopt.tours.candidates.choice import MOST_SURVEYED, Ranking, checked_ranking, choose_edges
from nnopt.tours.candidates.small import matrix_work
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.edges import EdgeEncoding, neuron_pairs
from nnopt.tours.encoders.position import encode_tour
from nnopt.tours.encoders.repair import canonical
from nnopt.tours.encoders.ring import RingEncoding
from nnopt.tours.geometry.leaps import CLUSTERED_ABOVE, share_of_leaps
from nnopt.tours.network import stages as edge_stages
from nnopt.tours.network.dynamics import HopfieldEdges
from nnopt.tours.path_search.stage import search_paths
from nnopt.tours.proofs.stages import proofs_for
from nnopt.tours.tunables import POSITION, tuned_ring
from nnopt.tuning.tuner import proposals

# Under a time limit, the most that each network gets of the time left, if a polish follows it.
_RING_SHARE = 0.15
_ROUGH_RING_SHARE = 0.05
_EDGE_NET_SHARE = 0.55
_POLISHED_NET_SHARE = 0.4  # For the methods `hopfield`, `hopfield-tank` and `hopfield-discrete`.

_QUICK_RING = RingSettings(epochs=5, growth=2)
_ROUGH_RING = RingSettings(epochs=1, growth=6)  # Where the edge net follows, or a tour is small.
_FEWEST_FOR_EDGE_NET = 400  # Cities. From there on, the budget and the threads decide.
_FEWEST_UNAIDED = 4000  # Cities. With fewer, the edge scorer costs little.
_MOST_FOR_EDGE_NET = 2_000_000  # The net takes over a kilobyte for each.
_FEWEST_BREEDING_SOON = 300  # Points. From there on, crossover overtakes episodes sooner.
_MOST_SMALL_NODES = 1000  # Their matrix takes 8 MB.
_MOST_SPLIT_NODES = 400  # With one-way distances, more need the survey's longer ascent.
_FEWEST_AXES_FOR_MATRIX = 8  # From here on, looking a distance up clearly beats computing it.
_MOST_CITIES_FOR_MATRIX = 3000  # It then takes 72 MB.
_MOST_CANDIDATES = 20
_BY_POSITION = ByPosition(
    encode_tour,
    "cities",
    lambda job, given: proposals(POSITION, job.problem, job.model, given),
    advice='; use "hopfield", which has a neuron for each edge',
)


@dataclass(frozen=True)
class AutoTour:
    """Settings of the method `auto` for tours.

    Args:
        ranking: what chooses the candidate edges: "mlp", "alpha" or "distance". By default "mlp",
            but alpha values for small tours in short runs, and the edge net's own potentials
            where that runs on a map.
        candidates: how many each city gets, up to 20. By default 5 or 7, by the size and the time.

    Raises:
        InputError: either is none of these.
    """

    ranking: Ranking | None = None
    candidates: int | None = None

    def __post_init__(self) -> None:
        if self.ranking is not None:
            checked_ranking(self.ranking)
        count = self.candidates
        if count is not None and whole_number("candidates", count, 1) > _MOST_CANDIDATES:
            raise InputError(f"candidates must be at most {_MOST_CANDIDATES}")


def solve_auto(job: Job, settings: AutoTour) -> StopReason:
    """Choose among the pipelines below by the size of the problem and of the budget."""
    problem = stages.tour_problem(job)
    if job.polish is False:
        return _ring_alone(job, RingSettings())
    if count := int(job.model.settings_of("tour-search")["candidates"]):
        settings = replace(settings, candidates=settings.candidates or count)
    job.searched = _as_matrix(problem) if _matrix_pays(job) else _forbidding_placeholders(problem)
    if _edge_net_pays(job):
        _by_edge_net(job, settings)
    elif settings.ranking is None and _is_small(job):
        _small_tour(job, settings)
    else:
        _large_tour(job, settings)
    if job.searched is not job.problem and job.searched.violations(job.best):
        # The tour still needs a placeholder, so the search must weigh those as the user does.
        job.searched = job.problem
        stages.polish(job, stages.candidates(job, None, settings.candidates, settings.ranking))
    return "budget"


def _large_tour(job: Job, settings: AutoTour) -> None:
    """A quick ring, learned candidate edges, and the polish.

    The job keeps the best tour of any stage, and the polish starts from that. A stage skips itself
    where it has nothing to do.
    """
    order, sites, _ = stages.ring(job, _QUICK_RING, _RING_SHARE)
    stages.repair(job, order)
    stages.nearest_neighbour(job)
    stages.cycle_covers(job)
    candidates = stages.candidates(job, sites, settings.candidates, settings.ranking)
    stages.polish(job, candidates, sites)


def _by_edge_net(job: Job, settings: AutoTour) -> None:
    """A rough ring, the edge net, and the polish from the shorter of their tours.

    Given time on a large map, the net starts from near neighbours and its own neurons rank the
    polish's candidates. Otherwise the edge scorer chooses both.
    """
    order, sites, _ = stages.ring(job, _ROUGH_RING, _ROUGH_RING_SHARE)
    stages.repair(job, order)
    stages.nearest_neighbour(job)
    stages.cycle_covers(job)
    clustered, chosen = _is_clustered(job, sites), None
    if clustered or settings.ranking or not _net_can_rank_edges(job):
        chosen = stages.candidates(job, sites, settings.candidates, settings.ranking)
    worth_it = not clustered or _work_per_city(job) > costs.CLUSTERED_EDGE_NET
    if worth_it and not job.run.should_stop():
        pool = edge_stages.pool_of(chosen) if chosen else edge_stages.near_edges(job, sites)
        outcome = edge_stages.edge_net(job, pool, HopfieldEdges(), _EDGE_NET_SHARE)
        edge_stages.repair_edges(job, outcome)
        outcome = search_paths(job, outcome, once=True)
        chosen = chosen or edge_stages.candidates_of_net(job, outcome, settings.candidates)
    stages.polish(job, chosen or stages.candidates(job, sites, settings.candidates), sites)


def _small_tour(job: Job, settings: AutoTour) -> None:
    """A rough ring, alpha candidates from the whole matrix, and short episodes of the polish.

    Within a few milliseconds even that ring would take most of the time, so it is left out.
    """
    sites = None
    hurried = stages.nearest_neighbour(job)
    if not hurried:
        order, sites, _ = stages.ring(job, _ROUGH_RING, _ROUGH_RING_SHARE)
        stages.repair(job, order)
    stages.cycle_covers(job)
    candidates = stages.small_candidates(job, sites, settings.candidates)
    if not hurried and job.run.should_stop():  # The machine has stalled, and no polish will follow.
        stages.nearest_neighbour(job)
    stages.polish(job, candidates, sites)


def _ring_alone(job: Job, schedule: RingSettings) -> StopReason:
    order, _, reason = stages.ring(job, schedule, share=1.0)
    stages.repair(job, order)
    return reason


def solve_ring(job: Job, settings: RingSettings) -> StopReason:
    """The elastic ring, on the schedule that the tuner chooses unless the user has."""
    problem = stages.tour_problem(job)
    schedule = tuned_ring(problem, settings, job.model)

    if not job.polish:
        return _ring_alone(job, schedule)
    order, sites, _ = stages.ring(job, schedule, _RING_SHARE)
    stages.repair(job, order)
    candidates = stages.candidates(job, sites)
    stages.polish(job, candidates, sites)
    return "budget"


def solve_by_edge(job: Job, settings: HopfieldEdges) -> StopReason:
    """A Hopfield net with a neuron for each candidate edge."""
    candidates = stages.candidates(job, count=settings.neighbours, required=True)
    assert candidates is not None
    share = _POLISHED_NET_SHARE if job.polish else 1.0
    outcome = edge_stages.edge_net(job, edge_stages.pool_of(candidates), settings, share)
    edge_stages.repair_edges(job, outcome)
    outcome = search_paths(job, outcome)
    if not job.polish:
        return outcome.state.reason
    stages.polish(job, candidates)
    return "budget"


def solve_by_position(job: Job, settings: PositionTank | PositionDiscrete) -> StopReason:
    """A Hopfield net with a neuron for each city at each step."""
    outcome = position_net(job, _BY_POSITION, settings, _POLISHED_NET_SHARE if job.polish else 1.0)
    stages.repair_positions(job, outcome)
    if not job.polish:
        return outcome.reason
    candidates = stages.candidates(job)
    stages.polish(job, candidates)
    return "budget"


def polish_given(job: Job) -> None:
    """The polish alone, from `job.initial`, which is a feasible tour."""
    candidates = stages.candidates(job)
    stages.polish(job, candidates)


def _is_small(job: Job) -> bool:
    """Return whether the search is so short that the edge scorer's set-up would not pay."""
    problem, budget = stages.tour_problem(job), job.run.budget
    nodes = problem.size * (1 if problem.symmetric else 2)
    if job.tuned or nodes > (_MOST_SMALL_NODES if problem.symmetric else _MOST_SPLIT_NODES):
        return False
    if not budget.timed:
        # One-way episodes seldom agree, so there the small polish loses its lead sooner.
        most = costs.SHORT_RUN if problem.symmetric else costs.SHORT_RUN / 3
        return budget.effort * costs.small_polish(nodes) < most
    # Where there is no time for the whole matrix, there may still be some for a sparse survey.
    survey_only = 2 * costs.SURVEY * nodes < budget.total < matrix_work(problem.metric, nodes)
    breeds_soon = problem.points is not None and problem.size >= _FEWEST_BREEDING_SOON
    most = costs.SHORT_RUN_ON_MAP if breeds_soon else costs.SHORT_RUN
    return budget.total < most and not survey_only


def _edge_net_pays(job: Job) -> bool:
    """Return whether the polish should start from the edge net's tour and not from the ring's.

    Kicks seldom mend a ring's wrong long edges, which the edge net gets right. Crossover does mend
    them, so the net pays unless there is time for a large population to converge.
    """
    problem, run = stages.tour_problem(job), job.run
    if job.model.settings_of("tour-search")["edge_net"]:
        return True
    if problem.points is None or not _FEWEST_FOR_EDGE_NET <= problem.size <= _MOST_FOR_EDGE_NET:
        return False
    most = costs.large_population(problem.size) / run.threads
    return costs.edge_net(problem.size) < _work_per_city(job) * problem.size < most


def _is_clustered(job: Job, sites: Sites) -> bool:
    """Return whether the cities lie in far clusters, among which the edge net is slow to settle."""
    if not (problem := stages.tour_problem(job)).metric.has_points:
        return False
    metric = Circuit(problem, sites).metric._replace(hub=-1)
    return share_of_leaps(metric, sites, job.run) > CLUSTERED_ABOVE


def _net_can_rank_edges(job: Job) -> bool:
    """Return whether the edge net does as well without the edge scorer, and so saves its time.

    On a map, near neighbours and a triangulation hold nearly all edges of a good closed tour.
    """
    problem = stages.tour_problem(job)
    on_map = problem.metric.on_sphere or (problem.metric.has_points and problem.metric.axes == 2)
    if job.tuned or not (on_map and problem.closed) or problem.size < _FEWEST_UNAIDED:
        return False
    return problem.size > MOST_SURVEYED or _work_per_city(job) > costs.UNAIDED_EDGE_NET


def _work_per_city(job: Job) -> float:
    """Return the run's work for each city: all that its time allows, or else the polish's."""
    cities, budget = stages.tour_problem(job).size, job.run.budget
    return (budget.total if budget.timed else budget.effort * costs.usual_polish(cities)) / cities


def encode_ring(problem: TSP, settings: object) -> RingEncoding:
    """Return the ring. For a matrix, which only `auto` takes, its points imitate the distances."""
    return RingEncoding(problem)


def encode_by_edge(problem: TSP, settings: HopfieldEdges) -> EdgeEncoding:
    circuit, run = Circuit(problem), Run(seed=0)
    graph = choose_edges(circuit, circuit.plain_tour(), settings.neighbours, run).graph
    assert graph is not None
    return EdgeEncoding(circuit, neuron_pairs(circuit, graph.candidates, run))


def as_start(problem: TSP, initial: Solution) -> Solution:
    """Return a warm start. It may break the ends or fixed edges, but must hold each city once."""
    for fault in problem.violations(initial):
        if fault.name in ("unknown city", "missing city", "repeated city"):
            raise InputError(f"initial must hold each city once, by position from 0: {fault}")
    return canonical(problem, initial)


def _matrix_pays(job: Job) -> bool:
    """Return whether points have so many axes that each distance should be computed only once."""
    problem = stages.tour_problem(job)
    if problem.metric.axes < _FEWEST_AXES_FOR_MATRIX or problem.size > _MOST_CITIES_FOR_MATRIX:
        return False
    # Filling the matrix cannot be cut short, so it may take only a quarter of the time.
    return 2 * costs.distance(problem.metric.axes) * problem.size**2 < job.run.budget.left


def _as_matrix(problem: TSP) -> TSP:
    return replace(problem, metric=matrix_metric(distance_matrix(problem.metric)), points=None)


def _forbidding_placeholders(problem: TSP) -> TSP:
    """Return the problem with its placeholder, such as 1e9, as a forbidden edge.

    Where a tour can avoid them, that has the same best tours, provided that they all have one
    length, which outweighs any tour without them. Otherwise the problem is returned as it is.
    """
    if problem.placeholder_threshold == np.inf:
        return problem
    lengths, placeholder = problem.metric.data, problem.placeholder_threshold
    spread = np.ptp(lengths[lengths < placeholder])
    same = lengths.max() == placeholder > problem.size * spread
    return problem.without_placeholders() if same else problem


def check_points(problem: TSP) -> None:
    """Refuse a matrix."""
    if problem.points is None:
        raise NotApplicable('the ring needs coordinates; for a matrix, use "auto" or "hopfield"')


_method = partial(Method, as_start=as_start)
_by_position = partial(
    _method, encode=_BY_POSITION.encode, solve=solve_by_position, check=_BY_POSITION.check
)
KINDS = (
    Kind(
        TSP,
        [
            _method("auto", AutoTour, encode_ring, solve_auto),
            _method("ring", RingSettings, encode_ring, solve_ring, check=check_points),
            _method("hopfield", HopfieldEdges, encode_by_edge, solve_by_edge),
            _by_position("hopfield-tank", PositionTank),
            _by_position("hopfield-discrete", PositionDiscrete),
        ],
        proofs_for(TSP),
        has_polish=True,
    ),
)
