"""How many edges of the published optimal tours are missing from five candidates a city."""

import os
from pathlib import Path

import numpy as np

import nnopt
from nnopt.bench.document import Table, markdown_table

RANKINGS = ["distance", "alpha", "mlp"]


def missed_percent(lists, tour):
    found = [(lists[tour] == np.roll(tour, side)[:, None]).any(axis=1) for side in (1, -1)]
    return 100 * (1 - np.mean(found))


if __name__ == "__main__":
    missed = {}
    for path in sorted(Path(os.environ["NNOPT_DATA"]).rglob("*.opt.tour")):
        problem = nnopt.instance(name := path.name.removesuffix(".opt.tour"))
        if problem.size >= 400:
            order = np.random.default_rng(0).permutation(problem.size)
            tour = np.argsort(order)[nnopt.read_solution(problem, path)]
            lists = (nnopt.candidates(problem.reordered(order), ranking=by) for by in RANKINGS)
            missed[name] = [missed_percent(some, tour) for some in lists]
    missed["mean"] = np.mean(list(missed.values()), axis=0)
    rows = [[name, *(f"{value:.2f}" for value in row)] for name, row in missed.items()]
    print(markdown_table(Table(["instance", *RANKINGS], rows, words=1)))
