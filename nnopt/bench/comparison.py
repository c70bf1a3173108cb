"""Which of a benchmark's solvers meet, and on which runs."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from nnopt.bench.document import Table
from nnopt.bench.paired import PAIRED_HEADER, Paired, paired
from nnopt.bench.summary import prepared

if TYPE_CHECKING:
    import pandas as pd

_MOST_IN_ALL_PAIRS = 6  # solvers; with more, each meets only the first
PAIRING = (
    "Runs are paired by instance and seed. Wins, ties and losses count instances. The difference "
    "is the mean over instances, in percent of the larger objective, and negative where the solver "
    "is better than the baseline. A run without a solution loses by 100%. The interval is "
    "Student's, and needs three instances. The verdict is unclear without one, or if it includes 0."
)


def compare_solvers(table: "pd.DataFrame") -> "pd.DataFrame":
    """Set a benchmark's solvers against each other, on the instances and seeds that both ran.

    Args:
        table: rows from `run_benchmark` or `read_rows`.

    Returns:
        A row for each pair and time limit, with `solver`, `baseline`, the instances that it `wins`,
        `ties` and `losses`, the `mean` difference in percent (negative is better), the `low` and
        `high` ends of its 95% confidence interval, and the `verdict`.
    """
    import pandas as pd

    lines = [(*names, *figures, figures.verdict) for names, figures in _meetings(table)]
    return pd.DataFrame(lines, columns=["solver", "baseline", *Paired._fields, "verdict"])


def paired_table(table: "pd.DataFrame") -> Table:
    """Return the same as text."""
    lines = [(*names, figures.verdict, *figures.cells()) for names, figures in _meetings(table)]
    return Table(["solver", "baseline", "verdict", *PAIRED_HEADER], lines, words=3)


def _meetings(table: "pd.DataFrame") -> Iterator[tuple[tuple[str, str], Paired]]:
    rows = prepared(table)
    # A folder may hold a run from several sweeps, of which the latest counts.
    rows = rows[rows.applicable].drop_duplicates(["entrant", "instance", "seed"], keep="last")
    rows = rows.assign(cost=rows.cost.fillna(np.inf), limit=rows.time_limit.astype(float).fillna(0))
    solvers = [dict(list(own.groupby("limit"))) for _, own in rows.groupby("solver", sort=False)]
    for (place, baseline), (_, solver) in itertools.combinations(enumerate(solvers), 2):
        if place and len(solvers) > _MOST_IN_ALL_PAIRS:
            return
        # Solvers without a limit in common, such as finished tours, meet at every limit.
        limits = [(limit, limit) for limit in baseline if limit in solver]
        for old, new in limits or itertools.product(baseline, solver):
            kept = ["instance", "seed", "entrant", "cost"]
            both = baseline[old][kept].merge(solver[new][kept], on=["instance", "seed"])
            if len(both):
                names = both.entrant_y.iloc[0], both.entrant_x.iloc[0]
                yield names, paired(both.cost_x, both.cost_y, both.instance.astype(str))
