"""Sparse Gaussian elimination, which factorises a basis.

Pivots follow Markowitz in a cheap form: any column with one entry, and else the shortest row's
entry in the emptiest column. The basic variables may be too many, too few or dependent. Those
left without a pivot leave the basis, and a row left without one gets its slack.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats, signed
from nnopt.runtime.jit import inline, kernel
from nnopt.tours.proofs.simplex.factors import LOWER, STEPS, UPDATES, Factors, Indices

Ints = NDArray[np.int32]

_PIVOT_SHARE = 0.2  # The least size of a pivot, over that of its row's largest entry.
_CANCELLED = 1e-10  # An entry this small is what rounding left of a zero.
_BUCKETS = 64  # Rows are sorted by length up to here.


class Sparse(NamedTuple):
    """A matrix by rows or by columns: line i has the entries from `start[i]` to `start[i + 1]`."""

    start: Indices
    indices: Indices
    value: Floats


class Active(NamedTuple):
    """The part of a basis that is still to be eliminated."""

    variables: Indices  # the rows' entries; a row that grows moves to the end
    values: Floats
    holders: Indices  # linked lists of the rows that hold a variable, or once did
    links: Ints
    first: Ints  # by row: where its entries begin
    length: Ints
    order: Ints  # the rows as they were pivoted on
    after: Ints  # rings of the rows that are equally long, each through a bucket of its own
    before: Ints  # -1 for a row that has been pivoted on
    latest: Ints  # by variable: where its list of rows begins
    held: Ints  # how many active rows hold it
    slot: Ints  # where the pivot row holds it, or -1
    position: Ints  # its pivot row, or -1
    singles: Ints  # a stack of the variables that one row holds
    shared: NDArray[np.bool_]  # whether the row under change holds it as the pivot row does


def new_active(rows: int, variables: int, room: int) -> Active:
    """Return the space in which to factorise, with room for so many entries."""
    entries, holders = np.empty((2, room), np.uint32)
    by_row, by_variable = np.empty((5, rows + _BUCKETS), np.int32), np.empty((4, variables), "i4")
    links, singles = np.empty((2, room), np.int32)
    shared = np.zeros(variables, bool)
    return Active._make(
        [entries, np.empty(room), holders, links, *by_row, *by_variable, singles, shared]
    )


@kernel
def factorise(
    matrix: Sparse, basic: NDArray[np.bool_], heads: Indices, active: Active, factors: Factors
) -> bool:
    """Factorise the `basic` columns of a matrix by rows, whose last columns are minus the identity.

    It corrects `basic`, and lists the variable at each position in `heads`. Returns False if
    `active` or `factors`, which have the same room, need more.
    """
    rows, room = len(heads), len(active.values)
    used = listed = _load(matrix, basic, active)
    singles = steps = shortest = 0
    for variable in range(len(basic)):
        active.singles[singles] = variable
        singles += active.held[variable] == 1
    for turn in range(rows):
        row = pivot = -1
        while singles and row < 0:
            singles -= 1
            row, pivot = _only_entry(active, active.singles[singles])
        if row < 0:
            while active.after[rows + shortest] >= rows:
                shortest += 1
            row = active.after[rows + shortest]
            pivot = _best_entry(active, row)
        _unlink(active, row)
        active.before[row], active.order[turn] = -1, row
        if pivot < 0:
            heads[row], factors.scale[row] = len(basic) - rows + row, -1.0
            active.position[heads[row]] = row
            continue
        variable = active.variables[pivot]
        heads[row], factors.scale[row] = variable, 1.0 / active.values[pivot]
        active.position[variable] = row
        _remove(active, row, pivot)
        first, end = active.first[row], active.first[row] + active.length[row]
        for entry in range(first, end):
            active.slot[active.variables[entry]] = entry
        link = active.latest[variable]
        while link >= 0:
            other, link = signed(active.holders[link]), active.links[link]
            entry = _find(active, other, variable)
            if entry < 0:
                continue
            if max(used + active.length[other], listed, steps + 1) + end - first > room:
                return False
            multiplier = active.values[entry] * factors.scale[row]
            factors.targets[steps], factors.sources[steps] = other, row
            factors.multipliers[steps] = multiplier
            steps += 1
            _remove(active, other, entry)
            used, listed = _subtract(active, row, other, multiplier, used, listed)
            _unlink(active, other)
            shortest = min(shortest, _link(active, rows, other))
        for entry in range(first, end):
            variable = active.variables[entry]
            active.slot[variable] = -1
            active.held[variable] -= 1
            if active.held[variable] == 1 and singles < room:
                active.singles[singles] = variable
                singles += 1
    for variable in range(len(basic)):
        basic[variable] = active.position[variable] >= 0
    return _list_upper_steps(active, factors, steps)


@inline
def _load(matrix: Sparse, basic: NDArray[np.bool_], active: Active) -> int:
    """Copy the basic columns' entries, and return how many they are."""
    rows, used = len(matrix.start) - 1, 0
    for variable in range(len(basic)):
        active.latest[variable] = active.slot[variable] = active.position[variable] = -1
        active.held[variable] = 0
    for bucket in range(rows, rows + _BUCKETS):
        active.after[bucket] = active.before[bucket] = bucket
    for row in range(rows):
        active.first[row] = used
        for entry in range(matrix.start[row], matrix.start[row + 1]):
            active.variables[used], active.values[used] = matrix.indices[entry], matrix.value[entry]
            used += basic[matrix.indices[entry]]
        for entry in range(active.first[row], used):
            _list_holder(active, active.variables[entry], row, entry)
        active.length[row] = used - active.first[row]
        _link(active, rows, row)
    return used


