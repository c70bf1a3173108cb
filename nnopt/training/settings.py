"""Training the weight tuner: solve with random settings, then learn from how each run ended."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.bench.trial import Trial
from nnopt.learners.checks import Floats
from nnopt.learners.descent import train
from nnopt.learners.mlp import MLP
from nnopt.learners.optimizers import Adam
from nnopt.learners.perceptron import train_perceptron
from nnopt.training.trials import Lesson
from nnopt.tuning.model import Model
from nnopt.tuning.tuner import Tunable, inputs_of

_HIDDEN, _MEMBERS = 24, 3  # the proposer is the mean of a few small nets, merged into one
_DESCENT_STEPS, _MOST_EPOCHS = 6000, 500
_BATCH = 100
_DECAY = 0.15  # of the weights: single runs are noisy
_SLACK = 0.03  # an excess over an instance's best run that counts as small
_FEWEST_OF_A_CLASS = 10  # for a veto to be learnt


@dataclass(frozen=True)
class Runs:
    """A row for each solve."""

    inputs: Floats
    instance: NDArray[np.int64]
    objective: Floats  # to be minimised
    feasible: NDArray[np.bool_]  # the network's own state was, before any repair


def try_settings(
    tunable: Tunable,
    solver: Callable[..., Any],
    stage: str,
    problems: Sequence[Any],
    count: int,
    lesson: Lesson,
) -> Runs:
    """Solve each problem with `solver(**values)` for `count` random values of the knobs.

    `stage` names the network's own stage among those of the method.
    """
    generator = np.random.default_rng(lesson.seed)
    inputs, trials = [], []
    for problem in problems:
        points = tunable.draw(count, generator)
        inputs.append(inputs_of(tunable.features(problem), points))
        for point in points:
            settings = solver(**tunable.values_at(point))
            trials.append(Trial(problem, settings, int(generator.integers(2**31)), None))
    rows = lesson.run(trials)
    return Runs(
        np.concatenate(inputs),
        np.repeat(np.arange(len(problems)), count),
        np.array([row["objective"] if row["feasible"] else np.inf for row in rows]),
        np.array([f"{stage}_objective" in row for row in rows]),
    )


def fit_tuner(tunable: Tunable, runs: Runs, seed: int, base: Model | None = None) -> dict[str, MLP]:
    """The proposer, and the veto if runs of both kinds were seen. A `base` is trained further."""
    generator = np.random.default_rng(seed)
    regrets = _regrets(runs)
    epochs = min(math.ceil(_DESCENT_STEPS * _BATCH / len(regrets)), _MOST_EPOCHS)

    def fitted(net: MLP, rate: float, share: float) -> MLP:
        for slowing in 1, 5:
            train(
                *(net, runs.inputs, regrets),
                optimizer=Adam(rate / slowing),
                epochs=max(round(share * epochs / 2), 1),
                batch_size=_BATCH,
                alpha=_DECAY * share,
                seed=generator,
            )
        return net

    if base is None:
        sizes = runs.inputs.shape[1], _HIDDEN, 1
        nets = [MLP.random(sizes, "tanh", seed=generator) for _ in range(_MEMBERS)]
        proposer = _mean_of([fitted(net, 0.01, 1) for net in nets])
    else:
        proposer = fitted(copy.deepcopy(base[tunable.proposer]), 0.002, 0.1)
    parts = {tunable.proposer: proposer}
    if np.bincount(runs.feasible, minlength=2).min() >= _FEWEST_OF_A_CLASS:
        fit = train_perceptron(runs.inputs, runs.feasible, epochs=20, seed=generator)
        parts[tunable.veto] = MLP([fit.weights], [fit.biases])
    return parts


def _regrets(runs: Runs) -> Floats:
    """How much worse each run is than the others on its instance. Disasters count as merely bad."""
    regrets = np.zeros(len(runs.objective))
    for instance in np.unique(runs.instance):
        own = runs.instance == instance
        if np.isfinite(best := runs.objective[own].min()):
            excess = (runs.objective[own] - best) / (abs(best) or 1)
            losses = np.log1p(np.minimum(excess, 1) / _SLACK)
            regrets[own] = losses - losses.mean()
    return regrets


def _mean_of(nets: Sequence[MLP]) -> MLP:
    """One net with the hidden units of all."""
    first, last = ([net.weights[layer] for net in nets] for layer in (0, 1))
    biases = np.concatenate([net.biases[0] for net in nets])
    mean_bias = np.mean([net.biases[1] for net in nets], axis=0)
    return MLP([np.hstack(first), np.vstack(last) / len(nets)], [biases, mean_bias], "tanh")
