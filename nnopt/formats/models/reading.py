"""Integer programs in .lp and .mps files. HiGHS parses them, and must have no doubts about them."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.drafts import drafting
from nnopt.formats.models.lp_checks import binary_names, check_headings, check_words
from nnopt.formats.models.mps_checks import checked_sense
from nnopt.formats.text import FilePath, check_decoded, quoted
from nnopt.problems.model.objective import Quadratic
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.model.rows import least_sizes
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import LARGEST_EXACT, weight_range
from nnopt.runtime.highs import new_highs

# The widest range that HiGHS allows. It drops a smaller weight, and refuses a larger one.
WEIGHT_OPTIONS = {"small_matrix_value": 1e-12, "large_matrix_value": 1e20}
# Files round their numbers, so a row that is not whole may be missed by this, as in MIP solvers.
# It gets less, in proportion, if its weights are all below 1, or a solution's terms can be.
FILE_TOLERANCE = 1e-6
# The variables that PuLP and Pyomo add to hold constants, and the rows that fix them.
CONSTANTS = "__dummy", "ONE_VAR_CONSTANT"  # They are 0 and 1.
_CONSTANT_ROWS = "_dummy", "c_e_ONE_VAR_CONSTANT"
_HARMLESS = re.compile(r"appears more than once|not integer|ignored 0 duplicate values and")
# CPLEX, Gurobi and GLPK write a row with two limits as an equality with a slack of such a name.
RANGE_SLACK = re.compile(r"(MPS_)?Rg.+|~r_\d+")
# Gurobi writes names like x[a,-1]. HiGHS would see operators, so it gets private characters.
_SUBSCRIPT = re.compile(r"\[(?<=[\w\]]\[)[^\s\[\]^*]*\]")
_HIDDEN = {ord(sign): 0xE000 + ord(sign) for sign in "[]+-:/<>="}
_SHOWN = {hidden: sign for sign, hidden in _HIDDEN.items()}
# GLPK's dialect has no constant in the objective, so it writes one as a comment.
_GLPK_CONSTANT = re.compile(
    r"\\\* constant term = ([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) \*\\"
)
_KINDS = {0: "continuous", 2: "semi-continuous", 3: "semi-integer"}  # by HiGHS's numbers


def parse_lp(text: str, path: FilePath) -> ConstraintModel:
    """Read CPLEX's LP format. The columns are in the order in which the file first names them."""
    if re.search(r"(?im)^\s*(/\*.*\*/\s*)?m(in|ax)\w*\s*:[^;\\]*;", text[:100_000]):
        raise InputError("this is lp_solve's dialect of LP; save the model as MPS instead")
    constant = float(found[1]) if (found := _GLPK_CONSTANT.search(text)) else 0.0
    text = re.sub(r"\\.*", "", text)
    check_decoded(text)
    text = _SUBSCRIPT.sub(lambda found: found[0].translate(_HIDDEN), text)
    check_headings(text)
    try:
        parsed = _parsed(text, path, ".lp")
        if constant and parsed.lp_.offset_ not in (0, constant):
            raise InputError("the objective has one constant, and a comment states another")
        parsed.lp_.offset_ = parsed.lp_.offset_ or constant
        # HiGHS would let a line in the bounds widen a binary variable.
        return _as_model(parsed, None, binary_names(text))
    except InputError:
        check_words(text)
        raise


def parse_mps(text: str, path: FilePath, *, maximize: bool | None = None) -> ConstraintModel:
    """Read free or fixed MPS. `maximize` overrides the file's sense, which many files omit."""
    by_pulp = re.match(r"\s*\*SENSE:(Max)?", text, re.IGNORECASE)
    text = re.sub(r"\n\*.*", "\n", f"\n{text}")[1:]
    check_decoded(text)
    stated = checked_sense(text)
    if maximize is None:
        maximize = bool(by_pulp and by_pulp[1]) if stated is None else stated
    return _as_model(_parsed(text, path, ".mps"), maximize, set())


def _parsed(text: str, path: FilePath, suffix: str) -> Any:
    """Return HiGHS's model, or raise the first complaint that bears on its meaning."""
    highs = new_highs(None, output_flag=True, log_to_console=False, **WEIGHT_OPTIONS)
    doubts: list[str] = []

    def hear(event: Any) -> None:
        message = event.message
        summed = suffix == ".mps" and "duplicate entries" in message  # Both triangles are given.
        if summed or (message.startswith(("ERROR", "WARNING")) and not _HARMLESS.search(message)):
            doubts.append(message)

    highs.cbLogging.subscribe(hear)
    with drafting(path, "cannot be read: its copy"), tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, f"model{suffix}")
        scratch.write_text(text, encoding="utf-8")
        failed = highs.readModel(str(scratch)).name == "kError"
    if doubts or failed:
        message = doubts[0].translate(_SHOWN) if doubts else "HiGHS cannot parse the file"
        line = re.search(r"--> .*:(\d+):\d+", message)
        cause = re.sub(r"^(ERROR|WARNING):\s*|: ignored$", "", message.split("\n")[0])
        cause = cause.replace(" is ignored", " is not allowed").replace(str(scratch), "the file")
        if re.match(r"Illegal \w+ \(\S*\d,\d", cause):
            cause += "; write numbers with a decimal point, and no commas"
        raise InputError(repr(cause[:200])[1:-1], line=int(line[1]) if line else None)
    return highs.getModel()


