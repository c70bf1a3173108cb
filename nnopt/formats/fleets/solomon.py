"""Solomon's (1987) files: a fleet's size and capacity, then a row for each customer."""

import re
from typing import Any

from nnopt.errors import InputError, whole_number
from nnopt.formats.text import Block, FilePath
from nnopt.problems.routing.problem import Routing
from nnopt.runtime.arrays import Floats

_FLEET = re.compile(
    r"NUMBER\s+CAPACITY\s+(?P<vehicles>\d{1,9})[ \t]+(?P<capacity>\d+\.?\d*)[ \t]*$"
    r"|VEHICLE\s+NUMBER[ \t:]+(?P<vehicles_>\d{1,9})\s+CAPACITY[ \t:]+(?P<capacity_>\d+\.?\d*)\s*$",
    re.IGNORECASE | re.MULTILINE,
)
_HEADINGS = re.compile(r"CUST\W*NO\W+XCOORD\W+YCOORD\W+DEMAND\W+READY\W.*DUE\W.*SERVICE.*", re.I)


def parse_solomon(
    text: str,
    path: FilePath,
    *,
    metric: str = "euclidean",
    vehicles: Any = None,
    capacity: Any = None,
    objective: str = "total",
    partial: bool = False,
) -> Routing:
    """A fleet with time windows, whose depot is the first row.

    Distances are unrounded, as Solomon defined them. `vehicles` and `capacity` replace the file's.
    """
    fleet, headings = _FLEET.search(text), _HEADINGS.search(text)
    if fleet is None:
        raise InputError("expected the vehicles' NUMBER and CAPACITY, above their two values")
    if headings is None:
        raise InputError(
            "expected the headings CUST NO., XCOORD., YCOORD., DEMAND, READY TIME, DUE DATE and "
            "SERVICE TIME"
        )
    count, holds = filter(None, fleet.groups())
    block = Block(text[headings.end() :], path, text.count("\n", 0, headings.end()) + 1)
    problem = customers_problem(
        block,
        block.rows(7),
        metric,
        vehicles=whole_number("NUMBER", int(count), 1) if vehicles is None else vehicles,
        capacity=float(holds) if capacity is None else capacity,
        objective=objective,
        partial=partial,
    )
    problem.reading = f"Solomon's format, by the rule {problem.places.rule}"
    return problem


def customers_problem(block: Block, rows: Floats, metric: str, **fleet: Any) -> Routing:
    """The problem of a block's `rows`: number, x, y, demand, earliest, latest and service time."""
    if not len(rows):
        raise block.error("there are no customers; is the file cut off?")
    if rows[0, 3]:
        raise block.error("the first row must be the depot, which has no demand", row=0)
    numbers = block.whole(rows[:, 0], "a customer's number").tolist()
    return Routing.from_points(
        rows[:, 1:3],
        metric,
        labels=None if numbers == list(range(len(rows))) else numbers,
        demands=rows[:, 3],
        time_windows=rows[:, 4:6],
        service_times=rows[:, 6],
        **fleet,
    )
