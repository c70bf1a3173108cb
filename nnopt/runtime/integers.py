"""A cast for kernels, which store cities as small unsigned numbers and compute with signed ones."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

# Numba makes unsigned differences wrap, and compiles a helper anew for each type of argument.
signed = cast(Callable[[Any], int], np.int64)