@inline
def _subtract(
    active: Active, row: int, other: int, multiplier: float, used: int, listed: int
) -> tuple[int, int]:
    """Subtract a multiple of the pivot row from another. Return the new `used` and `listed`."""
    variables, values = active.variables, active.values
    begin, new = signed(active.first[other]), signed(active.length[row])
    for entry in range(begin + active.length[other] - 1, begin - 1, -1):
        variable = variables[np.uint64(entry)]
        if active.slot[variable] >= 0:
            active.shared[variable] = True
            new -= 1
            values[entry] -= multiplier * values[active.slot[variable]]
            if abs(values[entry]) < _CANCELLED:
                active.held[variable] -= 1
                _remove(active, other, entry)
    end = begin + active.length[other]
    if new > 1:  # One new entry fits where the pivot's column was.
        for entry in range(end - begin):
            variables[used + entry] = variables[begin + entry]
            values[used + entry] = values[begin + entry]
        begin, end = used, used + end - begin
        used = end + new
    for entry in range(active.first[row], active.first[row] + active.length[row]):
        variable = variables[entry]
        if not active.shared[variable]:
            variables[end], values[end] = variable, -multiplier * values[entry]
            _list_holder(active, variable, other, listed)
            end, listed = end + 1, listed + 1
        active.shared[variable] = False
    active.first[other], active.length[other] = begin, end - begin
    return used, listed


@inline
def _list_upper_steps(active: Active, factors: Factors, steps: int) -> bool:
    """Append the steps of the back substitution. Return whether they fit."""
    factors.counts[LOWER] = steps
    for turn in range(len(factors.scale) - 1, -1, -1):
        row = active.order[turn]
        if steps + active.length[row] > len(factors.targets):
            return False
        for entry in range(active.first[row], active.first[row] + active.length[row]):
            source = active.position[active.variables[entry]]
            if source >= 0:
                factors.targets[steps], factors.sources[steps] = row, source
                factors.multipliers[steps] = active.values[entry] * factors.scale[row]
                steps += 1
    factors.counts[STEPS], factors.counts[UPDATES] = steps, 0
    return True


@inline
def _only_entry(active: Active, variable: int) -> tuple[int, int]:
    """Return the row and the entry of a variable that one row holds, or else -1 twice."""
    link = active.latest[variable]
    while link >= 0 and active.held[variable] == 1 and active.position[variable] < 0:
        row, link = signed(active.holders[link]), active.links[link]
        entry = _find(active, row, variable)
        if entry >= 0:
            return row, entry
    return -1, -1


@inline
def _best_entry(active: Active, row: int) -> int:
    """Return a large entry of a row whose column is emptiest, or -1 if the row is empty."""
    entries, largest = range(active.first[row], active.first[row] + active.length[row]), 0.0
    for entry in entries:
        largest = max(largest, abs(active.values[entry]))
    best, fewest = -1, len(active.first)
    for entry in entries:
        count = active.held[active.variables[entry]]
        if count < fewest and abs(active.values[entry]) >= _PIVOT_SHARE * largest:
            best, fewest = entry, count
    return best


@inline
def _find(active: Active, row: int, variable: int) -> int:
    """Return where a row that is still active holds a variable, or -1."""
    first = active.first[row]
    for entry in range(first, first + active.length[row] * (active.before[row] >= 0)):
        if active.variables[np.uint64(entry)] == variable:
            return entry
    return -1


@inline
def _remove(active: Active, row: int, entry: int) -> None:
    active.length[row] -= 1
    last = active.first[row] + active.length[row]
    active.variables[entry], active.values[entry] = active.variables[last], active.values[last]


@inline
def _list_holder(active: Active, variable: int, row: int, link: int) -> None:
    active.holders[link], active.links[link] = row, active.latest[variable]
    active.latest[variable] = link
    active.held[variable] += 1


@inline
def _link(active: Active, rows: int, row: int) -> int:
    """Put a row into the bucket of its length, and return which that is."""
    bucket = min(active.length[row], _BUCKETS - 1)
    following = active.after[rows + bucket]
    active.after[row], active.before[row] = following, rows + bucket
    active.after[rows + bucket] = active.before[following] = row
    return bucket


@inline
def _unlink(active: Active, row: int) -> None:
    active.after[active.before[row]] = active.after[row]
    active.before[active.after[row]] = active.before[row]
