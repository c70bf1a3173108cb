"""`nnopt tune`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from nnopt.cli import source as options
from nnopt.cli.source import text_option
from nnopt.cli.terminal import Status, number, printable, table
from nnopt.errors import InputError

if TYPE_CHECKING:
    from nnopt.training.tune import Tuning

_SOURCES_HELP = "Tours, fleets or models like those you solve. By default, generated ones."
_SOLVE_EFFORT_HELP = "The --effort of the solves to improve; by default 0.25."
_OUTPUT_HELP = "Where to save the model; by default model.json."


@options.with_problem_options
def tune(
    reading: options.ProblemOptions,
    sources: Annotated[
        list[str] | None, Argument(metavar="[FILE|NAME]...", help=_SOURCES_HELP, show_default=False)
    ] = None,
    output: Annotated[str, text_option("FILE", _OUTPUT_HELP, "--output", "-o")] = "model.json",
    part: Annotated[list[str] | None, text_option("P", "Train this part. May be repeated.")] = None,
    model: Annotated[str | None, text_option("FILE", "A model to train further.")] = None,
    effort: Annotated[float, text_option("X", "Scale the training's work.")] = 1.0,
    solve_effort: Annotated[float, text_option("X", _SOLVE_EFFORT_HELP)] = 0.25,
    time_limit: Annotated[
        float | None, text_option("S", "Or else those solves' --time-limit.")
    ] = None,
    seed: Annotated[int, text_option("N", "The training's seed; by default 0.")] = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> Status:
    """Train a model for `solve --model`, and judge it on instances kept out of training."""
    from nnopt.formats.strict_json import to_json
    from nnopt.training.tune import tune as train

    _check_output(output)
    tuning = train(
        reading.applied_to(sources or []) or None,
        parts=part or None,
        model=model,
        effort=effort,
        solve_effort=solve_effort,
        time_limit=time_limit,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    tuning.model.save(output)
    if json:
        found = {"model": output, "parts": tuning.comparisons, "skipped": tuning.skipped}
        print(to_json(found | {"settings": tuning.model.settings}))
    else:
        print("\n".join(_summary(tuning, output)))
    return Status.OK


def _check_output(path: str) -> None:
    """Refuse, before the training, a path that cannot be written or that holds another file."""
    from nnopt.formats.atomic import check_writable
    from nnopt.tuning.model import Model

    check_writable(path)
    if Path(path).is_file() and Path(path).stat().st_size:
        try:
            Model.load(path)
        except InputError:
            raise InputError("this file holds no model, so it is not overwritten", path) from None


def _summary(tuning: "Tuning", output: str) -> Iterator[str]:
    from nnopt.bench.paired import FEWEST_INSTANCES, PAIRED_HEADER

    rows: list[tuple[str, ...]] = [
        ("part", "trained on", "held out", "before", "after", *PAIRED_HEADER, "time", "")
    ]
    for row in tuning.comparisons:
        counts = str(row.trained_on), str(row.held_out)
        before, after = (number(float(f"{mean:.7g}")) for mean in (row.before, row.after))
        verdict = "kept" if row.kept else "no clear gain, so not kept"
        if row.held_out < FEWEST_INSTANCES:
            verdict = f"not kept: judging needs {FEWEST_INSTANCES + 1} instances"
        rows.append(
            (
                row.part,
                *counts,
                before,
                after,
                *row.paired.cells(),
                f"x{row.time_ratio:.2f}",
                verdict,
            )
        )
    yield "mean objectives and paired differences on the instances kept out of training"
    yield ""
    yield from (f"  {line}" for line in table(rows, "<" + ">" * (len(rows[0]) - 2) + "<"))
    yield ""
    for part, own in tuning.model.settings.items():
        if own:
            yield printable(f"{part}: " + ", ".join(f"{name} {own[name]}" for name in own))
    if any(not row.kept and row.change_percent < 0 for row in tuning.comparisons):
        yield "more instances, or a higher --effort, would narrow the intervals"
    yield from (f"{name} was skipped: it {why}" for name, why in tuning.skipped.items())
    if any(row.kept for row in tuning.comparisons):
        yield printable(f"saved {output}; use it with: nnopt solve FILE --model {output}")
    else:
        yield printable(f"saved {output}; no part was kept, so it solves as before")
