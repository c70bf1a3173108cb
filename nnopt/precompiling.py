"""`precompile`: build every kernel ahead of its first use."""

import compileall
from functools import partial
from pathlib import Path

from nnopt.bench.workers import Workers
from nnopt.errors import InputError
from nnopt.fleets import workloads as fleets
from nnopt.graphs import workloads as graphs
from nnopt.jobs.workloads import Workload
from nnopt.models import workloads as models
from nnopt.pipeline import workloads as others
from nnopt.pipeline.solve import solve
from nnopt.plotting.progress import ProgressBar
from nnopt.runtime import kernel_cache
from nnopt.tours import workloads as tours

# The slowest come first, so that the workers finish together.
WORKLOADS = [job for family in (fleets, tours, others, models, graphs) for job in family.WORKLOADS]
_EFFORT = 0.02  # Enough to enter each stage.


def precompile(workers: int | None = None, progress: bool | None = None) -> Path:
    """Compile every kernel into the disk cache, so that no later call has to wait for one.

    Kernels that the cache already holds are left as they are.

    Args:
        workers: local processes; 0 is this one. By default one for each core.
        progress: whether to show a bar. By default only on a terminal or in a notebook.

    Returns:
        The folder in which new kernels are saved, or else the read-only one that holds them all.

    Raises:
        InputError: `workers` is wrong, or a kernel cannot be saved, as on a read-only or full disk.
    """
    readable, writable = kernel_cache.cache_folders()
    folder = writable or next((place for place in readable if any(place.glob("*.nbc"))), None)
    if folder is None:
        raise InputError("no cache folder is writable; set NUMBA_CACHE_DIR to one that is")
    # An editable install may have no bytecode, and a read-only image could never save it.
    compileall.compile_dir(Path(__file__).parent, quiet=2)
    with Workers(workers) as pool, ProgressBar(progress) as bar:

        def show(done: float) -> None:
            parts = len(WORKLOADS)
            bar.show(done, f"compiled {round(done * parts)} of {parts} parts", estimate=False)

        show(0.0)
        failures = pool.map([partial(_run, workload) for workload in WORKLOADS], show)
    if cause := next(filter(None, failures), None):
        raise InputError(f"a compiled kernel could not be saved: {cause}", folder)
    return folder


def _run(workload: Workload) -> str | None:
    """Run a workload. Return why one of its kernels could not be saved, or None if all were."""
    kernel_cache.unsaved.clear()
    workload(partial(solve, effort=_EFFORT, seed=0, threads=1))
    return next(iter(kernel_cache.unsaved.values()), None)
