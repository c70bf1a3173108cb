"""The `nnopt` command.

The modules that declare a command import the library inside their functions, so that the help
appears without NumPy or Numba.
"""

from nnopt.cli.app import main

__all__ = ["main"]
