"""What a user may say about a table, and how a refusal names the option that settles it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.errors import InputError

LAYOUTS = ("stops", "matrix", "legs")
NO_COLUMN = "none"  # as `name_column`: number the stops

# A reading, and the options that choose it; or words, where no value can be offered.
Choice = tuple[str, Mapping[str, Any] | str]


@dataclass(frozen=True)
class Options:
    """The options of `nnopt.read` that say what a table means. None leaves it to the table."""

    layout: str | None = None
    header: bool | None = None
    sheet: str | int | None = None
    name_column: Hashable | None = None
    coordinate_columns: Sequence[Hashable] | str | None = None
    cost_column: Hashable | None = None
    place_column: Hashable | None = None
    symmetric: bool | None = None
    hidden_rows: bool | None = None
    trust_coordinates: bool = False
    rule: str | None = None  # the distance rule that `metric` names
    prefix: str = ""  # "matrix_" for the file of travel times
    wants_times: bool = False  # among the columns of a list of legs

    def __post_init__(self) -> None:
        if self.layout not in (None, *LAYOUTS):
            choices = ", ".join(LAYOUTS)
            raise InputError(f"unknown {self.prefix}layout {self.layout!r}; choose from {choices}")
        switches = {f"{self.prefix}header": self.header, "symmetric": self.symmetric}
        switches |= {"hidden_rows": self.hidden_rows, "trust_coordinates": self.trust_coordinates}
        for name, value in switches.items():
            if not isinstance(value, bool | np.bool_ | None):
                raise InputError(f"{name} must be True or False, not {value!r}")

    @property
    def is_spherical(self) -> bool:
        """Whether the distance rule takes latitude and longitude."""
        return self.rule in ("haversine", "GEO")

    @property
    def coordinate_list(self) -> list[Hashable]:
        """`coordinate_columns` as a list."""
        return columns_in(self.coordinate_columns)


def columns_in(wanted: Sequence[Hashable] | Hashable | None) -> list[Hashable]:
    """An option that names columns, as a list. In one text, they stand between commas."""
    if isinstance(wanted, str):
        return [*wanted.split(",")]
    return [] if wanted is None else list(wanted) if isinstance(wanted, Iterable) else [wanted]


def option(name: str, value: object) -> str:
    """An option as both Python and the command spell it: `header=False (--no-header)`."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    parts = [f"{a}={b}" for a, b in value.items()] if isinstance(value, dict) else value
    word = ",".join(map(str, parts)) if isinstance(parts, list) else str(value)
    plain = all(letter.isalnum() or letter in ",._-/:=" for letter in word)
    return f"{name}={value!r} (--{flag} {word if plain else repr(word)})"


def spelled(options: Mapping[str, object]) -> str:
    """Options that are to be given together, each as `option` spells it."""
    return " and ".join(option(*one) for one in options.items())


def undecided(
    cause: str, choices: Iterable[Choice], refuse: Callable[[str], InputError] = InputError
) -> InputError:
    """The refusal of input with several readings. Reading goes on under the first choice.

    `refuse` makes the error from its message, and may add where in the file it stands.
    """
    choices = list(choices)
    ways = (
        f"for {reading}, give {way if isinstance(way, str) else spelled(way)}"
        for reading, way in choices
    )
    assumed = next((way for _, way in choices if not isinstance(way, str)), {})
    return refuse(f"{cause}: {'; '.join(ways)}").assuming(**assumed)


def column_of(header: Sequence[str], wanted: Hashable, name: str) -> int:
    """The column that the option `name` means: by its heading, or else its number from 1."""
    text = str(wanted).strip()
    for spelling in str, str.casefold:
        found = [c for c, head in enumerate(header) if spelling(head.strip()) == spelling(text)]
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are headed {text!r}; give {name} as a number")
        if found:
            return found[0]
    if text in map(str, range(1, len(header) + 1)):
        return int(text) - 1
    raise InputError(
        f"{name}: there is no column {wanted!r}; give a number from 1 to {len(header)}, "
        f"or one of {listed(header)}"
    )


def listed(cells: Sequence[object], most: int = 8) -> str:
    """The first few of a user's cells, quoted and cut short, for a message."""
    shown = ", ".join(repr(str(cell).strip()[:40]) for cell in cells[:most])
    return shown + ", ..." * (len(cells) > most)
