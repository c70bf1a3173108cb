"""Cordeau's files: `type m n t`, each depot's longest duration and capacity, then the places."""

from typing import Any

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.formats.text import Block, FilePath
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import Vehicle
from nnopt.runtime.arrays import Floats

_TYPES = "VRP", "PVRP", "MDVRP", "SDVRP", "VRPTW", "PVRPTW", "MDVRPTW", "SDVRPTW", "MDPVRP"
_UNSUPPORTED = {
    "PVRP": "customers are visited on several days",
    "SDVRP": "each vehicle may serve only some customers",
}
_LEADING = 7  # a row's numbers before its list of visit combinations, which the last one counts


def parse_cordeau(
    text: str,
    path: FilePath,
    *,
    metric: str = "euclidean",
    vehicles: Any = None,
    capacity: Any = None,
    objective: str = "total",
    partial: bool = False,
) -> Routing:
    """A fleet with one depot or several, with time windows or without.

    The depots come first, and distances are unrounded. `vehicles` at each depot and `capacity`
    replace the file's.
    """
    lines = [Block(" ".join(words), path, line) for line, words in Block(text, path).lines()]
    kind, count, customers, depots = _header(lines[0])
    if len(lines) != 1 + customers + 2 * depots:
        raise InputError(
            f"{customers:,} customers and {depots:,} depots take {1 + customers + 2 * depots:,} "
            f"lines in Cordeau's format, not {len(lines):,}"
        )
    limits = [line.rows(2)[0] for line in lines[1 : 1 + depots]]
    places, is_timed = lines[1 + depots :], kind.endswith("TW")
    if kind.startswith("MD"):  # These list their depots last.
        places = places[customers:] + places[:customers]
    rows = np.array([_row(line, is_timed, at < depots, depots) for at, line in enumerate(places)])
    numbers = Block(text, path).whole(rows[:, 0], "a customer's number").tolist()
    fleet = [
        Vehicle(
            holds if capacity is None else capacity,
            home,
            max_duration=longest or None,
            count=count if vehicles is None else whole_number("vehicles", vehicles, 1),
        )
        for home, (longest, holds) in zip(numbers[:depots], limits, strict=True)
    ]
    problem = Routing.from_points(
        rows[:, 1:3],
        metric,
        labels=numbers,
        service_times=rows[:, 3],
        demands=rows[:, 4],
        time_windows=rows[:, 5:] if is_timed else None,
        vehicles=fleet,
        objective=objective,
        partial=partial,
    )
    problem.reading = f"Cordeau's format for {kind}, by the rule {problem.places.rule}"
    return problem


def _header(line: Block) -> tuple[str, int, int, int]:
    """The type, and the numbers of vehicles at each depot, of customers and of depots."""
    numbers = line.whole(line.numbers(), "a count").tolist()
    if len(numbers) not in (4, 5) or not 0 <= numbers[0] < len(_TYPES) or min(numbers[1:]) < 1:
        raise line.error("expected a type from 0 to 7 and the vehicles, customers and depots")
    kind = _TYPES[numbers[0]]
    for letters, meaning in _UNSUPPORTED.items():
        if letters in kind:
            cause = f"Cordeau's type {numbers[0]} ({kind}), in which {meaning}, is not supported"
            raise line.error(cause)
    if len(numbers) == 5:
        raise line.error("Vidal's form of Cordeau's format, with days and depots, is not supported")
    if not kind.startswith("MD") and numbers[3] != 1:
        raise line.error(f"Cordeau's type {numbers[0]} ({kind}) has one depot, not {numbers[3]}")
    return kind, numbers[1], numbers[2], numbers[3]


def _row(line: Block, is_timed: bool, is_depot: bool, depots: int) -> Floats:
    """A place's number, x, y, service time and demand, and its window if the type has one."""
    row = line.numbers()
    visits, combinations = row[5:_LEADING] if len(row) >= _LEADING else (0, 0)
    if len(row) != (needed := _LEADING + max(combinations, 0) + 2 * is_timed):
        raise line.error(f"expected {needed:g} numbers, found {len(row)}")
    window = len(row) - 2 * is_timed
    if is_depot and row[4]:
        raise line.error("this row must be a depot's, which has no demand")
    if not is_depot and visits != 1:
        raise line.error(f"a customer with {visits:g} visits is not supported")
    # Each combination is a bit that stands for a depot.
    if not is_depot and depots > 1 and len(set(row[_LEADING:window])) < depots:
        raise line.error("a customer that only some of the depots may serve is not supported")
    return np.concatenate([row[:5], row[window:]])
