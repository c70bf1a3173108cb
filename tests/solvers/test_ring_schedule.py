import itertools

import numpy as np
import pytest

import nnopt
from nnopt import Ring, RingSettings
from nnopt.runtime.clock import Clock
from nnopt.runtime.run import Run
from nnopt.solvers.ring import grow_ring, regrow_ring

POINTS = np.random.default_rng(0).random((400, 2))


@pytest.mark.parametrize("name", ["uniform50", "globe80", "petals240", "grid1024"])
def test_the_ring_alone_ends_stable_and_within_nine_percent(name):
    result = nnopt.solve(nnopt.instance(name), "ring", seed=0)
    assert [stage.name for stage in result.stages] == ["ring"]
    assert result.stop_reason == "stable"
    assert 0 <= result.gap_percent < 9


def test_more_epochs_give_shorter_tours():
    problem = nnopt.TSP.from_points(POINTS)
    hasty, patient = (
        sum(nnopt.solve(problem, RingSettings(epochs), seed=seed).objective for seed in range(3))
        for epochs in (1, 100)
    )
    assert patient < 0.98 * hasty


def test_a_watcher_sees_the_ring_grow_until_nothing_moves():
    ring, run, reports = Ring(POINTS), Run(seed=0), []
    run.listener, run.watched = reports.append, True
    assert grow_ring(ring, run, RingSettings(epochs=3))
    assert ring.train() == 0
    sizes = [len(report.state) for report in reports if report.state is not None]
    assert sizes == sorted(sizes)
    assert sizes[0] < 15 < sizes[-1] == 400
    done = [report.done for report in reports]
    assert done == sorted(done)
    assert done[-1] == 1


def test_every_city_is_taken_in_wherever_the_time_runs_out(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(Clock, "seconds", property(lambda _: next(ticks) * 1e-5))
    for limit in np.geomspace(1e-5, 0.1, 25):
        ring, ticks = Ring(POINTS), itertools.count()
        grow_ring(ring, Run(limit, seed=0), RingSettings())
        assert sorted(ring.tour()) == list(range(400))


def test_regrowing_gives_another_whole_tour_each_time():
    ring, tours = Ring(POINTS, seed=0), set()
    for _ in range(4):
        regrow_ring(ring)
        assert sorted(ring.tour()) == list(range(400))
        tours.add(tuple(ring.tour()))
    assert len(tours) == 4


@pytest.mark.parametrize(
    ("name", "value"),
    [("fatigue", -1), ("epochs", 0), ("growth", 1), ("rate", 2.5), ("pull", np.nan)],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(nnopt.InputError, match=name):
        RingSettings(**{name: value})


@pytest.mark.parametrize(("scale", "apart"), [(1e-100, 3), (1e100, 3), (1, 1e9)])
def test_single_precision_does_not_spoil_tiny_huge_or_far_clusters(scale, apart):
    angles = np.random.default_rng(0).permutation(100) * 2 * np.pi / 100
    circle = np.c_[np.cos(angles), np.sin(angles)]
    points = scale * np.r_[circle, circle + np.array([apart, 0])]
    result = nnopt.solve(nnopt.TSP.from_points(points), "ring", seed=0)
    # Once round each circle, and to and fro between their nearest points.
    assert result.objective / scale - 2 * (apart - 2) < 1.1 * 4 * np.pi


def test_the_long_schedule_beats_the_short_one():
    problem = nnopt.TSP.from_points(POINTS)
    short, long = (
        sum(nnopt.solve(problem, settings, seed=seed).objective for seed in range(4))
        for settings in (RingSettings(epochs=29), RingSettings())
    )
    assert long < 0.995 * short
