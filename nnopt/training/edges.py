"""Training the edge scorers to tell the edges of near-optimal tours from the other candidates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.trees import FORCED
from nnopt.learners.descent import train
from nnopt.learners.mlp import MLP
from nnopt.learners.optimizers import Adam
from nnopt.learners.perceptron import train_perceptron
from nnopt.pipeline.solve import solve
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.run import Run
from nnopt.tours.candidates.edge_features import FEATURES, edge_features
from nnopt.tours.candidates.quick_features import quick_features
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.geometry.survey import survey
from nnopt.tours.methods import AutoTour
from nnopt.training.trials import ProgressCallback
from nnopt.tuning.model import Model

# A row of features for each edge, and whether the edge is in the tour.
Examples = tuple[NDArray[np.float32], NDArray[np.bool_]]

_HIDDEN_UNITS = 24  # few, since the net scores every candidate edge of every solve
# Each instance gives examples after each of these numbers of ascent steps, since a time limit may
# cut the ascent short. The full ascent counts twice.
_ASCENT_STEPS = (0, 8, 40, 300, 300)
_CITIES_SOLVED = 20_000  # in all instances together, at an effort of 1: about 20 seconds
_MAX_EXAMPLES = 2_000_000  # edges, which bounds the time of an epoch
_SOLVING_SHARE = 0.85  # of the progress bar; the rest is fitting
_LEARNING_RATES = (1e-2, 3e-3, 3e-4)  # in turn; a net that is trained further gets only the last
_EPOCHS_PER_RATE = 6
_BATCH_SIZE = 512  # edges
# The tours come from long candidate lists ranked by alpha, so that they do not just repeat what a
# scorer already predicts.
_TEACHER = AutoTour(ranking="alpha", candidates=9)


def train_edge_scorer(
    problems: Sequence[TSP],
    seed: int,
    effort: float,
    on_progress: ProgressCallback,
    base: Model | None,
) -> dict[str, MLP]:
    """Solve as many of the problems as `effort` allows, and fit the scorers to their tours.

    Returns the networks by name: "edge-mlp" and, if some problem has coordinates, the perceptron
    "edge-quick". The MLP starts from that of `base`, if one is given.
    """
    generator = np.random.default_rng(seed)
    cities = np.cumsum([problem.size for problem in problems])
    problems = problems[: 1 + int(np.searchsorted(cities, _CITIES_SOLVED * effort))]
    examples, quick_examples = [], []
    for done, problem in enumerate(problems, 1):
        solution = solve(problem, _TEACHER, seed=seed, threads=1).solution
        examples += [_examples(problem, solution, steps) for steps in _ASCENT_STEPS]
        quick_examples += _quick_examples(problem, solution)
        on_progress(_SOLVING_SHARE * done / len(problems))
    rows, in_tour = _shuffled(examples, generator)

    parts = {"edge-mlp": _fit_scorer(rows, in_tour, base["edge-mlp"] if base else None, generator)}
    if quick_examples:
        fit = train_perceptron(*_shuffled(quick_examples, generator), epochs=3, seed=generator)
        parts["edge-quick"] = MLP([fit.weights], [fit.biases])
    on_progress(1.0)
    return parts


def _fit_scorer(
    rows: NDArray[np.float32],
    taken: NDArray[np.bool_],
    base: MLP | None,
    generator: np.random.Generator,
) -> MLP:
    """Return an MLP that gives the log odds that an edge is taken, trained further from `base`."""
    start = base or MLP.random((rows.shape[1], _HIDDEN_UNITS, 1), seed=generator)
    weights, biases = (
        [layer.astype(np.float32) for layer in some] for some in (start.weights, start.biases)
    )
    net = MLP(weights, biases, activation=start.activations[0], output="logistic")
    for rate in _LEARNING_RATES[-1:] if base else _LEARNING_RATES:
        train(
            net,
            rows,
            taken[:, None],
            loss="cross_entropy",
            optimizer=Adam(rate),
            epochs=_EPOCHS_PER_RATE,
            batch_size=_BATCH_SIZE,
            seed=generator,
        )
    # Drop the logistic output: it saturates, and unlikely edges would all score the same.
    return MLP(net.weights, net.biases, activation=net.activations[0])


def _shuffled(examples: list[Examples], generator: np.random.Generator) -> Examples:
    """Join the examples, and return at most `_MAX_EXAMPLES` of them in random order."""
    rows, in_tour = (np.concatenate(column) for column in zip(*examples, strict=True))
    kept = generator.permutation(len(rows))[:_MAX_EXAMPLES]
    return rows[kept], in_tour[kept]


def _in_tour(
    circuit: Circuit,
    solution: NDArray[np.int64],
    tails: NDArray[np.integer],
    heads: NDArray[np.integer],
) -> NDArray[np.bool_]:
    """For each pair of the circuit's nodes, whether they are neighbours in the solution."""
    position = np.argsort(circuit.nodes_of(solution))
    return np.isin(np.abs(position[tails] - position[heads]), (1, len(position) - 1))


def _quick_examples(problem: TSP, solution: NDArray[np.int64]) -> list[Examples]:
    """Examples for the quick scorer, in batches. A problem without coordinates has none."""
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
    """An example for each edge that is not fixed, after `steps` steps of the ascent."""
    circuit = Circuit(problem)
    if circuit.metric.size < 4:
        return np.empty((0, FEATURES), np.float32), np.empty(0, bool)
    run = Run(threads=1)
    found = survey(circuit.metric, circuit.fixed, circuit.sites, circuit.plain_tour(), steps, run)
    assert found is not None
    tails, heads, lengths = found.edges
    in_tour = _in_tour(circuit, solution, tails, heads)
    batches = edge_features(found, run, lambda rows: rows)
    assert batches is not None
    return np.concatenate(batches)[lengths != FORCED], in_tour[lengths != FORCED]
