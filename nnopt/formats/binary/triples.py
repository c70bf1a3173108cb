"""What Gset, Biq Mac, OR-Library and qbsolv files share: a header, then lines `i j value`."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.text import Block, FilePath
from nnopt.problems.coefficients import check_size


class Triples(NamedTuple):
    """The entries of a sparse square matrix, with rows and columns counted from 0."""

    size: int
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    values: NDArray[Any]  # integers, if all of them are whole


def without_comments(text: str, path: FilePath) -> Block:
    """A file in which # and % begin comments."""
    return Block(re.sub(r"[#%].*", "", text), path)


def first_line(block: Block) -> tuple[str, Block]:
    """The first line that holds anything, and the rest, whose `first_line` is that line's."""
    found = re.search(r"\S.*", block.text)
    if found is None:
        raise InputError("the file holds only comments", block.path)
    line = block.first_line + block.text.count("\n", 0, found.start())
    return found[0].strip(), Block(block.text[found.end() :], block.path, line)


def read_counted(block: Block, noun: str) -> Triples:
    """A line `n m`, then m triples in which each `noun` is numbered from 1."""
    header, body = first_line(block)
    if not re.fullmatch(r"\d{1,15}\s+\d{1,15}", header):
        plural = "vertices and of edges" if noun == "vertex" else "variables and of entries"
        raise body.error(f"expected the numbers of {plural}, as `n m`")
    size, count = map(int, header.split())
    return read_triples(body, count, range(1, size + 1), noun)


def read_triples(block: Block, count: int, numbers: range, noun: str) -> Triples:
    """Exactly `count` triples, whose i and j are among `numbers`. `noun` names one in a message."""
    check_size(len(numbers))
    rows = block.rows(3)
    if len(rows) != count:
        raise block.error(f"the header announces {count:,} entries, but {len(rows):,} follow")
    first, second = numbered_from_zero(block, rows[:, :2], numbers, noun)
    values = rows[:, 2]
    whole = (values == np.rint(values)).all() and np.abs(values).sum() < 2**53
    return Triples(len(numbers), first, second, values.astype(np.int64) if whole else values)


def numbered_from_zero(
    block: Block, pairs: NDArray[np.float64], numbers: range, noun: str
) -> NDArray[np.int64]:
    """Two columns of `block.rows()`, which must be among `numbers`, as two rows of positions."""
    ends = block.whole(pairs, f"a {noun}")
    outside = np.argwhere((ends < numbers.start) | (ends >= numbers.stop))
    if len(outside):
        row, column = outside[0]
        cause = f"{noun} {ends[row, column]} is not from {numbers[0]} to {numbers[-1]}"
        raise block.error(cause, row)
    return (ends - numbers.start).T


def loops_remark(tails: NDArray[np.int64], heads: NDArray[np.int64]) -> str:
    """The end of a graph's `reading`, if some of its edges join a vertex to itself."""
    loops = np.count_nonzero(tails == heads)
    return f"; loops left out: {loops:,}" if loops else ""
