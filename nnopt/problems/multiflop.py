"""The multi-flop: exactly k of n neurons on."""

from nnopt.errors import InputError, whole_number
from nnopt.problems.base import Solution, Violation
from nnopt.problems.binary import BinaryProblem
from nnopt.problems.coefficients import check_size


class MultiFlop(BinaryProblem):
    """Switch on exactly k of n bits. The objective is (sum x - k)^2, so 0 where that holds.

    Args:
        n: The number of bits.
        k: How many of them must be on.

    Raises:
        InputError: n and k are not whole numbers with n >= 1 and 0 <= k <= n.
    """

    objective_name = "error"

    def __init__(self, n: int, k: int) -> None:
        self.n, self.k = whole_number("n", n, 1), whole_number("k", k)
        if self.k > self.n:
            raise InputError(f"k must be at most n, which is {n}, not {k}")
        check_size(self.n)
        self.labels = range(self.n)

    def objective(self, solution: Solution) -> float:
        """Return the square of how far the number of bits that are on is from k."""
        return (int(solution.sum()) - self.k) ** 2

    def violations(self, solution: Solution) -> list[Violation]:
        """Return the violation "count" unless exactly k bits are on."""
        count = int(solution.sum())
        return [] if count == self.k else [Violation("count", f"{count} are on, not {self.k}")]

    def describe(self) -> str:
        """Return "multi-flop", k and n."""
        return f"multi-flop, {self.k:,} of {self.n:,}"
