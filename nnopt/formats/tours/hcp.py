"""TSPLIB's Hamiltonian cycle problem: a graph, as a list of edges or of neighbours."""

import numpy as np

from nnopt.formats.text import Block, blaming
from nnopt.formats.tours.tsplib import check_keywords, fixed_edges_of
from nnopt.formats.tours.tsplib_document import Document, terminated_list
from nnopt.problems.tour.sparse import Pairs, SparseTour
from nnopt.tables.labels import Labels


def hamiltonian_cycle(document: Document) -> SparseTour:
    """The tour problem of a graph whose nodes are numbered from 1."""
    sections = {"EDGE_DATA_SECTION", "FIXED_EDGES_SECTION"}
    check_keywords(document, {"EDGE_DATA_FORMAT"}, sections, advice="to solve without it")
    if document.value("EDGE_WEIGHT_TYPE"):
        document.choice("EDGE_WEIGHT_TYPE", ["SPECIAL"])
    layout = document.choice("EDGE_DATA_FORMAT", ["EDGE_LIST", "ADJ_LIST"])
    size, block = document.dimension(matrix=False), document.section("EDGE_DATA_SECTION")
    if size < 3:
        raise block.error("a cycle needs at least 3 nodes")
    links = _edge_list(block) if layout == "EDGE_LIST" else _adjacency_lists(block)
    labels = Labels(range(1, size + 1))
    for number in (links.min(), links.max()) if len(links) else ():
        with blaming(block.path, block.first_line):
            labels.position(number)
    problem = SparseTour.from_links(labels, links - 1, fixed_edges_of(document, labels.names))
    fixed = f"; fixed edges: {len(problem.fixed_edges):,}" if len(problem.fixed_edges) else ""
    problem.reading = f"TSPLIB graph, in which each edge has length 1{fixed}"
    return problem


def _edge_list(block: Block) -> Pairs:
    ends = terminated_list(block)
    if len(ends) % 2:
        raise block.error("the edges must be pairs of nodes; is the file cut off?")
    return ends.reshape(-1, 2)


def _adjacency_lists(block: Block) -> Pairs:
    """The edges of lists that each hold a node, then its neighbours, then -1."""
    numbers = block.whole(block.numbers(), "a node's number")
    is_node = numbers != -1
    begins = is_node & ~np.append(False, is_node[:-1])
    is_neighbour = is_node & ~begins
    owners = numbers[begins][np.cumsum(begins)[is_neighbour] - 1]
    return np.column_stack([owners, numbers[is_neighbour]])
