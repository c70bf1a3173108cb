"""`nnopt evaluate`."""

from typing import Annotated

from typer import Argument

from nnopt.cli import source as options
from nnopt.cli.summary import heading, verdict
from nnopt.cli.terminal import Status
from nnopt.evaluators import evaluation
from nnopt.formats.solutions import read_solution
from nnopt.formats.strict_json import to_json


def evaluate(
    source: options.Source,
    solution: Annotated[str, Argument(help="A tour, a route or another solution file.")],
    start: options.Start = None,
    end: options.End = None,
    open_path: options.Open = False,
    matrix: options.Matrix = None,
    metric: options.Metric = None,
    decimal: options.Decimal = None,
    maximize: options.Maximize = False,
    format: options.Format = None,
    json: options.Json = False,
) -> Status:
    """Check a solution, and compute its objective and gap."""
    reading = {"matrix": matrix, "metric": metric, "decimal": decimal, "maximize": maximize}
    problem = options.load(source, start, end, open_path, format=format, **reading)
    checked = evaluation.evaluate(problem, read_solution(problem, solution))
    print(to_json(checked) if json else "\n".join([heading(problem), *verdict(problem, checked)]))
    return Status.OK if checked.feasible else Status.INFEASIBLE
