"""Solutions as MIP solvers exchange them: a variable's name and its value on each line."""

import contextlib
import math
import re
from collections.abc import Sequence
from typing import Any

from nnopt.errors import InputError
from nnopt.formats.models.reading import CONSTANTS, RANGE_SLACK
from nnopt.formats.models.solution_dialects import Values, pairs_in, values_in
from nnopt.formats.models.writing import legal_names
from nnopt.formats.solution_file import SolutionFile, Stated, as_cost, positions_by_name
from nnopt.formats.text import quoted
from nnopt.problems.base import Problem, Solution
from nnopt.tables.labels import name_key

_NEARLY_WHOLE = 1e-5  # by which MIP solvers let an integer miss a whole number
_SAME_COST = 1e-6  # relative; their objective is that of those unrounded values
# PuLP's and Pyomo's constants, and the slacks of rows with two limits: in a model's file, and so in
# a solver's answer to it, but not in the model as it is read. Last, a comment of two words.
_NO_VARIABLES = re.compile("|".join([*CONSTANTS, RANGE_SLACK.pattern, "#.+"]))


def values_text(problem: Problem, solution: Solution) -> str:
    """MIPLIB's .sol, which HiGHS and SCIP take as a start."""
    pairs = zip(_words(problem.variable_names()), solution.tolist(), strict=True)
    lines = (f"{name} {value}\n" for name, value in pairs)
    return "".join([f"=obj= {problem.objective(solution)}\n", *lines])


def _words(names: Sequence[Any]) -> list[str]:
    """The names themselves if each is one word, and else those that `write` gives them."""
    texts = list(map(str, names))
    are_words = all(re.fullmatch(r"[^\s=]\S*", text) and text.isprintable() for text in texts)
    positions_by_name(names)  # It refuses names that a file could not tell apart.
    return texts if are_words else legal_names(names, "x")


def parse_named_values(file: SolutionFile, problem: Problem) -> Stated | None:
    """A solution by name, in which a variable that is left out is 0. None for another layout."""
    values = values_in(file.text)
    if values is None and _lists_pairs(file, problem):
        values = pairs_in(file.text)
    return None if values is None else _stated(values, problem)


def _lists_pairs(file: SolutionFile, problem: Problem) -> bool:
    """Whether a file without a solver's heading holds names and values, not a table or a list."""
    if re.search(r"(?im)^[ \"]*variable[ \"]*[,;\t|][ \"]*[^-+\d\s]", file.text):
        return False
    rows = [row for line in file.text.split("\n") if (row := line.split()) and row[0][0] != "#"]
    are_pairs = all(len(row) == 2 and as_cost(row[1]) is not None for row in rows)
    words = re.findall(r"[^\s,;]+", " ".join(map(" ".join, rows)))
    if not rows or None in map(as_cost, words):
        return are_pairs or (file.suffix == ".sol" and not re.search("[,;]", "".join(rows[0])))
    # There are only numbers, which may be names too.
    known = positions_by_name(problem.variable_names())
    are_names = [name_key(row[0]) in known for row in rows]
    if "#" in file.text or not are_pairs or not any(are_names):
        return "#" in file.text  # A bare list has no comments.
    is_sol, is_list = file.suffix == ".sol", _is_solution(words, problem)
    if len(rows) == 1 and not is_sol:
        return False
    if not is_list or (is_sol and len(rows) > 1):
        return True
    if all(are_names) and len({row[0] for row in rows}) == len(rows):
        raise InputError(
            "these numbers may be names beside their values, or a list of values: for names, "
            "begin the file with the line '# names'; for a list, put one value on each line"
        )
    return False


def _is_solution(words: list[str], problem: Problem) -> bool:
    with contextlib.suppress(InputError):
        problem.as_solution(list(map(float, words)))
        return True
    return False


def _stated(values: Values, problem: Problem) -> Stated:
    names, found = problem.variable_names(), {}
    known = positions_by_name(names)
    if not all(name_key(entry.name) in known for entry in values.entries):
        known = positions_by_name(legal_names(names, "x")) | known
    for name, value, line in values.entries:
        position = known.get(name_key(name))
        if position is None and _NO_VARIABLES.fullmatch(name):
            continue
        if position is None or position in found:
            fault = "is no variable" if position is None else "occurs twice"
            raise InputError(f"{quoted(name)} {fault}", line=line)
        if abs(value - round(value)) > _NEARLY_WHOLE:
            raise InputError(f"the value must be a whole number, not {value}", line=line)
        found[position] = round(value)
    solution = problem.as_solution([found.get(at, 0) for at in range(problem.size)])
    cost, actual = values.cost, problem.objective(solution)
    is_unrounded = any(entry.value % 1 for entry in values.entries)
    if cost is not None and is_unrounded and math.isclose(cost, actual, rel_tol=_SAME_COST):
        cost = None
    return Stated(solution, cost)
