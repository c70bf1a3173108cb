"""What a user may say about the fleet that serves a table's stops."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from nnopt.errors import InputError
from nnopt.tables.options import NO_COLUMN
from nnopt.tables.units import KILOMETRES, MINUTES


@dataclass(frozen=True, kw_only=True)
class FleetOptions:
    """The options of `nnopt.read` that make a table a routing problem; see docs/fleet-files.md."""

    vehicles: Any = None
    capacity: float | Sequence[float] | Mapping[Hashable, float] | str | None = None
    depot: Hashable | None = None
    end: Hashable | None = None
    closed: bool | None = None
    objective: str | None = None
    shift: str | Sequence[Any] | None = None
    max_duration: str | float | None = None
    service: str | float | None = None
    speed: str | float | None = None
    time_unit: str | None = None
    matrix_unit: str | None = None
    durations: Any = None
    durations_unit: str | None = None
    durations_sheet: str | int | None = None
    demand_columns: Sequence[Hashable] | str | None = None
    earliest_column: Hashable | None = None
    latest_column: Hashable | None = None
    window_column: Hashable | None = None
    service_column: Hashable | None = None
    prize_column: Hashable | None = None
    pickup_column: Hashable | None = None

    def __post_init__(self) -> None:
        for name, units in ("matrix_unit", MINUTES | KILOMETRES), ("durations_unit", MINUTES):
            if (unit := getattr(self, name)) not in (None, *units):
                choices = "s, min, h" + ", km, m, mi" * ("km" in units)
                raise InputError(f"unknown {name} {unit!r}; choose from {choices}")
        if self.durations is None and (self.durations_unit or self.durations_sheet):
            raise InputError("an option of the durations is given, but none (--durations FILE)")
        if not isinstance(self.closed, bool | None):
            raise InputError(f"closed must be True or False, not {self.closed!r}")


def asks_for_fleet(options: Mapping[str, Any]) -> bool:
    """Whether any of `nnopt.read`'s options is given that a tour has no use for."""
    names = {field.name for field in fields(FleetOptions)} - {"end", "closed"}
    given = {name: options[name] for name in names if options.get(name) is not None}
    return any("_column" not in name or not is_no_column(value) for name, value in given.items())


def is_no_column(value: Any) -> bool:
    """Whether an option says that there is no such column."""
    return isinstance(value, str) and value == NO_COLUMN
