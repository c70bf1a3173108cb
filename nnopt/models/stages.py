"""The stages that both methods begin with, and the `Task` that those hand on."""

import contextlib
from collections.abc import Iterator
from operator import attrgetter

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.errors import InputError
from nnopt.jobs.hopfield import run_annealing
from nnopt.jobs.job import Job, ObjectiveOf, OpenStage
from nnopt.jobs.result import StageKind
from nnopt.models import costs
from nnopt.models.encoders.steps import StepEncoding, encode_any_model
from nnopt.models.network.net import StepNet
from nnopt.models.presolve import narrowed
from nnopt.models.relaxation import Relaxation, Work, spend
from nnopt.models.search.pool import Elite, ElitePool
from nnopt.models.search.rounds import LocalSearch, RoundSettings
from nnopt.problems.coefficients import without_diagonal
from nnopt.problems.model.problem import ConstraintModel
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import WORTH_A_THREAD
from nnopt.runtime.feasibility import weight_range
from nnopt.runtime.run import StopReason
from nnopt.solvers.annealing.cooling import HopfieldAnnealing

Encoding = HopfieldEncoding | StepEncoding

_ANNEALING_SHARE = 0.6  # of a time limit, where other stages follow
_ANNEALING_PATIENCE = 0.1  # The share of its budget within which it must find a feasible state.
_WIDEST_ANNEALED = 1e5  # Between a row's weights. Past this, a squared miss hides the small ones.
_LARGE = 200_000  # Non-zeros, from which the circuit would keep a first answer waiting.
_OPENING_SHARE = 0.1  # of the budget, at most
_CIRCUIT_SHARE = 0.6  # of the budget, at most, so that the local search can repair its answer
_RELAXING_SHARE = 0.35  # of the circuit's budget, after which it starts no further phase
_PHASES = 12  # of the circuit, at most, before it rounds its answer


class Task:
    """A presolved model, with the budget for it, its relaxation, its pool and its local search.

    Args:
        objective_of: turns a cost in the net into the model's objective.
        conflicting: whether presolve has shown that there is no solution.
    """

    def __init__(
        self, job: Job, net: StepNet, objective_of: ObjectiveOf, conflicting: bool
    ) -> None:
        self.job, self.net, self.objective_of = job, net, objective_of
        self.conflicting = conflicting
        usual = costs.usual_model(net.entries)
        self.budget = job.run.budget.share(keep=4 * net.pass_work, usual=usual)
        start = job.best if job.feasible else job.initial
        self.pool = ElitePool(net)
        self.pool.offer(np.clip(0 if start is None else start, net.low, net.high))
        self.relaxation = Relaxation(net, self.budget.total)
        settings = RoundSettings(**job.model.settings_of("model-search"))
        self.search = LocalSearch(self.relaxation, self.pool, job.run, settings)

    @contextlib.contextmanager
    def stage(self, name: str, kind: StageKind) -> Iterator[OpenStage]:
        """Run a stage that shows the pool's best solution if it has improved on that."""
        before = self.pool.best.rank
        with self.job.stage(name, kind, self.objective_of) as stage:
            yield stage
            if self.pool.best.rank < before:
                stage.solution = self.pool.best.solution

    def conclude(self, proof: StopReason | None = None) -> StopReason:
        """Hand the pool to the result, and return why the search ended."""
        solutions = (elite.solution for elite in self.pool.members if not elite.rank[0])
        self.job.alternatives = [one for one in solutions if not self.job.problem.fault_count(one)]
        return proof or ("stable" if self.search.finished else self.budget.ending)


def model_of(job: Job) -> ConstraintModel:
    assert isinstance(job.problem, ConstraintModel)
    return job.problem


def encode(job: Job) -> Encoding:
    with job.stage("encode", kind="classical"):
        return encode_any_model(model_of(job))


def hopfield(
    job: Job, encoding: Encoding, settings: HopfieldAnnealing, highs_follows: bool
) -> StopReason | None:
    """Anneal a net of bits that has weights, or any if asked. Return None unless that is all."""
    asked = settings.hot is not None
    if isinstance(encoding, StepEncoding):
        if asked:
            raise InputError("hot and cold are for bits under hard, linear constraints")
        return None
    if asked:
        return run_annealing(job, encoding, settings)
    if not encoding.network.weights.stored:
        return None
    # A linear model has weights only for its constraints "not both". HiGHS may prove its answer.
    provable = highs_follows and not (without_diagonal(model_of(job).goal.q) != 0).sum()
    smallest, largest = weight_range(model_of(job).limits().rows)
    goes_on = provable or (largest > _WIDEST_ANNEALED * smallest).any()
    share = _ANNEALING_SHARE if goes_on else 1.0
    reason = run_annealing(job, encoding, settings, share, _ANNEALING_PATIENCE)
    return reason if (job.feasible and not goes_on) or job.run.should_stop() else None


def simplify(job: Job, encoding: Encoding) -> Task:
    """Presolve the model. Return what the later stages work on."""
    with job.stage("simplify", kind="classical") as stage:
        given = encoding.network
        whole = given if isinstance(given, StepNet) else StepNet.of(given)
        net = narrowed(model_of(job), whole)
        task = Task(job, net or whole, encoding.objective_of, net is None and not job.feasible)
        stage.details["fixed"] = int((task.net.low == task.net.high).sum())
        if task.conflicting:
            stage.solution = task.pool.best.solution
    return task


def first_solution(task: Task) -> None:
    """Give a large model a feasible solution at once, by a short local search."""
    if task.net.entries > _LARGE and task.pool.cost is None:
        with task.stage("first-solution", "classical"):
            task.search.open(task.budget.share(_OPENING_SHARE))


def circuit(task: Task) -> None:
    """Relax the model, and round it. The stage shows the circuit's own answer, feasible or not."""
    net, run, budget = task.net, task.job.run, task.budget.share(_CIRCUIT_SHARE)
    with task.job.stage("circuit", "network", task.objective_of) as stage:
        relaxation = task.relaxation if net.linear else Relaxation(net.tangent(), task.budget.total)
        answers: list[Elite] = []  # They are only reported, and never return to the circuit.

        def relax_and_round() -> Work:
            for _ in range(_PHASES):
                yield from relaxation.refine()
                nearest = relaxation.nearest()
                answers.append(Elite(net.judge(nearest), nearest))
                if answers[-1].rank <= (0, task.relaxation.floor):
                    return
                if not relaxation.refinable or budget.done > _RELAXING_SHARE:
                    break
            task.search.rounding = rounding = yield from relaxation.round_off(run.generator())
            answers.append(Elite(net.judge(rounding), rounding))

        work, ended = relax_and_round(), False
        while budget.left and not ended:
            ended = spend(work, budget.share(most=WORTH_A_THREAD / 2))
            feasible_costs = (cost for (broken, cost), _ in answers if not broken)
            run.report(min(feasible_costs, default=None), budget.done, relaxation.nearest())
        best = min(answers, key=attrgetter("rank"), default=None)
        stage.solution = relaxation.nearest() if best is None else best.solution
    task.pool.offer(stage.solution)


def local_search(task: Task, budget: Budget) -> None:
    """Search from the circuit's answer. The stage shows the best solution so far."""
    with task.stage("local-search", "classical") as stage:
        task.search.advance(budget)
        stage.solution = task.pool.best.solution
