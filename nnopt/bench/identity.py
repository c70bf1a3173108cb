"""What makes two runs the same: a hash of the data, and of the solver's code and settings."""

import functools
import hashlib
import os
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from nnopt.problems.base import Problem
from nnopt.problems.tsp import TSP

_PLAIN = (str, bytes, int, float, complex, range, os.PathLike, np.generic, type(None))


def digest(value: Any) -> str:
    """Equal for equal content, in any process."""
    hashed = hashlib.sha256()
    for piece in _pieces(value, ()):
        hashed.update(piece.encode(errors="replace") + b"\0" if isinstance(piece, str) else piece)
    return hashed.hexdigest()[:24]


def _pieces(value: Any, within: tuple[int, ...]) -> Iterator[Any]:
    yield type(value).__qualname__
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype} {value.shape}"
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    elif id(value) not in within:
        for part in _parts(value):
            yield from _pieces(part, (*within, id(value)))
        yield "end"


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
    if isinstance(value, set | frozenset):
        return sorted(map(digest, value))
    if isinstance(value, list | tuple | np.ndarray):
        return value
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
    fields = getattr(value, "__dict__", {})
    if isinstance(value, Problem):  # without what it has cached
        kind = type(value)
        fields = {
            name: field
            for name, field in fields.items()
            if not isinstance(getattr(kind, name, None), functools.cached_property)
        }
    return fields, type(value).__call__ if callable(value) else None


def _function_parts(function: FunctionType) -> Iterator[Any]:
    """Its code, what it closes over, and the constants and functions of its file that it names."""
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    yield [cell.cell_contents for cell in function.__closure__ or ()]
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
