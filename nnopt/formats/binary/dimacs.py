"""Graphs in the DIMACS format: `p edge n m`, then lines `e u v`, with vertices from 1."""

import re

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.binary.triples import first_line, loops_remark, numbered_from_zero
from nnopt.formats.text import Block, FilePath, quoted, suffix_of
from nnopt.problems.coefficients import check_size
from nnopt.problems.graphs import from_edges
from nnopt.problems.vertices import Clique, Coloring, GraphProblem, IndependentSet
from nnopt.tables.options import option, undecided


def parse_clique(text: str, path: FilePath) -> GraphProblem:
    """The largest clique of the file's graph."""
    return _parse(text, path, Clique, "the largest clique")


def parse_independent_set(text: str, path: FilePath) -> GraphProblem:
    """The largest independent set of the file's graph."""
    return _parse(text, path, IndependentSet, "the largest independent set")


def parse_coloring(text: str, path: FilePath) -> GraphProblem:
    """The fewest colours for the file's graph."""
    return _parse(text, path, Coloring, "the fewest colours")


def parse_dimacs(text: str, path: FilePath) -> GraphProblem:
    """The content is the same for all three problems, so only the suffix can tell them apart."""
    parsers = {".clq": parse_clique, ".mis": parse_independent_set, ".col": parse_coloring}
    if suffix_of(path) not in parsers:
        formats = {
            "a clique": "clique",
            "an independent set": "independent-set",
            "a colouring": "coloring",
        }
        choices = [(goal, option("format", name)) for goal, name in formats.items()]
        raise undecided("a DIMACS graph does not say what to solve", choices)
    return parsers[suffix_of(path)](text, path)


def _parse(text: str, path: FilePath, kind: type[GraphProblem], goal: str) -> GraphProblem:
    """The vertices keep the file's numbers as their labels. A repeated edge counts once."""
    # Patterns that start with a line end are many times faster to search for than with ^.
    text = re.sub(r"\n[ \t]*[c#%].*", "\n", "\n" + text.lower())
    header, body = first_line(Block(text, path, first_line=0))
    sizes = re.fullmatch(r"p\s+(?:edges?|col|clq)\s+(\d{1,15})\s+(\d{1,15})", header)
    if sizes is None:
        raise body.error(f"expected `p edge VERTICES EDGES`, not {quoted(header)}")
    size, announced = map(int, sizes.groups())
    check_size(size)
    _check_only_edges(body)
    block = Block(body.text.replace("e ", " ").replace("e\t", " "), path, body.first_line)
    tails, heads = numbered_from_zero(block, block.rows(2), range(1, size + 1), "vertex")
    # Some published headers count each edge in both directions.
    if len(tails) < announced and 2 * len(tails) != announced:
        raise block.error(f"the header announces {announced:,} edges, but {len(tails):,} follow")
    edges = from_edges(size, tails, heads, np.ones(len(tails), int))
    problem = kind(edges, labels=range(1, size + 1))
    problem.reading = f"DIMACS: the edges of a graph, for {goal}{loops_remark(tails, heads)}"
    return problem


def _check_only_edges(body: Block) -> None:
    """Refuse what the format's extensions add, such as weights, since it changes the problem."""
    if re.match(r"\s*e([ \t]+\S+){3}", body.text):
        raise body.error("expected an edge as `e U V`; edges cannot have weights", row=0)
    if stray := re.search(r"\n(?!e )[ \t]*(?!e[ \t]+\S)(\S.*)", body.text):
        cause = f"expected an edge as `e U V`, not {quoted(stray[1])}"
        cause += "; vertices cannot have weights" if stray[1].startswith("n") else ""
        line = body.first_line + body.text.count("\n", 0, stray.end())
        raise InputError(cause, body.path, line)
