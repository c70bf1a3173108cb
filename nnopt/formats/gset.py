"""Max-cut graphs in the format of Gset and rudy: `n m`, then m lines `i j weight`, from 1."""

import re

from nnopt.errors import InputError
from nnopt.formats.text import Block, FilePath
from nnopt.formats.triples import read_triples
from nnopt.problems.coefficients import check_size
from nnopt.problems.graphs import from_edges
from nnopt.problems.maxcut import MaxCut


def parse_gset(text: str, path: FilePath) -> MaxCut:
    """The vertices keep the file's numbers as their labels. Repeated edges add up."""
    text = re.sub(r"[#%].*", "", text)
    header = re.search(r"\S.*", text)
    if header is None:
        raise InputError("the file holds only comments", path)
    line = text.count("\n", 0, header.start()) + 1
    if not re.fullmatch(r"\d{1,15}\s+\d{1,15}\s*", header[0]):
        raise InputError("expected the numbers of vertices and of edges, as `n m`", path, line)
    size, count = map(int, header[0].split())
    check_size(size)
    block = Block(text[header.end() :], path, line)
    tails, heads, weights = read_triples(block, count, range(1, size + 1), "vertex")
    edges = from_edges(size, tails, heads, weights)
    return MaxCut(edges, labels=range(1, size + 1))
