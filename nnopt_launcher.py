"""Starts the `nnopt` command.

This file stands outside the package, so that it can answer Ctrl-C while the package is imported.
"""

import os
import signal
import sys
from importlib import import_module

_ONLY_PRINTING = {"-h", "--help", "--version"}


def main() -> None:
    """Import the package, run the command and exit."""
    ours_to_handle = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if ours_to_handle:
        signal.signal(signal.SIGINT, _leave)
    from nnopt.cli import main as command

    if sys.argv[1:] and _ONLY_PRINTING.isdisjoint(sys.argv):
        import_module("nnopt.runtime.jit")  # It brings NumPy and Numba, which every command needs.
    if ours_to_handle:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    command()


def _leave(*_: object) -> None:
    os.write(2, b"nnopt: interrupted\n")
    os._exit(130)  # The module being imported could swallow or reword an exception.
