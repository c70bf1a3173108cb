"""Models with fractional weights, big-M and generous bounds, judged in rational arithmetic."""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nnopt import ConstraintModel


@dataclass
class Row:
    weights: dict  # by a tuple of variables
    lower: Fraction | None
    upper: Fraction | None
    penalty: int | None = None

    def misses(self, states):
        """Return the exact miss in each state."""
        limits = [limit for limit in (self.lower, self.upper) if limit is not None]
        scale = math.lcm(*(number.denominator for number in [*self.weights.values(), *limits]))
        sums = sum(
            int(weight * scale) * states[:, key].prod(axis=1).astype(object)
            for key, weight in self.weights.items()
        )
        below = 0 if self.lower is None else int(self.lower * scale) - sums
        above = 0 if self.upper is None else sums - int(self.upper * scale)
        misses = np.maximum(np.maximum(below, above), 0)
        return misses if self.penalty is None else misses * Fraction(1, scale)


class ExactModel:
    """A `model`, and the truth about it.

    A variable with a generous bound is held to a few values by the row "cap", so `states` has every
    feasible state. Limits lie on the sum of some state, or one small step to either side.
    """

    def __init__(self, seed, generous=True):
        rng = self._rng = np.random.default_rng(seed)
        size = self._size = int(rng.integers(3, 8))
        self._tops = np.where(rng.random(size) < 0.55, 1, rng.integers(2, 4, size))
        self._products = seed % 4 == 0
        wide = (self._tops > 1) & generous & (seed % 3 > 0) & (not self._products)
        self.states = np.array(list(itertools.product(*map(range, self._tops + 1))))
        self._planted = self.states[rng.integers(len(self.states))]
        self.rows = {f"row {k}": self._row() for k in range(rng.integers(1, 5))}
        for variable in np.flatnonzero(wide).tolist():
            limit = Fraction(3, 5) * int(self._tops[variable]) + Fraction(1, 2)
            self.rows[f"cap {variable}"] = Row({(variable,): Fraction(3, 5)}, None, limit)
        self.cost = [Fraction(int(c), (1, 100)[seed % 2]) for c in rng.integers(-99, 99, size)]
        self._high = np.where(wide, 10 ** int(rng.choice([4, 6, 9, 12])), self._tops)
        self.model = self.built(self.rows)

    def built(self, names):
        """Return the model with only some of the rows."""
        cost = list(map(float, self.cost))
        model = ConstraintModel(self._size, minimize=cost, bounds=(0, self._high))
        for name in names:
            row = self.rows[name]
            lower, upper = (
                None if side is None else float(side) for side in (row.lower, row.upper)
            )
            weights = {key: float(weight) for key, weight in row.weights.items()}
            model.limit(weights, lower=lower, upper=upper, name=name, penalty=row.penalty)
        return model

    def feasible(self, states, names=None):
        """Return whether each state meets the hard rows, or some of them."""
        rows = [self.rows[name] for name in (self.rows if names is None else names)]
        met = [row.misses(states) == 0 for row in rows if row.penalty is None]
        return np.all([np.ones(len(states), bool), *met], axis=0)

    def objectives(self, states):
        soft = [row.penalty * row.misses(states) for row in self.rows.values() if row.penalty]
        return states.astype(object) @ np.array(self.cost) + sum(soft)

    def optimum(self):
        """Return the least objective, or None."""
        return min(self.objectives(self.states[self.feasible(self.states)]), default=None)

    def _row(self):
        rng = self._rng
        step, kind = Fraction(1, int(rng.choice([1, 1, 3, 10, 100, 1000]))), rng.integers(5)
        huge = 10 ** int(rng.integers(5, 10))
        weights = {}
        for _ in range(rng.integers(2, self._size + 2)):
            key = rng.choice(self._size, rng.integers(1, 2 + self._products), replace=False)
            small = int(rng.integers(1, 10))
            weight = [
                small * step,
                int(rng.integers(1, 10**6)) * step,
                Fraction(huge) if rng.random() < 0.35 else small * step,
                int(huge ** rng.random()) * step,
                (huge * int(rng.integers(3)) + small) * step,
            ][kind]
            weights[tuple(sorted(key.tolist()))] = weight * int(rng.choice([-1, 1]))
        state = self._planted if rng.random() < 0.7 else rng.integers(self._tops + 1)
        edge = sum(weight * int(state[list(key)].prod()) for key, weight in weights.items())
        edge += step * int(rng.choice([-1, 0, 0, 1]))
        limits = [(edge, None), (None, edge), (edge, edge), (edge, edge + 5 * step)]
        return Row(weights, *limits[rng.integers(4)], 3 if rng.random() < 0.1 else None)
