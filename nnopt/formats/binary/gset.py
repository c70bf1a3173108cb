"""Max-cut graphs in the format of Gset and rudy: `n m`, then m lines `i j weight`, from 1."""

from nnopt.formats.binary.triples import Triples, loops_remark, read_counted, without_comments
from nnopt.formats.text import FilePath
from nnopt.problems.graphs import from_edges
from nnopt.problems.maxcut import MaxCut


def parse_gset(text: str, path: FilePath) -> MaxCut:
    """The vertices keep the file's numbers as their labels. Repeated edges add up."""
    return as_max_cut(read_counted(without_comments(text, path), "vertex"))


def as_max_cut(edges: Triples) -> MaxCut:
    """The graph of these weighted edges."""
    problem = MaxCut(from_edges(*edges), labels=range(1, edges.size + 1))
    loops = loops_remark(edges.rows, edges.columns)
    problem.reading = f"Gset: the weighted edges of a graph, for the largest cut{loops}"
    return problem
