"""Cliques and colourings of the DIMACS graphs and of generated ones, with and without a network.

Usage: python reports/graphs.py [SECONDS], with NNOPT_DATA set. It prints the tables of graphs.md.
"""

import sys
import time
from functools import partial

import networkx as nx
from clique_control import largest_clique

import nnopt
from nnopt import Coloring
from nnopt.formats.catalogue import entries
from nnopt.graphs.greedy import first_fit
from nnopt.graphs.search import search_colouring
from nnopt.runtime.run import Run

TUNED_ON = {  # The files that were used to choose the nets' constants.
    *("C125.9", "brock200_2", "gen200_p0.9_44", "p_hat300-3"),
    *("queen8_8", "miles250", "DSJC125.5", "le450_15a"),
}
GENERATED = {
    "random, 800, 0.2": partial(nx.gnp_random_graph, 800, 0.2),
    "random, 500, 0.5": partial(nx.gnp_random_graph, 500, 0.5),
    "geometric, 800, 0.3": partial(nx.random_geometric_graph, 800, 0.3),
    "planted, 12 sets of 50, 0.25": partial(nx.planted_partition_graph, 12, 50, 0, 0.25),
    "scale-free, 1,500, 10": partial(nx.barabasi_albert_graph, 1500, 10),
    "small world, 1,500, 12": partial(nx.watts_strogatz_graph, 1500, 12, 0.2),
    "sparse, 3,000, degree 14": partial(nx.gnm_random_graph, 3000, 21_000),
}


def without_network(problem, seconds):
    """Return the colouring of `auto`'s classical stages when they have all the time, and the
    second at which they first had it."""
    run, graph, first_seen = Run(seconds, seed=0, threads=1), problem.adjacency, {}
    run.listener = lambda report: first_seen.setdefault(report.value, run.elapsed)
    greedy = first_fit(graph)
    solution, _ = search_colouring(graph, run, run.budget.share(), greedy, min(greedy.max() + 1, 3))
    return solution, first_seen[problem.objective(solution)]


def cell(result, stage=None):
    """Return the objective of a result or of one of its stages, and when it was first reached."""
    trace = [(value, seconds) for name, seconds, value in result.trace if stage in (None, name)]
    if not trace:
        return "none"
    best = trace[-1][0] if stage else result.objective
    return f"{best:g} ({next(seconds for value, seconds in trace if value == best):.3f})"


def control_cell(problem, solution, found_at):
    checked = nnopt.evaluate(problem, solution)
    assert checked.feasible
    return f"{checked.objective:g} ({found_at:.3f})"


def measure(problem, seconds):
    """Return a table's cells for one problem. No solver is told the best known value."""
    solve = partial(nnopt.solve, problem, time_limit=seconds, seed=0, threads=1)
    hopfield = solve("hopfield")
    assert hopfield.feasible
    row = {"the net's stage": cell(hopfield, "hopfield")}
    if isinstance(problem, Coloring):
        auto = solve("auto")
        assert auto.feasible
        row["`auto`"] = cell(auto)
        row["no network"] = control_cell(problem, *without_network(problem, seconds))
        graph, began = nx.from_scipy_sparse_array(problem.adjacency), time.perf_counter()
        colours = max(nx.greedy_color(graph, "DSATUR").values()) + 1
        row["DSATUR"] = f"{colours} ({time.perf_counter() - began:.3f})"
        row["`greedy`"] = hopfield.stages[0].objective
    else:
        row["no network"] = control_cell(problem, *largest_clique(problem.adjacency, seconds))
    for method in ("hopfield-tank", "hopfield-discrete"):
        row[f"`{method}`"] = solve(method, time_limit=seconds / 5).objective
    return row


def dimacs_row(seconds, entry):
    tuned = "yes" if entry.name in TUNED_ON else "no"
    known = {"graph": entry.name, "tuned on": tuned, "best known": f"{entry.best:g}"}
    return known | measure(nnopt.instance(entry.name), seconds)


def generated_row(seconds, name):
    return {"graph": name} | measure(Coloring(GENERATED[name](seed=7)), seconds)


def print_table(title, rows):
    print(f"## {title}\n")
    for cells in (rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("|", " | ".join(map(str, cells)), "|")
    print()


def main(seconds=1.0):
    held_out_first = sorted(entries(), key=lambda entry: entry.name in TUNED_ON)
    for title, kind in (("Largest clique", "CLIQUE"), ("Fewest colours", "COLORING")):
        chosen = [entry for entry in held_out_first if entry.kind == kind]
        print_table(title, [dimacs_row(seconds, entry) for entry in chosen])
    print_table("Colouring generated graphs", [generated_row(seconds, name) for name in GENERATED])


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
