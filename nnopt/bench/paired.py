"""Two solvers on the same instances and seeds: wins, losses, and the mean difference's interval.

The benchmark report and `tune` both judge by this. The instance is the unit, since seeds of one
instance say nothing of the next one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95  # two-sided, so one comparison of equals in 40 shows a clear gain
# Two instances often differ by the same amount by chance, such as one unit or one failure. Their
# interval then has no width, and one comparison of equals in 16 would show a clear gain.
FEWEST_INSTANCES = 3
_TIE = 1e-9  # percent; sums of the same floats in another order differ by less


class Paired(NamedTuple):
    """How a challenger did against a baseline. Differences are in percent, and negative is better.

    Attributes:
        wins, ties, losses: numbers of instances, each judged by its mean over the seeds.
        mean: the mean difference over the instances; NaN if there is none.
        low, high: its confidence interval, by Student's t; NaN with fewer than three instances.
    """

    wins: int
    ties: int
    losses: int
    mean: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """Either "better" or "worse" if the whole interval says so, or else "unclear"."""
        return "better" if self.high < 0 else "worse" if self.low > 0 else "unclear"

    def cells(self) -> tuple[str, ...]:
        """Return the figures as text, for the columns in `PAIRED_HEADER`."""
        interval = "-" if np.isnan(self.low) else f"{_signed(self.low)} to {_signed(self.high)}"
        return f"{self.wins:,}", f"{self.ties:,}", f"{self.losses:,}", _signed(self.mean), interval


PAIRED_HEADER = "wins", "ties", "losses", "difference", f"{CONFIDENCE:.0%} interval"


def paired(baseline: ArrayLike, challenger: ArrayLike, instances: ArrayLike) -> Paired:
    """Compare two solvers' runs, which are given pair by pair.

    Args:
        baseline, challenger: each run's cost, lower being better, or inf if it found no solution.
        instances: a label for each pair's instance.

    Returns:
        The challenger's figures.
    """
    from scipy.special import stdtrit

    instance = np.unique(instances, return_inverse=True)[1]
    means = np.bincount(instance, differences(baseline, challenger)) / np.bincount(instance)
    means[abs(means) < _TIE] = 0
    count, margin = len(means), np.nan
    if count >= FEWEST_INSTANCES:
        margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * means.std(ddof=1) / np.sqrt(count)
    mean = float(means.mean()) if count else np.nan
    wins, losses = int((means < 0).sum()), int((means > 0).sum())
    return Paired(
        wins, count - wins - losses, losses, mean, float(mean - margin), float(mean + margin)
    )


def differences(baseline: ArrayLike, challenger: ArrayLike) -> np.ndarray:
    """Return how much more the challenger costs, in percent of the larger of the two costs.

    That treats both sides alike, and allows a cost of 0. A run without a solution loses by 100%
    to any that has one, so that no solver gains by failing on the hard instances.
    """
    old, new = np.asarray(baseline, float), np.asarray(challenger, float)
    with np.errstate(invalid="ignore"):
        shares = (new - old) / np.maximum(abs(old), abs(new))
    failures = np.isinf(new).astype(float) - np.isinf(old)
    return 100 * np.where(np.isfinite(shares), shares.clip(-1, 1), failures)


def _signed(percent: float) -> str:
    if np.isnan(percent):
        return "-"
    digits = 2 if percent == 0 else int(np.clip(1 - np.floor(np.log10(abs(percent))), 2, 6))
    return f"{percent:+.{digits}f}%"
