"""What `auto` decides about a tour from its shape and its budget. `methods.py` runs the stages."""

from dataclasses import replace

import numpy as np

from nnopt.geometry.distance import distance_matrix, matrix_metric
from nnopt.geometry.sites import Sites
from nnopt.jobs.job import Job
from nnopt.problems.tour.problem import TSP
from nnopt.tours import costs
from nnopt.tours.candidates.small import matrix_work
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.geometry.leaps import CLUSTERED_ABOVE, share_of_leaps
from nnopt.tours.stages import tour_problem

# Limits on the number of cities.
_MOST_SMALL = 1000  # Their matrix takes 8 MB.
_MOST_SMALL_ONE_WAY = 200  # More need the survey's longer ascent.
_FEWEST_FOR_EDGE_NET = 400  # With fewer, its set-up only takes time from the polish.
_MOST_FOR_EDGE_NET = 2_000_000  # The net takes over a kilobyte for each.
_MOST_FOR_MATRIX = 3000  # It then takes 72 MB.

_FEWEST_AXES_FOR_MATRIX = 32  # With fewer, a distance is computed as fast as it is looked up.


def is_small(job: Job) -> bool:
    """Return whether the search is so short that the edge scorer's set-up would not pay."""
    problem, budget = tour_problem(job), job.run.budget
    most_cities = _MOST_SMALL if problem.symmetric else _MOST_SMALL_ONE_WAY
    if job.tuned or problem.size > most_cities or _budget_suits_edge_net(job):
        return False
    nodes = problem.size * (1 if problem.symmetric else 2)
    if not budget.timed:
        # One-way episodes seldom agree, so there the small polish loses its lead sooner.
        most = costs.SHORT_POLISH if problem.symmetric else costs.SHORT_POLISH / 3
        return budget.effort * costs.small_polish(nodes) < most
    # Where there is no time for the whole matrix, there may still be some for a sparse survey.
    survey_only = 2 * costs.SURVEY * nodes < budget.total < matrix_work(problem.metric, nodes)
    return budget.total < costs.SHORT_RUN and not survey_only


def edge_net_pays(job: Job, sites: Sites) -> bool:
    """Return whether the polish should start from the edge net's tour and not from the ring's."""
    if not (job.model.settings_of("tour-search")["edge_net"] or _budget_suits_edge_net(job)):
        return False
    # Among far clusters the net is slow to settle, and needs more time.
    has_time = _work(job) > costs.CLUSTERED_EDGE_NET * tour_problem(job).size
    return has_time or not _is_clustered(job, sites)


def searched_form(job: Job) -> TSP:
    """Return the problem itself, or a form of it with the same best tours that is easier to search.

    Points with many axes become a matrix. In a matrix, a placeholder such as 1e9 becomes a
    forbidden edge, if all placeholders have one length that outweighs any tour without them.
    """
    problem = tour_problem(job)
    if _matrix_pays(problem, job.run.budget.left):
        return replace(problem, metric=matrix_metric(distance_matrix(problem.metric)), points=None)
    lengths, placeholder = problem.metric.data, problem.placeholder_threshold
    if placeholder == np.inf:
        return problem
    spread = np.ptp(lengths[lengths < placeholder])
    outweighs = lengths.max() == placeholder > problem.size * spread
    return problem.without_placeholders() if outweighs else problem


def _budget_suits_edge_net(job: Job) -> bool:
    """Return whether there is time for the net, but none for a large population to converge.

    Kicks seldom mend a ring's wrong long edges, which the net gets right. Crossover does mend them.
    """
    problem = tour_problem(job)
    if problem.points is None or not _FEWEST_FOR_EDGE_NET <= problem.size <= _MOST_FOR_EDGE_NET:
        return False
    most = costs.large_population(problem.size) / job.run.threads
    return costs.edge_net(problem.size) < _work(job) < most


def _is_clustered(job: Job, sites: Sites) -> bool:
    """Return whether the cities are points that lie in far clusters."""
    problem = tour_problem(job)
    if not problem.metric.has_points:
        return False
    metric = Circuit(problem, sites).metric._replace(hub=-1)
    return share_of_leaps(metric, sites, job.run) > CLUSTERED_ABOVE


def _matrix_pays(problem: TSP, work: float) -> bool:
    """Return whether points have so many axes that each distance should be computed only once."""
    if problem.metric.axes < _FEWEST_AXES_FOR_MATRIX or problem.size > _MOST_FOR_MATRIX:
        return False
    # Filling the matrix cannot be cut short, so it may take only a quarter of the time.
    return 2 * costs.distance(problem.metric.axes) * problem.size**2 < work


def _work(job: Job) -> float:
    """Return all the work that the run's time allows, or without a limit that of its polish."""
    budget = job.run.budget
    if budget.timed:
        return budget.total
    return budget.effort * costs.usual_polish(tour_problem(job).size)
