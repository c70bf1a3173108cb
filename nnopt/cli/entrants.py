"""The user's own solvers and results, as `nnopt bench` takes them."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from nnopt.bench.entrants import Finished
from nnopt.errors import InputError
from nnopt.formats.sheets.csv_cells import sheet_of
from nnopt.formats.text import blaming, quoted, read_text, stem_of


def function_named(text: str) -> Callable[..., Any]:
    """Import and return the function that FILE.py:NAME or MODULE:NAME stands for."""
    place, _, name = text.rpartition(":")
    if not place or not name.isidentifier():
        raise InputError(f"write a solver as FILE.py:FUNCTION or MODULE:FUNCTION, not {text!r}")
    is_file = place.endswith(".py")
    if is_file and not Path(place).is_file():
        raise InputError("no such file", place)
    sys.path.append(str(Path(place).resolve().parent if is_file else Path.cwd()))
    try:
        module = _module_at(Path(place).resolve()) if is_file else importlib.import_module(place)
    except Exception as error:
        raise InputError(f"cannot be imported: {type(error).__name__}: {error}", place) from None
    if not callable(getattr(module, name, None)):
        raise InputError(f"there is no function {name!r}", place)
    function: Callable[..., Any] = getattr(module, name)
    return function


def _module_at(path: Path) -> Any:
    """Import a file, by its own name if possible, so that local workers can import it too."""
    found = importlib.util.find_spec(path.stem) if path.stem.isidentifier() else None
    if found is not None and found.origin == str(path):
        return importlib.import_module(path.stem)
    spec = importlib.util.spec_from_file_location("user_solver", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def read_finished(path: str, labels: Sequence[str]) -> Finished:
    """Read a table with the columns instance, seconds and tour, a path relative to the table."""
    rows = _rows_by_instance(path, labels, numbers="seconds", text="tour")
    tours = {label: Path(path).parent / tour.strip() for label, (_, tour) in rows.items()}
    return Finished(tours, {label: seconds for label, (seconds, _) in rows.items()}, stem_of(path))


def read_references(path: str, labels: Sequence[str]) -> dict[str, float]:
    """Read a table with the columns instance and reference."""
    rows = _rows_by_instance(path, labels, numbers="reference", text="instance")
    return {label: value for label, (value, _) in rows.items()}


def _rows_by_instance(
    path: str, labels: Sequence[str], numbers: str, text: str
) -> dict[str, tuple[float, str]]:
    """Return the cells of the columns `numbers` and `text`, by the label of each row's instance.

    A row names its instance as the command does, or by the name of its file.
    """
    wanted = dict.fromkeys(["instance", text, numbers])
    with blaming(path):
        sheet = sheet_of(read_text(path))
        header = sheet.find_header(lambda row: set(wanted) <= {c.strip().lower() for c in row})
        if header is None:
            raise InputError(f"the table needs the columns {', '.join(wanted)}")
        table = sheet.table(header)
        column = [heading.strip().lower() for heading in table.header].index
        values = table.numbers([column(numbers)])[0][:, 0].tolist()
        known: dict[str, set[str]] = {}
        for label in labels:
            for alias in Path(label).name, stem_of(label):
                known.setdefault(alias.casefold(), set()).add(label)
        known |= {label.casefold(): {label} for label in labels}
        rows: dict[str, tuple[float, str]] = {}
        for name, value, cell in zip(
            table.cells(column("instance")), values, table.cells(column(text)), strict=True
        ):
            meant = known.get(name.strip().casefold(), set())
            if len(meant) > 1 or meant & set(rows):
                raise InputError(f"{quoted(name)} must stand for one instance, in one row")
            rows |= dict.fromkeys(meant, (value, cell))
        if not rows:
            raise InputError("no row names an instance of this benchmark")
    return rows
