"""The options that the commands share, above all those that say which problem is meant."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nnopt.cli.terminal import Status
from nnopt.errors import InputError
from nnopt.tables.roles import COLUMN_OPTIONS

if TYPE_CHECKING:
    from nnopt.problems.base import Problem

_FORMAT_HELP = (
    "One of xlsx, geojson, osrm, tsplib, solomon, li-lim, cordeau, lp, mps, qbsolv, "
    "sparse, gset, biq-mac, or-library, dimacs, clique, independent-set, coloring, qaplib, csv."
)
_START_HELP = "The first city or the depot, by name or number; by default the first row."
_END_HELP = "Where the path or all vehicles end. A path is then open, unless it also starts there."
_VEHICLES_HELP = (
    "Plan for a fleet: the number of vehicles, or a table of them. Like --capacity and "
    "--objective, it replaces what a .vrp or Solomon file states."
)
_CAPACITY_HELP = "What a vehicle holds, as 40. For several loads, as 40,12 or kg=40,m3=12."
_OBJECTIVE_HELP = "What to shorten: the total (the default), or the longest route."
_TIME_UNIT_HELP = "The unit of times that are bare numbers: clock, h, min, s, days or plain."
_MATRIX_UNIT_HELP = "The matrix's unit: s, min or h for times; km, m or mi for distances."
_VEHICLE_COLUMNS_HELP = "The roles of the vehicles' columns, as Payload=capacity,Age=none."
_PARTIAL_HELP = "Plan and save what can be served, and leave the rest out."


def text_option(metavar: str, help: str, *names: str) -> Any:
    """An option that takes a value, which the help calls `metavar`."""
    return Option(*names, metavar=metavar, help=help, show_default=False)


def _switch(help: str) -> Any:
    """A pair of options, such as --header and --no-header. With neither, the file decides."""
    return Option(help=help, show_default=False)


Source = Annotated[
    str, Argument(metavar="FILE|NAME", help="A file, a catalogue name, or multiflop:N:K.")
]
SolutionEncoding = Annotated[
    str | None, text_option("NAME", "The solution's encoding, if not UTF-8.")
]
Workers = Annotated[int | None, text_option("N", "Local processes; by default, one for each core.")]
Scheduler = Annotated[str | None, text_option("ADDRESS", "Run on this Dask scheduler's workers.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of text.")]

Text = str | None
Texts = list[str] | None  # of an option that may be repeated


@dataclasses.dataclass(frozen=True)
class ProblemOptions:
    """The ends of a route, and then the options of `nnopt.read` under their own names."""

    start: Annotated[Text, text_option("NAME", _START_HELP)] = None
    end: Annotated[Text, text_option("NAME", _END_HELP)] = None
    open_path: Annotated[bool, Option("--open", help="Do not return to the start.")] = False
    format: Annotated[Text, text_option("F", _FORMAT_HELP, "--format")] = None
    encoding: Annotated[Text, text_option("NAME", "The file's encoding, such as cp1252.")] = None
    metric: Annotated[Text, text_option("RULE", "The distance rule for coordinates.")] = None
    symmetric: Annotated[bool | None, _switch("Whether a distance holds both ways.")] = None
    layout: Annotated[Text, text_option("L", "What a table holds: stops, matrix or legs.")] = None
    header: Annotated[bool | None, _switch("Whether a table has a header.")] = None
    name_column: Annotated[Text, text_option("C", "Names: a heading, a number or none.")] = None
    coordinate_columns: Annotated[Text, text_option("C,C", "x,y or latitude,longitude.")] = None
    cost_column: Annotated[Text, text_option("C", "The costs in a list of legs.")] = None
    place_column: Annotated[Text, text_option("C", "Each stop's place in the matrix.")] = None
    hidden_rows: Annotated[bool | None, _switch("Whether a workbook's hidden rows count.")] = None
    trust_coordinates: Annotated[bool | None, _switch("Take odd coordinates as they are.")] = None
    sheet: Annotated[Text, text_option("NAME", "A workbook's sheet, or an OSRM table.")] = None
    separator: Annotated[Text, text_option("MARK", "What stands between a table's cells.")] = None
    decimal: Annotated[Text, text_option("MARK", "A table's decimal mark, if in doubt.")] = None
    matrix: Annotated[Text, text_option("FILE", "Travel times between a table's stops.")] = None
    matrix_layout: Annotated[Text, text_option("L", "--layout for the matrix.")] = None
    matrix_header: Annotated[bool | None, _switch("--header for the matrix.")] = None
    matrix_sheet: Annotated[Text, text_option("NAME", "--sheet for the matrix.")] = None
    matrix_encoding: Annotated[Text, text_option("NAME", "--encoding for the matrix.")] = None
    matrix_decimal: Annotated[Text, text_option("MARK", "--decimal for the matrix.")] = None
    maximize: Annotated[bool | None, _switch("Whether to maximise a QUBO file.")] = None
    instance: Annotated[
        int | None, text_option("N", "Which QUBO of an OR-Library file, from 1.")
    ] = None

    vehicles: Annotated[Text, text_option("N|FILE", _VEHICLES_HELP)] = None
    capacity: Annotated[Text, text_option("X", _CAPACITY_HELP)] = None
    depot: Annotated[Text, text_option("NAME|LAT,LON|FILE", "Where the vehicles start.")] = None
    objective: Annotated[Text, text_option("O", _OBJECTIVE_HELP)] = None
    shift: Annotated[Text, text_option("T-T", "When vehicles work, as 8:00-17:00.")] = None
    max_duration: Annotated[Text, text_option("T", "The longest route, as 8h.")] = None
    service: Annotated[Text, text_option("T", "The time at every stop, as 10min.")] = None
    speed: Annotated[Text, text_option("V", "The vehicles' speed, as 30km/h or 20mph.")] = None
    time_unit: Annotated[Text, text_option("U", _TIME_UNIT_HELP)] = None
    matrix_unit: Annotated[Text, text_option("U", _MATRIX_UNIT_HELP)] = None
    durations: Annotated[Text, text_option("FILE", "Travel times beside the distances.")] = None
    durations_unit: Annotated[Text, text_option("U", "Their unit: s, min or h.")] = None
    durations_sheet: Annotated[Text, text_option("NAME", "--sheet for the durations.")] = None
    durations_decimal: Annotated[Text, text_option("MARK", "--decimal for those.")] = None
    load_unit: Annotated[Text, text_option("U", "Convert loads to this unit, as kg.")] = None
    split: Annotated[bool | None, _switch("Cut an order that fits no vehicle into trips.")] = None
    partial: Annotated[bool, Option("--partial", help=_PARTIAL_HELP)] = False
    cost_rate: Annotated[Text, text_option("R", "What driving costs, as 0.5/km or 40/h.")] = None
    bases: Annotated[Texts, text_option("NAME,NAME", "Rows that are never visited.")] = None
    ignore_columns: Annotated[Texts, text_option("C,C", "Columns to plan without.")] = None
    vehicle_columns: Annotated[Texts, text_option("C=ROLE", _VEHICLE_COLUMNS_HELP)] = None
    columns: dict[str, str] = dataclasses.field(default_factory=dict)  # of `COLUMN_OPTIONS`

    @property
    def files(self) -> list[Text]:
        """The options that may name further files to read."""
        return [self.matrix, self.durations, self.vehicles, self.depot]

    def load(self, source: str) -> "Problem":
        """The problem in a file or the catalogue, with these options applied."""
        from nnopt.formats.catalogue import file_or_instance
        from nnopt.problems.tour.problem import TSP
        from nnopt.tables.fleet_options import asks_for_fleet, capacities
        from nnopt.tables.table import Table

        given = {k: ",".join(v) if isinstance(v, list) else v for k, v in vars(self).items()}
        given["partial"] = self.partial or None
        apart = ("start", "end", "open_path", "columns")
        given = {k: v for k, v in given.items() if v is not None and k not in apart} | self.columns
        if self.vehicles is not None and re.fullmatch(r"[-+]?\d{1,18}(\.\d+)?", self.vehicles):
            given["vehicles"] = (float if "." in self.vehicles else int)(self.vehicles)
        if self.capacity is not None:
            given["capacity"] = capacities(self.capacity)
        if asks_for_fleet(given):
            return file_or_instance(source, **given | self._fleet_ends())
        problem = file_or_instance(source, **given)
        if self.start is None and self.end is None and not self.open_path:
            return problem
        if isinstance(getattr(getattr(problem, "places", None), "source", None), Table):
            return file_or_instance(source, **given | self._fleet_ends())  # It lists its vehicles.
        if not isinstance(problem, TSP):
            raise InputError(
                "--start, --end and --open apply to tours only, and to fleets in a table"
            )
        first, last = (
            None if text is None else problem.labels.named(text) for text in (self.start, self.end)
        )
        return problem.with_ends(not self.open_path and last in (None, first), first, last)

    def _fleet_ends(self) -> dict[str, Any]:
        """--start, --end and --open, as `nnopt.read` takes them for a fleet."""
        if self.start is not None and self.depot not in (None, self.start):
            raise InputError("--start and --depot name two different stops; give one")
        ends = {"depot": self.start, "end": self.end, "closed": False if self.open_path else None}
        return {name: value for name, value in ends.items() if value is not None}

    def applied_to(self, sources: list[str]) -> list[Any]:
        """The problem of each source. With no option given, the sources stay as they are."""
        return sources if self == ProblemOptions() else [self.load(source) for source in sources]


def _column_option(name: str) -> inspect.Parameter:
    role = COLUMN_OPTIONS[name]
    option = text_option("C,C" if role.several else "C", f"{role.meaning.capitalize()}.")
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=Annotated[Text, option])


def with_problem_options(command: Callable[..., Status]) -> Callable[..., Status]:
    """Give a command every one of `ProblemOptions`. It receives them as its argument `reading`."""
    shared = dict(inspect.signature(ProblemOptions).parameters)
    del shared["columns"]
    own = inspect.signature(command).parameters
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in (*own.values(), *shared.values(), *map(_column_option, COLUMN_OPTIONS))
        if parameter.name != "reading"
    ]

    @functools.wraps(command)
    def run(**options: Any) -> Status:
        columns = {name: v for name in COLUMN_OPTIONS if (v := options.pop(name)) is not None}
        reading = ProblemOptions(**{name: options.pop(name) for name in shared}, columns=columns)
        return command(reading=reading, **options)

    # Typer finds a command's options in its signature and its annotations.
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