def _as_model(parsed: Any, maximize: bool | None, binaries: set[str]) -> ConstraintModel:
    lp, hessian = parsed.lp_, parsed.hessian_
    names, size, matrix = lp.col_names_, lp.num_col_, lp.a_matrix_
    if not size:
        raise InputError("the file has no variables")
    low, high = np.array(lp.col_lower_), np.array(lp.col_upper_)
    is_binary = np.fromiter(map(binaries.__contains__, names), bool)
    low[is_binary], high[is_binary] = np.maximum(low[is_binary], 0), np.minimum(high[is_binary], 1)
    kinds = np.array([kind.value for kind in lp.integrality_] or [0] * size)
    names = [name.translate(_SHOWN) for name in names]
    row_names = [name.replace("HiGHS_R", "row ").translate(_SHOWN) for name in lp.row_names_]
    constants = np.zeros(size)
    kept = np.ones(size, bool)
    for value, name in enumerate(CONSTANTS):
        at = names.index(name) if name in names else None
        if at is not None and (low[at] == high[at] == value or _CONSTANT_ROWS[value] in row_names):
            constants[at], kept[at] = value, False
    rows = sparse.csc_array((matrix.value_, matrix.index_, matrix.start_), (lp.num_row_, size))
    shift, cost = rows @ constants, np.array(lp.col_cost_)
    lower, upper = lp.row_lower_ - shift, lp.row_upper_ - shift
    stays = np.array([name not in _CONSTANT_ROWS for name in row_names], bool) | kept.all()
    q = sparse.csc_array((size, size))
    if hessian.dim_:  # It holds the lower triangle of H, for x'Hx / 2.
        q = sparse.csc_array((hessian.value_, hessian.index_, hessian.start_), (size, size))
        q = q - sparse.diags_array(q.diagonal() / 2)
    in_objective = abs(cost) + abs(q).sum(axis=0) + abs(q).sum(axis=1) > 0
    for at in np.flatnonzero((kinds == 0) & ~in_objective & (np.diff(rows.indptr) == 1)).tolist():
        if RANGE_SLACK.fullmatch(names[at]) and low[at] <= high[at]:
            row, weight = rows.indices[rows.indptr[at]], rows.data[rows.indptr[at]]
            least, most = sorted([weight * low[at], weight * high[at]])
            lower[row], upper[row], kept[at] = lower[row] - most, upper[row] - least, False
    is_fixed = (kinds == 0) & (low == high) & (low == np.rint(low))
    _check_whole(names, np.where(is_fixed | ~kept, 1, kinds))
    _check_signs(names, (low == 0) & (high < 0))
    rows = rows[:, kept].tocsr()[stays]
    offset = lp.offset_ + float(cost[~kept] @ constants[~kept])
    cost, q = cost[kept], q[kept][:, kept]
    if _are_whole(np.concatenate([cost, q.data, [offset]])):
        cost, q, offset = cost.astype(np.int64), q.astype(np.int64), int(offset)
    limits = rows, lower[stays], upper[stays]
    scale = np.minimum(least_sizes(*limits), weight_range(rows)[1]).clip(max=1)
    model = ConstraintModel.from_arrays(
        Quadratic(cost, q),
        *limits,
        (low[kept], high[kept]),
        maximize=lp.sense_.name == "kMaximize" if maximize is None else maximize,
        offset=offset,
        labels=[names[column] for column in np.flatnonzero(kept).tolist()],
        names=[row_names[row] for row in np.flatnonzero(stays).tolist()],
        tolerance=FILE_TOLERANCE * scale,
    )
    bits = int(np.count_nonzero((model.low >= 0) & (model.high <= 1)))
    sense = "maximise" if model.maximize else "minimise"
    model.reading = f"an integer program to {sense}: {bits:,} of its variables are 0 or 1"
    return model


def _check_whole(names: list[str], kinds: NDArray[Any]) -> None:
    wrong = np.flatnonzero(kinds != 1)
    if len(wrong):
        name, kind = quoted(names[wrong[0]]), _KINDS.get(kinds[wrong[0]], "continuous")
        more = f" (one of {len(wrong):,})" if len(wrong) > 1 else ""
        raise InputError(f"variable {name} is {kind}{more}, and only whole numbers are solved")


def _check_signs(names: list[str], wrong: NDArray[np.bool_]) -> None:
    """Some solvers drop the lower bound of 0 under a negative upper one, and others keep it."""
    if wrong.any():
        raise InputError(
            f"the bounds of variable {quoted(names[wrong.argmax()])} leave it no whole number: the "
            "upper one is negative, and the lower one is 0 unless the file gives another; "
            "add one, in MPS by LO or MI"
        )


def _are_whole(values: NDArray[np.float64]) -> bool:
    return bool((values == np.rint(values)).all() and abs(values).sum() < LARGEST_EXACT)
