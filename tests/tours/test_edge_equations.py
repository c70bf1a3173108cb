"""The edge net's stage follows the equations of docs/how/tsp-by-edge.md, period by period."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import nnopt
from nnopt.runtime.run import Run
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.network.dynamics import EdgeNet
from nnopt.tours.network.graded import GradedNet

POINTS = np.random.default_rng(0).random((60, 2))
PROBLEMS = [
    nnopt.TSP.from_points(POINTS),
    nnopt.TSP.from_points(POINTS, closed=False, fixed_edges=[(0, 1), (5, 9)]),
    nnopt.TSP.from_points(POINTS + 30 * (np.arange(60) % 3)[:, None]),
]


def snapshot(net):
    """Return the neurons, and the groups as a dense matrix `a` with targets `t`."""
    table, (x, drives, r) = net._cuts.table, (each.astype(float) for each in net._neurons)
    count = table.used[0]
    a = np.zeros((count, len(x)))
    for g in range(count):
        entries = slice(*table.starts[g : g + 2])
        a[g, table.members[entries]] = table.signs[entries]
    t, y = table.least[:count].copy(), table.multipliers[:count].copy()
    return SimpleNamespace(x=x, r=r, a=a, t=t, y=y, c=drives - r * (y @ a), nodes=net._cuts.nodes)


@pytest.fixture(params=PROBLEMS)
def run(request, monkeypatch):
    """Record a solve: each period's self-coupling, start, state before the review, and end."""
    periods, running = [], []
    run_period, review = GradedNet.run_period, Cuts.review

    def recorded_period(net, sweeps, s, parts):
        periods.append(SimpleNamespace(s=s, start=snapshot(net)))
        running[:] = [net]
        run_period(net, sweeps, s, parts)
        periods[-1].end = snapshot(net)

    def recorded_review(cuts, *arguments, **options):
        if not running:
            return review(cuts, *arguments, **options)
        periods[-1].swept = snapshot(*running)
        periods[-1].first_new = review(cuts, *arguments, **options)
        return periods[-1].first_new

    monkeypatch.setattr(GradedNet, "run_period", recorded_period)
    monkeypatch.setattr(Cuts, "review", recorded_review)
    nnopt.solve(request.param, nnopt.HopfieldEdges(sweeps=240, two_state=False), seed=0)
    assert len(periods) > 3
    return periods


def potentials(net, s):
    return net.x + s * (net.x - 0.5) + net.c + net.r * (net.y @ net.a)


def jump(net, g, way, s):
    u, pushed = potentials(net, s), way * net.a[g]
    distances = np.where(pushed > 0, -u, u - 1)
    able = (pushed != 0) & (net.r > 0) & (distances > -1)
    if able.any():
        net.y[g] += way * max((distances[able] / net.r[able]).min(), 0)


def period(net, s):
    u, first = potentials(net, s), net.y.copy()
    awake = ~((net.x == 0) & (u < -0.6) | (net.x == 1) & (u > 2))
    rates = abs(net.a) * net.r * awake
    miss = net.t - net.a @ net.x
    for _ in range(8):
        for g in np.argsort(np.minimum(abs(net.a) @ awake, 24), kind="stable"):
            if top := rates[g].max():
                u = potentials(net, s)
                miss[g] = net.t[g] - net.a[g] @ np.where(awake, u.clip(0, 1), net.x)
                slope = max(rates[g] @ (1000 * (0.6 - abs(u - 0.5))).clip(0, 1), 1.5 * top)
                low = max(first[g] - 1 / top, -np.inf if g < net.nodes else 0)
                net.y[g] = np.clip(net.y[g] + 0.9 * miss[g] / slope, low, first[g] + 1 / top)
        net.x = np.where(awake, potentials(net, s).clip(0, 1), net.x)
    for g in np.flatnonzero(abs(miss) > 0.3):
        if miss[g] > 0 or g < net.nodes:
            jump(net, g, np.sign(miss[g]), s)


def test_each_period_follows_the_equations(run):
    for each in run:
        net = each.start
        period(net, each.s)
        assert each.swept.x == pytest.approx(net.x, abs=2e-3)
        assert each.swept.y == pytest.approx(net.y, abs=2e-3, rel=1e-3)


def test_a_new_group_is_broken_and_its_multiplier_jumps_from_zero(run):
    assert any(each.first_new < len(each.end.y) for each in run)
    for each in run:
        net, jumped = each.end, each.end.y.copy()
        net.y[each.first_new :] = 0
        for g in range(each.first_new, len(jumped)):
            assert net.a[g] @ net.x < net.t[g]
            jump(net, g, 1, each.s)
        assert jumped == pytest.approx(net.y, abs=2e-3, rel=1e-3)


def test_nothing_else_changes_the_net_and_the_self_coupling_grows_evenly(run):
    for before, after in pairwise(run):
        assert (before.end.x == after.start.x).all()
        assert (before.end.y == after.start.y).all()
        assert after.end.c == pytest.approx(run[0].start.c, abs=2e-3, rel=1e-3)
    assert [each.s for each in run] == pytest.approx(1.2 * (np.arange(len(run)) + 0.5) / 30)


def test_the_rates_and_the_first_potentials_follow_from_the_lengths():
    encoding = nnopt.encode(PROBLEMS[0], "hopfield")
    i, j, d = encoding.edges
    shortest = np.array([np.sort(d[(i == v) | (j == v)])[:4] for v in range(60)])
    spread = shortest[:, 3] - shortest[:, 0]
    f = ((shortest[i, 1] + shortest[j, 1]) / 2 - d) / np.median(spread)
    r = 2.4 / ((spread[i] + spread[j]) / 2 / np.median(spread) + abs(f) / 4)
    run = Run(seed=0)
    net = snapshot(EdgeNet(encoding.network, run, None, run.budget)._graded)
    assert not net.x.any()
    assert net.r == pytest.approx(r, rel=1e-5)
    assert (net.c - r * f).std() == pytest.approx(0.015, rel=0.2)
