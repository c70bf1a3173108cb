"""The body of a Gset or a qbsolv file: lines `i j value`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.formats.text import Block


def read_triples(
    block: Block, count: int, numbers: range, noun: str
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[Any]]:
    """The i and j, counted from 0, and the values, as integers if they all are whole."""
    rows = block.rows(3)
    if len(rows) != count:
        raise block.error(f"the header announces {count:,} entries, but {len(rows):,} follow")
    ends = block.whole(rows[:, :2], f"a {noun}")
    for row, column in np.argwhere((ends < numbers.start) | (ends >= numbers.stop))[:1]:
        cause = f"{noun} {ends[row, column]} is not from {numbers[0]} to {numbers[-1]}"
        raise block.error(cause, row)
    values = rows[:, 2]
    whole = (values == np.rint(values)).all() and np.abs(values).sum() < 2**53
    first, second = (ends - numbers.start).T
    return first, second, values.astype(np.int64) if whole else values
