"""The instances of the binary benchmarks, as plain arrays that any solver can take."""

import os
from pathlib import Path

import numpy as np
from scipy import sparse

GSET = [f"G{n}" for n in (1, 6, 11, 14, 18, 22, 27, 32, 35, 39, 43, 48, 51, 55, 60, 63, 67, 70)]
GSET += ["G72", "G77", "G81"]
BEASLEY = [f"bqp{size}_{number}" for size in (250, 500, 1000) for number in (1, 2, 3)]


def data_file(name):
    return next(Path(os.environ["NNOPT_DATA"]).rglob(name))


def graph(size, tails, heads, weights):
    upper = sparse.coo_array((weights, (tails, heads)), shape=(size, size))
    return (upper + upper.T).tocsr()


def gset(name, floats=False):
    """A Gset graph, optionally with each weight multiplied by a uniform number in (0, 1)."""
    path = data_file(f"{name}.txt")
    tails, heads, weights = np.loadtxt(path, skiprows=1, dtype=int).T
    if floats:
        weights = weights * np.random.default_rng(0).random(len(weights))
    return graph(int(path.read_text().split()[0]), tails - 1, heads - 1, weights)


def dense_graph(size=2000, seed=0):
    upper = np.triu(np.random.default_rng(seed).choice([-1, 1], (size, size)), 1)
    return upper + upper.T


def random_graph(size=1_000_000, edges=5_000_000, seed=0):
    rng = np.random.default_rng(seed)
    tails = rng.integers(size, size=edges, dtype=np.int32)
    heads = (tails + rng.integers(1, size, size=edges, dtype=np.int32)) % size
    return graph(size, tails, heads, np.ones(edges, dtype=np.int8))


def penalty_qubo(costs, rows, totals, penalty):
    """Q and offset for x'(costs)x + penalty |rows x - totals|^2, and the test of feasibility."""
    q = costs + penalty * (rows.T @ rows - 2 * np.diag(totals @ rows))
    return q, int(penalty * totals @ totals), lambda x: bool((rows @ x == totals).all())


def knapsack(items, seed=0):
    """Values and weights from 1 to 100, room for half, and a binary slack."""
    values, weights = np.random.default_rng(seed).integers(1, 101, (2, items))
    capacity = int(weights.sum() // 2)
    slack = 2 ** np.arange(capacity.bit_length())
    slack[-1] -= slack.sum() - capacity
    costs = np.diag(np.concatenate([-values, 0 * slack]))
    rows = np.concatenate([weights, slack])[None]
    return penalty_qubo(costs, rows, np.array([capacity]), values.max() + 1)


def one_each(size):
    identity, ones = np.eye(size, dtype=int), np.ones((1, size), dtype=int)
    return np.vstack([np.kron(identity, ones), np.kron(ones, identity)]), np.ones(2 * size, int)


def assignment(size, seed=0):
    costs = np.random.default_rng(seed).integers(1, 101, size * size)
    return penalty_qubo(np.diag(costs), *one_each(size), costs.max() + 1)


def quadratic_assignment(size, seed=0):
    flow, distance = np.triu(np.random.default_rng(seed).integers(0, 10, (2, size, size)), 1)
    costs = np.kron(flow + flow.T, distance + distance.T)
    return penalty_qubo(costs, *one_each(size), 2 * costs.sum(axis=1).max() // size)


PENALTY = {
    f"{make.__name__.replace('_', ' ')} {size}": (make, size)
    for make, sizes in [
        (knapsack, (20, 50, 200)),
        (assignment, (10, 20, 40)),
        (quadratic_assignment, (12,)),
    ]
    for size in sizes
}
