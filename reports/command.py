"""Time the whole command, cold and warm, and the readers on large files."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import nnopt
from nnopt.formats.catalogue import FOLDER


def command_seconds(cache):
    line = [sys.executable, "-m", "nnopt", "solve", FOLDER / "uniform50.tsp", "--threads", "1"]
    started = time.perf_counter()
    subprocess.run(
        line, check=True, capture_output=True, env=os.environ | {"NUMBA_CACHE_DIR": cache}
    )
    return time.perf_counter() - started


def sample_files(folder):
    random = np.random.default_rng(0)
    for size in 100_000, 1_000_000:
        points = random.uniform(0, 1e6, (size, 2)).round(2)
        nnopt.write(nnopt.TSP.from_points(points, "EUC_2D"), folder / "p.tsp")
        yield f"TSPLIB, {size:,} points", folder / "p.tsp"
        rows = (f"stop {row},{x},{y}" for row, (x, y) in enumerate(points.tolist()))
        (folder / "p.csv").write_text("\n".join(["name,x,y", *rows]))
        yield f"CSV, {size:,} named stops", folder / "p.csv"
    for size in 600, 1900:
        matrix = random.integers(1, 5000, (size, size))
        nnopt.write(nnopt.TSP.from_matrix(matrix), folder / "p.atsp")
        yield f"TSPLIB, a matrix of {size:,}", folder / "p.atsp"
        names = [f"stop {row}" for row in range(size)]
        rows = (
            ",".join([n, *map(str, row)]) for n, row in zip(names, matrix.tolist(), strict=True)
        )
        (folder / "p.csv").write_text("\n".join([",".join(["", *names]), *rows]))
        yield f"CSV, a matrix of {size:,}", folder / "p.csv"


with tempfile.TemporaryDirectory() as scratch:
    print(f"| command, first run | {command_seconds(scratch):.1f} |")
    warm = statistics.median(command_seconds(scratch) for _ in range(7))
    print(f"| command, once compiled | {warm:.2f} |")
    for label, path in sample_files(Path(scratch)):
        started = time.perf_counter()
        nnopt.read(path)
        print(f"| {label} | {time.perf_counter() - started:.2f} |")
