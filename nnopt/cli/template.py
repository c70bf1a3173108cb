"""`nnopt template`."""

import os
import shlex
from typing import Annotated

from typer import Argument

from nnopt.cli.terminal import Status, printable
from nnopt.errors import InputError


def template(
    path: Annotated[
        str,
        Argument(metavar="FILE", help="A new .xlsx file; by default day.xlsx.", show_default=False),
    ] = "day.xlsx",
) -> Status:
    """Write an example of a fleet's day, with every column that stops and vehicles can have."""
    from nnopt.formats.drafts import write_workbook
    from nnopt.formats.fleets.template import template_bytes

    if not path.lower().endswith(".xlsx"):
        raise InputError("the example has two sheets, so its name must end in .xlsx", path)
    if os.path.lexists(path):
        raise InputError("exists already; choose another name", path)
    write_workbook(path, template_bytes)
    print(printable(f"wrote {path}; try: nnopt solve {shlex.quote(path)} --output plan.xlsx"))
    return Status.OK
