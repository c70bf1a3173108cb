"""Choosing a search's settings for a family of instances, by two rounds of a factorial experiment.

Every run varies all the settings at once, and so tells of each. The first round tries all values.
The second sets each default against its strongest rival.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from nnopt.problems.base import Problem
from nnopt.training.trials import TrainingContext
from nnopt.tuning.choices import CHOICES
from nnopt.tuning.model import Model, as_model

_BLOCK = 12  # runs on one instance, which are ranked against each other
_LEAST_EVIDENCE = 1.0  # standard errors by which a value must beat the default

Levels = NDArray[np.int64]  # by block, run and setting: the place of its value in `CHOICES`


def race(
    part: str, method: str, problems: Sequence[Problem], runs: float, context: TrainingContext
) -> Model:
    """Return a model with the best settings for `part` after about `runs` solves by `method`."""
    choices, base = CHOICES[part], as_model(context.base)
    generator, turns = np.random.default_rng(context.seed), itertools.cycle(problems)
    blocks = max(round(runs / _BLOCK / 2), 1)

    def model_at(places: Sequence[int]) -> Model:
        chosen = zip(choices.items(), places, strict=True)
        changed = {name: values[place] for (name, values), place in chosen if place > 0}
        return base.updated(Model(settings={part: changed}))

    def play(
        tried: list[list[int]], context: TrainingContext
    ) -> tuple[Levels, NDArray[np.float64]]:
        """Return the levels of one round, and the cost of each of its runs."""
        levels = np.array([_balanced(tried, generator) for _ in range(blocks)])
        trials = [
            context.trial(problem, model_at(places), seed, method)
            for block, problem in zip(levels, turns, strict=False)
            for places, seed in zip(
                block, generator.integers(2**31, size=_BLOCK).tolist(), strict=True
            )
        ]
        return levels, context.outcomes(trials)[0].reshape(blocks, _BLOCK)

    counts = [len(values) for values in choices.values()]
    first = play([list(range(count)) for count in counts], context.between(0, 0.5))
    rivals = [1 + int(gains.argmax()) for gains in gains_over_defaults(counts, *first)]
    second = play([[0, rival] for rival in rivals], context.between(0.5, 1))
    both = (np.concatenate(rounds) for rounds in zip(first, second, strict=True))
    last = zip(rivals, gains_over_defaults(counts, *both), strict=True)
    return model_at([rival if gains[rival - 1] > _LEAST_EVIDENCE else 0 for rival, gains in last])


def _balanced(tried: list[list[int]], generator: np.random.Generator) -> Levels:
    """Return a block in which each setting takes its values about equally often."""
    columns = (np.resize(generator.permutation(places), _BLOCK) for places in tried)
    return np.column_stack([generator.permutation(column) for column in columns])


def gains_over_defaults(
    counts: list[int], levels: Levels, costs: NDArray[np.float64]
) -> Iterator[NDArray[np.float64]]:
    """Yield for each setting how far its other values beat its default, in standard errors.

    The fit is additive, and to the ranks within blocks, so that no instance or failure dominates.
    """
    from scipy.stats import rankdata

    ranks = (rankdata(costs, axis=1) - (_BLOCK + 1) / 2).ravel()
    flags = np.dstack([levels[..., [k]] == np.arange(1, count) for k, count in enumerate(counts)])
    design = (flags - flags.mean(axis=1, keepdims=True)).reshape(len(ranks), -1)
    inverse = np.linalg.pinv(design.T @ design)
    effects = inverse @ design.T @ ranks
    errors = np.sqrt(np.diag(inverse) * np.var(ranks - design @ effects))
    yield from np.split(-effects / (errors + 1e-9), np.cumsum(np.subtract(counts, 1))[:-1])
