"""Run the worked examples, and write their output and pictures into the manual.

    python docs/worked.py [PAGE]...

The tests run the same pages. A page's fenced blocks run in turn, in an empty folder:

- `python` is run, with the names that earlier blocks defined.
- `sh` holds nnopt commands, which must succeed. Commands that install or download are `bash`.
- A block with `title="NAME"` is saved as that file.
- A `text` block right after one that runs is its output.

A picture that a page saves replaces the one of that name in docs/images, if the page shows it.
"""

import contextlib
import io
import re
import shlex
import sys
import tempfile
from pathlib import Path

from PIL import Image

from nnopt.cli.app import main

DOCS = Path(__file__).resolve().parent
PAGES = [DOCS.parent / "README.md", DOCS / "quick-start.md", *sorted(DOCS.glob("guides/*.md"))]
BLOCK = re.compile(
    r'^```(?P<language>\w+)(?: title="(?P<file>[^"]+)")?\n(?P<code>.*?)^```\n'
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
PICTURE = re.compile(r"images/([\w-]+\.png)\)")
WIDEST_PICTURE = 1100  # pixels


def run_page(page: Path) -> str:
    """Run a page in the current folder, and return its text with the output of this run."""
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}

    def run(block: re.Match[str]) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            if block["file"]:
                Path(block["file"]).write_text(block["code"], encoding="utf-8")
            elif block["language"] == "python":
                lines_above = "\n" * text.count("\n", 0, block.start("code"))  # for tracebacks
                exec(compile(lines_above + block["code"], page, "exec"), names)
            elif block["language"] == "sh":
                for line in block["code"].replace("\\\n", "").splitlines():
                    run_command(line)
        if block["output"] is None:
            return block[0]
        shown = "".join(f"{line.rstrip()}\n" for line in output.getvalue().splitlines())
        return text[block.start() : block.start("output")] + shown + "```\n"

    return BLOCK.sub(run, text)


def run_command(line: str) -> None:
    program, *arguments = shlex.split(line, comments=True)
    assert program == "nnopt", f"not an nnopt command: {line}"
    try:
        main(arguments)
    except SystemExit as end:
        if end.code:
            raise RuntimeError(f"exit status {end.code}: {line}") from None


def refresh(page: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        text = run_page(page)
        for name in PICTURE.findall(text):
            if Path(name).exists():
                picture = Image.open(name).convert("RGB")
                picture.thumbnail((WIDEST_PICTURE, picture.height), Image.Resampling.LANCZOS)
                picture = picture.quantize(128, Image.Quantize.FASTOCTREE)
                picture.save(DOCS / "images" / name, optimize=True)
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        refresh(page)
