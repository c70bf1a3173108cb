"""TSPLIB's sequential ordering problem: one path from the first node to the last."""

import numpy as np

from nnopt.formats.text import blaming
from nnopt.formats.tours.tsplib import check_keywords, unfold_matrix
from nnopt.formats.tours.tsplib_document import Document
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import Vehicle

_COMES_AFTER = -1  # at (i, j): node j must come before node i


def sequential_ordering(document: Document) -> Routing:
    """A `Routing` with one vehicle. A leg that would run against a precedence is forbidden."""
    check_keywords(document, sections={"EDGE_WEIGHT_SECTION"})
    document.choice("EDGE_WEIGHT_TYPE", ["EXPLICIT"])
    document.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX"])
    size, block = document.dimension(matrix=True), document.section("EDGE_WEIGHT_SECTION")
    if size < 3:
        raise block.error("there must be a node between the first and the last")
    values = block.numbers(allow_inf=True)
    # TSPLIB's files repeat the size. Cut off by one number, such a file would still fill a matrix.
    if len(values) > 1 and values[0] == size and (len(values) > size * size or values[1] == 0):
        values = values[1:]
    with blaming(block.path, block.first_line):
        matrix = unfold_matrix(values, "FULL_MATRIX", size).astype(np.float64)
    np.fill_diagonal(matrix, 0)
    is_precedence = matrix == _COMES_AFTER
    matrix[is_precedence] = np.inf
    problem = Routing.from_matrix(
        matrix,
        labels=range(1, size + 1),
        symmetric=False,
        vehicles=Vehicle(start=1, end=size),
        precedences=np.argwhere(is_precedence.T) + 1,
    )
    problem.reading = f"TSPLIB sequential ordering, from node 1 to node {size}"
    return problem
