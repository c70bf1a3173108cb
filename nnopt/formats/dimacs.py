"""Graphs in the DIMACS format: `p edge n m`, then lines `e u v`, with vertices from 1."""

import re
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.text import Block, FilePath, quoted, suffix_of
from nnopt.problems.coefficients import check_size
from nnopt.problems.graphs import from_edges
from nnopt.problems.vertices import Clique, Coloring, GraphProblem, IndependentSet


def parse_clique(text: str, path: FilePath) -> Clique:
    return Clique(**_graph(text, path))


def parse_independent_set(text: str, path: FilePath) -> IndependentSet:
    return IndependentSet(**_graph(text, path))


def parse_coloring(text: str, path: FilePath) -> Coloring:
    return Coloring(**_graph(text, path))


def parse_dimacs(text: str, path: FilePath) -> GraphProblem:
    """The content is the same for all three problems, so only the suffix can tell them apart."""
    parsers = {".clq": parse_clique, ".mis": parse_independent_set, ".col": parse_coloring}
    if suffix_of(path) not in parsers:
        raise InputError(
            "a DIMACS graph does not say what to solve; "
            "give the format clique, independent-set or coloring",
            path,
        )
    return parsers[suffix_of(path)](text, path)


def _graph(text: str, path: FilePath) -> dict[str, Any]:
    """The vertices keep the file's numbers as their labels. A repeated edge counts once."""
    # Patterns that start with a line end are many times faster to search for than with ^.
    text = re.sub(r"\n[ \t]*[c#%].*", "\n", "\n" + text.lower())
    header = re.search(r"\S.*", text)
    if header is None:
        raise InputError("the file holds only comments", path)
    line = text.count("\n", 0, header.start())
    sizes = re.fullmatch(r"p\s+(?:edges?|col|clq)\s+(\d{1,15})\s+(\d{1,15})\s*", header[0])
    if sizes is None:
        raise InputError(f"expected `p edge VERTICES EDGES`, not {quoted(header[0])}", path, line)
    size, announced = map(int, sizes.groups())
    check_size(size)
    body = text[header.end() :]
    if stray := re.search(r"\n(?!e )[ \t]*(?!e[ \t]+\S)(\S.*)", body):
        cause = f"expected an edge as `e U V`, not {quoted(stray[1])}"
        cause += "; vertices cannot have weights" if stray[1].startswith("n") else ""
        raise InputError(cause, path, line + body.count("\n", 0, stray.end()))
    block = Block(body.replace("e ", " ").replace("e\t", " "), path, line)
    ends = block.whole(block.rows(2), "a vertex")
    for row, column in np.argwhere((ends < 1) | (ends > size))[:1]:
        raise block.error(f"vertex {ends[row, column]} is not from 1 to {size}", row)
    # Some published headers count each edge in both directions.
    if len(ends) < announced != 2 * len(ends):
        raise block.error(f"the header announces {announced:,} edges, but {len(ends):,} follow")
    tails, heads = (ends - 1).T
    edges = from_edges(size, tails, heads, np.ones(len(ends), int))
    return {"graph": edges, "labels": range(1, size + 1)}
