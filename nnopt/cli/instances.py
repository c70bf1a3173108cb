"""`nnopt instances`."""

from typing import Annotated

from typer import Argument

from nnopt.cli.source import Json
from nnopt.cli.terminal import Status, table
from nnopt.errors import InputError


def instances(
    text: Annotated[
        str, Argument(help="Part of a name, a set or a kind, to filter by.", show_default=False)
    ] = "",
    json: Json = False,
) -> Status:
    """List the catalogue of benchmark instances. The set named nnopt comes with the package."""
    from nnopt.formats.catalogue import entries
    from nnopt.formats.strict_json import to_json

    found = [e for e in entries() if text.lower() in f"{e.name} {e.set} {e.kind}".lower()]
    if not found:
        raise InputError(f"no instance has {text!r} in its name, set or kind")
    rows = [
        (e.name, e.set, e.kind, str(e.size), str(e.best), "optimal" if e.proven else "best known")
        for e in found
    ]
    lines = table([("name", "set", "kind", "size", "value", ""), *rows], "<<<>><")
    print(to_json(found) if json else "\n".join(lines))
    return Status.OK
