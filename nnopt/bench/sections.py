"""What a benchmark's report says: its paragraphs, tables and pictures."""

import io
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from nnopt.bench import charts
from nnopt.bench.cells import feasible_text, gap_text, number_text, seconds_text
from nnopt.bench.comparison import PAIRING, paired_table
from nnopt.bench.document import Heading, Part, Picture, Table
from nnopt.bench.machine import machine
from nnopt.bench.rows import NOT_APPLICABLE
from nnopt.bench.summary import fault_kinds, figures_by, prepared, stage_figures, time_fit
from nnopt.plotting.style import new_figure
from nnopt.plotting.tour import has_layout, plot_tour

if TYPE_CHECKING:
    import pandas as pd

_MOST_LINES = 5000  # of one table, so that the page still opens quickly; runs.csv has every run
_MOST_TOURS = 12  # pictures, which make up most of the page's size
_LONGEST_CAUSE = 300  # characters of an error message in a table
_METHOD = (
    "The evaluator judged every solution. A gap is the percent by which a solution is worse than "
    "the optimum, the best known value or the reference given. Seconds are wall time without "
    "compilation. Gaps are over the feasible runs, and a dagger (†) marks a figure that lacks "
    "some. A run overruns if it takes more than its time limit plus 10% and 50 ms; its result "
    "counts. Spread is the standard deviation of the gap over seeds, averaged over instances."
)


def summary_table(table: "pd.DataFrame") -> Table:
    """Return a line for each solver and time limit."""
    figures = figures_by(prepared(table), "entrant")
    header = "solver", "runs", "feasible", "overrun", "mean gap", "median", "worst", "spread"
    lines = [
        (
            *(line.entrant, f"{line.runs:,}", feasible_text(line), f"{line.overrun:,}"),
            *(gap_text(gap, line) for gap in (line.mean_gap, line.median_gap, line.worst_gap)),
            *(gap_text(line.spread), seconds_text(line.seconds), f"{line.not_applicable:,}"),
        )
        for line in figures.itertuples()
    ]
    if figures.not_applicable.any():
        return Table([*header, "mean s", NOT_APPLICABLE], lines)
    return Table([*header, "mean s"], [line[:-1] for line in lines])


def sections(table: "pd.DataFrame", rows: "pd.DataFrame") -> Iterator[Part]:
    """Yield the report from top to bottom. `rows` is the `prepared` table."""
    yield from _conditions(rows)
    yield Heading("Summary")
    yield summary_table(table)
    yield _chart(charts.plot_gap_against_time, table, "Gap against time; hollow points lack runs.")
    yield from _paired(table)
    yield from _faults(rows)
    yield from _not_applicable(rows)
    yield from _proofs(rows)
    yield Heading("By size")
    by_size = figures_by(rows.sort_values("size_class", kind="stable"), "size_class", "entrant")
    yield from _detailed("size", [(line.size_class, line) for line in by_size.itertuples()])
    yield _chart(charts.plot_gap_against_size, table, "Gap against size, from best seed to worst.")
    yield Heading("Time against size")
    budgeted = rows[rows.time_limit.isna()].groupby("entrant", sort=False)
    if fits := [(name, fit) for name, own in budgeted if (fit := time_fit(own))]:
        yield "Seconds are fitted as a power of the size, for the runs without a time limit."
        lines = [(name, f"{power:.2f}", seconds_text(a * 1000**power)) for name, (a, power) in fits]
        yield Table(["solver", "exponent", "fitted seconds at size 1,000"], lines)
    else:
        yield "An exponent needs runs without a time limit at three sizes that span a factor of 2."
    yield _chart(charts.plot_time_against_size, table, "Median seconds at each size.")
    if stages := stage_figures(rows):
        yield Heading("Stages")
        yield "A stage's gap is the mean over the runs in which it ended with a feasible solution."
        yield Table(
            [
                "solver",
                "stage",
                "kind",
                "runs",
                "feasible",
                "gap after it",
                "mean s",
                "share of time",
            ],
            [
                (
                    *(line.entrant, line.stage, line.kind, f"{line.runs:,}", f"{line.feasible:,}"),
                    *(gap_text(line.gap, line), seconds_text(line.seconds), f"{line.share:.0%}"),
                )
                for line in stages
            ],
            words=3,
        )
        yield _chart(charts.plot_stage_times, table, "Where the time goes.")
    yield Heading("By instance")
    by_instance = figures_by(
        rows.sort_values(["size", "instance"], kind="stable"), "instance", "entrant"
    )
    named = [(str(line.instance), line) for line in by_instance.itertuples()]
    yield from _detailed("instance", named)


def _conditions(rows: "pd.DataFrame") -> Iterator[str]:
    """Yield the paragraphs that say what was run, how it was judged, and on which machines."""
    counts = [
        (rows.applicable.sum(), "run"),
        (rows.instance.nunique(), "instance"),
        (rows.seed.nunique(), "seed"),
    ]
    said = [f"{count:,} {word}{'' if count == 1 else 's'}" for count, word in counts]
    if "threads" in rows:
        said.append(f"threads per run: {', '.join(map(str, rows.threads.unique()))}")
    if "shuffle" in rows and not rows.shuffle.all():
        said.append("cities not shuffled")
    yield f"{', '.join(said)}. {_METHOD}"
    if relative := rows[rows.relative].instance.nunique():
        yield (
            f"For {relative:,} of the instances no value is known: their gaps are from the best "
            "solution in this report, and so may understate the gap to the optimum."
        )
    if set(machine()) <= set(rows):
        for on in rows[list(machine())].dropna().drop_duplicates().itertuples():
            yield (
                f"Measured on {on.cpu} (usable cores: {on.cores:g}), {on.system}, with nnopt "
                f"{on.nnopt}, Python {on.python}, NumPy {on.numpy}, SciPy {on.scipy} and "
                f"Numba {on.numba}."
            )


