"""The ways in which MIP solvers lay out a .sol file, each reduced to names and values."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from nnopt.errors import InputError
from nnopt.formats.solution_file import as_cost
from nnopt.formats.text import quoted

Lines = list[tuple[int, str]]  # the number and the text of each line that has any


class Entry(NamedTuple):
    """A variable's value, and the line that gives it."""

    name: str
    value: float
    line: int


class Values(NamedTuple):
    """The values in a file, and the objective that it states."""

    entries: list[Entry]
    cost: float | None = None


_PAIR = r"(?P<name>\S+)\s+(?P<value>\S+)"
_OBJECTIVE = re.compile(
    r"(?:=obj=|objective value:|#\s*objective value\s*=|objective)\s+(\S+)", re.IGNORECASE
)
_SCIP_STATUS = "solution status:"
# A name may begin as a comment does.
_HEADING = re.compile(
    rf"=obj=|objective value:|{_SCIP_STATUS}|#(?!\S+\s+-?\d+(\.\d*)?(e[-+]?\d+)?(\s+\(obj:|$))"
)
_CBC_HEADING = r"([A-Z][^\n]*) - objective value +(\S+)"


def values_in(text: str) -> Values | None:
    """What a file lists, if it begins as some solver's does."""
    for signature, parse in _DIALECTS:
        if re.match(rf"\s*(?:{signature})", text):
            return parse(_lines(text))
    return None


def pairs_in(text: str) -> Values:
    """Lines of `name value`, with no heading that tells their dialect."""
    return _pairs(_lines(text))


def _lines(text: str) -> Lines:
    numbered = enumerate(map(str.strip, text.split("\n")), 1)
    return [(number, line) for number, line in numbered if line]


def _entries(lines: Lines, layout: str, digits: float = math.inf) -> Iterator[Entry]:
    """Each line's name and value. `digits` is how many of them the solver prints."""
    pattern = re.compile(layout)
    for number, line in lines:
        found = pattern.fullmatch(line)
        if found is None or (value := as_cost(found["value"])) is None:
            raise InputError(f"expected a name and a value, found {quoted(line)}", line=number)
        if abs(value) >= 10**digits and "e" in found["value"]:
            cause = f"{found['value']} is rounded to {digits} digits; write it out in full"
            raise InputError(cause, line=number)
        yield Entry(found["name"], value, number)


def _stated_cost(lines: Lines) -> float | None:
    found = (_OBJECTIVE.fullmatch(line) for _, line in lines)
    return next((as_cost(objective[1]) for objective in found if objective), None)


def _no_solution(status: str) -> InputError:
    return InputError(f"the solver found no solution: its status is {quoted(status)}")


def _pairs(lines: Lines) -> Values:
    """MIPLIB's, Gurobi's and SCIP's files, which differ in their headings. SCIP adds each cost."""
    above = [line for line in lines if _HEADING.match(line[1])]
    listed = [line for line in lines if not _HEADING.match(line[1])]
    if listed and listed[0][1] in ("=infeas=", "no solution available"):
        status = next((line for _, line in above if line.startswith(_SCIP_STATUS)), listed[0][1])
        raise _no_solution(status.removeprefix(_SCIP_STATUS).strip())
    values = Values(list(_entries(listed, rf"{_PAIR}(\s+\(obj:.*\))?")), _stated_cost(above))
    if not values.entries and values.cost is None:
        raise InputError("there are no values, such as 'x 1'")
    return values


def _highs(lines: Lines) -> Values:
    """Its raw style, and its sparse one, which counts below 0 and adds each column's index."""
    for at, (number, line) in enumerate(lines):
        if line == "None":
            raise _no_solution(lines[1][1])
        if columns := re.fullmatch(r"# Columns -?(\d{1,18})( sparse)?", line):
            listed = _until(lines[at + 1 :], "# ")
            if len(listed) != int(columns[1]):
                cause = f"expected {int(columns[1]):,} values, found {len(listed):,}"
                raise InputError(f"{cause}; is the file cut off?", line=number)
            return Values(list(_entries(listed, rf"{_PAIR}(\s+\d+)?")), _stated_cost(lines[:at]))
    raise InputError("there is no line '# Columns'; is the file cut off?")


def _highs_table(lines: Lines) -> Values:
    """Its pretty style: index, status, bounds, value, dual, type and name, some of them blank."""
    status = next((line for _, line in lines if line.startswith("Model status:")), None)
    if status is None:
        raise InputError("there is no line 'Model status'; is the file cut off?")
    listed = _until(lines[2:], "Rows")
    before = r"\d+\s+([A-Z]{2}\s+)?(-?(inf|\d\S*)\s+){2}"
    layout = before + r"(?P<value>-?\d\S*)(\s+\S+)*\s+(?P<name>\S+)"
    if listed and not re.fullmatch(layout, listed[0][1]):
        raise _no_solution(status.removeprefix("Model status:").strip())
    return Values(list(_entries(listed, layout, digits=6)), _stated_cost(lines))


def _until(lines: Lines, heading: str) -> Lines:
    ends = (at for at, (_, line) in enumerate(lines) if line.startswith(heading))
    return lines[: next(ends, None)]


def _cbc(lines: Lines) -> Values:
    """Index, name, value and cost. The rows may come first, with indices of their own."""
    status, cost = re.findall(_CBC_HEADING, lines[0][1])[0]
    if re.search(r"(?i)infeasible|unbounded|no integer solution", status):
        raise _no_solution(status)
    listed = [(number, line.removeprefix("**").lstrip()) for number, line in lines[1:]]
    indices = [as_cost(line.partition(" ")[0]) or 0 for _, line in listed]
    first = next((at for at in range(1, len(listed)) if indices[at] <= indices[at - 1]), 0)
    entries = _entries(listed[first:], rf"\d+\s+{_PAIR}\s+\S+", digits=8)
    return Values(list(entries), as_cost(cost))


def _cbc_table(lines: Lines) -> Values:
    return Values(list(_entries(lines[1:], r"(?P<name>\S+),(?P<value>\S+)", digits=8)))


def _refused(layout: str) -> Callable[[Lines], Values]:
    def refuse(lines: Lines) -> Values:
        raise InputError(f"this is {layout}, which is not read; save lines of 'name value' instead")

    return refuse


# How each dialect begins.
_DIALECTS: Iterable[tuple[str, Callable[[Lines], Values]]] = (
    (r"(#.*\s*)*+(=obj=|=infeas=|objective value:|solution status:|no solution available)", _pairs),
    (r"Model status *\n", _highs),
    (r"Columns *\n\s*Index Status", _highs_table),
    (_CBC_HEADING, _cbc),
    (r"name,solution *\n", _cbc_table),
    (r"(c )?Problem: .*\n(c )?Rows: ", _refused("GLPK's layout of a solution")),
    (r"\d+ \d+ : Number of columns", _refused("HiGHS's old layout of a solution")),
    (r"<\?xml|<CPLEXSolution", _refused("a solution in XML, as CPLEX writes it")),
)
