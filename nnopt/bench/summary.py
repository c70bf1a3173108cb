"""The figures of a report. Runs without a result are left out of a mean, and counted beside it."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nnopt.bench.rows import NOT_APPLICABLE

if TYPE_CHECKING:
    import pandas as pd

_SIZE_CLASSES = {
    "up to 100": 100,
    "101 to 1,000": 1000,
    "1,001 to 10,000": 10_000,
    "10,001 to 100,000": 100_000,
    "over 100,000": np.inf,
}
_FIT_LEAST_SIZES = 3  # a line fits any two points, so they say nothing of an exponent
_FIT_LEAST_SPAN = 2  # the largest size over the smallest; below it, noise decides the exponent
_PARTICULARS = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|0x[0-9a-f]+|-?\d[\d,.]*(e[+-]?\d+)?""")


class StageFigures(NamedTuple):
    """The means of one stage, over the runs of one entrant."""

    entrant: str
    stage: str
    kind: str  # "-" where the rows do not say
    runs: int  # that had this stage
    feasible: int  # of them, those in which it ended with a feasible solution
    gap: float
    seconds: float
    share: float  # of the entrant's time


def prepared(table: "pd.DataFrame") -> "pd.DataFrame":
    """Return the rows with `entrant` (a solver at a time limit), `size_class`, `cost` and `gap`.

    Where no value is known for an instance, `gap` is from its best run and `relative` is true.
    """
    import pandas as pd

    rows = table.reset_index(drop=True)
    rows["feasible"] = rows.feasible.astype(bool)
    rows["applicable"] = rows.status != NOT_APPLICABLE
    rows["size"] = rows["size"].astype(float)
    limits = [f", {limit:g} s" if limit > 0 else "" for limit in rows.time_limit.astype(float)]
    rows["entrant"] = rows.solver.astype(str) + limits
    rows["size_class"] = pd.cut(
        rows["size"], [-1, *_SIZE_CLASSES.values()], labels=[*_SIZE_CLASSES]
    )
    rows["feasible_objective"] = rows.objective.astype(float).where(rows.feasible)
    sign = np.where(rows.maximize.eq(True), -1, 1) if "maximize" in rows else 1
    rows["cost"] = sign * rows.feasible_objective
    best = rows.cost.groupby(rows.instance).transform("min")
    if "proof_best" in rows:  # An unfinished proof may have found a better solution than any run.
        best = np.fmin(best, sign * rows.proof_best.astype(float))
    rows["relative"] = rows.gap_percent.isna().groupby(rows.instance).transform("all")
    rows["relative"] &= best.notna()

    def gap(objective: Any, known: Any) -> Any:
        excess = sign * objective.astype(float) - best
        from_best = (100 * excess / best.abs()).mask(excess == 0, 0.0)
        return known.astype(float).mask(rows.relative, from_best)

    rows["gap"] = gap(rows.objective, rows.gap_percent).where(rows.feasible)
    for stage in stages_of(rows):
        if f"{stage}_objective" in rows:
            rows[f"{stage}_gap"] = gap(rows[f"{stage}_objective"], rows[f"{stage}_gap_percent"])
    return rows


def stages_of(rows: "pd.DataFrame") -> list[str]:
    """Return the names of the stages that have columns."""
    return [name.removesuffix("_seconds") for name in rows.columns if name.endswith("_seconds")]


def figures_by(rows: "pd.DataFrame", *keys: str) -> "pd.DataFrame":
    """Return the counts, gaps and seconds of each group of prepared rows.

    `runs` leaves out those whose method does not apply to the instance.
    """
    spread = rows.groupby(["instance", "entrant"], sort=False).gap.transform("std")
    flags = {"overrun": rows.status == "overrun", "not_applicable": ~rows.applicable}
    groups = rows.assign(**flags, spread=spread).groupby(list(keys), sort=False, observed=True)
    return groups.agg(
        runs=("applicable", "sum"),
        **{name: (name, "sum") for name in ("feasible", *flags)},
        size=("size", "max"),
        objective=("feasible_objective", "mean"),
        mean_gap=("gap", "mean"),
        median_gap=("gap", "median"),
        best_gap=("gap", "min"),
        worst_gap=("gap", "max"),
        spread=("spread", "mean"),
        seconds=("seconds", "mean"),
        longest=("seconds", "max"),
    ).reset_index()


def stage_figures(rows: "pd.DataFrame") -> list[StageFigures]:
    """Return the figures of each entrant's stages, in the order in which they run."""
    found = []
    for entrant, own in rows.groupby("entrant", sort=False):
        total = own.seconds.sum()
        stages = [stage for stage in stages_of(own) if own[f"{stage}_seconds"].notna().any()]
        for stage in _in_running_order(own, stages):
            seconds = own[f"{stage}_seconds"]
            gaps = own.get(f"{stage}_gap", seconds * np.nan)
            share = seconds.sum() / total if total else np.nan
            kinds = own[f"{stage}_kind"].dropna().unique() if f"{stage}_kind" in own else []
            figures = seconds.count(), gaps.count(), gaps.mean(), seconds.mean(), share
            found.append(StageFigures(entrant, stage, " or ".join(kinds) or "-", *figures))
    return found


def _in_running_order(rows: "pd.DataFrame", stages: list[str]) -> list[str]:
    """Sort stages by their mean place in a run, since not every run has all of them."""
    runs = [text.split() for text in rows.stages.dropna().unique()] if "stages" in rows else []

    def place(stage: str) -> float:
        places = [run.index(stage) / len(run) for run in runs if stage in run]
        return float(np.mean(places)) if places else 1.0

    return sorted(stages, key=place)


def fault_kinds(rows: "pd.DataFrame") -> list["pd.DataFrame"]:
    """Return the prepared rows that failed, were infeasible or overran, in a table for each kind.

    Errors are alike if they differ only in numbers, quoted names and the instance's label.
    Infeasible runs are alike if the first rule that they break is.
    """

    def kind(row: Any) -> str:
        cause = "" if row.feasible else str(row.error)
        if row.status == "infeasible":
            cause = cause.partition(":")[0]
        cause = re.sub(rf"(?<!\w){re.escape(str(row.instance))}(?=:)", "#", cause)
        return f"{row.status} {_PARTICULARS.sub('#', cause)}"

    faulty = rows[rows.applicable & (rows.status != "ok")]
    kinds = np.array([kind(row) for row in faulty.itertuples()], object)
    return [own for _, own in faulty.groupby(kinds, sort=False)]


def time_fit(rows: "pd.DataFrame") -> tuple[float, float] | None:
    """Return (a, b) in seconds = a * size**b, or None if the sizes are too few or too alike.

    The fit is by least squares on the logarithms of each size's median.
    """
    timed = rows[(rows.seconds > 0) & (rows["size"] > 0)].groupby("size").seconds.median()
    if len(timed) < _FIT_LEAST_SIZES or timed.index.max() < _FIT_LEAST_SPAN * timed.index.min():
        return None
    exponent, intercept = np.polyfit(np.log(timed.index), np.log(timed), 1)
    return float(np.exp(intercept)), float(exponent)