def _paired(table: "pd.DataFrame") -> Iterator[Part]:
    if (lines := paired_table(table)).rows:
        yield Heading("Solver against solver")
        yield PAIRING
        yield from _cut(lines)


def _faults(rows: "pd.DataFrame") -> Iterator[Part]:
    lines = []
    for own in fault_kinds(rows):
        shown = own.iloc[own.seconds.argmax() if own.feasible.all() else 0]
        cause = (
            f"took up to {seconds_text(shown.seconds)} s" if shown.feasible else str(shown.error)
        )
        words = str(shown.instance), "; ".join(own.entrant.unique()), shown.status
        counts = f"{len(own):,}", f"{own.instance.nunique():,}"
        lines.append((*words, cause[:_LONGEST_CAUSE], str(shown.seed), *counts))
    if lines:
        yield Heading("Runs that failed, were infeasible or overran")
        yield "Each kind is listed once, with one run's instance, cause and seed. runs.csv has all."
        header = ["instance", "solvers", "status", "cause", "seed", "runs", "instances"]
        yield from _cut(Table(header, lines, words=4))


def _not_applicable(rows: "pd.DataFrame") -> Iterator[Part]:
    lines = [
        (str(solver), own.error.iloc[0], f"{own.instance.nunique():,}")
        for solver, own in rows[~rows.applicable].groupby("solver", sort=False)
    ]
    if lines:
        yield Heading("Where a solver does not apply")
        yield "These instances count in none of its figures, so compare solvers by instance."
        yield Table(["solver", "first reason", "instances"], lines, words=2)


def proof_summary(table: "pd.DataFrame") -> str:
    """Return a sentence on how the instances' proofs ended, or "" if there were none."""
    if "proof" not in table:
        return ""
    counts = (
        table.dropna(subset="proof").drop_duplicates("instance", keep="last").proof.value_counts()
    )
    return "Proofs: " + ", ".join(f"{count:,} {status}" for status, count in counts.items()) + "."


def _proofs(rows: "pd.DataFrame") -> Iterator[Part]:
    if not (summary := proof_summary(rows)):
        return
    yield Heading("Optima")
    yield f"{summary} Where a proof is unfinished, the optimum lies between the best and the bound."
    proven = rows.dropna(subset="proof").drop_duplicates("instance", keep="last")
    causes = proven.reindex(columns=["proof_error"]).proof_error.astype(object).fillna("")
    values = proven[["proof_best", "proof_bound"]].to_numpy(float)
    lines = [
        (
            str(name),
            f"{status}: {cause[:_LONGEST_CAUSE]}" if cause else status,
            *map(number_text, ends),
        )
        for name, status, cause, ends in zip(
            proven.instance, proven.proof, causes, values, strict=True
        )
    ]
    yield from _cut(Table(["instance", "proof", "best", "bound"], lines, words=2))


def _detailed(heading: str, named: list[tuple[str, Any]]) -> Iterator[Part]:
    """Yield a table of (name, figures) pairs, in which `heading` says what the names are."""
    header = [heading, "solver", "feasible", "overrun", "mean gap", "best", "worst", "spread"]
    header += ["mean s", "longest s"]
    if heading == "instance":
        header += ["size", "mean objective"]
    lines = [
        (
            *(name, line.entrant, feasible_text(line), f"{line.overrun:,}"),
            *(gap_text(gap, line) for gap in (line.mean_gap, line.best_gap, line.worst_gap)),
            *(gap_text(line.spread), seconds_text(line.seconds), seconds_text(line.longest)),
            *(number_text(line.size), number_text(line.objective)),
        )[: len(header)]
        for name, line in named
        if line.runs
    ]
    return _cut(Table(header, lines, words=2))


def _cut(table: Table) -> Iterator[Part]:
    yield table._replace(rows=table.rows[:_MOST_LINES])
    if (more := len(table.rows) - _MOST_LINES) > 0:
        yield f"And {more:,} more lines; runs.csv has every run."


def best_tours(rows: "pd.DataFrame", problems: Mapping[str, Any]) -> Iterator[Part]:
    """Yield pictures of the best tours, for instances that are spread evenly over the sizes."""
    drawable = [name for name, problem in problems.items() if has_layout(problem)]
    if "solution" not in rows:
        return
    solved = rows[rows.feasible & rows.instance.isin(drawable) & rows.solution.notna()]
    best = solved.sort_values(["size", "feasible_objective"]).drop_duplicates("instance")
    if best.empty:
        return
    yield Heading("Best tours")
    places = {round(i * (len(best) - 1) / (_MOST_TOURS - 1)) for i in range(_MOST_TOURS)}
    for row in best.iloc[sorted(places)].itertuples():
        axes = new_figure(4, 4).add_subplot()
        plot_tour(problems[row.instance], row.solution, axes)
        length, gap = number_text(row.objective), gap_text(row.gap)
        caption = f"{row.instance}: {length}, gap {gap}, by {row.entrant}"
        yield Picture(caption, "image/png", _image(axes, "png"))


def _chart(plot: Any, table: "pd.DataFrame", caption: str) -> Picture:
    axes = plot(table, new_figure(8.5, 4.2).add_subplot())
    return Picture(caption, "image/svg+xml", _image(axes, "svg"))


def _image(axes: Any, kind: str) -> bytes:
    from matplotlib import rc_context

    file = io.BytesIO()
    # The browser sets an SVG's text, so it has the letters that Matplotlib's font lacks.
    with warnings.catch_warnings(), rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        warnings.simplefilter("ignore", UserWarning)
        axes.figure.savefig(file, format=kind, dpi=150, metadata={"Date": None})
    return file.getvalue()
