"""A benchmark's report: runs.csv, report.md and report.html."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnopt.bench.document import as_html, as_markdown
from nnopt.bench.journal import FILE_NAME
from nnopt.bench.rows import COLUMNS
from nnopt.bench.sections import best_tours, sections
from nnopt.bench.summary import prepared
from nnopt.errors import InputError
from nnopt.formats.atomic import write_texts
from nnopt.formats.sheets.table_writing import csv_text
from nnopt.formats.text import FilePath

if TYPE_CHECKING:
    import pandas as pd

FILES = "runs.csv", "report.md", "report.html"


def check_folder(folder: FilePath) -> None:
    """Refuse a folder in which a first sweep would overwrite something."""
    if not Path(folder, FILE_NAME).exists():
        for name in FILES:
            if Path(folder, name).exists():
                raise InputError(
                    "this would be overwritten; choose another folder", Path(folder, name)
                )


def write_report(
    table: "pd.DataFrame",
    folder: FilePath,
    problems: Mapping[str, Any] | None = None,
    title: str = "Benchmark",
) -> None:
    """Write runs.csv, report.md and report.html from the rows of one or several benchmarks.

    Args:
        table: rows from `run_benchmark` or `read_rows`.
        folder: where to write; it is created if it is missing.
        problems: instances by their labels. Their best tours are drawn if the table has the
            column `solution`.
        title: the heading of both pages.

    Raises:
        InputError: if the table is empty or lacks a column, or the folder cannot be written.
    """
    if lacking := [name for name in COLUMNS if name not in table]:
        raise InputError(f"the table has no column {lacking[0]!r}; `run_benchmark` makes one")
    if table.empty:
        raise InputError("the table has no rows")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be made a folder: {error.strerror}", folder) from None
    plain = table.drop(columns="solution", errors="ignore").convert_dtypes().astype(object)
    plain = plain.where(plain.notna(), "")
    rows = prepared(table)
    parts = list(sections(table, rows))
    texts = (
        csv_text(list(plain), (plain[c] for c in plain), ","),
        as_markdown(title, parts),
        as_html(title, [*parts, *best_tours(rows, problems or {})]),
    )
    write_texts({Path(folder, name): text for name, text in zip(FILES, texts, strict=True)})
