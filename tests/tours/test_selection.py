"""Which pipeline and stages `auto` takes for a tour, as docs/how/polish.md lists them."""

import numpy as np
import pytest

import nnopt
from nnopt.jobs.job import Job
from nnopt.runtime.run import Run
from nnopt.tours import selection, stages
from nnopt.tours.encoders.circuit import sites_of
from nnopt.training.instances import generate

SPEED = 1e9  # Work units in a second.


@pytest.fixture(autouse=True)
def steady_machine(monkeypatch):
    monkeypatch.setattr("nnopt.runtime.clock.Clock.speed", lambda clock: SPEED)
    monkeypatch.setattr("nnopt.runtime.clock.Clock.seconds", 0.0)


def choice(problem, threads=1, **budget):
    job = Job(problem, Run(threads=threads, **budget))
    if selection.is_small(job):
        return "small"
    return "net" if selection.edge_net_pays(job, sites_of(problem)) else "large"


@pytest.mark.parametrize(
    ("kind", "size", "options", "expected"),
    [
        ("uniform", 280, {}, "small"),
        ("uniform", 320, {}, "large"),
        ("uniform", 100, {"effort": 10}, "large"),
        ("one-way", 80, {}, "small"),
        ("one-way", 90, {}, "large"),
        ("one-way", 200, {"time_limit": 0.01}, "small"),
        ("one-way", 210, {"time_limit": 0.01}, "large"),
        ("uniform", 200, {"time_limit": 0.07}, "small"),
        ("uniform", 200, {"time_limit": 0.08}, "large"),
        ("detours", 900, {"time_limit": 0.04}, "large"),  # Only a sparse survey fits.
        ("uniform", 1000, {"time_limit": 0.01}, "small"),
        ("uniform", 1000, {"time_limit": 0.1}, "net"),
        ("uniform", 1000, {"time_limit": 0.1, "threads": 4}, "large"),
        ("uniform", 1000, {"time_limit": 0.3}, "large"),
        ("uniform", 8000, {"time_limit": 0.05}, "large"),
        ("uniform", 8000, {}, "net"),
    ],
)
def test_the_size_and_the_budget_decide(kind, size, options, expected):
    assert choice(generate(kind, size), **options) == expected


def test_far_clusters_get_the_net_only_in_longer_runs():
    random = np.random.default_rng(0)
    points = 1e3 * random.random((20, 2)).repeat(100, axis=0) + random.random((2000, 2))
    problem = nnopt.TSP.from_points(points)
    assert [choice(problem, time_limit=limit) for limit in (0.06, 0.2)] == ["large", "net"]


def test_a_hurried_matrix_gets_the_nearest_neighbour_tour_even_with_a_tour_in_hand():
    job = Job(generate("changeovers", 400), Run(time_limit=0.002), initial=np.arange(400))
    before = job.best_objective
    assert stages.nearest_neighbour(job)
    assert job.best_objective < before / 2
