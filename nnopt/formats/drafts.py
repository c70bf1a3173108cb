"""Content that HiGHS or openpyxl drafts in temporary files, where the disk may be full too."""

import contextlib
import io
import zipfile
from collections.abc import Callable, Iterator

from nnopt.errors import InputError
from nnopt.formats.atomic import write_bytes
from nnopt.formats.text import FilePath


def write_workbook(path: FilePath, draft: Callable[[], bytes]) -> None:
    """`write_bytes` of the workbook that `draft` makes, unless a part of it was lost."""
    with drafting(path):
        workbook = draft()
        check_whole(_has_whole_sheets(workbook))
    write_bytes(path, workbook)


@contextlib.contextmanager
def drafting(path: FilePath, refusal: str = "cannot be written: its draft") -> Iterator[None]:
    """Refuse `path` if a temporary file cannot be written inside. `refusal` names what failed."""
    try:
        yield
    except Exception as error:
        # Where lxml is installed, openpyxl writes with it, and its error is no OSError.
        if not isinstance(error, OSError) and type(error).__name__ != "SerialisationError":
            raise
        raise InputError(
            f"{refusal} failed ({getattr(error, 'strerror', None) or error}); "
            "make room in the folder for temporary files, or set TMPDIR to another",
            path,
        ) from None


def check_whole(is_whole: bool) -> None:
    """Inside `drafting`, fail for a library that lost a part of a draft in silence."""
    if not is_whole:
        raise OSError("a part is missing")


def _has_whole_sheets(workbook: bytes) -> bool:
    """Whether every sheet has its end, which lxml drops without an error on a full disk."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as parts:
        sheets = (name for name in parts.namelist() if name.startswith("xl/worksheets/sheet"))
        return all(parts.read(name).rstrip().endswith(b"</worksheet>") for name in sheets)
