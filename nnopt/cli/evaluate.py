"""`nnopt evaluate`."""

import dataclasses
from typing import Annotated

from typer import Argument

from nnopt.cli import source as options
from nnopt.cli.terminal import Status


@options.with_problem_options
def evaluate(
    reading: options.ProblemOptions,
    source: options.Source,
    solution: Annotated[str, Argument(help="A tour, a route or another solution file.")],
    solution_encoding: options.SolutionEncoding = None,
    json: options.Json = False,
) -> Status:
    """Check a solution from any source, and print its objective and gap, or its violations.

    Give the same options for the problem as when it was solved.
    """
    from nnopt.cli.details import account_fields, account_lines
    from nnopt.cli.summary import heading, verdict
    from nnopt.evaluators import evaluation
    from nnopt.formats.solutions import read_solution
    from nnopt.formats.strict_json import to_json

    problem = reading.load(source)
    answer = read_solution(problem, solution, encoding=solution_encoding)
    checked = evaluation.evaluate(problem, answer)
    if json:
        fields = dataclasses.asdict(checked) | {"reading": problem.reading}
        print(to_json(fields | account_fields(problem, answer)))
    else:
        print(
            "\n".join(
                [*heading(problem), *verdict(problem, checked), *account_lines(problem, answer)]
            )
        )
    return Status.OK if checked.feasible else Status.INFEASIBLE
