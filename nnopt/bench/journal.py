"""The files of finished runs and of proofs: one line of JSON each, appended as it ends."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.strict_json import to_json
from nnopt.formats.text import FilePath

FILE_NAME = "rows.jsonl"
PROOFS_FILE = "optima.jsonl"
FORMAT = "nnopt bench"
VERSION = 1  # Columns may be added within a version, but none may change its meaning.
_LINE_START = to_json({"format": FORMAT}).removesuffix("}").encode()


class Journal:
    """One of a folder's files. A line that a kill cut short is skipped, so its run is repeated."""

    def __init__(self, folder: FilePath, name: str = FILE_NAME) -> None:
        self.path = Path(folder, name)

    def rows(self) -> dict[str, dict[str, Any]]:
        """Return the latest row of each key, or raise `InputError` if the file is not ours."""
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
                    try:
                        row["solution"] = np.asarray(row["solution"])
                    except ValueError:
                        raise InputError("this solution is damaged", self.path, number) from None
                yield row

    def check_writable(self) -> None:
        """Create the file if it is missing, or raise `InputError`."""
        self._append("")

    def add(self, row: dict[str, Any]) -> None:
        """Append a row in one write, or raise `InputError` and leave the file as it was."""
        self._append(to_json({"format": FORMAT, "format_version": VERSION} | row) + "\n")

    def _append(self, line: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b", buffering=0) as file:
                end = file.tell()
                file.seek(max(end - 1, 0))
                cut_short = file.read(1) not in (b"", b"\n")
                rest = (f"\n{line}" if cut_short else line).encode()
                try:
                    while rest:  # A disk that fills up takes a part, and then fails.
                        rest = rest[file.write(rest) :]
                except OSError:
                    file.truncate(end)
                    raise
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", self.path) from None


def saved_proofs(folder: FilePath) -> dict[str, dict[str, Any]]:
    """Return a folder's proofs by key, without any that was changed after it was saved."""
    saved = Journal(folder, PROOFS_FILE).rows()
    return {key: one for key, one in saved.items() if one.pop("sha256", None) == _checksum(one)}


def save_proof(folder: FilePath, proof: dict[str, Any]) -> None:
    """Append a proof with a checksum, since no evaluator can confirm its status or its bound."""
    Journal(folder, PROOFS_FILE).add(proof | {"sha256": _checksum(proof)})


def _checksum(proof: dict[str, Any]) -> str:
    return hashlib.sha256(to_json(dict(sorted(proof.items()))).encode()).hexdigest()
