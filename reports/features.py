"""Time every feature on a small and a large generated input, and fill in features.md.

python reports/features.py [files] [million] [methods] [proofs] [functions] [learners] [pictures]
                           [commands] [cold]

Run `nnopt compile` first. Each section is saved as it ends, so the sections can be run apart.
"""

import compileall
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
from feature_inputs import FILES, OPTIONS, PROBLEMS, graph, model, random, sample_file, tour

import nnopt
from nnopt import bench, learners, plotting

METHODS = "auto", "ring", "hopfield", "hopfield-tank", "hopfield-discrete", "hopfield-bifurcation"
REPORT = Path(__file__).resolve().with_suffix(".md")
BUSY = "\nOther programs shared the processor, so runs under a time limit got less of it."
shown = []  # the lines of the section in progress


def seconds(work):
    """Processor time, of this process and of those that it waits for."""

    def now():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started = now()
    work()
    return now() - started


def show(line):
    shown.append(line)
    print(line, flush=True)


def table(*header):
    show(f"\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")


def row(*cells):
    show(f"| {' | '.join(f'{c:.3f}' if isinstance(c, float) else c for c in cells)} |")


def measure(name, make, small, large):
    """`make(size)` gives the work. The first call pays for imports and for loading kernels."""
    work = make(small)
    row(name, f"{small:,}", seconds(work), seconds(work), f"{large:,}", seconds(make(large)))


def feature_table(kind):
    table(kind, "small", "first call", "again", "large", "seconds")


def read(name, size):
    return nnopt.read(sample_file(name, size), **OPTIONS.get(name, {}))


def files():
    def reading(name, size):
        sample_file(name, size)
        return partial(read, name, size)

    feature_table("file")
    for name, (_, _, large) in FILES.items():
        measure(f"read {name}", partial(reading, name), 50, large)
    for name in "TSPLIB points", "LP", "MPS":
        suffix, _, large = FILES[name]
        measure(
            f"write {name}",
            lambda n, f=name, s=suffix: partial(nnopt.write, read(f, n), f"copy{s}"),
            50,
            large,
        )
    solution_files("route", "CSV stops", 50_000, np.arange, ".tour .csv .json", ".geojson .gpx")
    solution_files("route", "CSV stops", 10_000, np.arange, ".xlsx", ".html")
    solution_files(
        "plan", "fleet sheet", 5000, in_fives, ".sol .csv .json .xlsx", ".geojson .gpx .html"
    )
    solution_files("model's answer", "LP", 100_000, partial(np.ones, dtype=int), ".csv .json")


