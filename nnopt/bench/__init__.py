"""Measuring solvers, ours and others', under the same conditions."""

from nnopt.bench.runner import run_benchmark

__all__ = ["run_benchmark"]
