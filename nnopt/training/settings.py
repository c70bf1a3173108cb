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
from nnopt.training.trials import TrainingContext
from nnopt.tuning.model import Model
from nnopt.tuning.tuner import Tunable, inputs_of

_ENSEMBLE_SIZE = 3  # the proposer is the mean of this many nets, merged into one
_HIDDEN_UNITS = 24  # in each of them
_DESCENT_STEPS = 6000  # batches that a new net is trained on
_MAX_EPOCHS = 500  # so that a net does not learn a few runs by heart
_BATCH_SIZE = 100  # runs
_WEIGHT_DECAY = 0.15  # strong, because single runs are noisy
_LEARNING_RATE = 0.01  # for a new net
_FINE_TUNING_RATE = 0.002  # for a net that is trained further
_FINE_TUNING_SHARE = 0.1  # of a new net's epochs and weight decay
_SMALL_EXCESS = 0.03  # over the best run, as a share of it: beyond this, regret grows as a log


@dataclass(frozen=True)
class Runs:
    """The training data of a tuner. Each array has a row for each solve."""

    inputs: Floats  # the instance's features and the settings, from `inputs_of`
    instance: NDArray[np.int64]  # the number of the problem
    objective: Floats  # lower is better; inf if the final answer was infeasible


def try_settings(
    tunable: Tunable,
    solver: Callable[..., Any],
    problems: Sequence[Any],
    count: int,
    context: TrainingContext,
) -> Runs:
    """Solve each problem with `solver(**values)` for `count` random values of the knobs."""
    generator = np.random.default_rng(context.seed)
    inputs, trials = [], []
    for problem in problems:
        points = tunable.draw(count, generator)
        inputs.append(inputs_of(tunable.features(problem), points))
        for point in points:
            settings = solver(**tunable.values_at(point))
            trials.append(Trial(problem, settings, int(generator.integers(2**31)), None))
    rows = context.run(trials)
    return Runs(
        np.concatenate(inputs),
        np.repeat(np.arange(len(problems)), count),
        np.array([row["objective"] if row["feasible"] else np.inf for row in rows]),
    )


def fit_tuner(tunable: Tunable, runs: Runs, seed: int, base: Model | None = None) -> dict[str, MLP]:
    """Return the proposer, by its name. It starts from that of `base`, if one is given."""
    generator = np.random.default_rng(seed)
    regrets = _regrets(runs)
    epochs = min(math.ceil(_DESCENT_STEPS * _BATCH_SIZE / len(regrets)), _MAX_EPOCHS)

    def fitted(net: MLP, rate: float, share: float) -> MLP:
        for phase_rate in (rate, rate / 5):
            train(
                net,
                runs.inputs,
                regrets,
                optimizer=Adam(phase_rate),
                epochs=max(round(share * epochs / 2), 1),
                batch_size=_BATCH_SIZE,
                alpha=_WEIGHT_DECAY * share,
                seed=generator,
            )
        return net

    if base is None:
        sizes = runs.inputs.shape[1], _HIDDEN_UNITS, 1
        nets = [MLP.random(sizes, "tanh", seed=generator) for _ in range(_ENSEMBLE_SIZE)]
        proposer = _mean_of([fitted(net, _LEARNING_RATE, 1) for net in nets])
    else:
        start = copy.deepcopy(base[tunable.proposer])
        proposer = fitted(start, _FINE_TUNING_RATE, _FINE_TUNING_SHARE)
    return {tunable.proposer: proposer}


def _regrets(runs: Runs) -> Floats:
    """How much worse each run is than the mean run on its instance.

    The excess over the best run is capped and put on a log scale, so that a few very bad runs do
    not dominate the fit.
    """
    regrets = np.zeros(len(runs.objective))
    for instance in np.unique(runs.instance):
        own = runs.instance == instance
        if np.isfinite(best := runs.objective[own].min()):
            excess = (runs.objective[own] - best) / (abs(best) or 1)
            losses = np.log1p(np.minimum(excess, 1) / _SMALL_EXCESS)
            regrets[own] = losses - losses.mean()
    return regrets


def _mean_of(nets: Sequence[MLP]) -> MLP:
    """Merge nets of one hidden layer into a single net that computes their mean."""
    first, last = ([net.weights[layer] for net in nets] for layer in (0, 1))
    biases = np.concatenate([net.biases[0] for net in nets])
    mean_bias = np.mean([net.biases[1] for net in nets], axis=0)
    return MLP([np.hstack(first), np.vstack(last) / len(nets)], [biases, mean_bias], "tanh")
