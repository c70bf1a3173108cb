import math
import threading

import numpy as np
import pytest

from nnopt import InputError
from nnopt.runtime.jit import kernel
from nnopt.runtime.rng import random_below, random_bits, random_unit
from nnopt.runtime.run import Report, Run


def test_the_first_reason_to_stop_stands_except_to_ctrl_c():
    run = Run()
    run.stop("target")
    run.stop("callback")
    assert (run.budget.left, run.should_stop(), run.stop_reason) == (0, True, "target")
    run.stop("interrupted")
    assert run.stop_reason == "interrupted"


def test_a_drawn_seed_repeats_its_streams_which_differ_from_each_other():
    run = Run()
    again = Run(seed=run.seed)
    draws = [run.generator().random() for _ in range(3)]
    assert draws == [again.generator().random() for _ in range(3)]
    assert len(set(draws)) == 3


def test_work_is_shared_among_threads_and_comes_back_in_order():
    both = threading.Barrier(2, timeout=60)
    assert Run(threads=2).map(lambda item: (both.wait(), -item)[1], range(4)) == [0, -1, -2, -3]
    assert set(Run(threads=1).map(lambda _: threading.get_ident(), "abc")) == {
        threading.get_ident()
    }


def test_reports_reach_the_listener():
    run, heard = Run(), []
    run.report(1.0)
    run.listener = heard.append
    run.report(2.0, 0.5)
    assert heard == [Report(2.0, 0.5, None)]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("time_limit", [0, -1, math.nan, math.inf, "1", True]),
        ("effort", [0, None, math.nan]),
        ("seed", [-1, 1.5, "7"]),
        ("threads", [0, 2.0, True]),
    ],
)
def test_a_bad_argument_is_named(name, values):
    for value in values:
        with pytest.raises(InputError, match=name):
            Run(**{name: value})


@kernel
def draw(state, bits, dice, units):
    for turn in range(len(bits)):
        bits[turn] = random_bits(state)
    for turn in range(len(dice)):
        dice[turn], units[turn] = random_below(state, 6), random_unit(state)


def test_kernels_draw_splitmix64_evenly():
    bits, dice, units = np.empty(2, np.uint64), np.empty(60_000, np.int64), np.empty(60_000)
    draw(np.zeros(1, np.uint64), bits, dice, units)
    assert bits.tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
    assert np.bincount(dice) == pytest.approx([10_000] * 6, rel=0.04)
    assert np.bincount((units * 6).astype(int)) == pytest.approx([10_000] * 6, rel=0.04)
