"""What makes two runs the same: hashes of the instance, the solver and nnopt itself.

A value is hashed by pickling it, leaving out only what differs from process to process. A
difference that does not matter costs a repeated run, and never gives a stale row.
"""

import functools
import hashlib
import inspect
import io
import re
import threading
import uuid
import warnings
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
from numba.extending import is_jitted
from scipy import sparse

from nnopt.bench.pickling import by_value, user_modules
from nnopt.problems.base import Problem
from nnopt.problems.tour.problem import TSP
from nnopt.problems.tour.sparse import SparseTour

_PACKAGE = Path(__file__).parents[1]
_KEY_DIGITS = 24  # hexadecimal; 96 bits make a collision among millions of runs negligible
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_CACHED_FUNCTION = type(functools.cache(print))
_RANDOM_CLASS_ID = re.compile("[0-9a-f]{32}")
# A pickle names a class by its module. Saved rows and optima hold hashes made under these names.
_HASHED_AS = {
    "nnopt.problems.tour.problem": "nnopt.problems.tsp",
    "nnopt.problems.tour.sparse": "nnopt.problems.sparse_tour",
    "nnopt.problems.model.problem": "nnopt.problems.constrained",
    "nnopt.problems.model.objective": "nnopt.problems.objective",
    "nnopt.problems.model.rows": "nnopt.problems.rows",
    "nnopt.problems.model.terms": "nnopt.problems.terms",
}


def short_hash(content: bytes) -> str:
    """Return a hash that is short enough to be saved in every row."""
    return hashlib.sha256(content).hexdigest()[:_KEY_DIGITS]


def digest(value: Any) -> str:
    """Return a hash of a value's pickled state, and of the source files of the code in it.

    nnopt's own files are left out, so that a proven optimum outlasts an upgrade.
    """
    hashed = hashlib.sha256()
    pickler = _StablePickler(SimpleNamespace(write=hashed.update))
    pickler.dump(value)
    files = (file for file in pickler.files if file.is_file() and _PACKAGE not in file.parents)
    for content in sorted(file.read_bytes() for file in files):
        hashed.update(content)
    return hashed.hexdigest()


def solver_digest(label: str, solver: Any) -> str:
    """Return the `digest` of a solver, with the functions and data that it uses in user files.

    If the solver cannot be pickled, a change to it cannot be seen. Then this warns, and returns a
    hash that matches no other.
    """
    try:
        with by_value(user_modules()):
            return digest(solver)
    except Exception as error:
        warnings.warn(
            f"saved runs of {label} are not reused, since it uses something that cannot be "
            f"pickled ({error}); to resume, create that inside the solver's function",
            stacklevel=2,
        )
        return uuid.uuid4().hex


@functools.cache
def package_digest() -> str:
    """Return a hash of nnopt's source and shipped model, which can change within a version."""
    files = sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("tuning/weights/*.json")])
    return short_hash(b"".join(file.read_bytes() for file in files))


class _StablePickler(cloudpickle.Pickler):
    """Writes the same bytes for the same state in every process. They are never loaded."""

    def __init__(self, sink: Any) -> None:
        super().__init__(sink)
        self.files: set[Path] = set()

    def persistent_id(self, value: Any) -> Any:
        """Return a stand-in for the built-in values that `reducer_override` is not asked about."""
        if type(value) is str:  # Pickle would note which equal strings are one object.
            return ascii(_HASHED_AS.get(value, value))
        if type(value) in (set, frozenset):  # Their order differs from process to process.
            return sorted(map(digest, value))
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType | type | ModuleType):
            return self._reduce_definition(value)
        if isinstance(value, CodeType):
            # An import inside a function leaves only the module's name, among the code's others.
            own = Path(value.co_filename)
            self.files |= {own.parent / f"{name}.py" for name in value.co_names} - {own}
            # A notebook names its cells anew in each session.
            placeless = value.replace(co_filename="", co_firstlineno=1, co_linetable=b"")
            return self.dispatch_table[CodeType](placeless)
        if isinstance(value, Problem):
            return tuple, (type(value), _problem_data(value))
        if sparse.issparse(value):
            entries = value.tocoo()
            return tuple, (entries.shape, entries.coords, entries.data)
        if isinstance(value, _CACHED_FUNCTION) or is_jitted(value):
            return tuple, (inspect.unwrap(value),)
        if isinstance(value, _LOCKS) or (isinstance(value, io.TextIOWrapper) and value.writable()):
            return tuple, ()  # A lock or an open log cannot be pickled, and holds no setting.
        return NotImplemented

    def _reduce_definition(self, value: Any) -> Any:
        # A script's own file is left out, so that an edit that widens its sweep keeps its rows.
        module = inspect.getmodule(value)
        if module and module.__name__ != "__main__" and getattr(module, "__file__", None):
            self.files.add(Path(inspect.getfile(module)))
        reduced = super().reducer_override(value)
        if reduced is NotImplemented or len(reduced) < 3:  # It is pickled by its name.
            return reduced
        _, arguments, state, *_ = reduced
        if isinstance(value, FunctionType):
            state[1].pop("_cloudpickle_submodules", None)  # It lists what happens to be imported.
            return tuple, (value.__code__,), state
        fixed = [a for a in arguments if not (isinstance(a, str) and _RANDOM_CLASS_ID.fullmatch(a))]
        return tuple, (fixed,), state


def _problem_data(problem: Problem) -> Any:
    """Return all that decides a problem's answers, without what it has cached."""
    if isinstance(problem, SparseTour):
        return problem.fingerprint(), problem.start
    if isinstance(problem, TSP):  # Its fingerprint ignores the order of the cities, and the ends.
        ends = problem.closed, problem.start, problem.end
        return problem.metric.data, problem.rule, problem.fixed_edges, ends
    return problem.fingerprint() or {
        name: field
        for name, field in vars(problem).items()
        if not isinstance(getattr(type(problem), name, None), functools.cached_property)
    }
