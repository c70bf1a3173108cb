"""The options that say which problem is meant, shared by the commands."""

from typing import Annotated, Any

from typer import Argument, Option

from nnopt.errors import InputError
from nnopt.formats.catalogue import file_or_instance
from nnopt.formats.reading import FORMATS
from nnopt.problems.base import Problem
from nnopt.problems.tsp import TSP


def text_option(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


Source = Annotated[
    str, Argument(metavar="FILE|NAME", help="A file, a catalogue name, or multiflop:N:K.")
]
Format = Annotated[str | None, text_option("F", f"One of {', '.join(FORMATS)}.", "--format")]
Start = Annotated[str | None, text_option("NAME", "The first city, by its name or number.")]
End = Annotated[str | None, text_option("NAME", "The last city of an open path.")]
Open = Annotated[bool, Option("--open", help="Do not return to the start.")]
Matrix = Annotated[str | None, text_option("FILE", "Travel times between the stops of a CSV file.")]
Metric = Annotated[str | None, text_option("RULE", "The distance rule for a CSV file.")]
Decimal = Annotated[str | None, text_option("MARK", "A CSV file's decimal mark, if in doubt.")]
Maximize = Annotated[bool, Option("--maximize", help="Maximise a QUBO file.")]
Workers = Annotated[int | None, text_option("N", "Local processes; by default, one for each core.")]
Scheduler = Annotated[str | None, text_option("ADDRESS", "Run on this Dask scheduler's workers.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def load(
    source: str, start: str | None, end: str | None, open_path: bool, **reading: Any
) -> Problem:
    """The problem that a command's options describe."""
    reading = {option: value for option, value in reading.items() if value not in (None, False)}
    problem = file_or_instance(source, **reading)
    if start is None and end is None and not open_path:
        return problem
    if not isinstance(problem, TSP):
        raise InputError("--start, --end and --open apply to tours only")
    first, last = (None if text is None else problem.labels.named(text) for text in (start, end))
    return problem.with_ends(not open_path and last in (None, first), first, last)
