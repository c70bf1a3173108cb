"""From finished runs to a table."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nnopt.bench.journal import Journal
from nnopt.errors import InputError
from nnopt.formats.text import FilePath

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = [
    *("instance", "size", "solver", "time_limit", "seed", "status"),
    *("objective", "feasible", "gap_percent", "seconds", "stop_reason", "error"),
]
_OVERRUN_FACTOR, _OVERRUN_SECONDS = 1.1, 0.05


def status_of(row: dict[str, Any]) -> str:
    if not row["feasible"]:
        return "infeasible" if "objective" in row else "failed"
    limit = row["time_limit"]
    late = limit is not None and row["seconds"] > _OVERRUN_FACTOR * limit + _OVERRUN_SECONDS
    return "overrun" if late else "ok"


def against(reference: float | None, row: dict[str, Any]) -> dict[str, Any]:
    """The row with its gaps measured from the user's own value, if there is one."""
    if reference is None:
        return {name: value for name, value in row.items() if name != "reference"}
    scale = (-100 if row.get("maximize") else 100) / abs(reference)
    gaps = {
        name.removesuffix("objective") + "gap_percent": scale * (value - reference)
        for name, value in row.items()
        if name.endswith("_objective") or (name == "objective" and row["feasible"])
    }
    return row | gaps | {"reference": reference}


def table_of(rows: Sequence[dict[str, Any]], solutions: bool) -> "pd.DataFrame":
    import pandas as pd

    columns = dict.fromkeys(itertools.chain(COLUMNS, *rows))
    left_out = {"key"} if solutions else {"key", "solution"}
    numeric = [name for name in columns if name.endswith(("gap_percent", "seconds", "time_limit"))]
    table = pd.DataFrame(rows, columns=[name for name in columns if name not in left_out])
    return table.astype(dict.fromkeys(numeric, float))


def read_rows(folder: FilePath, solutions: bool = False) -> "pd.DataFrame":
    """Every run that is saved in a folder, from all the sweeps that have used it."""
    journal = Journal(folder)
    if not journal.path.exists():
        raise InputError("no such file", journal.path)
    return table_of(
        [against(row.get("reference"), row) for row in journal.rows().values()], solutions
    )
