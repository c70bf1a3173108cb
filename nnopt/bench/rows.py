"""From finished runs to a table."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nnopt.bench.journal import Journal, saved_proofs
from nnopt.errors import InputError, NotApplicable
from nnopt.formats.text import FilePath

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = [
    *("instance", "size", "solver", "time_limit", "seed", "status"),
    *("objective", "feasible", "gap_percent", "seconds", "stop_reason", "error"),
]
NOT_APPLICABLE = "not applicable"  # the status of a method on an instance that it is not for
_ROUNDING = 1e-13  # relative; the same floats added in another order differ by less
_OVERRUN_FACTOR = 1.1  # of the time limit, since a solver checks its clock only now and then
_OVERRUN_SECONDS = 0.05  # on top of that, for the jitter of very short limits


def unsolved(error: BaseException | str) -> dict[str, Any]:
    """Return the columns of a run that gave no solution."""
    if isinstance(error, NotApplicable):
        return {"status": NOT_APPLICABLE, "feasible": False, "error": str(error)}
    cause = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
    return {"status": "failed", "feasible": False, "error": cause}


def solution_status(feasible: bool, seconds: float, time_limit: float | None) -> str:
    """Return the status of a run that gave a solution."""
    if not feasible:
        return "infeasible"
    late = time_limit is not None and seconds > _OVERRUN_FACTOR * time_limit + _OVERRUN_SECONDS
    return "overrun" if late else "ok"


def with_reference(reference: float | None, row: dict[str, Any]) -> dict[str, Any]:
    """Return the row with its gaps measured from the user's own value, if there is one."""
    if reference is None:
        return {name: value for name, value in row.items() if name != "reference"}
    scale = (-100 if row.get("maximize") else 100) / (abs(reference) or 1)

    def gap(value: float) -> float:
        same = math.isclose(value, reference, rel_tol=_ROUNDING)
        return 0.0 if same else scale * (value - reference)

    gaps = {
        name.removesuffix("objective") + "gap_percent": gap(value)
        for name, value in row.items()
        if name.endswith("_objective") or (name == "objective" and row["feasible"])
    }
    return row | gaps | {"reference": reference}


def with_proof(proof: dict[str, Any] | None, row: dict[str, Any]) -> dict[str, Any]:
    """Return the row with what is proven of its instance, and its gaps from a proven optimum."""
    if proof is None or "reference" in row:
        return row
    status, best = proof.get("status"), proof.get("objective")
    row = row | {"proof": status, "proof_best": best, "proof_bound": proof.get("bound")}
    if "error" in proof:
        row["proof_error"] = proof["error"]
    return with_reference(best, row) if status == "optimal" else row


def table_of(rows: Sequence[dict[str, Any]], solutions: bool) -> "pd.DataFrame":
    """Return the rows as a table, with or without the column `solution`."""
    import pandas as pd

    columns = dict.fromkeys(itertools.chain(COLUMNS, *rows))
    left_out = {"key", "content"} if solutions else {"key", "content", "solution"}
    numeric = [name for name in columns if name.endswith(("gap_percent", "seconds", "time_limit"))]
    table = pd.DataFrame(rows, columns=[name for name in columns if name not in left_out])
    return table.astype(dict.fromkeys(numeric, float))


def read_rows(folder: FilePath, solutions: bool = False) -> "pd.DataFrame":
    """Read every run that is saved in a folder, from all the sweeps that have used it.

    Args:
        folder: the `output` of `run_benchmark`.
        solutions: whether the table has the column `solution`.

    Returns:
        A table with a row for each run, as `run_benchmark` gives it. If an instance's data changed
        between sweeps, the newest keeps its label, and the others have " (earlier 1)" and so on.

    Raises:
        InputError: if the folder has no rows.jsonl, or that file holds something else.
    """
    journal = Journal(folder)
    if not journal.path.exists():
        raise InputError("no such file", journal.path)
    rows = [with_reference(row.get("reference"), row) for row in journal.rows().values()]
    _relabel_earlier_data(rows)
    proofs = saved_proofs(folder)
    return table_of(
        [with_proof(proofs.get(row.get("content", "")), row) for row in rows], solutions
    )


def _relabel_earlier_data(rows: list[dict[str, Any]]) -> None:
    """Tell apart the instances that had one label, since a report compares runs by label."""
    ages: dict[str, dict[str, int]] = {}
    for row in reversed(rows):
        if "content" in row:  # Rows of earlier releases do not say.
            known = ages.setdefault(row["instance"], {})
            if age := known.setdefault(row["content"], len(known)):
                row["instance"] += f" (earlier {age})"
