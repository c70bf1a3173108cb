"""`solve`, its result, and the methods that it runs."""

from nnopt.pipeline import binary, position, tours

__all__ = ["binary", "position", "tours"]  # each registers its methods
