"""What HiGHS's reader of MPS files would skip or misread without a word."""

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.text import quoted

_READ = "ROWS|COLUMNS|RHS|RANGES|BOUNDS|QUADOBJ|QMATRIX|ENDATA"
_UNREAD = "SOS|SETS|INDICATORS|LAZYCONS|USERCUTS|DELAYEDROWS|MODELCUTS|GENCONS|PWL(?:OBJ|NAM|CON)"
_WITH_WORDS = "NAME|OBJSEN(?:SE?)?|OBJNAME|QSECTION|QCMATRIX|CSECTION"
_HEADING = re.compile(  # The first test is only there to rule out most lines quickly.
    rf"\n[ \t]*+(?=[A-Za-z]{{3,11}}+\s)(?i:({_READ}|{_UNREAD})[ \t]*(?=\n)|({_WITH_WORDS})(?=\s))"
)
_SENSES = {"MAX": True, "MAXIMIZE": True, "MAXIMISE": True}
_SENSES |= {"MIN": False, "MINIMIZE": False, "MINIMISE": False}


class _Section(NamedTuple):
    name: str
    body: str  # It begins with the rest of the heading's line.
    line: int


def checked_sense(text: str) -> bool | None:
    """Check an MPS file whose comments are blanked. Return whether it says to maximise, or None.

    Raises:
        InputError: HiGHS might take the file for another model than it is.
    """
    sections, sense = _sections(f"\n{text}\n"), None
    names = [section.name for section in sections]
    if "ENDATA" not in names:
        raise InputError("there is no ENDATA, so the file is cut off, or not in MPS format")
    _check_opening(text, sections)
    for place, (name, body, line) in enumerate(sections):
        if "ENDATA" in names[:place]:
            raise InputError("the file goes on after ENDATA", line=line)
        if re.fullmatch(f"{_UNREAD}|QCMATRIX|CSECTION", name):
            raise InputError(f"the section {name} is not supported", line=line)
        if name in names[:place] or (name == "NAME" and "ROWS" in names[:place]):
            raise InputError(f"{name} is read as a heading, and is out of place", line=line)
        if name == "OBJSENSE":
            sense = _SENSES.get(body.strip().upper())
            if sense is None:
                raise InputError(f"expected MAX or MIN, not {quoted(body.strip())}", line=line)
        elif name == "OBJNAME":
            first = re.search(r"(?m)^\s*N[ \t]+(\S+)", text)
            if not first or first[1] != body.strip():
                raise InputError("OBJNAME must name the first row of type N", line=line)
        elif name in _WORDS:
            _check_lines(sections[place])
    return sense


# The words that a line may have, and those of a line that names its set of values, and where.
_WORDS = {
    "ROWS": ((2,), (), 0),
    "COLUMNS": ((3, 5), (), 0),
    "RHS": ((2, 3, 4, 5), (3, 5), 0),
    "RANGES": ((3, 5), (3, 5), 0),
    "BOUNDS": ((2, 3, 4), (4,), 1),
}


def _sections(text: str) -> list[_Section]:
    headings, sections, line, counted = list(_HEADING.finditer(text)), [], 0, 0
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    for heading, end in zip(headings, ends, strict=False):
        line, counted = line + text.count("\n", counted, heading.end()), heading.end()
        name = re.sub("OBJSEN.*", "OBJSENSE", (heading[1] or heading[2]).upper())
        sections.append(_Section(name, text[counted:end], line))
    return sections


def _check_opening(text: str, sections: list[_Section]) -> None:
    """Refuse any unknown line before ROWS. HiGHS would skip it, though it may state the sense."""
    first = sections[0].line
    unknown = list(enumerate(text.split("\n", first - 1)[:-1], 1))
    for name, body, line in takewhile(lambda section: section.name != "ROWS", sections):
        if name == "NAME":
            unknown += enumerate(body.split("\n")[1:], line + 1)
        elif name not in ("OBJSENSE", "OBJNAME"):
            unknown.append((line, name))
    for line, words in unknown:
        if words.strip() and not words.lstrip().startswith("*"):
            cause = f"expected NAME, OBJSENSE, OBJNAME or ROWS, not {quoted(words.strip())}"
            raise InputError(f"{cause}; a comment starts with *", line=line)


def _check_lines(section: _Section) -> None:
    allowed, with_set, place = _WORDS[section.name]
    characters = np.frombuffer(f"{section.body}\n".encode(), np.uint8)
    is_space = (characters == ord(" ")) | (characters - ord("\t") < 5)  # Tab to carriage return.
    word_ends = np.flatnonzero(is_space[1:] > is_space[:-1])
    counts = np.diff(np.searchsorted(word_ends, np.flatnonzero(characters == ord("\n"))), prepend=0)
    wrong = ~np.isin(counts, (0, *allowed))
    if wrong.any():
        at = int(wrong.argmax())
        cause = f"a line of {section.name} cannot have {counts[at]} fields; names hold no spaces"
        raise InputError(cause, line=section.line + at)
    if not with_set:
        return
    firsts = np.cumsum(counts) - counts
    words = section.body.encode().split()
    sets = sorted({words[at] for at in (firsts[np.isin(counts, with_set)] + place).tolist()})
    if len(sets) > 1:
        both = " and ".join(quoted(name.decode()) for name in sets[:2])
        raise InputError(f"{section.name} has the sets {both}; keep one", line=section.line)
