"""`solve`, its result, and the methods that it runs."""

from nnopt.pipeline import binary, tours

__all__ = ["binary", "tours"]  # each registers its methods
