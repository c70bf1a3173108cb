"""Combinatorial optimisation with Hopfield nets and self-organising maps.

To read the code, start at `tours`, `fleets`, `models` or `graphs`: one package for each family.
Each name is imported on first use, so that a program waits only for the parts that it needs.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name in __all__:
        import_module("numpy")  # Threads that enter it by different submodules would clash.
        globals()[name] = _load(name)
        return globals()[name]
    if name.isidentifier() and not name.startswith("_") and find_spec(f"nnopt.{name}"):
        return import_module(f"nnopt.{name}")
    raise AttributeError(f"module 'nnopt' has no attribute {name!r}")
