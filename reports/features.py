"""The figures of features.md: every feature, on a small and a large generated input.

python reports/features.py [files] [million] [methods] [learners] [pictures] [commands] [cold]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import nnopt
from nnopt import bench, learners, plotting

METHODS = "auto", "ring", "hopfield", "hopfield-tank", "hopfield-discrete", "hopfield-bifurcation"
random = np.random.default_rng(2027)


def seconds(work):
    """Processor time, of this process and of those that it waits for."""

    def now():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started = now()
    work()
    return now() - started


def table(*header):
    print(f"\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")


def row(*cells):
    print(
        "|", " | ".join(f"{c:.3f}" if isinstance(c, float) else c for c in cells), "|", flush=True
    )


def measure(name, make, small, large):
    """`make(size)` gives the work. The first call pays for imports and for loading kernels."""
    work = make(small)
    row(name, f"{small:,}", seconds(work), seconds(work), f"{large:,}", seconds(make(large)))


def feature_table(kind):
    table(kind, "small", "first call", "again", "large", "seconds")


def towns(size):
    centres = random.uniform(0, 1e5, (1 + size // 50, 2))
    return (random.choice(centres, size) + random.normal(0, 900, (size, 2))).round(1)


def tour(size):
    return nnopt.TSP.from_points(towns(size))


def matrix(size):
    return random.integers(1, 5000, (size, size))


def graph(size, degree=10):
    ends = random.integers(size, size=(2, size * degree // 2))
    edges = sparse.triu(sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (size, size)), 1)
    return ((edges + edges.T) > 0).astype(int).tocsr()


def signed(size):
    upper = sparse.triu(graph(size), format="csr").astype(float)
    upper.data = random.normal(size=upper.nnz)
    return upper


def sample_file(suffix, size):
    path = Path(f"{size}{suffix}")
    if suffix == ".tsp":
        nnopt.write(nnopt.TSP.from_points(towns(size), "EUC_2D"), path)
    elif suffix == ".atsp":
        nnopt.write(nnopt.TSP.from_matrix(matrix(size)), path)
    elif suffix == ".csv":
        stops = pd.DataFrame(towns(size) / 2000, columns=["lat", "lon"]).round(5)
        stops.rename("stop {}".format).to_csv(path, index_label="name")
    elif suffix == ".tsv":
        names = [f"stop {number}" for number in range(size)]
        pd.DataFrame(matrix(size), names, names).to_csv(path, sep="\t")
    elif suffix == ".qap":
        np.savetxt(
            path, np.vstack([matrix(size), matrix(size)]), "%d", header=f"{size}", comments=""
        )
    else:
        ends = np.column_stack(sparse.triu(graph(size), format="coo").coords)
        header, line, first = {
            ".gset": (f"{size} {len(ends)}", "%d %d 1", 1),
            ".qubo": (f"p qubo 0 {size} 0 {len(ends)}", "%d %d -1.5", 0),
        }.get(suffix, (f"p edge {size} {len(ends)}", "e %d %d", 1))
        np.savetxt(path, ends + first, line, header=header, comments="")
    return path


FILES = {
    "TSPLIB points": (".tsp", 200_000),
    "TSPLIB matrix": (".atsp", 1000),
    "CSV stops": (".csv", 200_000),
    "CSV matrix": (".tsv", 1000),
    "Gset": (".gset", 100_000),
    "qbsolv": (".qubo", 100_000),
    "DIMACS": (".col", 100_000),
    "QAPLIB": (".qap", 500),
}
PROBLEMS = {
    "tour": (tour, 50_000),
    "one-way matrix": (lambda size: nnopt.TSP.from_matrix(matrix(size)), 1000),
    "max-cut": (lambda size: nnopt.MaxCut(graph(size)), 50_000),
    "QUBO": (lambda size: nnopt.QUBO(signed(size)), 50_000),
    "multi-flop": (lambda size: nnopt.MultiFlop(size, size // 3), 50_000),
    "independent set": (lambda size: nnopt.IndependentSet(graph(size)), 50_000),
    "clique": (lambda size: nnopt.Clique(graph(size)), 50_000),
    "colouring": (lambda size: nnopt.Coloring(graph(size)), 50_000),
    "QAP": (lambda size: nnopt.QAP(matrix(size), matrix(size)), 300),
}


def files():
    feature_table("file")
    for name, (suffix, large) in FILES.items():
        measure(
            f"read {name}", lambda n, s=suffix: partial(nnopt.read, sample_file(s, n)), 50, large
        )

    def saving(suffix, size):
        stops = nnopt.read(f"{size}.csv")
        return partial(
            nnopt.write_solution, stops, random.permutation(size), f"route{size}{suffix}"
        )

    def loading(suffix, size):
        return partial(nnopt.read_solution, nnopt.read(f"{size}.csv"), f"route{size}{suffix}")

    for suffix in ".tour", ".csv", ".json", ".geojson":
        measure(f"write a {suffix} route", partial(saving, suffix), 50, 200_000)
    for suffix in ".tour", ".csv", ".json":
        measure(f"read a {suffix} route", partial(loading, suffix), 50, 200_000)


def million():
    table("a million stops", "seconds")
    for name, suffix in ("TSPLIB", ".tsp"), ("CSV", ".csv"):
        row(f"read {name}", seconds(partial(nnopt.read, sample_file(suffix, 1_000_000))))
    stops, order = nnopt.read("1000000.csv"), random.permutation(1_000_000)
    nnopt.evaluate(stops, order)  # loads the kernel
    row("write a .csv route", seconds(partial(nnopt.write_solution, stops, order, "route.csv")))


def methods():
    table("problem, method", "size 30, first call", "again", "large", "with a limit of 0.5 s")
    for name, (make, large) in PROBLEMS.items():
        small = make(30)
        for method in METHODS:
            solving = partial(nnopt.solve, method=method, seed=0, threads=1)
            try:
                times = [seconds(partial(solving, small)) for _ in range(2)]
            except nnopt.InputError:
                continue
            by_position = isinstance(small, nnopt.TSP) and method.endswith(("tank", "discrete"))
            problem = make(500 if by_position else large)
            solving(problem, time_limit=0.05)  # kernels that only large inputs use
            limited = seconds(partial(solving, problem, time_limit=0.5))
            row(f"{name}, {method}", *times, f"{problem.size:,}", limited)
    feature_table("function")
    for function in nnopt.candidates, nnopt.lower_bound:
        measure(function.__name__, lambda n, f=function: partial(f, tour(n)), 50, 10_000)
    measure("evaluate", lambda n: partial(nnopt.evaluate, tour(n), np.arange(n)), 50, 1_000_000)


def fitting():
    feature_table("learner, 12 features")
    for model in [
        learners.Perceptron(random_state=0),
        learners.MLPClassifier(max_iter=5, random_state=0),
        learners.MLPRegressor(max_iter=5, random_state=0),
        learners.SelfOrganizingMap(random_state=0),
        learners.SelfOrganizingMap(algorithm="batch", random_state=0),
        learners.SOMClassifier(random_state=0),
    ]:

        def work(size, model=model):
            inputs = random.normal(size=(size, 12))
            labels = (inputs[:, 0] * inputs[:, 1] > 0).astype(int)
            return lambda: model.fit(inputs, labels).predict(inputs)

        measure(
            repr(model).replace(", random_state=0", "").replace("random_state=0", ""),
            work,
            150,
            100_000,
        )

    def recalling(size):
        patterns = random.integers(2, size=(size // 20, size))
        return lambda: nnopt.AssociativeMemory(patterns).recall(patterns[0], seed=0)

    measure("AssociativeMemory, by neurons", recalling, 100, 4000)


def pictures():
    def drawing(suffix, size):
        problem, recorder = tour(size), plotting.RingRecorder()
        result = nnopt.solve(problem, "ring", seed=0, threads=1, callback=recorder)
        return partial(plotting.save_plot, problem, result, f"run{suffix}", recorder)

    def learnt(plot, size):
        points = random.normal(size=(size, 2))
        if plot is plotting.plot_decision_boundary:
            labels = points[:, 0] > 0
            given = learners.MLPClassifier(max_iter=2).fit(points, labels), points, labels
        else:
            som = learners.SelfOrganizingMap((30, 30), max_iter=1).fit(points)
            given = (som, points) if plot is plotting.plot_map else (som,)
        return lambda: plot(*given).figure.savefig("learnt.png")

    def reporting(size):
        batch = random.random((size // 2, 20, 2))
        rows = bench.run_benchmark(batch, [lambda *_: range(20)], range(2))
        return partial(bench.write_report, rows, "report")

    feature_table("picture or report")
    for suffix in ".png", ".svg", ".gif":
        measure(f"a run as {suffix}", partial(drawing, suffix), 50, 30_000)
    for plot in plotting.plot_decision_boundary, plotting.plot_map, plotting.plot_u_matrix:
        measure(plot.__name__, partial(learnt, plot), 200, 50_000)
    measure("write_report, by runs", reporting, 20, 10_000)


def command(*words, **environment):
    line = [sys.executable, "-m", "nnopt", *words]
    options = {"capture_output": True, "check": True, "env": os.environ | environment}
    return seconds(partial(subprocess.run, line, **options))


def commands():
    table("command", "size 50", "large", "with a limit of 1 s")
    for name, (suffix, large) in FILES.items():
        solving = partial(command, "solve", "--threads", "1")
        small = min(solving(sample_file(suffix, 50)) for _ in range(2))  # the first may compile
        row(
            f"solve, {name}",
            small,
            f"{large:,}",
            solving(sample_file(suffix, large), "--time-limit", "1"),
        )
    table("command", "seconds")
    for line in "--help", "instances", "solve --threads 1 --plot run.png":
        row(line, min(command(*line.split()) for _ in range(2)))


def cold():
    table("solve, size 50, nothing compiled yet", "seconds")
    for name in "TSPLIB points", "TSPLIB matrix", "Gset", "DIMACS", "QAPLIB":
        path = sample_file(FILES[name][0], 50)
        row(name, command("solve", path, "--threads", "1", NUMBA_CACHE_DIR=f"cache{path.suffix}"))


if __name__ == "__main__":
    sections = {f.__name__: f for f in (files, million, methods, pictures, commands, cold)}
    sections["learners"] = fitting
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for section in sys.argv[1:] or sections:
            sections[section]()
