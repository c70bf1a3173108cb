"""Measuring solvers, ours and others', under the same conditions."""

from nnopt.bench.charts import (
    plot_gap_against_size,
    plot_gap_against_time,
    plot_stage_times,
    plot_time_against_size,
)
from nnopt.bench.comparison import compare_solvers
from nnopt.bench.entrants import Finished, Polished, Timed
from nnopt.bench.report import write_report
from nnopt.bench.rows import read_rows
from nnopt.bench.runner import run_benchmark
from nnopt.bench.suites import suite

__all__ = [
    "Finished",
    "Polished",
    "Timed",
    "compare_solvers",
    "plot_gap_against_size",
    "plot_gap_against_time",
    "plot_stage_times",
    "plot_time_against_size",
    "read_rows",
    "run_benchmark",
    "suite",
    "write_report",
]
