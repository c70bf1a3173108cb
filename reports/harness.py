"""The figures of harness.md: what the benchmark runner adds to a run, and how it scales."""

import sys
import tempfile
import time

import nnopt
from nnopt.bench import run_benchmark


def timed(*sweep, **options):
    """Return the wall seconds and the rows of a sweep that is saved, but writes no report."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        table = run_benchmark(*sweep, output=folder, report=False, **options)
        assert table.feasible.all()
        return time.perf_counter() - started, table


def overhead():
    """Print the time outside the solver, from the end of the first run to the end of the last."""
    for name, runs in ("uniform50", 300), ("grid1024", 60), ("usa13509", 8):
        problem = nnopt.instance(name)
        for workers in 0, 1:
            ends = []
            _, table = timed(
                *([problem], ["ring"], range(runs + 1)),
                workers=workers,
                on_row=lambda _, ends=ends: ends.append(time.perf_counter()),
            )
            added = (ends[-1] - ends[0] - table.seconds[1:].sum()) / runs
            print(f"{name}, workers={workers}: {1000 * added:.1f} ms a run", flush=True)


def scaling():
    """Print how much faster two workers are than one on equal runs, start-up included."""
    sweep = ["grid1024"], ["auto"], range(30)
    (one, table), (two, _) = timed(*sweep, workers=1), timed(*sweep, workers=2)
    print(f"{len(table)} runs of {table.seconds.mean():.2f} s")
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["overhead", "scaling"]:
        {"overhead": overhead, "scaling": scaling}[name]()
