"""What the readers of solution files share: the open file, and the cost that it states."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.formats.sheet import sheet_of
from nnopt.formats.table_writing import inert_column, xml_safe
from nnopt.formats.text import FilePath, read_text, suffix_of
from nnopt.formats.workbook import workbook_sheets
from nnopt.problems.base import Solution
from nnopt.tables.labels import name_key
from nnopt.tables.sheet import Sheet

_SAME_COST = 1e-9  # relative; sums of floats differ by about this with their order
_NUMBER = r"\d+(?:\.\d+)?(?:e[+-]?\d+)?"
# "Length = 426" as LKH writes it, or "Optimal tour for eil51 (426)" as TSPLIB does.
_LENGTH = re.compile(
    rf"\b(?:length|cost)\s*[:=]?\s*(-?{_NUMBER})(?!\w|[.,]\d)"
    rf"|\b(?:tour|solution)\b.*\(({_NUMBER})\)",
    re.IGNORECASE,
)


class Stated(NamedTuple):
    """A solution as a file gives it, with the cost that the file claims for it, if any."""

    solution: Solution
    cost: float | None = None


@dataclass
class SolutionFile:
    """A file to be read, and the arguments of `read_solution`."""

    path: FilePath
    mend: bool
    encoding: str | None

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    @cached_property
    def text(self) -> str:
        return read_text(self.path, self.encoding)

    @cached_property
    def sheet(self) -> Sheet:
        """The cells of a workbook's first sheet, or of CSV text."""
        if self.suffix == ".xlsx":
            return workbook_sheets(self.path)[0]
        return sheet_of(self.text)

    @property
    def is_json(self) -> bool:
        if self.suffix in (".json", ".xlsx"):
            return self.suffix == ".json"
        return re.match(r'\s*(\{\s*"|\[\s*(-?\d|"))', self.text) is not None

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"this is not valid JSON: {error}") from None

    def json_solution(self) -> tuple[list[Any], float | None]:
        """The list under "solution", or the bare list; and the number under "objective"."""
        fields = self.json if isinstance(self.json, dict) else {"solution": self.json}
        if not isinstance(fields.get("solution"), list):
            raise InputError('expected a JSON list, or an object with one under "solution"')
        return fields["solution"], as_cost(fields.get("objective"))


def json_name(value: Any) -> Any:
    """A name as it was before JSON made a list of a tuple, such as a grid's node."""
    return tuple(map(json_name, value)) if isinstance(value, list) else value


def as_cost(value: Any) -> float | None:
    """A finite number, or the text of one, as a float. None for anything else."""
    try:
        cost = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return cost if math.isfinite(cost) else None


def stated_length(comment: str) -> float | None:
    """The length that a comment on a tour gives, if it gives one."""
    found = _LENGTH.search(comment)
    return as_cost(found[1] or found[2]) if found else None


def is_cost(stated: float, actual: float) -> bool:
    """Whether a stated cost is the actual one, rounded to as many decimals as it shows."""
    decimals = 0 if stated.is_integer() else -int(Decimal(repr(stated)).as_tuple().exponent)
    tolerance = 0.0 if isinstance(actual, int) else _SAME_COST
    return math.isclose(stated, actual, rel_tol=tolerance, abs_tol=0.5 * 10.0**-decimals)


def positions_by_name(names: Sequence[Any]) -> dict[str, int]:
    """Each name's position, under the `name_key` of each way in which files spell it."""
    texts = list(map(str, names))
    spellings = [inert_column(texts)]
    if not "".join(texts).isprintable():
        spellings.append(list(map(xml_safe, texts)))
    positions: dict[str, int] = {}
    for spelling in [*(other for other in spellings if other != texts), texts]:
        positions.update(zip(map(name_key, spelling), range(len(texts)), strict=True))
    return positions
