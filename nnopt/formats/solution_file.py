"""What the readers of solution files share: the open file, and the cost that it states."""

import contextlib
import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.sheets.csv_cells import sheet_of
from nnopt.formats.sheets.table_writing import inert_column, xml_safe
from nnopt.formats.sheets.workbook import workbook_sheets
from nnopt.formats.text import FilePath, read_text, suffix_of
from nnopt.problems.base import Solution
from nnopt.tables.labels import Labels, name_key
from nnopt.tables.sheet import Sheet
from nnopt.tables.table import Table

_SAME_COST = 1e-9  # relative; sums of floats differ by about this with their order
_SEPARATORS = ",\t;|"  # of cells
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
    by_row: bool = False  # it counts the problem's rows, so it is lost if they have moved


@dataclass
class SolutionFile:
    """A file to be read, and the arguments of `read_solution`."""

    path: FilePath
    mend: bool
    encoding: str | None
    _positions: dict[Labels, dict[str, int]] = field(default_factory=dict, init=False)

    def positions(self, labels: Labels) -> dict[str, int]:
        """`positions_by_name`, for aliases too, made once however many routes the file holds."""
        if labels not in self._positions:
            by_name = positions_by_name(labels.names)
            self._positions[labels] = positions_by_name(labels.aliases) | by_name
        return self._positions[labels]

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

    def table(self, is_header: Callable[[Sequence[str]], object]) -> Table | None:
        """The rows under the first that `is_header` accepts, or None if it accepts none.

        The header settles the separator, which names such as `a;b` would leave in doubt.
        """
        if (top := self.sheet.find_header(is_header)) is not None:
            return self.sheet.table(top)
        for separator in "" if self.suffix == ".xlsx" else _SEPARATORS:
            with contextlib.suppress(InputError):
                sheet = sheet_of(self.text, separator=separator)
                if (top := sheet.find_header(is_header)) is not None:
                    return sheet.table(top)
        return None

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


def by_labels(file: SolutionFile, by_position: Solution, by_name: Solution) -> Solution:
    """Settle between a JSON file's "solution" and "labeled". Only mending lets them differ."""
    if not file.mend and not np.array_equal(by_position, by_name):
        raise InputError(
            '"solution" and "labeled" differ, as when the rows of the problem have moved; '
            'pass mend=True to go by the names, or delete "labeled" to go by position'
        )
    return by_name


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


def is_route_cost(stated: float, actual: float, rule: str, legs: int) -> bool:
    """`is_cost`, also in the tenths or thousandths in which LKH and PyVRP count each leg."""
    if is_cost(stated, actual):
        return True
    if rule == "truncated":
        return stated.is_integer() and is_cost(stated, 10 * actual)
    return rule == "euclidean" and stated.is_integer() and abs(stated - 1000 * actual) <= legs / 2


def positions_by_name(names: Sequence[Any]) -> dict[str, int]:
    """Each name's position, under the `name_key` of each way in which files spell it.

    Raises:
        InputError: Two names are spelt alike, as 1 and "1" are.
    """
    texts = list(map(str, names))
    positions = dict(zip(map(name_key, texts), range(len(texts)), strict=True))
    if len(positions) < len(texts):
        first = next(at for at, text in enumerate(texts) if positions[name_key(text)] != at)
        raise InputError(
            f"the names {names[first]!r} and {names[positions[name_key(texts[first])]]!r} look "
            "the same in a file; rename one, or save the solution as .json"
        )
    spellings = [inert_column(texts)]
    if not "".join(texts).isprintable():  # Reading makes every line end "\n".
        spellings.append([re.sub("\r\n?", "\n", xml_safe(text)) for text in texts])
        spellings.append([re.sub("\r\n?", "\n", text) for text in texts])
    if any(isinstance(name, float) for name in names):  # A workbook gives 3.0 back as 3.
        spellings.append([text.removesuffix(".0") for text in texts])
    for spelling in spellings:
        if spelling != texts:
            positions = (
                dict(zip(map(name_key, spelling), range(len(texts)), strict=True)) | positions
            )
    return positions
