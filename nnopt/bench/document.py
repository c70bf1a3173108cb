"""A report's parts, as Markdown or as one HTML page. No text is ever taken for markup."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# Markdown's own signs, and the ones that GitHub turns into formulas, mentions and links.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@]|:(?=//)|(?<=www)\.")


class Heading(NamedTuple):
    text: str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # how many columns at the left hold words; the others hold numbers


class Picture(NamedTuple):
    caption: str
    media_type: str
    content: bytes

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.content).decode()}"


Part = Heading | Table | Picture | str  # A string is a paragraph.


def as_html(title: str, parts: Sequence[Part]) -> str:
    """Return a page that has no scripts and loads nothing."""
    from jinja2 import Template

    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    template = Template(source, autoescape=True, trim_blocks=True, finalize=_one_line)
    return template.render(title=title, parts=parts) + "\n"


def as_markdown(title: str, parts: Sequence[Part]) -> str:
    """Return the parts without the pictures."""
    blocks = [f"# {_escaped(title)}"]
    for part in parts:
        if isinstance(part, Table):
            blocks.append(markdown_table(part))
        elif isinstance(part, Heading):
            blocks.append(f"## {_escaped(part.text)}")
        elif isinstance(part, str):
            blocks.append(_escaped(part))
    return "\n\n".join(blocks) + "\n"


def markdown_table(table: Table) -> str:
    """Return the table with its numbers aligned to the right."""
    rule = ["---" if place < table.words else "--:" for place in range(len(table.header))]
    header, *rows = ([_escaped(cell) for cell in row] for row in (table.header, *table.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _one_line(text))
