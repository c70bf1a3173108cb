"""Constraint models as .lp and .mps files, which HiGHS writes."""

import re
import tempfile
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.drafts import check_whole, drafting
from nnopt.formats.models.reading import WEIGHT_OPTIONS
from nnopt.formats.text import FilePath, blaming, suffix_of
from nnopt.problems.model.problem import ConstraintModel, Terms
from nnopt.runtime.deferred import sparse
from nnopt.runtime.highs import LinearProgram, highspy, new_highs

_LAST_LINES = {".lp": "\nend\n", ".mps": "\nENDATA\n"}
MODEL_SUFFIXES = tuple(_LAST_LINES)
LONGEST_NAME = 240  # characters; readers of LP files take 255, and a name may get a suffix
HIGHS_INFINITY = 1e20  # a cost or a limit of this size would be written as infinite
_ILLEGAL = re.compile(r"[^A-Za-z0-9_!#%&(),.;?@{}~]+")
_BRACKETS = str.maketrans("[]", "()")
_RESERVED = re.compile(
    r"([\d.;]|inf|nan).*|m(in|ax)(imi[sz]e|imum)?|st|s\.t\.|bounds?|gen(erals?)?|integers?|free|end"
    r"|bin(ary|aries)?|semis?|sos|obj(sense)?|name|[qc]section|qcmatrix|rhs_v|range|",
    re.IGNORECASE,
)


def model_text(model: ConstraintModel, path: FilePath) -> str:
    """Return a model in the format that a path's suffix names.

    Raises:
        InputError: The suffix is another, or the formats cannot hold the model.
    """
    suffix, terms, size = suffix_of(path), model.terms(), model.size
    if suffix not in MODEL_SUFFIXES:
        raise InputError("a constraint model is written as .lp or .mps", path)
    _check_fits(model, terms)
    names = legal_names(model.labels, "x")
    # HiGHS leaves zeros out of an LP objective, whose order is that of the columns.
    cost = terms.cost[:size] * (suffix == ".mps")
    bounds = model.low.astype(float), model.high.astype(float), np.ones(size, bool)
    program = LinearProgram(cost, terms.rows[:, :size], terms.lower, terms.upper, *bounds)
    highs = new_highs(program, **WEIGHT_OPTIONS)
    for column, name in enumerate(names):
        highs.passColName(column, name)
    for row, name in enumerate(legal_names(model.constraint_names(), "row")):
        highs.passRowName(row, name)
    if model.maximize:
        highs.changeObjectiveSense(highspy().ObjSense.kMaximize)
    highs.changeObjectiveOffset(terms.offset)
    _pass_products(highs, terms, size)
    with blaming(path), drafting(path):
        # HiGHS reports no failed write. A disk that stays full cuts off the last line, and one
        # that is full for a moment leaves a gap, which a second draft does not share.
        text = _draft(highs, suffix)
        check_whole(text.endswith(_LAST_LINES[suffix]) and text == _draft(highs, suffix))
    if suffix == ".mps":
        return text
    costs = zip(terms.cost[:size].tolist(), names, strict=True)
    linear = "".join(f"\n {value + 0.0:+.17g} {name}" for value, name in costs)
    return text.replace("obj:", f"obj:{linear}\n", 1).replace("\nsemi\nend", "\nend")


def _draft(highs: Any, suffix: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, f"model{suffix}")
        scratch.touch()  # If this fails, the error says why, which that of HiGHS would not.
        if highs.writeModel(str(scratch)).name == "kError":
            raise InputError("cannot be written: HiGHS refuses the model")
        return scratch.read_text()


def _check_fits(model: ConstraintModel, terms: Terms) -> None:
    products = abs(terms.rows[:, model.size :]).sum(axis=1) > 0
    for wrong, kind in (np.isfinite(terms.penalty), "is soft"), (products, "has a product"):
        if wrong.any():
            name = model.constraint_name(int(wrong.argmax()))
            raise InputError(
                f"the constraint {name!r} {kind}, which .lp and .mps files do not hold"
            )
    if (terms.factors.sum(axis=1)[terms.cost[model.size :] != 0] > 2).any():
        raise InputError("an .lp or .mps file holds no product of more than two variables")
    weights = abs(np.concatenate([terms.rows.data, terms.cost[model.size :]]))
    others = abs(np.concatenate([terms.cost, terms.lower, terms.upper]))
    smallest, largest = WEIGHT_OPTIONS.values()
    extreme = ((weights > 0) & (weights <= smallest)) | (weights >= largest / 2)
    if extreme.any() or (others[np.isfinite(others)] >= HIGHS_INFINITY).any():
        raise InputError("the model has numbers too large or too small for HiGHS to write")


def _pass_products(highs: Any, terms: Terms, size: int) -> None:
    """Give HiGHS the lower triangle of H, for the objective's x'Hx / 2."""
    used = np.flatnonzero(terms.cost[size:])
    if len(used):
        starts, members = terms.factors.indptr, terms.factors.indices
        first, last = members[starts[used]], members[starts[used + 1] - 1]
        values = terms.cost[size + used] * (1 + (first == last))
        h = sparse.csc_array((values, (last, first)), shape=(size, size))
        triangular = int(highspy().HessianFormat.kTriangular)
        places = h.indptr.astype(np.int32), h.indices.astype(np.int32)
        highs.passHessian(size, h.nnz, triangular, *places, h.data)


def legal_names(names: Iterable[Any], prefix: str) -> list[str]:
    """Return distinct names, as close to these as the formats allow."""
    given = ["_".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in names]
    legal = []
    for name in given:
        letters = unicodedata.normalize("NFKD", name.translate(_BRACKETS))
        plain = "".join(c for c in letters if not unicodedata.combining(c))
        text = _ILLEGAL.sub("_", plain)[:LONGEST_NAME]
        legal.append(f"{prefix}_{text}" if _RESERVED.fullmatch(text) else text)
    taken: set[str] = set()
    # A name that needed no change has the first claim to its spelling.
    for place in sorted(range(len(legal)), key=lambda at: legal[at] != given[at]):
        while legal[place] in taken:
            legal[place] += f"_{place}"
        taken.add(legal[place])
    return legal
