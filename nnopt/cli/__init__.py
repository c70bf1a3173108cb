"""The `nnopt` command."""

from nnopt.cli.app import main

__all__ = ["main"]
