"""The user's own names for cities or variables, and the way back to positions."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError


class Labels:
    """Distinct names in order. A `range` stays one, so that numbering a million costs nothing."""

    def __init__(self, names: Iterable[Hashable], given: bool = True) -> None:
        self.given = given  # False where positions stand in for names
        self.names: Sequence[Any]
        if isinstance(names, range):
            self.names = names
            return
        try:
            self.names = names.tolist() if isinstance(names, np.ndarray) else list(names)
            distinct = len(set(self.names))
        except TypeError as error:
            raise InputError(f"labels must be a sequence of names: {error}") from None
        if distinct < len(self.names):
            name, count = Counter(self.names).most_common(1)[0]
            raise InputError(f"the name {name!r} occurs {count} times; names must be distinct")
        self._array = np.fromiter(self.names, object, len(self.names))

    def __len__(self) -> int:
        return len(self.names)

    def take(self, positions: NDArray[np.int64]) -> list[Any]:
        if isinstance(self.names, range):
            return (self.names.start + self.names.step * positions).tolist()
        return self._array[positions].tolist()

    def show(self, position: int) -> str:
        """One name, for a message."""
        return repr(self.names[position])

    def position(self, name: Any) -> int:
        """Where a name stands."""
        name = name.item() if isinstance(name, np.number | np.str_) else name
        if isinstance(self.names, range):
            if _is_integer(name) and int(name) in self.names:
                return self.names.index(int(name))
            raise InputError(
                f"there is no city {name!r}; they run from {self.names[0]} to {self.names[-1]}"
            )
        try:
            return self._positions[name]
        except (KeyError, TypeError):
            raise self._unknown(name) from None

    def position_or_index(self, city: Any) -> int:
        """Where a name stands. If no name is a number, a number is itself a position."""
        if _is_integer(city) and not any(_is_integer(name) for name in self.names):
            return Labels(range(len(self))).position(city)
        return self.position(city)

    def named(self, text: str) -> Any:
        """The name that is written as `text`, on a command line or in a file."""
        if isinstance(self.names, range):
            digits = text.strip()
            number = int(digits) if digits.isdecimal() and len(digits) < 19 else text
            return self.names[self.position(number)]
        if name_key(text) not in self._by_text:
            raise self._unknown(text)
        return self._by_text[name_key(text)]

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _by_text(self) -> dict[str, Any]:
        return {name_key(name): name for name in self.names}

    def _unknown(self, name: Any) -> InputError:
        similar = difflib.get_close_matches(str(name), map(str, self.names[:10_000]), n=1)
        hint = f"; did you mean {similar[0]!r}?" if similar else ""
        return InputError(f"there is no city {name!r}{hint}")


def name_key(name: Any) -> str:
    """What two spellings of one name share, such as 7 and "7", or two encodings of an accent."""
    return unicodedata.normalize("NFC", str(name).strip())


def join_by_name(
    wanted: Sequence[Any],
    offered: Sequence[Any],
    wanted_in: str,
    offered_in: str,
    *,
    allow_extra: bool = False,
) -> list[int]:
    """Find each wanted name among the offered. Letter case counts only if it tells two apart.

    Args:
        wanted: The names to look up.
        offered: The names to find them among.
        wanted_in: Where the wanted names stand, for messages, such as "the rows".
        offered_in: The same for the offered names.
        allow_extra: Whether names may be offered that are not wanted.

    Returns:
        The position in `offered` of each wanted name.

    Raises:
        InputError: A name is repeated, or is on one side only.
    """
    wanted_names, offered_names = ([name_key(name) for name in side] for side in (wanted, offered))
    wanted_keys, offered_keys = (
        [name.casefold() for name in side] for side in (wanted_names, offered_names)
    )
    if len(set(wanted_keys)) < len(set(wanted_names)) or len(set(offered_keys)) < len(
        set(offered_names)
    ):
        wanted_keys, offered_keys = wanted_names, offered_names
    is_wanted = set(wanted_keys)
    positions = {key: position for position, key in enumerate(offered_keys)}
    used = [
        (name, key)
        for name, key in zip(offered_names, offered_keys, strict=True)
        if key in is_wanted or not allow_extra
    ]
    _refuse_repeats(wanted_names, wanted_in)
    _refuse_repeats([name for name, _ in used], offered_in)
    absent = [n for n, key in zip(wanted_names, wanted_keys, strict=True) if key not in positions]
    extra = [name for name, key in used if key not in is_wanted]
    faults = [
        f"{_first_few(names)} in {here} but not {there}"
        for names, here, there in ((absent, wanted_in, offered_in), (extra, offered_in, wanted_in))
        if names
    ]
    if faults:
        raise InputError(f"the names do not match: {'; '.join(faults)}")
    return [positions[key] for key in wanted_keys]


def _refuse_repeats(names: list[str], place: str) -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InputError(f"the name {name[:40]!r} occurs {count} times in {place}")


def _first_few(names: list[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(repr(name[:40]) for name in names[:3]) + more


def _is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
