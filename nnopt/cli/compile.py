"""`nnopt compile`."""

import time

import nnopt
from nnopt.cli.source import Workers
from nnopt.cli.terminal import Status, printable


def compile_kernels(workers: Workers = None) -> Status:
    """Compile every kernel now, so that no later run has to."""
    began = time.perf_counter()
    folder = nnopt.precompile(workers, progress=True)
    print(
        printable(f"every kernel is compiled, after {time.perf_counter() - began:.0f} s: {folder}")
    )
    return Status.OK
