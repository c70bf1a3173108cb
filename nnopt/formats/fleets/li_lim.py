"""Li and Lim's (2001) files of pickups and deliveries: a line on the fleet, then one a task."""

from typing import Any

from nnopt.errors import InputError
from nnopt.formats.fleets.solomon import customers_problem
from nnopt.formats.text import Block, FilePath
from nnopt.problems.routing.problem import Routing


def parse_li_lim(
    text: str,
    path: FilePath,
    *,
    metric: str = "euclidean",
    vehicles: Any = None,
    capacity: Any = None,
    objective: str = "total",
    partial: bool = False,
) -> Routing:
    """A fleet with time windows, as in Solomon's files, whose stops are paired.

    The first line holds the vehicles, their capacity, and a speed of 1, or of 0 for none. A
    row has Solomon's columns, then a delivery's pickup and a pickup's delivery.
    """
    first, _, rest = text.lstrip().partition("\n")
    line = text.count("\n", 0, len(text) - len(text.lstrip())) + 1
    head, block = Block(first, path, line), Block(rest, path, line + 1)
    fleet, rows = head.rows(3), block.rows(9)
    if not len(fleet):
        raise InputError("expected the number of vehicles, their capacity and a speed")
    if fleet[0, 2] not in (0, 1):
        raise head.error("the speed must be 1, since a leg takes as long as its length", row=0)
    tasks = block.whole(rows[:, [0, 7, 8]], "a task's number").tolist()
    pairs = [(task, delivery) for task, _, delivery in tasks if delivery]
    if lone := set(pairs) ^ {(pickup, task) for task, pickup, _ in tasks if pickup}:
        raise InputError(
            "tasks {} and {} must name each other; is the file cut off?".format(*min(lone))
        )
    problem = customers_problem(
        block,
        rows,
        metric,
        vehicles=head.whole(fleet[:, 0], "the vehicles").item() if vehicles is None else vehicles,
        capacity=fleet[0, 1] if capacity is None else capacity,
        precedences=pairs,
        objective=objective,
        partial=partial,
    )
    problem.reading = f"Li and Lim's format, by the rule {problem.places.rule}"
    return problem
