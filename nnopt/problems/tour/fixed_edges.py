"""Checks of the edges that a tour must hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.tour.checks import CityName, count_rows, number_table


def checked_fixed_edges(edges: Any, size: int, directed: bool) -> NDArray[np.int64]:
    """Return the distinct pairs of positions, as a (k, 2) array."""
    if edges is None or count_rows(edges, "fixed_edges") == 0:
        return np.empty((0, 2), np.int64)
    pairs = number_table(edges, "fixed_edges")
    if (
        pairs.shape[1] != 2
        or pairs.dtype.kind not in "iu"
        or pairs.min() < 0
        or pairs.max() >= size
    ):
        raise InputError(f"fixed_edges must be pairs of positions from 0 to {size - 1}")
    return np.unique(pairs if directed else np.sort(pairs), axis=0).astype(np.int64)


def check_fixed_paths(
    edges: NDArray[np.int64],
    size: int,
    directed: bool,
    open_ends: tuple[int | None, int | None] | None,
    name_of: CityName,
) -> None:
    """Refuse fixed edges that no tour can hold. `open_ends` is None for a closed tour."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    leaving, arriving = (np.bincount(side, minlength=size) for side in edges.T)
    start, end = open_ends or (None, None)
    if start is not None:
        arriving[start] += 1
    if end is not None:
        leaving[end] += 1
    crowded = np.maximum(leaving, arriving) > 1 if directed else leaving + arriving > 2
    if crowded.any():
        raise InputError(f"city {name_of(int(crowded.argmax()))} has too many fixed edges")
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(size, size))
    pieces, piece_of = connected_components(graph, directed=False)
    is_whole_tour = pieces == 1 and len(edges) == size and open_ends is None
    if len(edges) > size - pieces and not is_whole_tour:
        raise InputError("the fixed edges form a cycle that is not the whole tour")
    if start is not None and end is not None and pieces > 1 and piece_of[start] == piece_of[end]:
        raise InputError("the fixed edges lead from the start to the end, past the other cities")
