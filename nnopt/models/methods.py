"""The methods `hopfield` and `auto` for constraint models."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnopt.encoders.constrained import encode_model
from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.errors import InputError
from nnopt.jobs.hopfield import run_annealing, textbook_methods
from nnopt.jobs.job import Job
from nnopt.jobs.method import Kind, Method
from nnopt.jobs.proofs import Proofs
from nnopt.models import costs
from nnopt.models.encoders.linear import linearize
from nnopt.models.encoders.steps import StepEncoding, encode_any_model
from nnopt.models.network.net import StepNet
from nnopt.models.proofs.conflict_stage import name_conflict
from nnopt.models.proofs.exact import solve_tiny
from nnopt.models.proofs.stages import linear_form, prove_model
from nnopt.models.proofs.states import is_small
from nnopt.models.search.search import StepSearch, Style
from nnopt.models.search.turns import ModelTurns
from nnopt.networks.hopfield import HopfieldNet
from nnopt.problems.coefficients import without_diagonal
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.model.propagation import tighten
from nnopt.problems.model.terms import term_bounds
from nnopt.runtime.budget import Budget
from nnopt.runtime.feasibility import weight_range
from nnopt.runtime.run import StopReason
from nnopt.runtime.threads import blas_threads
from nnopt.solvers.annealing.cooling import HopfieldAnnealing

_FIRST_TURN = 0.6  # The most of the budget that the net gets before HiGHS has a turn.
_ANNEALING_SHARE = 0.6  # Of a time limit, where the steps follow.
_WIDEST_ANNEALED = 1e5  # Between a row's weights. Past this, a squared miss hides the small ones.
_ANNEALING_PATIENCE = 0.1  # The share of its budget within which it must find a feasible state.


def solve_by_net(job: Job, settings: HopfieldAnnealing) -> StopReason:
    """Anneal a net with weights. Run any other, or one that stays infeasible, by steps."""
    return _solve(job, settings, with_highs=False)


def solve_auto(job: Job, settings: HopfieldAnnealing) -> StopReason:
    """Do as `solve_by_net` does, but let HiGHS take turns with the steps, and prove what it can."""
    return _solve(job, settings, with_highs=job.provable)


def _solve(job: Job, settings: HopfieldAnnealing, with_highs: bool) -> StopReason:
    # The steps give BLAS only products of vectors, on which further threads would just spin.
    with blas_threads(1):
        return _run_stages(job, settings, with_highs)


def _run_stages(job: Job, settings: HopfieldAnnealing, with_highs: bool) -> StopReason:
    model, run = job.problem, job.run
    assert isinstance(model, ConstraintModel)
    with job.stage("encode", kind="classical"):
        encoding = encode_any_model(model)
    if annealed := _anneal(job, encoding, settings, with_highs):
        return annealed
    with job.stage("simplify", kind="classical") as stage:
        net, contradicts = _simplified(model, encoding.network)
        stage.details["fixed"] = int((net.low == net.high).sum())
        infeasible = with_highs and contradicts and not job.feasible

    entries = net.groups.members.nnz + net.factors.nnz
    checking = 4 * costs.net_pass(net.size, entries)
    budget = run.budget.share(keep=checking, usual=costs.usual_model(entries))
    style = Style(**job.model.settings_of("model-search"))
    search = StepSearch(net, run, budget.total, job.best if job.feasible else job.initial, style)
    net_stage = partial(job.stage, "hopfield", kind="network", objective_of=encoding.objective_of)
    with net_stage() as stage:
        if not with_highs:
            search.advance(budget)
        elif not infeasible:
            _first_turn(search, budget.share(_FIRST_TURN))
        stage.solution = search.best.state

    reason: StopReason | None = "infeasible" if infeasible else None
    if with_highs and not infeasible:
        affordable = budget.left > costs.linear_form(len(net.groups), entries)
        if affordable and (form := linearize(model)):
            reason = ModelTurns(job, search, encoding.objective_of, form).take(budget)
        elif budget.left and not search.finished:
            with net_stage() as stage:
                search.advance(budget)
                stage.solution = search.best.state
    states = (found.state for found in search.found if not found.broken)
    job.alternatives = [state for state in states if not model.fault_count(state)]
    return reason or ("stable" if search.finished else budget.ending)


def _first_turn(search: StepSearch, budget: Budget) -> None:
    """Let the net go on until its rounds are under way, and then for half as long again."""
    while budget.left and not (search.under_way or search.finished):
        search.advance(budget.share(longest=costs.HIGHS_TURN / 4))
    search.advance(budget.share(longest=max(costs.HIGHS_TURN, budget.spent / 2)))


def _anneal(
    job: Job,
    encoding: HopfieldEncoding | StepEncoding,
    settings: HopfieldAnnealing,
    with_highs: bool,
) -> StopReason | None:
    """Anneal if the net has weights or temperatures were given. Return None to go on by steps."""
    asked = settings.hot is not None
    if isinstance(encoding, StepEncoding):
        if asked:
            raise InputError("hot and cold are for bits under hard, linear constraints")
        return None
    if not (asked or encoding.network.weights.stored):
        return None
    # A linear model has weights only for its constraints "not both". HiGHS may prove its answer.
    assert isinstance(job.problem, ConstraintModel)
    goes_on = with_highs and not asked and not (without_diagonal(job.problem.goal.q) != 0).sum()
    smallest, largest = weight_range(job.problem.limits().rows)
    goes_on |= not asked and bool((largest > _WIDEST_ANNEALED * smallest).any())
    fraction, patience = _ANNEALING_SHARE if goes_on else 1.0, 1.0 if asked else _ANNEALING_PATIENCE
    reason = run_annealing(job, encoding, settings, fraction, patience)
    return reason if asked or (job.feasible and not goes_on) or job.run.should_stop() else None


def _simplified(model: ConstraintModel, given: HopfieldNet | StepNet) -> tuple[StepNet, bool]:
    """Return the net within the bounds that the constraints imply, and whether they conflict."""
    net, terms = given if isinstance(given, StepNet) else StepNet.of(given), model.terms()
    bounds = term_bounds(terms.factors, model.low, model.high)
    low, high, broken = tighten(terms.rows, *terms.hard_limits(), *bounds)
    if broken >= 0:
        return net, True
    implied = np.clip([low[: net.size], high[: net.size]], net.low, net.high).astype(np.int64)
    return replace(net, low=implied[0], high=implied[1]), False


_method = partial(
    Method, settings=HopfieldAnnealing, encode=lambda model, _: encode_any_model(model)
)
KINDS = (
    Kind(
        ConstraintModel,
        [
            _method("auto", solve=solve_auto),
            _method("hopfield", solve=solve_by_net),
            *textbook_methods(encode_model),
        ],
        Proofs(ConstraintModel, is_small, solve_tiny, linear_form, prove_model, name_conflict),
    ),
)
