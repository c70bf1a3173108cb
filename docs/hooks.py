"""What MkDocs adds to the pages under docs/ to make the site.

- A page of the API reference for each row of the table in reference/api.md.
- The commands' options, from the Typer app, at the end of reference/command-line.md.
- Every file outside docs/ that a link reaches, so that the same links work in the repository.
"""

import html
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from mkdocs.structure.files import File, Files, InclusionLevel

from nnopt.cli.app import app

ROOT = Path(__file__).parents[1]
API, COMMANDS = "reference/api.md", "reference/command-line.md"
OUTSIDE = "repository/"  # the site's folder for files from outside docs/
LINK = re.compile(r"(?<=\]\()[^():#\s]+(?=[#)])")
CODE_OR_LINK = re.compile(rf"(?ms:^```.*?^```$)|`[^`\n]*`|(?P<link>{LINK.pattern})")
API_ROW = re.compile(r"^\| ([\w ]+) \| `(nnopt[\w.]*)` \| (.+) \|$", re.MULTILINE)
OPTIONS_BY_NAME = {
    # These get most of their methods from a base class that is not public.
    **dict.fromkeys(
        ["ConstraintModel", "MLPClassifier", "MLPRegressor", "SelfOrganizingMap"],
        "inherited_members: true",
    ),
    # Users build these with a `from_` method, and never call the constructor.
    **dict.fromkeys(["TSP", "Routing"], "merge_init_into_class: false"),
    # A subclass may override any of its methods.
    "Problem": "filters: ['!^_']",
}


def on_config(config: Any) -> None:
    reference = next(part["Reference"] for part in config.nav if "Reference" in part)
    pages = next(entry["Python API"] for entry in reference if "Python API" in entry)
    pages[1:] = api_pages()


def on_files(files: Files, config: Any) -> Files:
    for uri, text in api_pages().items():
        files.append(File.generated(config, uri, content=text))
    pages = list(files.documentation_pages())
    for page in pages:  # The list grows, since a report has links of its own.
        for match in CODE_OR_LINK.finditer(page.content_string):
            if not match["link"]:
                continue
            path = linked_path(page, match["link"])
            uri = site_uri(path)
            if uri.startswith(OUTSIDE) and uri not in files.src_uris and (ROOT / path).is_file():
                files.append(file := outside_file(path, config))
                pages += [file] * file.is_documentation_page()
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    uri = page.file.src_uri

    def relink(match: re.Match[str]) -> str:
        if not match["link"]:
            return match[0]
        target = site_uri(linked_path(page.file, match["link"]))
        return posixpath.relpath(target, posixpath.dirname(uri) or ".")

    if uri == API:
        markdown = API_ROW.sub(linked_row, markdown)
    if uri == COMMANDS:
        markdown += "\n\n" + "\n".join(command_reference())
    return CODE_OR_LINK.sub(relink, markdown)


def linked_path(page: File, link: str) -> str:
    """Return what a page's link leads to, as a path from the top of the repository."""
    uri = page.src_uri
    source = uri.removeprefix(OUTSIDE) if uri.startswith(OUTSIDE) else f"docs/{uri}"
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), link))


def site_uri(path: str) -> str:
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return OUTSIDE + path + ".md" * path.endswith(".py")


def outside_file(path: str, config: Any) -> File:
    """Return a file of the repository for the site. A script becomes a page that shows it."""
    content = (ROOT / path).read_bytes()
    if path.endswith(".py"):
        content = f"# {path}\n\n````python\n".encode() + content + b"````\n"
    text = content.decode() if site_uri(path).endswith(".md") else content
    return File.generated(config, site_uri(path), content=text, inclusion=InclusionLevel.NOT_IN_NAV)


def api_pages() -> dict[str, str]:
    """Return the Markdown of each topic's page, in which mkdocstrings fills in the names."""
    pages: dict[str, str] = {}
    table = (ROOT / "docs" / API).read_text(encoding="utf-8")
    for topic, module, names in API_ROW.findall(table):
        uri = f"reference/api/{topic.lower().replace(' ', '-')}.md"
        pages.setdefault(uri, f"# {topic}\n")
        for name in re.findall(r"\w+", names):
            options = OPTIONS_BY_NAME.get(name, "")
            pages[uri] += f"\n::: {module}.{name}\n    options: {{{options}}}\n"
    return pages


def linked_row(row: re.Match[str]) -> str:
    topic, module, names = row.groups()
    links = re.sub(r"`(\w+)`", rf"[`\1`][{module}.\1]", names)
    return f"| {topic} | `{module}` | {links} |"


def command_reference() -> Iterator[str]:
    """Yield a section for each command, and one for the options that several of them share."""
    commands = typer.main.get_command(app).commands
    rows = {name: [option_row(p) for p in command.params] for name, command in commands.items()}
    shared = [row for row in rows["solve"] if row in rows["evaluate"] and row in rows["bench"]]
    header = "\n| argument or option | meaning |\n|---|---|"
    for name, command in commands.items():
        own = [row for row in rows[name] if row not in shared]
        yield from (f"\n## `nnopt {name}`\n", command.help, header, *own)
        if own != rows[name]:
            yield "\nIt also takes the [options for reading a problem](#reading-a-problem)."
    yield from ("\n## Reading a problem", header, *shared)


def option_row(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        forms = [parameter.metavar or parameter.name.upper()]
    else:
        value = f" {parameter.metavar}" if parameter.metavar else ""
        forms = [name + value for name in parameter.opts] + parameter.secondary_opts
    codes = (f"<code>{html.escape(form).replace('|', '&#124;')}</code>" for form in forms)
    meaning = re.sub(r"(?<![\w`])--[a-z-]+", r"`\g<0>`", parameter.help)
    return f"| {'<br>'.join(codes)} | {meaning} |"
