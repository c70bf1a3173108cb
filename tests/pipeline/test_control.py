"""How a caller steers a solve: limits, targets, callbacks, warm starts and Ctrl-C."""

import math
import signal

import numpy as np
import pytest

import nnopt

FOREVER = 3600  # a run that is not stopped fails by the suite's own time-out
TOUR = nnopt.TSP.from_points(np.random.default_rng(0).random((300, 2)))
CUT = nnopt.MaxCut(
    np.triu(w := np.random.default_rng(0).normal(size=(80, 80)), 1) + np.triu(w, 1).T
)
EVERY_KIND = pytest.mark.parametrize(
    ("problem", "method"),
    [(TOUR, "auto"), (TOUR, "ring"), (TOUR, "hopfield"), (CUT, "auto")],
    ids=["tour", "ring", "edges", "cut"],
)


def assert_checked(problem, result):
    checked = nnopt.evaluate(problem, result.solution)
    assert (checked.feasible, checked.objective) == (True, result.objective)


@pytest.mark.parametrize("method", ["auto", "ring", "hopfield"])
def test_fifty_thousand_cities_get_a_sound_tour_under_a_short_limit(method):
    problem = nnopt.TSP.from_points(np.random.default_rng(0).random((50_000, 2)))
    result = nnopt.solve(problem, method, time_limit=0.5, seed=0)
    assert_checked(problem, result)
    assert result.objective < 3 * 0.7124 * math.sqrt(50_000)  # a random order is 160 times that


@EVERY_KIND
def test_a_limit_that_has_passed_at_once_still_gives_a_solution(problem, method):
    result = nnopt.solve(problem, method, time_limit=1e-9, seed=0)
    assert_checked(problem, result)
    assert result.stop_reason == "time_limit"


@pytest.mark.parametrize("problem", [TOUR, CUT], ids=["tour", "cut"])
def test_a_target_ends_the_run_once_it_is_met(problem):
    sense = -1 if problem.maximize else 1
    target = nnopt.solve(problem, seed=0).objective * (1 + 0.02 * sense)
    result = nnopt.solve(problem, time_limit=FOREVER, target=target, seed=1)
    assert result.stop_reason == "target"
    assert sense * result.objective <= sense * target


def test_a_target_out_of_reach_changes_nothing():
    plain, hopeful = (nnopt.solve(TOUR, seed=0, target=target) for target in (None, 0))
    assert hopeful.stop_reason == plain.stop_reason
    assert hopeful.solution.tolist() == plain.solution.tolist()


@EVERY_KIND
def test_a_callback_that_only_watches_changes_nothing(problem, method):
    seen = []
    plain, watched = (nnopt.solve(problem, method, seed=0, callback=f) for f in (None, seen.append))
    assert watched.solution.tolist() == plain.solution.tolist()
    assert seen
    assert {progress.stage for progress in seen} <= {stage.name for stage in watched.stages}
    assert all(progress.done is None or 0 <= progress.done <= 1 for progress in seen)


@EVERY_KIND
def test_a_callback_stops_the_run(problem, method):
    result = nnopt.solve(problem, method, time_limit=FOREVER, callback=lambda _: True)
    assert_checked(problem, result)
    assert result.stop_reason == "callback"


def test_an_error_in_a_callback_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        nnopt.solve(TOUR, callback=lambda _: 1 / 0)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@EVERY_KIND
def test_a_warm_start_is_never_made_worse_nor_written_to(problem, method):
    good = nnopt.solve(problem, seed=0)
    start = good.solution.copy()
    for limit in (1e-9, None):
        result = nnopt.solve(problem, method, time_limit=limit, effort=0.1, initial=start, seed=1)
        assert (result.stages[0].name, result.stages[0].objective) == ("initial", good.objective)
        assert (-1 if problem.maximize else 1) * (result.objective - good.objective) <= 0
        assert (start == good.solution).all()


def test_a_warm_start_may_break_the_ends_but_must_hold_every_city():
    path = TOUR.with_ends(closed=False, start=7, end=8)
    assert nnopt.solve(path, initial=range(300), effort=0.1).solution[[0, -1]].tolist() == [7, 8]
    for cities in ([0] * 300, range(299), range(1, 301), []):
        with pytest.raises(nnopt.InputError, match="each city once"):
            nnopt.solve(TOUR, initial=cities)


@EVERY_KIND
def test_ctrl_c_hands_over_the_best_so_far(problem, method):
    pressed = []

    def press(progress):
        if not pressed and (method != "auto" or progress.objective is not None):
            pressed.append(progress)
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt) as caught:
        nnopt.solve(problem, method, time_limit=FOREVER, callback=press)
    assert_checked(problem, caught.value.result)
    assert caught.value.result.stop_reason == "interrupted"
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_ctrl_c_does_not_wait_for_a_solution():
    def press_twice(_):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(nnopt.Interrupted) as caught:
        nnopt.solve(TOUR, callback=press_twice)
    assert caught.value.result is None


def test_a_programs_own_handler_of_ctrl_c_is_left_alone():
    heard = []
    before = signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    try:
        result = nnopt.solve(TOUR, "ring", callback=lambda _: signal.raise_signal(signal.SIGINT))
    finally:
        signal.signal(signal.SIGINT, before)
    assert heard
    assert result.stop_reason == "stable"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "rings"),
        ("polish", "no"),
        ("target", math.nan),
        ("target", "9"),
        ("callback", 3),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(nnopt.InputError, match=name):
        nnopt.solve(TOUR, **{name: value})
