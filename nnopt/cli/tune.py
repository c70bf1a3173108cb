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

_SOURCES_HELP = "Tours or fleets like those you solve. By default, generated ones."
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
    effort: Annotated[float, text_option("X", "Scale the work.")] = 1.0,
    seed: Annotated[int, text_option("N", "By default 0.")] = 0,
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
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    tuning.model.save(output)
    if json:
        print(to_json({"model": output, "parts": tuning.comparisons, "skipped": tuning.skipped}))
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
    rows = [("part", "trained on", "held out", "before", "after", "change", "")]
    for row in tuning.comparisons:
        counts = str(row.trained_on), str(row.held_out)
        before, after = (number(float(f"{mean:.7g}")) for mean in (row.before, row.after))
        verdict = "kept" if row.kept else "no better, so left as it was"
        rows.append((row.part, *counts, before, after, f"{row.change_percent:+.2f}%", verdict))
    yield "mean objective on the instances kept out of training"
    yield ""
    yield from (f"  {line}" for line in table(rows, "<>>>>><"))
    yield ""
    yield from (f"{name} was skipped: it {why}" for name, why in tuning.skipped.items())
    yield printable(f"saved {output}; use it with: nnopt solve FILE --model {output}")
