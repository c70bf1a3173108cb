"""The budget, on a clock that moves only when a test moves it."""

import math
from types import SimpleNamespace

import pytest

from nnopt.runtime import clock as clocks, costs
from nnopt.runtime.run import Run


@pytest.fixture
def machine(monkeypatch):
    """Does `speed` units a second. `seconds` are those of compilation."""
    machine = SimpleNamespace(now=100.0, seconds=7.0, idle=0.0, speed=1e9)

    def work(units):
        machine.now += units / machine.speed

    machine.work = work
    fake = SimpleNamespace(
        perf_counter=lambda: machine.now, process_time=lambda: machine.now - machine.idle
    )
    monkeypatch.setattr(clocks, "time", fake)
    monkeypatch.setattr(clocks, "compile_clock", machine)
    monkeypatch.setattr(clocks, "_probe", lambda _, steps: work(steps * costs.PROBE_STEP))
    return machine


def test_the_limit_leaves_compilation_out(machine):
    run = Run(time_limit=2)
    machine.now, machine.seconds = 131.5, 37.0
    assert (run.elapsed, run.should_stop()) == (1.5, False)
    machine.now += 1
    assert (run.budget.left, run.should_stop(), run.stop_reason) == (0, True, "time_limit")


def test_without_a_limit_the_clock_decides_nothing(machine):
    run = Run(effort=3)
    part = run.budget.share(usual=1000, keep=1e12)
    machine.now = 1e12
    assert (run.budget.left, part.left, part.done, run.should_stop()) == (math.inf, 3000, 0, False)


@pytest.mark.parametrize("speed", [2e8, 1e9, 4e9])
def test_a_limit_buys_work_in_proportion_to_the_speed(machine, speed):
    machine.speed = speed
    assert Run(time_limit=2).budget.left == pytest.approx(2 * speed, rel=1e-3)


def test_a_shared_core_halves_the_work_that_is_left(machine):
    run = Run(time_limit=12)
    machine.now, machine.idle = 102, 1
    assert run.budget.left == pytest.approx(5e9, rel=0.02)


@pytest.mark.parametrize("error", [0.05, 1, 20])
def test_pieces_fill_a_share_however_wrong_the_estimate(machine, error):
    run = Run(time_limit=2)
    part, shares = run.budget.share(0.5), []
    for share, steps in part.pieces(1e4):
        machine.work(steps * 1e4 * error)
        shares.append(share)
    assert run.elapsed == pytest.approx(1, abs=0.01)
    assert (len(shares) >= 64, shares[-1] > 0.99, part.ending) == (True, True, "time_limit")


@pytest.mark.parametrize("limit", [None, 1000])
@pytest.mark.parametrize("wanted", [1, 7, 600, 100_001])
def test_pieces_add_up_to_the_steps_that_were_asked_for(machine, limit, wanted):
    part = Run(limit).budget.share(most=wanted * 1234.567)
    assert sum(steps for _, steps in part.pieces(1234.567)) == wanted
    assert part.ending == "budget"


def test_a_parts_work_is_charged_to_the_whole_once_for_all_threads():
    whole = Run().budget.share(usual=1000)
    for own in whole.share(0.25).for_threads(3):
        assert sum(steps for _, steps in own.pieces(10)) == 25
    assert (whole.left, whole.done) == (750, 0.25)


@pytest.mark.parametrize(("work", "left"), [(1e10, 9e10), (8e10, 5e10)])
def test_at_most_half_of_the_limit_is_kept_back(machine, work, left):
    budget = Run(100).budget
    budget.keep_back(work)
    assert budget.left == pytest.approx(left, rel=1e-3)


def test_slices_cover_every_item_once_though_some_calls_pause(machine):
    seen = []

    def visit(some):
        part = range(1000)[some][:37]
        seen.extend(part)
        machine.work(1e4 * len(part))
        return len(part)

    Run().budget.work_through(visit, 1000, 4)
    assert seen == list(range(1000))
