"""Counting sort in kernels: items go into one array, bucket by bucket.

`count_buckets` makes room, and each item then takes its place from `next_place`. Once all have,
bucket b holds the places from `starts[b]` up to `starts[b + 1]`.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.jit import helper, inline


@helper
def count_buckets(buckets: NDArray[np.uint32], starts: NDArray[np.uint32]) -> None:
    """Make room for items in these buckets. `starts` needs two entries more than buckets."""
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for bucket in buckets:
        starts[bucket + 2] += 1
    for bucket in range(2, len(starts)):
        starts[bucket] += starts[bucket - 1]


@inline
def next_place(starts: NDArray[np.uint32], bucket: np.uint32) -> np.uint32:
    """Return the place of a bucket's next item."""
    place: np.uint32 = starts[bucket + 1]
    starts[bucket + 1] += 1
    return place
