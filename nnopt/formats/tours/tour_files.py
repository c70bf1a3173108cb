"""Reading a tour, whichever program wrote it: by the names of the stops, or by their numbers."""

import contextlib
import csv
import io
import itertools
import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.routes.maps import parse_geojson, parse_gpx
from nnopt.formats.routes.rows import counts_rows, has_names, own_table, parse_route, stops_named
from nnopt.formats.solution_file import (
    SolutionFile,
    Stated,
    by_labels,
    positions_by_name,
    stated_length,
)
from nnopt.formats.text import Block, check_decoded
from nnopt.formats.tours.tsplib_document import split_document, terminated_list
from nnopt.problems.tour.problem import TSP
from nnopt.tables.labels import Labels, json_name, name_key

_TOP_LINES = 50  # lines that tell whether a file is a list of names


def parse_any_tour(file: SolutionFile, problem: TSP) -> Stated:
    """A tour as positions in `problem`. The suffix tells the format, or else the content."""
    by_suffix = {
        ".xlsx": parse_route,
        ".gpx": parse_gpx,
        ".geojson": parse_geojson,
        ".json": _json_tour,
    }
    if file.suffix in by_suffix:
        return by_suffix[file.suffix](file, problem)
    if file.suffix != ".tour" and (listed := _listed_names(file, problem)):
        return listed
    if file.is_json:
        return _json_tour(file, problem)
    if file.suffix not in (".csv", ".tsv") and re.search(r"(?im)^[ \t]*TOUR_SECTION", file.text):
        return _tsplib_tour(file, problem)
    one_line = "\n" not in file.text.strip()
    only_numbers = re.fullmatch(r"[\d\s,;+-]*" if one_line else r"[\d\s+-]*", file.text)
    if only_numbers or file.suffix == ".tour":
        return _bare_numbers(file, problem)
    return parse_route(file, problem)


def _listed_names(file: SolutionFile, problem: TSP) -> Stated | None:
    """One name on each line, whatever it holds. None unless most of the top lines are names."""
    if not has_names(problem) or _own_numbers(problem.labels):
        return None
    check_decoded(file.text)
    # Aliases that are numbers are read as a tour's numbers are.
    has_numbers = _numbering(problem) is not problem.labels
    known = (
        positions_by_name(problem.labels.names) if has_numbers else file.positions(problem.labels)
    )
    # No name holds this separator, so the reader only takes off quotes.
    reader = csv.reader(io.StringIO(file.text), delimiter="\x1f")
    lines = ((reader.line_num, row[0]) for row in reader if row and row[0].strip())
    with contextlib.suppress(csv.Error):
        top = dict(itertools.islice(lines, _TOP_LINES))
        found = [name_key(name) in known for name in top.values()]
        if 2 * sum(found) >= len(found) > 0 and (found[0] or not _is_headed(file, problem)):
            names = top | dict(lines)
            return Stated(stops_named(problem, list(names.values()), file, list(names)))
    return None


def _is_headed(file: SolutionFile, problem: TSP) -> bool:
    """Whether a line holds only the heading of the names, as in a table of one column."""
    own, column = own_table(problem)
    heading = re.escape(own.header[column])
    return re.search(rf'(?im)^[ \t"]*{heading}[ \t"]*$', file.text) is not None


def _json_tour(file: SolutionFile, problem: TSP) -> Stated:
    """The positions under "solution", which must agree with the names under "labeled"."""
    entries, cost = file.json_solution()
    if not all(type(entry) is int and abs(entry) < 2**62 for entry in entries):
        if file.mend:
            return Stated(stops_named(problem, list(map(json_name, entries)), file), cost)
        return Stated(problem.as_solution(entries), cost)
    order = np.array(entries, np.int64)
    if isinstance(file.json, list):
        return _json_numbers(order, file, replace(problem, labels=_numbering(problem)))
    labeled = file.json.get("labeled")
    if not has_names(problem) or not isinstance(labeled, list):
        return Stated(order, cost, by_row=True)
    if labeled == problem.labeled(order):
        return Stated(order, cost)
    by_name = stops_named(problem, list(map(json_name, labeled)), replace(file, mend=True))
    if (by_name >= 0).any() if file.mend else (by_name >= 0).all():
        return Stated(by_labels(file, order, by_name), cost, counts_rows(problem, labeled))
    return Stated(order, cost, by_row=True)


