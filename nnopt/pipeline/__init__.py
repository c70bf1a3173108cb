"""`solve`, its result, and the methods that it runs."""

from nnopt.pipeline import binary, edges, graphs, position, tours

__all__ = ["binary", "edges", "graphs", "position", "tours"]  # each registers its methods
