"""The parts of SciPy that the package uses, each imported when a name in it is first used.

Importing them takes longer than everything else that a small tour needs. A module that names their
classes in annotations needs `from __future__ import annotations`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nnopt.runtime.jit import compile_clock

__all__ = ["csgraph", "sparse", "spatial"]


class _DeferredModule:
    def __init__(self, name: str) -> None:
        self._module_name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Tools that inspect objects ask for such names.
            raise AttributeError(name)
        with compile_clock.counting():  # Like compiling, the import must not use up a time limit.
            value = getattr(import_module(self._module_name), name)
        setattr(self, name, value)
        return value


if TYPE_CHECKING:
    from scipy import sparse, spatial
    from scipy.sparse import csgraph
else:
    csgraph = _DeferredModule("scipy.sparse.csgraph")
    sparse = _DeferredModule("scipy.sparse")
    spatial = _DeferredModule("scipy.spatial")
