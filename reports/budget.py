"""Time limits on a shared core: a run beside a busy process, against one alone in half the time.

Usage: python reports/budget.py, on Linux, with NNOPT_DATA set.
"""

import contextlib
import os
import subprocess
import sys
import time

import numpy as np
import pandas as pd

import nnopt

SEEDS = range(3)
CASES = [  # The instances, and the limit in seconds.
    (["kroA200", "lin318", "rd400", "pcb442"], 0.04),
    (["pr1002", "rl1889", "pcb3038", "fnl4461"], 0.4),
    (["usa13509", "d18512"], 2),
    (["G22", "G55", "G70"], 0.4),
    (["tai50a", "sko100a"], 0.6),
]


@contextlib.contextmanager
def busy_process():
    """It inherits this process's one core."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def measure(problems, limit):
    """Return the mean gap, and the longest time over the limit."""
    gaps, seconds = [], []
    for problem in problems:
        for seed in SEEDS:
            started = time.perf_counter()
            gaps.append(nnopt.solve(problem, time_limit=limit, seed=seed, threads=1).gap_percent)
            seconds.append(time.perf_counter() - started)
    return round(np.mean(gaps), 3), round(max(seconds), 3)


def rows():
    for names, limit in CASES:
        problems = [nnopt.instance(name) for name in names]
        for problem in problems:  # This loads the kernels.
            nnopt.solve(problem, time_limit=limit, threads=1)
        alone, half = measure(problems, limit), measure(problems, limit / 2)
        with busy_process():
            shared = measure(problems, limit)
        yield " ".join(names), limit, alone[0], half[0], *shared


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    columns = ["instances", "limit", "alone", "alone, half the limit", "shared", "longest shared"]
    print(pd.DataFrame(rows(), columns=columns).to_string(index=False))
