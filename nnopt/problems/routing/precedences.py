"""Stops that must come before others on one vehicle, and the loads carried between them."""

import graphlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.problems.routing.amounts import amounts, figure, tolerance
from nnopt.runtime.arrays import Floats, Integers
from nnopt.tables.labels import Labels

Shipment = tuple[int, int, Floats]  # pickup, delivery, and the load in each dimension


def read_precedences(given: Any, labels: Labels) -> tuple[Integers, list[Shipment]]:
    """Return the distinct (before, after) pairs as positions, and the loads that some state."""
    if isinstance(given, np.ndarray) and given.shape[1:] == (2,) and given.dtype.kind in "iu":
        names, inverse = np.unique(given, return_inverse=True)
        places = np.array([labels.position_or_index(name) for name in names.tolist()], np.int64)
        return _distinct(places[inverse].reshape(-1, 2), len(labels)), []
    if not isinstance(given, Iterable | None):
        raise InputError(f"precedences must be a list of pairs, not {given!r:.60}")
    pairs, shipments = [], []
    for entry in () if given is None else given:
        if not isinstance(entry, tuple | list | np.ndarray) or len(entry) not in (2, 3):
            raise InputError(
                f"a precedence is (before, after) or (pickup, delivery, load), not {entry!r:.60}"
            )
        before, after = (labels.position_or_index(name) for name in entry[:2])
        pairs.append((before, after))
        if len(entry) == 3:
            shipments.append((before, after, np.atleast_1d(amounts(entry[2], "a load", np.nan))))
    return _distinct(np.array(pairs, np.int64).reshape(-1, 2), len(labels)), shipments


def _distinct(pairs: Integers, size: int) -> Integers:
    return np.column_stack(np.divmod(np.unique(pairs[:, 0] * size + pairs[:, 1]), size))


def without_depots(pairs: Integers, ends: Integers, depots: Integers, labels: Labels) -> Integers:
    """Drop the pairs that hold since all routes start or end there. Refuse other depots."""
    shared = np.where((ends == ends[0]).all(axis=0), ends[0], -1)
    pairs = pairs[(pairs != shared).all(axis=1)]
    named = pairs[np.isin(pairs, depots)]
    if len(named):
        raise InputError(f"a precedence is between stops, and {labels.show(named[0])} is a depot")
    return pairs


def predecessors_in_order(pairs: Integers, labels: Labels) -> dict[int, list[int]]:
    """Return each stop's direct predecessors, with the stops in an order that respects them."""
    before = defaultdict(list)
    for first, second in pairs.tolist():
        before[second].append(first)
    try:
        return {stop: before[stop] for stop in graphlib.TopologicalSorter(before).static_order()}
    except graphlib.CycleError as error:
        cycle = " before ".join(map(labels.show, error.args[1]))
        raise InputError(f"the precedences form a cycle: {cycle:.200}") from None


def groups_of(pairs: Integers, size: int) -> Integers:
    """Return for each place the lowest position that precedences link it to, in any direction."""
    group = np.arange(size)
    while len(pairs) and (group[pairs[:, 0]] != group[pairs[:, 1]]).any():
        roots = group[pairs]
        np.minimum.at(group, roots.max(axis=1), roots.min(axis=1))
        while (group[group] != group).any():
            group = group[group]
    return group


def take_shipments(
    demands: Floats, predecessors: dict[int, list[int]], labels: Labels
) -> list[Shipment]:
    """Match each negative demand with positive ones before it, nearest first, and zero them all."""
    shipments = []
    given = demands.copy()
    for delivery in (stop for stop in predecessors if demands[stop].min() < 0):
        earlier, seen = list(predecessors[delivery]), set(predecessors[delivery])
        for pickup in earlier:
            load = np.maximum(np.minimum(demands[pickup], -demands[delivery]), 0)
            if load.any():
                shipments.append((pickup, delivery, load))
                demands[pickup] -= load
                demands[delivery] += load
            if (demands[delivery] >= -tolerance(abs(given[delivery]))).all():
                break
            earlier += [stop for stop in predecessors[pickup] if stop not in seen]
            seen.update(predecessors[pickup])
    demands[abs(demands) <= tolerance(abs(given))] = 0
    unmatched = np.argwhere((demands < 0) | ((demands > 0) & (demands != given)))
    if len(unmatched):
        stop, dimension = unmatched[0]
        raise InputError(
            f"the demand {figure(given[stop, dimension])} of stop {labels.show(stop)} is not "
            "matched: a negative demand unloads all that stops before it by `precedences` load; "
            "give other goods as (pickup, delivery, load), or as `pickups` if they stay aboard"
        )
    return shipments
