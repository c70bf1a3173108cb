"""Puts the rows that tsp.py saved into tsp.csv, and into the tables of tsp.md.

A sweep that the folder lacks keeps its rows in tsp.csv.
"""

import re
import sys
from pathlib import Path

import pandas as pd

from nnopt.bench import read_rows
from nnopt.bench.document import Table, markdown_table

HERE = Path(__file__).parent
UNSEEN = ["u574", "rat783", "vm1084", "fl1400", "brd14051", "d15112"]
KEPT = [
    *("sweep", "instance", "size", "solver", "time_limit", "seed", "status"),
    *("objective", "gap_percent", "seconds", "ring_gap_percent"),
]


def percent(value):
    return "" if pd.isna(value) else f"{value:.3f}" if value < 0.2 else f"{value:.2f}"


def seeds(rows):
    fewest, most = rows.groupby(["instance", "solver"]).seed.nunique().agg(["min", "max"])
    return f"{fewest}" if fewest == most else f"{fewest} to {most}"


def ring(sweep):
    rows, scaling = sweep("ring"), sweep("ring-scaling").groupby("size").seconds.median()
    worst = rows.loc[rows.gap_percent.idxmax()]
    yield "measure", "result"
    yield "mean gap", f"{rows.gap_percent.mean():.2f}%"
    yield "worst run", f"{worst.gap_percent:.1f}% ({worst.instance})"
    yield "pr2392", f"{rows[rows.instance == 'pr2392'].seconds.median():.2f} s"
    small, large = scaling
    growth = f"{small:.1f} s to {large:.1f} s, {large / small:.1f}-fold"
    yield "10,000 to 100,000 uniform cities", growth


def auto(sweep):
    def row(label, rows):
        if len(rows):
            start, gap = rows.ring_gap_percent.median(), rows.gap_percent.mean()
            optimal = f"{(rows.gap_percent == 0).mean():.1%}"
            yield label, seeds(rows), percent(start), percent(gap), optimal

    second, asymmetric = sweep("one-second"), sweep("asymmetric")
    yield "instances and time", "seeds", "ring, median %", "polished, mean %", "optimal runs"
    yield from row("symmetric, up to 5,000 cities, 1 s", second)
    yield from row("of these, up to 1,002 cities", second[second["size"] <= 1002])
    yield from row("the 19 asymmetric, 2 s", asymmetric)
    yield from row("the first seven of the eight, 60 s", sweep("one-minute"))
    for name, label in (("pla85900", "pla85900"), ("million", "a million uniform points")):
        for limit, rows in sweep(name).groupby("time_limit"):
            yield from row(f"{label}, {limit:g} s", rows)


def peers(sweep):
    yield (
        "instances",
        "peer",
        "its time",
        "in time",
        "seeds",
        "peer, %",
        "nnopt in half, %",
        "won",
        "lost",
    )
    for name, label in (
        ("peers-0.2", "400 to 20,000"),
        ("peers-2", "400 to 20,000"),
        ("peers-0.2", "unseen"),
        ("peers-2", "unseen"),
        ("peers-20", "the eight"),
        ("peers-generated", "generated"),
        ("or-tools", "four of 400 to 1,000"),
    ):
        rows = sweep(name)
        if label == "unseen":
            rows = rows[rows.instance.isin(UNSEEN)]
        if name == "peers-generated":
            best = rows.groupby("instance").objective.transform("min")
            rows = rows.assign(gap_percent=100 * (rows.objective / best - 1))
        ours = rows[rows.solver == "nnopt"]
        for peer, theirs in rows[rows.solver != "nnopt"].groupby("solver"):
            timely = theirs[theirs.status == "ok"]
            both = timely.merge(ours, on=["instance", "seed"], suffixes=("", "_ours"))
            gaps = both.groupby("instance")[["gap_percent", "gap_percent_ours"]].mean()
            lead = gaps.gap_percent - gaps.gap_percent_ours
            yield (
                *(label, peer, f"{theirs.time_limit.max():g} s"),
                *(f"{len(gaps)} of {theirs.instance.nunique()}", seeds(theirs)),
                *map(percent, gaps.mean()),
                *(str((lead > 0).sum()), str((lead < 0).sum())),
            )


def by_instance(columns):
    """The mean gap of each instance, under the headings that `columns` maps to rows."""
    gaps = pd.DataFrame(
        {
            heading: rows[rows.status != "infeasible"]
            .groupby(["size", "instance"])
            .gap_percent.mean()
            for heading, rows in columns.items()
        }
    )
    yield "instance", *gaps.columns
    for (_, name), row in gaps.iterrows():
        yield name, *map(percent, row)
    yield "mean", *map(percent, gaps.mean())


def eight(sweep):
    rows = pd.concat([sweep("peers-20"), sweep("one-minute")])
    groups = rows.groupby(["solver", "time_limit"])
    return by_instance({f"{solver}, {limit:g} s": some for (solver, limit), some in groups})


def threads(sweep):
    one, two = (sweep(name).groupby("time_limit") for name in ("one-thread", "two-threads"))
    columns = {}
    for (long, alone), (short, shared) in zip(one, two, strict=True):
        columns |= {f"one thread, {long:g} s": alone, f"two, {short:g} s": shared}
    return by_instance(columns)


def ablation(sweep):
    gaps = sweep("ablation").pivot_table("gap_percent", ["time_limit", "instance"], "solver")
    gaps["the better on each instance"] = gaps[["greedy", "path search"]].min(axis=1)
    yield "control", "time", "auto, %", "control, %", "won", "lost"
    for limit, rows in gaps.groupby("time_limit"):
        for control in rows.columns.drop("auto"):
            lead, means = rows[control] - rows["auto"], map(percent, rows[["auto", control]].mean())
            yield control, f"{limit:g} s", *means, str((lead > 0).sum()), str((lead < 0).sum())


def rankings(sweep):
    yield "candidates by", "0.1 s"
    for solver, rows in sweep("rankings").groupby("solver", sort=False):
        yield solver, percent(rows.gap_percent.mean())


def fill(page, name, rows):
    header, *body = rows
    table = markdown_table(Table(header, body, words=1))
    return re.sub(rf"(<!-- {name} -->\n)(\|.*\n)*", lambda found: f"{found[1]}{table}\n", page)


if __name__ == "__main__":
    folders = [path.parent for path in sorted(Path(sys.argv[1]).glob("*/rows.jsonl"))]
    sweeps = [read_rows(at).assign(sweep=at.name) for at in folders if at.name != "methods"]
    kept = pd.read_csv(HERE / "tsp.csv")
    kept = kept[~kept.sweep.isin([at.name for at in folders])]
    runs = pd.concat([*sweeps, kept], ignore_index=True).sort_values("sweep", kind="stable")
    runs[KEPT].round(5).to_csv(HERE / "tsp.csv", index=False)
    page = (HERE / "tsp.md").read_text()
    for table in (ring, auto, peers, eight, threads, ablation, rankings):
        page = fill(page, table.__name__, table(lambda name: runs[runs.sweep == name]))
    (HERE / "tsp.md").write_text(page)
