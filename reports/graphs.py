"""Cliques and colourings of the DIMACS graphs and of generated ones, beside networkx.

Usage: python reports/graphs.py CLIQUE|COLORING|generated, with NNOPT_DATA set.
"""

import sys
import time

import networkx as nx
import pandas as pd

import nnopt
from nnopt import Coloring
from nnopt.formats.catalogue import entries


def measure(problem, time_limit):
    """The solver is not told the best known value, so most runs use all their time."""
    result = nnopt.solve(problem, "hopfield", time_limit=time_limit, seed=0, threads=1)
    assert result.feasible
    found_at = next(seconds for _, seconds, value in result.trace if value == result.objective)
    row = {"hopfield": result.objective, "found at": found_at, "ended at": result.elapsed}
    if isinstance(problem, Coloring):
        graph = nx.from_scipy_sparse_array(problem.adjacency)
        started = time.perf_counter()
        row["DSATUR"] = max(nx.greedy_color(graph, "DSATUR").values()) + 1
        row["its seconds"] = time.perf_counter() - started
        row["greedy stage"] = result.stages[0].objective
    for method in ("hopfield-tank", "hopfield-discrete"):
        row[method] = nnopt.solve(
            problem, method, time_limit=time_limit, seed=0, threads=1
        ).objective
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
