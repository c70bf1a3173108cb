"""What an encoder returns."""

from typing import Any, Protocol

from nnopt.problems.base import Solution


class Encoding(Protocol):
    """A problem compiled into a network."""

    @property
    def network(self) -> Any: ...

    def decode(self, state: Any) -> Solution:
        """Read a solution out of a state of the network."""
