"""The edges of a networkx graph, and their lengths, as arrays."""

import math
from collections.abc import Hashable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.tour.checks import MAX_MAGNITUDE
from nnopt.tables.labels import Labels


class GraphEdges(NamedTuple):
    """Directed edges, sorted by tail and head. Of parallel edges, only the shortest is kept."""

    tails: NDArray[np.int64]
    heads: NDArray[np.int64]
    lengths: NDArray[np.float64]
    whole: bool  # whether every length was given as an integer
    measure: str  # what the lengths are, in words


def graph_edges(graph: Any, nodes: Labels, weight: Any) -> GraphEdges:
    """Read a graph's edges, without loops. An undirected edge counts in both directions.

    Raises:
        InputError: An edge lacks the attribute `weight`, or its length is not a number.
    """
    tail_names, head_names, attributes = [], [], []
    for tail, head, data in graph.edges(data=True):
        if tail != head:
            tail_names.append(tail)
            head_names.append(head)
            attributes.append(data)
    weight = _resolved(weight, attributes)
    values = _values(graph, tail_names, head_names, attributes, weight)
    kinds = set(map(type, values))
    if callable(weight):
        kinds.discard(type(None))  # networkx's way to hide an edge
    if not all(issubclass(kind, Real) for kind in kinds) or not _are_lengths(values):
        edge = next(e for e, value in enumerate(values) if _is_bad(value, callable(weight)))
        raise InputError(
            f"the edge {tail_names[edge]!r} to {head_names[edge]!r} has the weight {values[edge]!r}"
        )
    lengths = np.array(values, np.float64)  # None becomes NaN
    shown = ~np.isnan(lengths)
    tails, heads = nodes.positions(tail_names)[shown], nodes.positions(head_names)[shown]
    lengths = lengths[shown]
    if not graph.is_directed():
        tails, heads, lengths = np.r_[tails, heads], np.r_[heads, tails], np.tile(lengths, 2)
    keys = tails * len(nodes) + heads
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return GraphEdges(
        tails[order[firsts]],
        heads[order[firsts]],
        np.minimum.reduceat(lengths[order], firsts),
        whole=all(issubclass(kind, Integral) for kind in kinds),
        measure=_in_words(weight),
    )


def _resolved(weight: Any, attributes: list[dict[Any, Any]]) -> Any:
    """Settle the default: "weight", or osmnx's "length", or None for edges without attributes."""
    if not isinstance(weight, Hashable) and not callable(weight):
        raise InputError(f"weight must be an attribute's name, a function or None, not {weight!r}")
    if weight != "weight" or any("weight" in data for data in attributes):
        return weight
    if not any(attributes):
        return None
    return "length" if any("length" in data for data in attributes) else weight


def _values(
    graph: Any, tails: list[Any], heads: list[Any], attributes: list[Any], weight: Any
) -> list[Any]:
    """Return each edge's length as the user gave it."""
    if weight is None:
        return [1] * len(attributes)
    if callable(weight):
        try:
            return list(map(weight, tails, heads, attributes))
        except (AttributeError, LookupError, TypeError):
            if not graph.is_multigraph():
                raise
            # A function written for networkx expects all parallel edges, in a dict by their keys.
            return list(map(weight, tails, heads, map(graph.get_edge_data, tails, heads)))
    try:
        return [data[weight] for data in attributes]
    except KeyError:
        edge = next(edge for edge, data in enumerate(attributes) if weight not in data)
        raise InputError(
            f"the edge {tails[edge]!r} to {heads[edge]!r} has no {weight!r}, only "
            f"{list(attributes[edge])}; name the lengths with weight=, or pass weight=None to "
            "count edges"
        ) from None


def _is_bad(value: Any, may_hide: bool) -> bool:
    if value is None:
        return not may_hide
    return not isinstance(value, Real) or not _are_lengths([value])


def _are_lengths(values: list[Any]) -> bool:
    """Whether each number is inf, which closes an edge, or is within the limit. None passes."""
    return all(v is None or -MAX_MAGNITUDE < v < MAX_MAGNITUDE or v == math.inf for v in values)


def _in_words(weight: Any) -> str:
    if weight is None:
        return "the number of edges"
    return "the weight function" if callable(weight) else f"the edges' {weight!r}"
