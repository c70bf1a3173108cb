"""How a cooling is cut into pieces of one temperature."""

import math
from collections.abc import Iterator

from nnopt.runtime import costs
from nnopt.runtime.budget import Budget

_FEWEST_TEMPERATURES = 16  # In one cooling, however short.


def cooling_pieces(budget: Budget, step_cost: float) -> Iterator[tuple[float, int]]:
    """Yield what `budget.pieces` does, in pieces that repay the Python between them."""
    work = min(costs.WORTH_A_PIECE, budget.total / _FEWEST_TEMPERATURES)
    batch = max(math.floor(work / step_cost), 1)
    for share, batches in budget.pieces(batch * step_cost):
        yield share, batches * batch