def _json_numbers(numbers: NDArray[np.int64], file: SolutionFile, problem: TSP) -> Stated:
    """A bare JSON list: positions, unless more of its numbers are names, as in `labeled`."""
    if _own_numbers(problem.labels):
        by_name = stops_named(problem, numbers.tolist(), replace(file, mend=True))
        if np.count_nonzero(by_name >= 0) > len(problem.known_cities(numbers)):
            return Stated(stops_named(problem, numbers.tolist(), file))
        problem.labels.check_one_meaning(numbers)
    return Stated(numbers, by_row=True)


def _tsplib_tour(file: SolutionFile, problem: TSP) -> Stated:
    document = split_document(file.text, file.path)
    numbers = terminated_list(document.section("TOUR_SECTION"))
    if "DIMENSION" in document.fields:
        _check_count(document.dimension(matrix=False), "the tour's DIMENSION", file, problem)
    fields = (f"{key} {field.value}" for key, field in document.fields.items())
    lengths = map(stated_length, [*fields, *document.remarks])
    cost = next((length for length in lengths if length is not None), None)
    return _numbered(numbers, file, problem)._replace(cost=cost)


def _check_count(count: int, what: str, file: SolutionFile, problem: TSP) -> None:
    if count != problem.size and not file.mend:
        raise InputError(f"{what} is {count:,}, but the problem has {problem.size:,} cities")


def _bare_numbers(file: SolutionFile, problem: TSP) -> Stated:
    """A list of the cities' numbers, Concorde's .sol, or linkern's edges."""
    block = Block(re.sub("[,;]", " ", file.text), file.path)
    numbers = terminated_list(block)
    lines = block.lines()
    _, first_line = next(lines, (0, []))
    if len(first_line) == 2 and len(numbers) == 2 + 3 * numbers[0] and numbers[0] == numbers[1]:
        _check_count(numbers[0], "the number of edges", file, problem)
        return _linkern_edges(numbers[2:].reshape(-1, 3), block)
    counted = len(numbers) > 1 and numbers[0] == len(numbers) - 1 and _from_zero(numbers[1:])
    # The count of n - 1 cities and those cities also form a list of n cities from 0.
    count_stands_alone = len(first_line) == 1 < len(next(lines, (0, []))[1])
    if counted and (numbers[0] == problem.size or count_stands_alone):
        _check_count(numbers[0], "the count", file, problem)
        return Stated(numbers[1:], by_row=True)
    numbered_from_one = tour_labels(problem).names == range(1, problem.size + 1)
    if numbered_from_one and (file.mend or len(numbers) == problem.size) and _from_zero(numbers):
        return Stated(numbers, by_row=True)
    return _numbered(numbers, file, problem)


def _from_zero(numbers: NDArray[np.int64]) -> bool:
    """Whether these are 0 to n - 1, each once."""
    return np.array_equal(np.sort(numbers), np.arange(len(numbers)))


def _linkern_edges(edges: NDArray[np.int64], block: Block) -> Stated:
    """Rows of `from to length`, with cities from 0, each of which begins where the last ended."""
    tails, heads, lengths = edges.T
    if not np.array_equal(heads, np.roll(tails, -1)):
        raise block.error("these edges do not follow one another round a tour")
    return Stated(tails, float(lengths.sum()), by_row=True)


def _numbered(numbers: NDArray[np.int64], file: SolutionFile, problem: TSP) -> Stated:
    """The tour of the cities that have these `tour_labels`."""
    labels = tour_labels(problem)
    if not isinstance(labels.names, range):
        return Stated(stops_named(problem, numbers.tolist(), file))
    # The evaluator names any that are out of range.
    return Stated(numbers - labels.names.start, by_row=True)


def _own_numbers(labels: Labels) -> bool:
    """Whether the user gave the stops names, and all of them are whole numbers."""
    whole = re.compile(r"0|[1-9][0-9]{0,14}")
    return labels.given and all(map(whole.fullmatch, map(str, labels.names)))


def _numbering(problem: TSP) -> Labels:
    """The stops' aliases if those are whole numbers, as orders have; or else their labels."""
    aliases = problem.labels.aliases
    if len(aliases) != problem.size:
        return problem.labels
    numbers = Labels(aliases, given=aliases != range(problem.size))
    return numbers if isinstance(aliases, range) or _own_numbers(numbers) else problem.labels


def tour_labels(problem: TSP) -> Labels:
    """What a tour file calls the cities: their own numbers, or else their rows counted from 1."""
    labels = _numbering(problem)
    names = labels.names
    if isinstance(names, range) and labels.given and names.step == 1 and names.start >= 0:
        return labels
    if _own_numbers(labels):
        return Labels(int(str(name)) for name in names)
    return Labels(range(1, problem.size + 1))
