"""The syntax that TSPLIB's problems and tours share: keywords, and sections of numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.text import Block, FilePath, blaming, quoted
from nnopt.problems.tour.checks import check_size

_TEXT_LINE = re.compile(r"\n[^\S\n]*(?!(?i:nan|inf|infinity)\s)([^\s\d.+-][^\n]*)")
_KEYWORD = re.compile(r"(\w*)\s*[:=]?\s*(.*)", re.DOTALL)
# Some files leave out the colon. Any line that fits none of these is taken for a title.
_LOOKS_LIKE_FIELD = re.compile(
    r"(?!(?i:NAME|COMMENT)\b)"
    r"(\w[\w \t-]*[:=]"  # Max length: 7
    r"|\w+\s+[-+.\d]+\s*$"  # vehicles 2
    r"|[A-Za-z]+_"  # service_time none
    r"|[A-Z]+(\s+\S+)?\s*$)"  # OPEN yes
)
_FIELDS = {"TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT"}


class Field(NamedTuple):
    value: str  # the first word after the keyword, in capitals
    line: int
    following: str = ""  # the word after that


@dataclass(frozen=True)
class Document:
    """A TSPLIB file, cut into its parts but not yet interpreted."""

    path: FilePath
    fields: dict[str, Field] = field(default_factory=dict)  # by keyword, in capitals
    sections: dict[str, Block] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # comments, and lines of prose

    def value(self, key: str) -> str:
        """A keyword's value, or "" if it is absent."""
        return self.fields[key].value if key in self.fields else ""

    def choice(self, key: str, allowed: Sequence[str]) -> str:
        """A keyword's value, which must be one of `allowed`."""
        value, line, _ = self.fields.get(key, (None, None, None))
        if value is None or value not in allowed:
            fault = f"{key} is missing" if value is None else f"{key} {quoted(value)} is unknown"
            raise InputError(f"{fault}; expected {', '.join(allowed)}", self.path, line)
        return value

    def section(self, key: str) -> Block:
        """A section that must be there."""
        if key not in self.sections:
            raise InputError(f"there is no {key}; is the file cut off?", self.path)
        return self.sections[key]

    def dimension(self, matrix: bool) -> int:
        """The number of cities, within the limit for a matrix or for points."""
        if "DIMENSION" not in self.fields:
            raise InputError("DIMENSION is missing", self.path)
        value, line, _ = self.fields["DIMENSION"]
        with blaming(self.path, line):
            if not re.fullmatch(r"[0-9]{1,30}", value):
                raise InputError(f"DIMENSION must be a whole number, not {quoted(value)}")
            check_size(int(value), matrix=matrix)
        return int(value)


def split_document(text: str, path: FilePath) -> Document:
    """Cut a file at the lines that do not begin with a number."""
    document = Document(path)
    text = f"\n{text}\nEOF"
    section, begin, line = None, 0, 0
    for match in _TEXT_LINE.finditer(text):
        body = Block(text[begin : match.start()], path, line)
        if section:
            document.sections[section] = body
        elif body.text.strip():
            raise body.error("numbers outside a section, such as NODE_COORD_SECTION", row=0)
        begin, line = match.end(), line + body.text.count("\n") + 1
        word, value = _KEYWORD.findall(match[1])[0]
        key, in_section = word.upper(), section is not None
        key = "FIXED_EDGES_SECTION" if key == "FIXED_EDGES" else key  # as alb4000 spells it
        section = key if key.endswith("_SECTION") else None
        if key == "EOF":
            break
        if key in document.sections or key in document.fields:
            raise InputError(f"{key} occurs twice", path, line)
        if section:
            begin -= len(value)  # numbers may follow on the same line
        elif in_section and key not in _FIELDS and ":" not in match[1]:
            raise InputError(f"expected numbers, found {quoted(match[1])}", path, line)
        elif key in _FIELDS or _LOOKS_LIKE_FIELD.match(match[1]):
            first, second = [*value.upper().split(), "", ""][:2]
            document.fields[key] = Field(first, line, second)
        elif key != "NAME":
            document.remarks.append(match[1])
    return document


def terminated_list(block: Block) -> NDArray[np.int64]:
    """The cities' numbers in a section, without the -1 that may close it."""
    numbers = block.whole(block.numbers(), "a city's number")
    ends = np.flatnonzero(numbers == -1)
    if len(ends) and len(ends) < len(numbers) - ends[0]:
        raise block.error("the section goes on after its closing -1; only one list is read")
    return numbers[: len(numbers) - len(ends)]
