"""The methods for tours, each a list of the stages in `stages.py`, `network/` and `path_search/`.

A stage skips itself where it has nothing to do. The job keeps the best tour of any stage, and the
polish starts from that.
"""

from dataclasses import dataclass
from functools import partial

from nnopt.errors import InputError, NotApplicable, whole_number
from nnopt.jobs.job import Job
from nnopt.jobs.method import Kind, Method
from nnopt.jobs.position import ByPosition, PositionDiscrete, position_net
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.solvers.ring import RingSettings
from nnopt.tours import selection, stages
from nnopt.tours.candidates.choice import Ranking, checked_ranking, choose_edges
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.edges import EdgeEncoding, neuron_pairs
from nnopt.tours.encoders.position import encode_tour
from nnopt.tours.encoders.repair import canonical
from nnopt.tours.encoders.ring import RingEncoding
from nnopt.tours.network import stages as edge_stages
from nnopt.tours.network.dynamics import HopfieldEdges
from nnopt.tours.path_search.stage import search_paths
from nnopt.tours.proofs.stages import proofs_for
from nnopt.tours.tunables import POSITION, tuned_ring
from nnopt.tuning.tuner import proposals

# Under a time limit, the most that each network gets of the time left, if a polish follows it.
_ROUGH_RING_SHARE = 0.05  # In `auto`.
_EDGE_NET_SHARE = 0.55  # In `auto`, with the path search.
_RING_SHARE = 0.15  # In the method `ring`.
_HOPFIELD_SHARE = 0.4  # In the methods `hopfield`, `hopfield-tank` and `hopfield-discrete`.

_ROUGH_RING = RingSettings(epochs=1, growth=6)  # A longer one gives `auto` no shorter tours.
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
            but alpha values for small tours in short runs.
        candidates: how many each city gets, up to 20. By default 5, or 7 in a long run.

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
    """The pipeline for small tours or that for large ones, as `selection.py` decides."""
    if job.polish is False:
        return _ring_alone(job, RingSettings())
    count = settings.candidates or int(job.model.settings_of("tour-search")["candidates"]) or None
    job.searched = selection.searched_form(job)
    if settings.ranking is None and selection.is_small(job):
        _small_tour(job, count)
    else:
        _large_tour(job, count, settings.ranking)
    if job.searched is not job.problem and job.searched.violations(job.best):
        # The tour still needs a placeholder, so the search must weigh those as the user does.
        job.searched = job.problem
        stages.polish(job, stages.candidates(job, None, count, settings.ranking))
    return "budget"


def _small_tour(job: Job, count: int | None) -> None:
    """A rough ring, alpha candidates from the whole matrix, and short episodes of the polish."""
    sites = None
    hurried = stages.nearest_neighbour(job)
    if not hurried:  # Otherwise even a rough ring would take most of the time.
        order, sites, _ = stages.ring(job, _ROUGH_RING, _ROUGH_RING_SHARE)
        stages.repair(job, order)
    stages.cycle_covers(job)
    candidates = stages.small_candidates(job, sites, count)
    if not hurried and job.run.should_stop():  # The machine has stalled, and no polish will follow.
        stages.nearest_neighbour(job)
    stages.polish(job, candidates, sites)


def _large_tour(job: Job, count: int | None, ranking: Ranking | None) -> None:
    """A rough ring, learned candidate edges, the edge net where it pays, and the polish."""
    order, sites, _ = stages.ring(job, _ROUGH_RING, _ROUGH_RING_SHARE)
    stages.repair(job, order)
    stages.nearest_neighbour(job)
    stages.cycle_covers(job)
    candidates = stages.candidates(job, sites, count, ranking)
    if candidates and selection.edge_net_pays(job, sites) and not job.run.should_stop():
        outcome = edge_stages.edge_net(job, candidates, HopfieldEdges(), _EDGE_NET_SHARE)
        edge_stages.repair_edges(job, outcome)
        search_paths(job, outcome, once=True)
    stages.polish(job, candidates, sites)


def solve_ring(job: Job, settings: RingSettings) -> StopReason:
    """The elastic ring, on the model's schedule unless the user has chosen one."""
    schedule = tuned_ring(stages.tour_problem(job), settings, job.model)
    if not job.polish:
        return _ring_alone(job, schedule)
    order, sites, _ = stages.ring(job, schedule, _RING_SHARE)
    stages.repair(job, order)
    stages.polish(job, stages.candidates(job, sites), sites)
    return "budget"


def _ring_alone(job: Job, schedule: RingSettings) -> StopReason:
    order, _, reason = stages.ring(job, schedule, share=1.0)
    stages.repair(job, order)
    return reason


def solve_by_edge(job: Job, settings: HopfieldEdges) -> StopReason:
    """A Hopfield net with a neuron for each candidate edge."""
    candidates = stages.candidates(job, count=settings.neighbours, required=True)
    assert candidates is not None
    share = _HOPFIELD_SHARE if job.polish else 1.0
    outcome = edge_stages.edge_net(job, candidates, settings, share)
    edge_stages.repair_edges(job, outcome)
    outcome = search_paths(job, outcome)
    if not job.polish:
        return outcome.state.reason
    stages.polish(job, candidates)
    return "budget"


def solve_by_position(job: Job, settings: PositionTank | PositionDiscrete) -> StopReason:
    """A Hopfield net with a neuron for each city at each step."""
    outcome = position_net(job, _BY_POSITION, settings, _HOPFIELD_SHARE if job.polish else 1.0)
    stages.repair_positions(job, outcome)
    if not job.polish:
        return outcome.reason
    stages.polish(job, stages.candidates(job))
    return "budget"


def polish_given(job: Job) -> None:
    """The polish alone, from `job.initial`, which is a feasible tour."""
    stages.polish(job, stages.candidates(job))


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
