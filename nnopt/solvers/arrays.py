"""Where continuous dynamics run: on NumPy, on a GPU with CuPy, or on any array-API library.

A GPU only queues each operation, and stalls whenever Python asks for a value. So a step asks for
none, and a solver waits for the queue once after each piece of work, before it reads the clock.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.networks.weights import MAX_EXPLICIT, DenseWeights, SparseWeights, Weights
from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import compile_clock

_GPU_TILE = 16  # Tensor cores are fastest on matrices whose sides are multiples of this.
_GPU_LAUNCH = 15_000  # Work units to queue one operation.
_GPU_SPEEDUP = 1000  # Over one core, on large arrays. The clock corrects it under a time limit.


class Arrays:
    """A library, such as `cupy`, with its standard namespace `xp`. None stands for NumPy.

    Raises:
        InputError: it is no array library, or it is CuPy and cannot use a GPU.
    """

    def __init__(self, library: Any = None) -> None:
        self.on_numpy = library is None or library is np
        self.on_gpu = getattr(library, "__name__", None) == "cupy"
        self.library = library
        self.xp: Any = np if self.on_numpy else _namespace(library)

    def padded(self, count: int) -> int:
        """Return the side, at least `count`, for which matrix products are fastest."""
        return count + -count % _GPU_TILE if self.on_gpu else count

    def step_cost(self, on_one_core: float, operations: int) -> float:
        """Return the work of a step of this many array operations, given its work on NumPy."""
        return _GPU_LAUNCH * operations + on_one_core / _GPU_SPEEDUP if self.on_gpu else on_one_core

    def place(self, weights: Weights) -> Weights:
        """Return the weights as this library holds them, with idle neurons to a `padded` size."""
        if self.on_numpy:
            return weights
        matrix = self._explicit(weights)
        idle = self.padded(weights.size) - weights.size
        return _PlacedWeights(self.xp.pad(matrix, (0, idle)) if idle else matrix, self)

    def multiplier(
        self, matrix: Any, factor: float = 1.0, dtype: str = "float64"
    ) -> Callable[[Any], Any]:
        """Return the function x -> factor * matrix @ x, for `Weights` or a SciPy sparse matrix.

        NumPy keeps sparse and structured weights so; other libraries get the explicit matrix.

        Raises:
            InputError: the explicit matrix would be too large.
        """
        if not self.on_numpy:
            placed = self._explicit(matrix)
            scaled = placed if factor == 1 else float(factor) * placed
            return self.xp.astype(scaled, getattr(self.xp, dtype), copy=False).__matmul__
        if isinstance(matrix, DenseWeights):
            stored, own = matrix.factored()
            if factor * own != 1 or stored.dtype != dtype:
                stored = np.multiply(stored, factor * own, out=np.empty(stored.shape, dtype))
            return stored.__matmul__
        if isinstance(matrix, SparseWeights):
            matrix = matrix.sparse()
        elif isinstance(matrix, Weights):
            return lambda states: (factor * matrix.product(states)).astype(dtype, copy=False)
        return (matrix if factor == 1 else factor * matrix).astype(dtype, copy=False).__matmul__

    def clip(self, values: Any, low: Any, high: Any) -> Any:
        """Return `values` within limits. The standard `clip` checks them, which stalls a GPU."""
        return (self.library if self.on_gpu else self.xp).clip(values, low, high)

    def fused(self, update: Callable[..., Any]) -> Callable[..., Any]:
        """Return a function of elementwise operations as one kernel, if this is a GPU."""
        return self.library.fuse(update) if self.on_gpu else update

    def wait(self) -> None:
        """Return once all queued work is done."""
        if self.on_gpu:
            self.library.cuda.get_current_stream().synchronize()

    def warm_up(self, rehearse: Callable[["Arrays"], object]) -> None:
        """On a GPU, call `rehearse` once in a process, off the clock, to compile its kernels."""
        if self.on_gpu:
            _rehearse_once(rehearse, self.library)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        """Return an array of this library as NumPy's."""
        return array.get() if hasattr(array, "get") else np.from_dlpack(array)  # CuPy has `get`.

    def _explicit(self, matrix: Any) -> Any:
        if isinstance(matrix, _PlacedWeights):
            return matrix.matrix
        if isinstance(matrix, Weights):
            stored, factor = matrix.factored()  # A GPU multiplies them out far sooner.
            placed = self.xp.astype(self.xp.asarray(stored), self.xp.float64, copy=False)
            return placed if factor == 1 else factor * placed
        if (entries := matrix.shape[0] * matrix.shape[1]) > MAX_EXPLICIT**2:
            raise InputError(
                f"with `arrays`, constraints times variables may be at most {MAX_EXPLICIT**2:,}, "
                f"not {entries:,}; without it, the constraints stay sparse"
            )
        return self.xp.asarray(matrix.toarray())


class _PlacedWeights(Weights):
    """An explicit matrix of another library, which answers in NumPy's arrays."""

    def __init__(self, matrix: Any, arrays: Arrays) -> None:
        self.matrix, self._arrays = matrix, arrays
        self.size, self.stored = matrix.shape[0], matrix.size

    def product(self, states: Any) -> Any:
        return self._arrays.to_numpy(self.matrix @ self._arrays.xp.asarray(states))

    def norms(self) -> Floats:
        squares = self._arrays.xp.sum(self.matrix * self.matrix, axis=1)
        return np.sqrt(self._arrays.to_numpy(squares))


def _namespace(library: Any) -> Any:
    with compile_clock.counting():  # The first array starts the GPU, which can take a second.
        from array_api_compat import array_namespace

        try:
            return array_namespace(library.asarray([0.0]))
        except (AttributeError, TypeError):
            raise InputError(f"arrays must be a module like cupy, not {library!r}") from None
        except RuntimeError as error:
            raise InputError(f"arrays cannot use its device: {error}") from error


@functools.cache
def _rehearse_once(rehearse: Callable[[Arrays], object], library: Any) -> None:
    with compile_clock.counting():
        rehearse(Arrays(library))
