"""Rebuild the fingerprints in catalogue.csv from the files under NNOPT_DATA.

Run it after adding a row, or after changing what a problem's `fingerprint` hashes.
"""

import csv
import dataclasses
import hashlib
import io
import sys
from collections.abc import Iterable

from nnopt.errors import InputError
from nnopt.formats.atomic import write_text
from nnopt.formats.catalogue import FOLDER, Entry, entries, local_files
from nnopt.formats.reading import read


def fingerprinted(entry: Entry) -> Entry:
    """The entry with a fresh fingerprint, or as it was if its file cannot be read."""
    try:
        for path in local_files(entry):
            if not entry.url or hashlib.sha256(path.read_bytes()).hexdigest() == entry.sha256:
                fingerprint = read(path, **entry.reading).fingerprint()
                return dataclasses.replace(entry, fingerprint=fingerprint or "")
        raise InputError("no file with its checksum is under NNOPT_DATA")
    except InputError as error:
        print(f"{entry.name} is left as it was: {error}", file=sys.stderr)
        return entry


def write_catalogue(rows: Iterable[Entry]) -> None:
    text = io.StringIO()
    columns = [field.name for field in dataclasses.fields(Entry)]
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(dataclasses.asdict(row) | {"proven": str(row.proven).lower()} for row in rows)
    write_text(FOLDER / "catalogue.csv", text.getvalue())


if __name__ == "__main__":
    write_catalogue(map(fingerprinted, entries()))
