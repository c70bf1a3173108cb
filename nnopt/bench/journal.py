"""The file of finished runs: one line of JSON each, appended as it ends."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.strict_json import to_json
from nnopt.formats.text import FilePath

FILE_NAME = "rows.jsonl"
FORMAT, VERSION = "nnopt bench", 1
_LINE_START = to_json({"format": FORMAT}).removesuffix("}").encode()


class Journal:
    """A line that a kill has cut short is passed over, so that its run is repeated."""

    def __init__(self, folder: FilePath) -> None:
        self.path = Path(folder, FILE_NAME)

    def rows(self) -> dict[str, dict[str, Any]]:
        """The latest row of each key."""
        if not self.path.exists():
            return {}
        try:
            return {row["key"]: row for row in self._read()}
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", self.path) from None

    def _read(self) -> Iterator[dict[str, Any]]:
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError):
                    if _LINE_START.startswith(line.strip(b"\0\r\n ")[: len(_LINE_START)]):
                        continue
                    row = None
                if not isinstance(row, dict) or row.pop("format", None) != FORMAT:
                    raise InputError("this is no row of a benchmark", self.path, number)
                if (version := row.pop("format_version", None)) != VERSION or "key" not in row:
                    cause = f"this row has format version {version}, and nnopt reads {VERSION}"
                    raise InputError(cause, self.path, number)
                if row.get("solution") is not None:
                    row["solution"] = np.asarray(row["solution"])
                yield row

    def add(self, row: dict[str, Any] | None = None) -> None:
        """Append a row in one write. Without one, only see that the file can be written."""
        line = row and to_json({"format": FORMAT, "format_version": VERSION} | row) + "\n"
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                cut_short = file.read(1) not in (b"", b"\n")
                file.write(b"\n" * cut_short + (line or "").encode())
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", self.path) from None
