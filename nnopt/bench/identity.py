"""What makes two runs the same: a hash of the data, and of the solver's code and settings."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Iterator, Mapping, Set
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from nnopt.problems.base import Problem
from nnopt.problems.tsp import TSP

_PLAIN = (str, bytes, int, float, complex, range, os.PathLike, np.generic, type(None))


def digest(value: Any) -> str:
    """Equal for equal content, in any process."""
    return _hashed(value, {}).hex()[:24]


def _hashed(value: Any, known: dict[int, tuple[Any, bytes]]) -> bytes:
    if id(value) not in known:
        known[id(value)] = value, b"a cycle"  # held, so that its id stays its own
        hashed = hashlib.sha256(type(value).__qualname__.encode())
        if isinstance(value, _PLAIN):
            hashed.update(ascii(value).encode())
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            hashed.update(f"{value.dtype} {value.shape}".encode())
            hashed.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        else:
            pieces = [_hashed(part, known) for part in _parts(value)]
            hashed.update(b"".join(sorted(pieces) if isinstance(value, Set) else pieces))
        known[id(value)] = value, hashed.digest()
    return known[id(value)][1]


def _parts(value: Any) -> Any:
    if isinstance(value, TSP):  # its fingerprint ignores the order of the cities, and the ends
        ends = value.closed, value.start, value.end
        return value.metric.data, value.rule, value.fixed_edges, ends
    if isinstance(value, Problem) and (fingerprint := value.fingerprint()):
        return [fingerprint]
    if sparse.issparse(value):
        entries = value.tocoo()
        return entries.shape, entries.coords, entries.data
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, Set | list | tuple):
        return value
    if isinstance(value, np.ndarray):
        return value.flat
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, type | ModuleType):
        return [value.__name__]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if isinstance(value, Problem):
        return [
            (name, field)
            for name, field in vars(value).items()
            if not isinstance(getattr(type(value), name, None), functools.cached_property)
        ]
    methods = [one for one in vars(type(value)).values() if isinstance(one, FunctionType)]
    try:
        state = value.__reduce_ex__(4)  # all that pickle would keep
    except Exception:  # a lock, an open file: no setting
        state = None
    return state, methods if callable(value) else None


def _function_parts(function: FunctionType) -> Iterator[Any]:
    """Its code, what it closes over, and the constants and functions of its file that it names."""
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # not yet assigned
            yield cell.cell_contents
    for name in _names(function.__code__):
        used = function.__globals__.get(name)
        beside = callable(used) and getattr(used, "__module__", None) == function.__module__
        if beside or isinstance(used, (*_PLAIN, tuple, dict)):
            yield used


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
