"""Sharing time among searches by the progress that each has lately made."""

from collections.abc import Hashable
from typing import Generic, TypeVar

Name = TypeVar("Name", bound=Hashable)

_MOST_WEIGHT = 3.0  # after a turn that made progress
_LEAST_WEIGHT = 0.4  # so that no search starves
_FADING = 0.6  # of its weight, after a turn that made none


class Turns(Generic[Name]):
    """Stride scheduling: each search has a clock, which runs slower the greater its weight.

    Args:
        clocks: what each search's clock shows at the start, in work units.
    """

    def __init__(self, clocks: dict[Name, float]) -> None:
        self._clocks = dict(clocks)
        self._weights = dict.fromkeys(self._clocks, 1.0)

    def next(self, lengths: dict[Name, float]) -> Name:
        """Return the search that would first be halfway through a turn of its given length."""
        return min(
            lengths, key=lambda name: self._clocks[name] + lengths[name] / 2 / self._weights[name]
        )

    def record(self, name: Name, work: float, progress: bool) -> None:
        """Note a turn that has ended."""
        faded = max(_FADING * self._weights[name], _LEAST_WEIGHT)
        self._weights[name] = _MOST_WEIGHT if progress else faded
        self._clocks[name] += work / self._weights[name]
