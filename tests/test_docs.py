"""All the code that the project shows, or has shown in a release, is run."""

import doctest
import importlib
import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import nnopt

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^):#]+)(?:#[^)]*)?\)")
API_ROW = re.compile(r"`(nnopt[\w.]*)` \| (.+) \|")
STAGE = re.compile(r"^  (\S+) +(network|classical|exact) ", re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WORKED = runpy.run_path(str(ROOT / "docs/worked.py"))
EXAMPLES = sorted(ROOT.glob("examples/*.py"))


def text(path):
    return path.read_text(encoding="utf-8")


def each(name, paths):
    return pytest.mark.parametrize(name, paths, ids=lambda path: path.relative_to(ROOT).as_posix())


def released_pages():
    """Return the blocks of each released page, up to the last that today's docs do not show."""
    today = {block for page in PAGES for block in BLOCK.findall(text(page))}
    today |= {text(example) for example in EXAMPLES}
    pages = {}
    for section in text(ROOT / "tests/released/examples.txt").split("\n=== ")[1:]:
        blocks = BLOCK.findall(section)
        while blocks and blocks[-1] in today:
            blocks.pop()
        if blocks:
            pages[section.partition("\n")[0]] = blocks
    return pages


@pytest.fixture(autouse=True)
def newcomer(tmp_path, monkeypatch):
    """An empty folder, no benchmark files and no downloads."""

    def refuse(entry):
        pytest.fail(f"{entry.name} does not come with the package")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNOPT_DATA", str(tmp_path))
    monkeypatch.setattr("nnopt.formats.catalogue._download", refuse)
    yield
    plt.close("all")


def run_script(path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")


@each("page", WORKED["PAGES"])
def test_a_worked_example_runs_with_its_commands_and_shows_todays_stages(page):
    shown, today = text(page), WORKED["run_page"](page)
    assert "```text\n```" not in today  # Each block with an output prints something.
    assert set(STAGE.findall(shown)) <= set(STAGE.findall(today))
    if page.parent == ROOT / "docs/guides":
        pictures = WORKED["PICTURE"].findall(shown)
        assert pictures
        assert [name for name in pictures if not Path(name).exists()] == []


@each("page", [page for page in PAGES if BLOCK.search(text(page)) and page not in WORKED["PAGES"]])
def test_a_pages_blocks_run_in_turn(page, tmp_path_factory, monkeypatch):
    content, script = text(page), ""
    for block in BLOCK.finditer(content):  # each at its own line, for the sake of tracebacks
        script += "\n" * (content.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    path = tmp_path_factory.mktemp("page") / f"{page.stem}_page.py"
    path.write_text(script, encoding="utf-8")
    run_script(path, monkeypatch)


@pytest.mark.parametrize("page", released_pages())
def test_released_code_that_has_since_been_rewritten_still_runs(
    page, tmp_path_factory, monkeypatch
):
    path = tmp_path_factory.mktemp("released") / "released_page.py"
    path.write_text("\n".join(released_pages()[page]), encoding="utf-8")
    run_script(path, monkeypatch)


@each("page", [*PAGES, *sorted(ROOT.glob("reports/*.md"))])
def test_a_pages_links_lead_to_files(page):
    links = LINK.findall(BLOCK.sub("", text(page)))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_api_reference_lists_every_public_name():
    listed = set()
    for module, names in API_ROW.findall(text(ROOT / "docs/reference/api.md")):
        for name in re.findall(r"\w+", names):
            assert getattr(importlib.import_module(module), name).__doc__
            listed.add((module, name))
    modules = nnopt, nnopt.bench, nnopt.learners, nnopt.plotting
    assert {(module.__name__, name) for module in modules for name in module.__all__} <= listed


@each("source", [path for path in sorted(ROOT.glob("nnopt/**/*.py")) if ">>> " in text(path)])
def test_docstring_examples_hold(source):
    name = ".".join(source.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted > 0
    assert failed == 0


@each("example", EXAMPLES)
def test_an_example_runs_and_shows_something(example, capsys, tmp_path, monkeypatch):
    run_script(example, monkeypatch)
    assert capsys.readouterr().out or any(tmp_path.iterdir())
