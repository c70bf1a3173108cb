"""A report's parts, as Markdown or as one HTML page. All text is shown as it is."""

import base64
import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    text: str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # the columns at the left that hold words; the others hold numbers


class Picture(NamedTuple):
    caption: str
    media_type: str
    content: bytes


Part = Heading | Table | Picture | str

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; background: white;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.2rem; font-size: 1.2rem }
div { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: .2rem .7rem; text-align: left; border-bottom: 1px solid #e4e7eb }
th { border-bottom: 2px solid #7b8794; vertical-align: bottom }
.n { text-align: right } td.n { white-space: nowrap }
figure { display: inline-block; vertical-align: top; margin: .5rem 0; max-width: 100% }
img { max-width: 100% } .tour { width: 21rem; margin-right: 1rem }
figcaption { color: #52606d; font-size: 13px }
"""


def as_markdown(title: str, parts: Sequence[Part]) -> str:
    """Without the pictures."""
    blocks = [f"# {_markdown(title)}"]
    for part in parts:
        if isinstance(part, Table):
            blocks.append(markdown_table(part))
        elif isinstance(part, Heading):
            blocks.append(f"## {_markdown(part.text)}")
        elif isinstance(part, str):
            blocks.append(_markdown(part))
    return "\n\n".join(blocks) + "\n"


def markdown_table(table: Table) -> str:
    rule = ["---" if place < table.words else "--:" for place in range(len(table.header))]
    header, *rows = ([_markdown(cell) for cell in row] for row in (table.header, *table.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def as_html(title: str, parts: Sequence[Part]) -> str:
    """A page without scripts, which loads nothing."""
    head = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{_html(title)}</title>\n<style>{_STYLE}</style>\n<h1>{_html(title)}</h1>"
    )
    return "\n".join([head, *(line for part in parts for line in _html_lines(part)), "</html>\n"])


def _html_lines(part: Part) -> Iterator[str]:
    if isinstance(part, Heading):
        yield f"<h2>{_html(part.text)}</h2>"
    elif isinstance(part, Table):
        yield f"<div><table>{_html_row(part.header, 'th', part.words)}"
        yield from (_html_row(row, "td", part.words) for row in part.rows)
        yield "</table></div>"
    elif isinstance(part, Picture):
        source = f"data:{part.media_type};base64,{base64.b64encode(part.content).decode()}"
        kind, caption = "tour" if part.media_type == "image/png" else "chart", _html(part.caption)
        yield f'<figure class="{kind}"><img src="{source}" alt="{caption}">'
        yield f"<figcaption>{caption}</figcaption></figure>"
    else:
        yield f"<p>{_html(part)}</p>"


def _html_row(cells: Sequence[str], tag: str, words: int) -> str:
    starts = [f"<{tag}>"] * words + [f'<{tag} class="n">'] * (len(cells) - words)
    shown = (f"{start}{_html(cell)}</{tag}>" for start, cell in zip(starts, cells, strict=True))
    return f"<tr>{''.join(shown)}</tr>"


def _one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _html(text: str) -> str:
    return html.escape(_one_line(text))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@]|:(?=//)|(?<=www)\.", r"\\\g<0>", _one_line(text))
