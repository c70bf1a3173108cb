"""What a user may say about the fleet that serves a table's stops."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from nnopt.errors import InputError
from nnopt.tables.options import NO_COLUMN, option
from nnopt.tables.roles import COLUMN_OPTIONS
from nnopt.tables.units import KILOMETRES, MINUTES

_FOR_TOURS_TOO = ("end", "closed", "ignore_columns", "partial")


@dataclass(frozen=True, kw_only=True)
class FleetOptions:
    """The options of `nnopt.read` that make a table a routing problem."""

    vehicles: Any = None
    vehicle_columns: Mapping[Hashable, str] | str | None = None
    capacity: float | Sequence[float] | Mapping[Hashable, float] | str | None = None
    load_unit: str | None = None
    split: bool | None = None
    partial: bool = False
    depot: Any = None
    bases: Sequence[Hashable] | str | None = None
    end: Any = None
    closed: bool | None = None
    objective: str | None = None
    cost_rate: str | float | None = None
    shift: str | Sequence[Any] | None = None
    max_duration: str | float | None = None
    service: str | float | None = None
    speed: str | float | None = None
    time_unit: str | None = None
    matrix_unit: str | None = None
    durations: Any = None
    durations_unit: str | None = None
    durations_sheet: str | int | None = None
    ignore_columns: Sequence[Hashable] | str | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)  # those given of `COLUMN_OPTIONS`

    def __post_init__(self) -> None:
        for name, units in ("matrix_unit", MINUTES | KILOMETRES), ("durations_unit", MINUTES):
            if (unit := getattr(self, name)) not in (None, *units):
                choices = "s, min, h" + ", km, m, mi" * ("km" in units)
                raise InputError(f"unknown {name} {unit!r}; choose from {choices}")
        if self.durations is None and (self.durations_unit or self.durations_sheet):
            raise InputError("an option of the durations is given, but none (--durations FILE)")
        for name in "closed", "split", "partial":
            if not isinstance(getattr(self, name), bool | None):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}")

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Take any of `KEYWORDS`."""
        given = {name: value for name, value in keywords.items() if value is not None}
        columns = {name: given.pop(name) for name in COLUMN_OPTIONS if name in given}
        given["capacity"] = capacities(given.get("capacity"))
        return cls(**given, columns=columns)

    @property
    def limits(self) -> list[float] | None:
        """The numbers of the capacity."""
        capacity = capacities(self.capacity)
        return list(capacity.values()) if isinstance(capacity, dict) else capacity


KEYWORDS = [*(one.name for one in fields(FleetOptions) if one.name != "columns"), *COLUMN_OPTIONS]


def asks_for_fleet(options: Mapping[str, Any]) -> bool:
    """Whether any of `nnopt.read`'s options is given that a tour has no use for."""
    options = {**options, **options.get("columns", {})}
    given = (name for name in KEYWORDS if name not in _FOR_TOURS_TOO)
    return any(options.get(name) is not None and not is_none(options[name]) for name in given)


def is_none(value: Any) -> bool:
    """Whether an option says that there is no such column, row or sheet."""
    return isinstance(value, str) and value == NO_COLUMN


def pairs_in(text: str) -> list[tuple[str, str]]:
    """The names and values in `a=1,b=2`. A name that is left out is empty."""
    parts = (part.rpartition("=") for part in text.split(","))
    return [(name.strip(), value.strip()) for name, _, value in parts]


def capacities(capacity: Any) -> dict[Any, float] | list[float] | None:
    """The option `capacity`, by column if it names them. As text it is `40,12` or `kg=40,m3=12`."""
    if capacity is None:
        return None
    if isinstance(capacity, str):
        pairs = pairs_in(capacity)
        capacity = dict(pairs) if all(dict(pairs)) else [number for _, number in pairs]
    try:
        is_named = isinstance(capacity, Mapping)
        numbers = np.array(list(capacity.values()) if is_named else capacity, float).ravel()
        if not len(numbers) or np.isnan(numbers).any():
            raise ValueError
        return dict(zip(capacity, numbers.tolist(), strict=True)) if is_named else numbers.tolist()
    except (TypeError, ValueError):
        examples = (
            f"{option('capacity', 40)}, or for several columns {option('capacity', [40, 12])}"
        )
        raise InputError(f"a capacity is a number in its column's unit: give {examples}") from None
