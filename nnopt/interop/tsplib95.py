"""tsplib95's problem objects. The labels are that library's own node numbers."""

import itertools
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.tours.tsplib import unfold_matrix
from nnopt.formats.tsplib_classes import parse_tsplib
from nnopt.geometry.distance import RULES
from nnopt.problems.base import Problem
from nnopt.problems.tour.checks import check_size
from nnopt.problems.tour.problem import TSP
from nnopt.tables.labels import Labels


def to_problem(foreign: Any) -> Problem:
    """Convert a tsplib95 problem. A CVRP, SOP or HCP is read as its file would be.

    Raises:
        InputError: The problem is of another type, or has an unsupported section or rule.
    """
    kind = (str(getattr(foreign, "type", None) or "TSP").upper().split() or ["TSP"])[0]
    if kind not in ("TSP", "ATSP", "CVRP", "SOP", "HCP") or not hasattr(foreign, "get_nodes"):
        raise InputError(f"expected a tsplib95 problem of one of TSPLIB's classes, not {kind}")
    if kind == "CVRP" and not foreign.demands:
        raise InputError("expected a tour, or a fleet with demands, not CVRP without any")
    if kind in ("TSP", "ATSP"):
        return _tour(foreign, kind)
    problem = parse_tsplib(foreign.render(), foreign.name or "the tsplib95 problem")
    problem.name = foreign.name
    return problem


def _tour(foreign: Any, kind: str) -> TSP:
    if foreign.edge_data:
        raise InputError("EDGE_DATA_SECTION is not supported")
    rule = foreign.edge_weight_type
    check_size(foreign.dimension or len(foreign.node_coords), matrix=rule not in RULES)
    nodes = list(foreign.get_nodes())
    if foreign.dimension not in (0, len(nodes)):
        raise InputError(f"DIMENSION is {foreign.dimension:,}, but there are {len(nodes):,} cities")
    # A file's fixed edges count from 1 even where tsplib95 numbers a bare matrix from 0.
    numbered = foreign.node_coords or foreign.display_data
    position = Labels(nodes if numbered else range(1, len(nodes) + 1)).position
    fixed = [[position(city) for city in edge] for edge in foreign.fixed_edges]
    if rule in RULES:
        points = [foreign.node_coords.get(node, ()) for node in nodes]
        problem = TSP.from_points(points, rule, labels=nodes, fixed_edges=fixed)
    else:
        symmetric = False if kind == "ATSP" else None
        matrix = _matrix(foreign, nodes)
        problem = TSP.from_matrix(matrix, labels=nodes, fixed_edges=fixed, symmetric=symmetric)
    problem.name = foreign.name
    return problem


def _matrix(foreign: Any, nodes: list[int]) -> Any:
    """Return the distances of a problem that has no rule of ours."""
    if foreign.is_explicit():
        values = np.fromiter(itertools.chain.from_iterable(foreign.edge_weights), np.float64)
        return unfold_matrix(values, foreign.edge_weight_format, len(nodes))
    if foreign.edge_weight_type not in ("SPECIAL", "XRAY1", "XRAY2"):
        raise InputError(f"EDGE_WEIGHT_TYPE {foreign.edge_weight_type!r} is unknown")
    return [[0 if i == j else foreign.get_weight(i, j) for j in nodes] for i in nodes]
