"""The one door to HiGHS, which is imported on first use and kept quiet and on one thread."""

from __future__ import annotations

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import compile_clock

Floats = NDArray[np.float64]


class LinearProgram(NamedTuple):
    """Minimise `cost @ x` with `lower <= rows @ x <= upper` and `low <= x <= high`.

    Attributes:
        whole: whether each variable must be a whole number.
    """

    cost: Floats
    rows: sparse.csr_array
    lower: Floats
    upper: Floats
    low: Floats
    high: Floats
    whole: NDArray[np.bool_]


def highspy() -> Any:
    """Return the module. Like compiling, its import does not use up a time limit."""
    with compile_clock.counting():
        return import_module("highspy")


def new_highs(program: LinearProgram | None = None, **options: Any) -> Any:
    """Return a `highspy.Highs` that prints nothing, with these options and this program."""
    library = highspy()
    highs = library.Highs()
    for name, value in ({"output_flag": False, "threads": 1} | options).items():
        highs.setOptionValue(name, value)
    if program is not None:
        rows = program.rows
        highs.passModel(
            rows.shape[1],
            rows.shape[0],
            rows.nnz,
            int(library.MatrixFormat.kRowwise),
            int(library.ObjSense.kMinimize),
            0.0,
            program.cost,
            program.low,
            program.high,
            program.lower,
            program.upper,
            rows.indptr.astype(np.int32),
            rows.indices.astype(np.int32),
            rows.data.astype(float),
            program.whole.astype(np.int32),
        )
    return highs
