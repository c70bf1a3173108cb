"""What HiGHS's reader of LP files would misread, or refuse for a cause that misleads."""

import re
from collections.abc import Iterator

from nnopt.errors import InputError
from nnopt.formats.text import quoted

_GOAL = r"m(?:in|ax)(?:imi[sz]e|imum)?"
_ROWS = r"st|s\.t\.|st\.|subject[ \t]+to|such[ \t]+that"
_BINARY = r"bin|binary|binaries"
_GENERAL = r"gen|generals?|integers?"
_OTHER = r"semis?|semi-continuous|bounds?|sos"
_HEADING = re.compile(  # A word before a colon names a row.
    rf"\n[ \t]*+(?![-+\d])(?:(?P<goal>{_GOAL})|(?P<rows>{_ROWS})|(?P<binary>{_BINARY})"
    rf"|(?P<general>{_GENERAL})|(?P<other>{_OTHER})|(?P<end>end))(?=[\s<>=+-])(?![ \t]*:)",
    re.IGNORECASE,
)
_GOES_ON_AS_A_VARIABLE = re.compile(r"[ \t]*(?:[-+<>=*^]|free\b)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(?<![^-+\s<>=:\[*])\d[\d.]*,\d+")


def check_headings(text: str) -> None:
    """Refuse a file, without its comments, in which a variable would be taken for a heading."""
    text = f"\n{text}\n"
    headings = list(_HEADING.finditer(text))
    kinds = [heading.lastgroup for heading in headings]
    for place, (heading, kind) in enumerate(zip(headings, kinds, strict=True)):
        word = heading[0].strip()
        if kind in ("goal", "rows"):
            is_variable = kind in kinds[:place]
        elif kind == "end" and place + 1 == len(kinds):
            is_variable = False
        else:
            goes_on = _GOES_ON_AS_A_VARIABLE.match(text, heading.end())
            is_variable = bool(goes_on) or _is_in_a_sum(word, text)
        if is_variable:
            raise InputError(
                f"{quoted(word)} starts a line, and so is read as a heading; "
                "if it is a variable, rename it, or save the model as MPS",
                line=text.count("\n", 0, heading.end()),
            )


def binary_names(text: str) -> set[str]:
    """Return the variables that a file lists as binary."""
    return {name for kind, body in _sections(text) if kind == "binary" for name in body.split()}


def check_words(text: str) -> None:
    """Name the cause, if a file that could not be read has names or numbers that LP forbids."""
    lists = (body for kind, body in _sections(text) if kind in ("binary", "general"))
    if found := re.search(r"(?i)(?<!\S)(?:[\d.]\S*|inf(?:inity)?(?!\S))", " ".join(lists)):
        raise InputError(
            f"the name {quoted(found[0])} starts like a number, which LP does not allow; "
            "rename such variables, or save the model as MPS"
        )
    if found := _DECIMAL_COMMA.search(text):
        raise InputError(
            f"{quoted(found[0])} has a comma; write numbers with a decimal point, and no commas",
            line=text.count("\n", 0, found.start()) + 1,
        )


def _sections(text: str) -> Iterator[tuple[str | None, str]]:
    text = f"\n{text}\n"
    headings = list(_HEADING.finditer(text))
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    for heading, end in zip(headings, ends, strict=False):
        yield heading.lastgroup, text[heading.end() : end]


def _is_in_a_sum(word: str, text: str) -> bool:
    """Whether a word stands after a sign, a weight or a row's name, on the same line."""
    for found in re.finditer(rf"{re.escape(word)}(?=[\s<>=+*^-])(?![ \t]*:)", text):
        before = text[text.rfind("\n", 0, found.start()) : found.start()]
        if re.search(r"(?:[-+:*=\[]|(?<![^-+\s:])[\d.]+)[ \t]*$", before[-100:]):
            return True
    return False
