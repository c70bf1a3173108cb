"""What the work on models costs, in the units of `runtime/costs.py`."""

from nnopt.runtime.costs import ARRAY_STEP

HIGHS_ENTRY = 12_000  # A non-zero: the least budget in which HiGHS gets through its first node.
SEARCH_LINK = 60  # A non-zero, to lay it out for a round of the local search.
HALF_STATE = 100  # A state of half the variables, to list and to sort.
HIGHS_TURN = 60_000_000  # The least budget in which it solves more than trifles.


def usual_model(entries: int) -> float:
    """The whole search on a model of this many non-zeros, without a time limit."""
    return min(4e8 + 1e5 * entries, 2e9) + 2000 * entries


def net_pass(neurons: int, entries: int) -> float:
    """Judging a state, or computing all fields, by array operations."""
    return 10 * ARRAY_STEP + 20 * neurons + 4 * entries


def circuit_step(neurons: int, groups: int, entries: int) -> float:
    """One step of the circuit for linear programs."""
    return 2 * neurons + 2 * groups + entries


def linear_form(rows: int, entries: int) -> float:
    """Writing a model as a linear program, and bounding it by duals."""
    return 200 * rows + 40 * entries


def neighbourhood(entries: int) -> float:
    """Choosing the variables of a sub-problem, in a model of this many non-zeros."""
    return 1e6 + 100 * entries
