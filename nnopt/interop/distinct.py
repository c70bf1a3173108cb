"""Several distinct good solutions of one problem, as a sampler's users expect."""

import copy
from collections.abc import Iterator

import numpy as np

from nnopt.jobs.result import Result
from nnopt.models.proofs.states import best_states, is_small
from nnopt.pipeline.solve import solve
from nnopt.problems.base import Problem, Solution
from nnopt.problems.ising import Ising
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.qubo import QUBO
from nnopt.runtime.run import Run

FIRST_SHARE = 0.8  # of a time limit, for the search for the best solution
LATER_EFFORT = 0.1  # of each further search, which only has to find another good solution
MOST_LATER_SEARCHES = 20
LEAST_SECONDS = 1e-3  # that a search is given, however late it is


def good_solutions(
    problem: ConstraintModel | QUBO | Ising, count: int, run: Run, time_limit: float | None
) -> Solution:
    """Return up to `count` distinct feasible solutions as rows, best first.

    If none is found, the one row is an infeasible solution. `time_limit` is that of the run.
    """

    def search(searched: Problem, share: float, effort: float) -> Result:
        """Solve in a share of the time that is left, or else with this effort."""
        limit = max(share * (time_limit - run.elapsed), LEAST_SECONDS) if time_limit else None
        effort, seed = 1 if limit else effort, int(generator.integers(2**32))
        result = solve(searched, time_limit=limit, effort=effort, seed=seed, threads=run.threads)
        if result.feasible:
            found.update((x.tobytes(), x) for x in (result.solution, *result.alternatives))
        return result

    if isinstance(problem, ConstraintModel) and is_small(problem):
        states, _ = best_states(problem, count, run.should_stop)
        if len(states):
            return states
    found: dict[bytes, Solution] = {}
    generator, searches = run.generator(), min(count - 1, MOST_LATER_SEARCHES)
    first = search(problem, FIRST_SHARE if searches else 1, effort=1)
    if not first.feasible:
        return first.solution[None]
    for left in range(searches, 0, -1):
        if len(found) >= count or run.should_stop():
            break
        search(_steered(problem, list(found.values()), generator), 1 / left, LATER_EFFORT)
    if not isinstance(problem, ConstraintModel):
        for near in _nearest(problem, first.solution, count):
            if len(found) < count:
                found.setdefault(near.tobytes(), near)
    return np.array(sorted(found.values(), key=problem.objective)[:count])


def _steered(problem: Problem, known: list[Solution], generator: np.random.Generator) -> Problem:
    """Return a model that rules out the known solutions, and with integers some others too."""
    if not isinstance(problem, ConstraintModel):
        return problem
    model = copy.deepcopy(problem)
    model.implied = None  # The search stays within the bounds, however they came about.
    if model.low.min() >= 0 and model.high.max() <= 1:
        model.limit(1 - 2 * np.array(known), lower=1 - np.sum(known, axis=1))
        return model
    caps = model.high.copy()
    for solution in known:
        if (solution == model.low).all():
            model.limit(np.ones(model.size), lower=solution.sum() + 1)
        elif (solution <= caps).all():
            variable = generator.choice(np.flatnonzero(solution > model.low))
            caps[variable] = solution[variable] - 1
            model.limit({model.labels[variable]: 1}, upper=caps[variable])
    return model


def _nearest(problem: QUBO | Ising, solution: Solution, count: int) -> Iterator[Solution]:
    """Yield the cheapest solutions that differ from this one in a single variable."""
    matrix, linear = (problem.q, 0) if isinstance(problem, QUBO) else (problem.j, problem.h)
    step = sum(problem.values) - 2 * solution
    rise = step * (matrix @ solution + solution @ matrix + linear + step * matrix.diagonal())
    for variable in np.argsort(rise)[:count]:
        near = solution.copy()
        near[variable] += step[variable]
        yield near
