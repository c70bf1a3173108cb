"""What the stages on one model share."""

import contextlib
from collections.abc import Iterator

import numpy as np

from nnopt.jobs.job import Job, ObjectiveOf, OpenStage
from nnopt.jobs.result import StageKind
from nnopt.models import costs
from nnopt.models.network.net import StepNet
from nnopt.models.relaxation import Relaxation
from nnopt.models.search.pool import ElitePool
from nnopt.models.search.rounds import LocalSearch, RoundSettings
from nnopt.runtime.run import StopReason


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
        self.search = LocalSearch(net, self.relaxation, self.pool, job.run, settings)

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