def in_fives(size):
    return [part.tolist() for part in np.array_split(np.arange(1, size), size // 5)]


def solution_files(noun, name, large, answer, both_ways, only_written=""):
    problems = {size: read(name, size) for size in (50, large)}
    for suffix in f"{both_ways} {only_written}".split():

        def saving(size, suffix=suffix):
            return partial(nnopt.write_solution, problems[size], answer(size), f"out{size}{suffix}")

        def loading(size, suffix=suffix):
            return partial(nnopt.read_solution, problems[size], f"out{size}{suffix}")

        measure(f"write a {noun}, {suffix}", saving, 50, large)
        if suffix in both_ways.split():
            measure(f"read a {noun}, {suffix}", loading, 50, large)


def million():
    table("a million stops", "seconds")
    for name in "TSPLIB points", "CSV stops":
        row(f"read {name}", seconds(partial(nnopt.read, sample_file(name, 1_000_000))))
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


def proofs():
    table("`prove=True`, limit 3 s", "size", "first call", "again", "proven")
    sizes = {"tour": 100, "one-way matrix": 100, "max-cut": 30, "clique": 300, "colouring": 40}
    for name, size in (sizes | {"QAP": 9, "model": 300, "fleet": 12}).items():
        problem, results = PROBLEMS[name][0](size), []

        def proving(problem=problem, results=results):
            results.append(nnopt.solve(problem, prove=True, time_limit=3, seed=0, threads=1))

        try:
            times = seconds(proving), seconds(proving)
        except nnopt.InputError:  # The problem has no proof.
            continue
        row(name, str(size), *times, "yes" if results[-1].optimal else "no")


def functions():
    import dimod

    from nnopt.interop.dimod_sampler import SimulatedAnnealingSampler

    def on_roads(size):
        roads = nx.grid_2d_graph(size // 10, 10)
        return partial(nnopt.TSP.from_graph, roads, nodes=list(roads)[:: size // 50])

    def sampling(size):
        bqm = dimod.BQM({}, dict(graph(size).todok()), 0, "SPIN")
        return partial(SimulatedAnnealingSampler().sample, bqm, num_reads=10, seed=0, threads=1)

    def batch(size):
        return partial(nnopt.solve_many, random.random((size, 20, 2)), seed=0, threads=1)

    def sweep(size):
        return partial(bench.run_benchmark, random.random((size, 20, 2)), ["auto"], [0])

    def stating(size):
        groups = np.arange(size).reshape(-1, 10)
        return lambda: nnopt.ConstraintModel(size, minimize=np.arange(size)).exactly(1, of=groups)

    feature_table("function")
    for function in nnopt.candidates, nnopt.lower_bound:
        measure(function.__name__, lambda n, f=function: partial(f, tour(n)), 50, 10_000)
    measure("evaluate", lambda n: partial(nnopt.evaluate, tour(n), np.arange(n)), 50, 1_000_000)
    measure("solve_many, by tours of 20", batch, 10, 1000)
    measure("run_benchmark, by tours of 20", sweep, 10, 200)
    measure("TSP.from_graph, 50 stops, by nodes", on_roads, 100, 50_000)
    measure("state a model's rows", stating, 50, 1_000_000)
    measure("encode a model", lambda n: partial(nnopt.encode, model(n)), 50, 100_000)
    measure("dimod sampler, 10 reads", sampling, 50, 5000)
    table("function", "seconds")
    tuning = partial(
        nnopt.tune, [tour(100) for _ in range(8)], effort=0.05, workers=1, progress=False
    )
    row("tune, 8 tours of 100, effort 0.05", seconds(tuning))


def fitting():
    feature_table("learner, 12 features")
    for learner in [
        learners.Perceptron(random_state=0),
        learners.MLPClassifier(max_iter=5, random_state=0),
        learners.MLPRegressor(max_iter=5, random_state=0),
        learners.SelfOrganizingMap(random_state=0),
        learners.SelfOrganizingMap(algorithm="batch", random_state=0),
        learners.SOMClassifier(random_state=0),
    ]:

        def work(size, learner=learner):
            inputs = random.normal(size=(size, 12))
            labels = (inputs[:, 0] * inputs[:, 1] > 0).astype(int)
            return lambda: learner.fit(inputs, labels).predict(inputs)

        measure(
            repr(learner).replace(", random_state=0", "").replace("random_state=0", ""),
            work,
            150,
            100_000,
        )

    def stepping(kind, size):
        inputs = random.normal(size=(size, 12))
        return lambda: kind().partial_fit(inputs, inputs[:, 0] > 0)

    for kind in learners.Perceptron, learners.SelfOrganizingMap:
        measure(f"{kind.__name__}.partial_fit", partial(stepping, kind), 150, 20_000)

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

    def routes(size):
        problem = read("VRPLIB", size)
        return lambda: plotting.plot_tour(problem, in_fives(size)).figure.savefig("plan.png")

    def reporting(size):
        batch = random.random((size // 2, 20, 2))
        rows = bench.run_benchmark(batch, [lambda *_: range(20)], range(2))
        return partial(bench.write_report, rows, "report")

    feature_table("picture or report")
    for suffix in ".png", ".svg", ".gif":
        measure(f"a run as {suffix}", partial(drawing, suffix), 50, 30_000)
    for plot in plotting.plot_decision_boundary, plotting.plot_map, plotting.plot_u_matrix:
        measure(plot.__name__, partial(learnt, plot), 200, 50_000)
    measure("plot_tour of a fleet", routes, 50, 10_000)
    measure("write_report, by runs", reporting, 20, 10_000)


def command(*words, **environment):
    def run():
        line = [sys.executable, "-m", "nnopt", *map(str, words)]
        done = subprocess.run(line, capture_output=True, text=True, env=os.environ | environment)
        if done.returncode not in (0, 1):  # With 1, there was no feasible answer in time.
            raise RuntimeError(done.stderr)

    return seconds(run)


def solving(name, size, *words, **environment):
    flags = [f"--{option}={value}" for option, value in OPTIONS.get(name, {}).items()]
    return command("solve", sample_file(name, size), "--threads=1", *flags, *words, **environment)


def commands():
    table("command", "size 50", "large", "with a limit of 1 s")
    for name, (_, _, large) in FILES.items():
        limited = solving(name, large, "--time-limit=1")
        row(f"solve, {name}", solving(name, 50), f"{large:,}", limited)
    table("command", "seconds")
    for line in [
        "--help",
        "instances",
        "solve uniform50 --threads 1 --prove",
        "solve uniform50 --threads 1 --bound --output mine.tour",
        "evaluate uniform50 mine.tour",
        "solve --threads 1 --plot run.png",
    ]:
        row(line, command(*line.split()))


def cold():
    table("solve, size 50, nothing compiled yet", "seconds")
    for name in "TSPLIB points", "Gset", "DIMACS", "QAPLIB", "LP", "VRPLIB":
        row(name, solving(name, 50, NUMBA_CACHE_DIR=f"cache{FILES[name][0]}"))
    proving = solving("TSPLIB points", 50, "--prove", NUMBA_CACHE_DIR="cache.tsp")
    row("TSPLIB points with --prove, after the first row", proving)


def fill_in(section):
    """Put the lines that were shown between the section's two marks in the report."""
    marks = f"<!-- {section} -->", f"<!-- end of {section} -->"
    filled = "\n".join([marks[0], *shown, "", marks[1]])
    text = re.sub(".*".join(marks), lambda _: filled, REPORT.read_text("utf-8"), flags=re.DOTALL)
    REPORT.write_text(text, "utf-8")
    shown.clear()


if __name__ == "__main__":
    every = files, million, methods, proofs, functions, fitting, pictures, commands, cold
    sections = {"learners" if work is fitting else work.__name__: work for work in every}
    warnings.simplefilter("ignore")
    compileall.compile_dir(Path(nnopt.__file__).parent, quiet=1)  # as an installation does
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for section in sys.argv[1:] or sections:
            started, used = time.perf_counter(), seconds(sections[section])
            print(f"\n{section}: {used:.0f} s in all")
            if used < 0.8 * (time.perf_counter() - started):
                show(BUSY)
            fill_in(section)
