"""Trains the edge scorer to tell the edges of the best tours that we can find from the rest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.circuit import Circuit
from nnopt.geometry.survey import survey
from nnopt.geometry.trees import FORCED
from nnopt.learners.descent import train
from nnopt.learners.mlp import MLP
from nnopt.learners.optimizers import Adam
from nnopt.learners.perceptron import train_perceptron
from nnopt.pipeline.solve import solve
from nnopt.pipeline.tours import AutoTour
from nnopt.problems.tsp import TSP
from nnopt.runtime.run import Run
from nnopt.training.trials import Tick
from nnopt.tuning.edge_features import FEATURES, edge_features
from nnopt.tuning.model import Model
from nnopt.tuning.quick_features import quick_features

Examples = tuple[NDArray[np.float32], NDArray[np.bool_]]  # features, and whether in the tour

_HIDDEN = 24
_STEPS = (0, 8, 40, 300, 300)  # of the ascent, as time limits allow them
_MOST_EXAMPLES = 2_000_000
_SOLVING_SHARE = 0.85
# Wide lists by alpha, so that the tours do not just repeat what a scorer already believes.
_TEACHER = AutoTour(ranking="alpha", candidates=9)


def train_edge_scorer(
    problems: Sequence[TSP], seed: int, effort: float, tick: Tick, base: Model | None
) -> dict[str, MLP]:
    """Fit the MLP and the perceptron on as many problems as about 20 s times `effort` can solve."""
    generator = np.random.default_rng(seed)
    cities = np.cumsum([problem.size for problem in problems])
    problems = problems[: 1 + int(np.searchsorted(cities, 20_000 * effort))]
    examples, quick_examples = [], []
    for done, problem in enumerate(problems, 1):
        solution = solve(problem, _TEACHER, seed=seed, threads=1).solution
        examples += [_examples(problem, solution, steps) for steps in _STEPS]
        quick_examples += _quick_examples(problem, solution)
        tick(_SOLVING_SHARE * done / len(problems))
    rows, in_tour = _shuffled(examples, generator)

    start = base["edge-mlp"] if base else MLP.random((FEATURES, _HIDDEN, 1), seed=generator)
    weights, biases = (
        [layer.astype(np.float32) for layer in some] for some in (start.weights, start.biases)
    )
    net = MLP(weights, biases, activation=start.activations[0], output="logistic")
    for rate in (3e-4,) if base else (1e-2, 3e-3, 3e-4):
        train(
            net,
            rows,
            in_tour[:, None],
            loss="cross_entropy",
            optimizer=Adam(rate),
            epochs=6,
            batch_size=512,
            seed=generator,
        )
    # Without the logistic output, which would round the order among unlikely edges away.
    parts = {"edge-mlp": MLP(net.weights, net.biases, activation=net.activations[0])}
    parts["edge-perceptron"] = _perceptron(rows, in_tour, generator)
    if quick_examples:
        parts["edge-quick"] = _perceptron(*_shuffled(quick_examples, generator), generator)
    tick(1.0)
    return parts


def _shuffled(examples: list[Examples], generator: np.random.Generator) -> Examples:
    rows, in_tour = (np.concatenate(column) for column in zip(*examples, strict=True))
    kept = generator.permutation(len(rows))[:_MOST_EXAMPLES]
    return rows[kept], in_tour[kept]


def _perceptron(
    rows: NDArray[np.float32], in_tour: NDArray[np.bool_], generator: np.random.Generator
) -> MLP:
    fit = train_perceptron(rows, in_tour, epochs=3, seed=generator)
    return MLP([fit.weights], [fit.biases])


def _in_tour(
    circuit: Circuit,
    solution: NDArray[np.int64],
    tails: NDArray[np.integer],
    heads: NDArray[np.integer],
) -> NDArray[np.bool_]:
    place = np.argsort(circuit.nodes_of(solution))
    return np.isin(np.abs(place[tails] - place[heads]), (1, len(place) - 1))


def _quick_examples(problem: TSP, solution: NDArray[np.int64]) -> list[Examples]:
    circuit = Circuit(problem)
    if circuit.sites is None or len(circuit.sites) < 4:
        return []
    nearest = circuit.sites.neighbours(Run(threads=1))
    assert nearest is not None
    in_tour = _in_tour(circuit, solution, np.arange(len(nearest))[:, None], nearest)
    return [
        (rows, in_tour[some].ravel()) for some, _, rows in quick_features(circuit.metric, nearest)
    ]


def _examples(problem: TSP, solution: NDArray[np.int64], steps: int) -> Examples:
    circuit = Circuit(problem)
    if circuit.metric.size < 4:
        return np.empty((0, FEATURES), np.float32), np.empty(0, bool)
    found = survey(
        circuit.metric, circuit.fixed, circuit.sites, circuit.plain_tour(), steps, Run(threads=1)
    )
    assert found is not None
    tails, heads, lengths = found.edges
    in_tour = _in_tour(circuit, solution, tails, heads)
    return np.concatenate(list(edge_features(found)))[lengths != FORCED], in_tour[lengths != FORCED]
