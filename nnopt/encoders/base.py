"""What an encoder returns."""

from typing import Any, Protocol

from nnopt.problems.base import Solution


class Encoding(Protocol):
    """A problem compiled into a network, with the way back from a state to a solution."""

    @property
    def network(self) -> Any:
        """The `HopfieldNet` or the `Ring`."""

    def decode(self, state: Any) -> Solution:
        """Return the solution that a state of the network stands for."""
