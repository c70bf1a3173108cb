"""Where continuous dynamics run: on NumPy, or on any library that follows the array API."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.networks.weights import DenseWeights, SparseWeights, Weights


class Arrays:
    """A library, such as `cupy`, with its standard namespace `xp`. None stands for NumPy."""

    def __init__(self, library: Any = None) -> None:
        self.on_numpy = library is None or library is np
        self.xp: Any = np
        if not self.on_numpy:
            from array_api_compat import array_namespace

            try:
                self.xp = array_namespace(library.asarray([0.0]))
            except (AttributeError, TypeError):
                raise InputError(f"arrays must be a module like cupy, not {library!r}") from None

    def multiplier(
        self, matrix: Any, factor: float = 1.0, dtype: type = np.float64
    ) -> Callable[[Any], Any]:
        """Return the function x -> factor * matrix @ x, for `Weights` or a SciPy sparse matrix.

        NumPy keeps sparse and structured weights so; other libraries get the explicit matrix.
        """
        if not isinstance(matrix, Weights):
            explicit = matrix if self.on_numpy else matrix.toarray()
        elif not self.on_numpy or isinstance(matrix, DenseWeights):
            explicit = matrix.dense()
        elif isinstance(matrix, SparseWeights):
            explicit = matrix.sparse()
        else:
            return lambda states: (factor * matrix.product(states)).astype(dtype, copy=False)
        explicit = (explicit if factor == 1 else factor * explicit).astype(dtype, copy=False)
        return (explicit if self.on_numpy else self.xp.asarray(explicit)).__matmul__

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return array.get() if hasattr(array, "get") else np.from_dlpack(array)  # CuPy has `get`.
