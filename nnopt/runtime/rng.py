"""Random numbers inside kernels: SplitMix64, with its state in a one-element array."""

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.jit import inline

RandomState = NDArray[np.uint64]


def random_state(generator: np.random.Generator) -> RandomState:
    """Return a fresh stream for one kernel on one thread."""
    return generator.integers(2**64, size=1, dtype=np.uint64)


@inline
def random_bits(state: RandomState) -> np.uint64:
    """Advance the state, and return 64 random bits."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def random_below(state: RandomState, bound: int) -> int:
    """Return a uniform whole number in [0, bound), for a bound under 2^32."""
    scaled = (random_bits(state) >> np.uint64(32)) * np.uint64(bound)
    return np.int64(scaled >> np.uint64(32))  # type: ignore[return-value]


@inline
def random_unit(state: RandomState) -> float:
    """Return a uniform number in [0, 1)."""
    return np.int64(random_bits(state) >> np.uint64(11)) * 2.0**-53
