"""Cliques and colourings of the DIMACS graphs and of generated ones, beside networkx.

Usage: python reports/graphs.py CLIQUE|COLORING|generated, with NNOPT_DATA set.
"""

import sys

import networkx as nx
import pandas as pd

import nnopt
from nnopt import Coloring
from nnopt.bench import run_benchmark
from nnopt.formats.catalogue import entries


def measure(problem, time_limit):
    """The solver is not told the best known value, so most runs use all their time."""
    traces = []

    def hopfield(problem, time_limit, seed):
        result = nnopt.solve(problem, "hopfield", time_limit=time_limit, seed=seed, threads=1)
        traces.append(result.trace)
        return result

    def dsatur(problem, *_):
        colours = nx.greedy_color(graph, "DSATUR")
        return [colours[vertex] for vertex in range(problem.size)]

    solvers = [hopfield, "hopfield-tank", "hopfield-discrete"]
    if isinstance(problem, Coloring):
        graph = nx.from_scipy_sparse_array(problem.adjacency)
        solvers.append(dsatur)
    runs = run_benchmark([problem], solvers, time_limits=[time_limit]).set_index("solver")
    assert runs.feasible.all(), runs.error
    row = runs.objective.to_dict()
    row["found at"] = next(seconds for _, seconds, value in traces[0] if value == row["hopfield"])
    if isinstance(problem, Coloring):
        row["its seconds"] = runs.seconds["dsatur"]
        row["greedy stage"] = runs.greedy_objective["hopfield"]
    return row


def dimacs(kind):
    chosen = (entry for entry in entries() if entry.kind == kind)
    return {e.name: {"best known": e.best} | measure(nnopt.instance(e.name), 5) for e in chosen}


def generated():
    graphs = {
        "random, 800, 0.2": nx.gnp_random_graph(800, 0.2, seed=7),
        "geometric, 800, 0.3": nx.random_geometric_graph(800, 0.3, seed=7),
        "scale-free, 1500, 10": nx.barabasi_albert_graph(1500, 10, seed=7),
        "small world, 1500, 12": nx.watts_strogatz_graph(1500, 12, 0.2, seed=7),
    }
    return {name: measure(Coloring(graph), 2) for name, graph in graphs.items()}


if __name__ == "__main__":
    measure(Coloring(nx.mycielski_graph(4)), 0.01)
    rows = generated() if sys.argv[1] == "generated" else dimacs(sys.argv[1])
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())
