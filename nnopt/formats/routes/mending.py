"""An old route, fitted to a problem that has since gained or lost stops."""

import warnings
from dataclasses import replace

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.routes.rows import has_names
from nnopt.formats.solution_file import Stated
from nnopt.geometry.distance import distances
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP

MAX_INSERTION_PAIRS = 50_000_000  # new stops times all stops, since each new one tries every leg
_SCRAMBLED_ABOVE = 1.1  # times the stated length, which allows for rounding and small corrections
_FORBIDDEN = 1e300  # stands for inf in differences, where inf - inf would be NaN


def mended(problem: TSP, stated: Stated) -> Solution:
    """Every stop once: the known ones in their old order, and each new one where it adds least.

    Entries that are out of range, or repeated, are dropped. A warning counts the changes.
    """
    old = stated.solution
    known = problem.known_cities(old)
    order = known[np.sort(np.unique(known, return_index=True)[1])]
    if not len(order):
        raise InputError("the route holds none of this problem's stops")
    new = np.setdiff1d(np.arange(problem.size), order, assume_unique=True)
    if len(new) * problem.size > MAX_INSERTION_PAIRS:
        raise InputError(
            f"the route lacks {len(new):,} of the {problem.size:,} stops, too many to insert; "
            "solve without it"
        )
    if stated.by_row and _rows_may_have_moved(problem, stated):
        warnings.warn(
            "the old route counts the rows of the stops, so its order is lost if any were sorted, "
            "or added or dropped above the end; a route in a .csv file does not depend on that",
            stacklevel=3,
        )
    if len(new) or len(order) < len(old):
        counts = f"{len(order):,} kept, {len(old) - len(order):,} dropped, {len(new):,} inserted"
        warnings.warn(f"the old route's stops were mended: {counts}", stacklevel=3)
    for stop in new:
        order = np.insert(order, _cheapest_place(problem, order, stop), stop)
    return order


def _rows_may_have_moved(problem: TSP, stated: Stated) -> bool:
    """Whether named stops have changed in number, or the route is now far longer than stated."""
    if has_names(problem) and len(stated.solution) != problem.size:
        return True
    length = replace(problem, closed=False).objective(stated.solution)  # it may have been open
    return stated.cost is not None and length > _SCRAMBLED_ABOVE * abs(stated.cost)


def _cheapest_place(problem: TSP, order: Solution, stop: int) -> int:
    """The index in `order` at which a stop lengthens the route least."""
    if stop == problem.start:
        return 0
    if stop == problem.end:
        return len(order)
    following = np.roll(order, -1)
    to_stop, from_stop, direct = (
        np.minimum(distances(problem.metric, origins, destinations), _FORBIDDEN)
        for origins, destinations in ((order, stop), (stop, following), (order, following))
    )
    added = to_stop + from_stop - direct  # by the stop that the new one would follow
    if problem.closed:
        return int(added.argmin()) + 1
    added[-1] = np.inf if order[-1] == problem.end else to_stop[-1]
    in_front = np.inf if order[0] == problem.start else from_stop[-1]
    return int(np.append(in_front, added).argmin())
