"""The settings of training that a user leaves open, chosen by the size of the table.

An epoch on a small table has few steps, and a net soon learns the table's noise. So Adam takes long
steps there, under a weight decay, and stops early. All three fade as an epoch gains steps.
"""

import math
from typing import NamedTuple

MOST_BATCH_ROWS = 200
_SMALL_BATCHES = 5  # in an epoch; a table with no more gets the settings for small ones in full
_RATE = 0.003
_TOLERANCE = 1e-4
_DECAY_FOR_NOISE = 0.04  # for targets that are all noise
_RARE_BELOW = 0.5  # of the share that each class would have if all were equal


class SmallTable(NamedTuple):
    """How an estimator trains on a small table."""

    rate: float
    decay: float  # Half of this times the squared weights is added to the mean loss.
    tolerance: float


PATIENT = SmallTable(_RATE, 0.0, _TOLERANCE)  # as on a large table
_CLASSIFYING = SmallTable(rate=0.01, decay=1e-3, tolerance=2e-3)


class Settings(NamedTuple):
    """Values for the estimators' settings of the same names."""

    learning_rate_init: float = _RATE
    alpha: float = 0.0
    tol: float = _TOLERANCE


def classifying(balance: float) -> SmallTable:
    """Return how to fit classes of which the rarest has `balance` times an equal share.

    A rare class makes up little of the loss, so the full decay and tolerance would leave it out.
    """
    rate, decay, tolerance = _CLASSIFYING
    share = min(1.0, balance / _RARE_BELOW)
    return SmallTable(rate, share * decay, share * tolerance)


def regressing(features: int) -> SmallTable:
    """Return how to fit targets that are not known to be noisy.

    Long steps leave a wavy curve of one or two inputs half learnt.
    """
    if features <= 2:
        return PATIENT
    return SmallTable(rate=0.01, decay=1e-4, tolerance=2e-4)


def noisy(unexplained: float) -> SmallTable:
    """Return how to fit targets of which this share of the variance seems to be noise."""
    return _CLASSIFYING._replace(decay=_DECAY_FOR_NOISE * unexplained)


def even_batch(rows: int) -> int:
    """Return the batch size that splits the rows evenly, since a tiny last batch is mere noise."""
    return math.ceil(rows / math.ceil(rows / MOST_BATCH_ROWS))


def for_adam(rows: int, batch_size: int, small: SmallTable) -> Settings:
    """Return Adam's settings for a standardised table of this many rows."""
    smallness = min(1.0, _SMALL_BATCHES * batch_size / rows)
    return Settings(
        max(_RATE, small.rate * math.sqrt(smallness)),
        smallness * small.decay * min(batch_size, rows),
        max(_TOLERANCE, smallness * small.tolerance),
    )
