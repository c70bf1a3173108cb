"""The user's own names for cities or variables, and the way back to positions."""

import difflib
import itertools
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError

MAX_NAMES_SEARCHED = 10_000  # for a similar name to suggest, which must not delay the error


class NumberName(int):
    """A name that is a whole number, marked so that it is never taken for a position."""

    __slots__ = ()


class Aliased(list[Any]):
    """Names, with a second one in `aliases` for each of the first so many.

    No alias is the name of another position, so either finds the same one.
    """

    def __init__(self, names: Iterable[Any], aliases: Sequence[Any]) -> None:
        super().__init__(names)
        self.aliases = aliases


class AmbiguousNumbers(InputError):
    """A list holds numbers that are as good as names as they are as positions."""


class Labels:
    """Distinct names in order. A `range` stays one, so that numbering a million costs nothing.

    Args:
        names: The name of each position. If they are `Aliased`, an alias finds a position too.
        given: False where the names only stand in for positions.
        noun: What one name stands for, in messages.

    Raises:
        InputError: The names are not hashable, or not distinct.
    """

    aliases: Sequence[Any] = ()

    def __init__(self, names: Iterable[Hashable], given: bool = True, noun: str = "city") -> None:
        self.given, self.noun = given, noun
        if isinstance(names, Aliased):
            self.aliases = names.aliases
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
            raise InputError(f"the name {name!r} occurs {count} times; names must all differ")

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: Any) -> bool:
        return self._find(name) is not None

    @cached_property
    def shadow_positions(self) -> bool:
        """Whether the names are 0 to n - 1 out of order, so that a number has two meanings."""
        numbers = range(len(self))
        if isinstance(self.names, range):
            return self.names != numbers and self.names == numbers[::-1]
        if not self.names or not isinstance(self.names[0], Real):
            return False
        return self.names != list(numbers) and set(self.names).issuperset(numbers)

    def take(self, positions: NDArray[np.int64]) -> list[Any]:
        """Return the names at these positions, in a form that `read_order` always reads back."""
        if isinstance(self.names, range):
            names = (self.names.start + self.names.step * positions).tolist()
        else:
            names = self._array[positions].tolist()
        return list(map(NumberName, names)) if self.shadow_positions else names

    def show(self, position: int) -> str:
        """Return one name, for a message."""
        return repr(self.names[position])

    def position(self, name: Any) -> int:
        """Return where a name stands, or raise `InputError`."""
        found = self._find(name)
        if found is None and self.aliases:
            found = self._by_alias.get(name_key(name))
        if found is None:
            raise self._unknown(name)
        return found

    def positions(self, names: Iterable[Hashable]) -> NDArray[np.int64]:
        """Return where each of some names stands, or raise `InputError`."""
        if not isinstance(names, Iterable):
            raise InputError(f"expected a list of {self.noun}s, not {names!r:.60}")
        if isinstance(names, np.ndarray) and self.names == range(len(self)) and self._fit(names):
            return names.astype(np.int64)
        names = names.tolist() if isinstance(names, np.ndarray) else list(names)
        try:
            return np.fromiter(map(self._index.__getitem__, names), np.int64)
        except (KeyError, TypeError):
            return np.fromiter(map(self.position, names), np.int64)

    def position_or_index(self, city: Any) -> int:
        """Return where a name stands. If no name is a number, a number is itself a position."""
        names = itertools.chain(self.names, self.aliases)
        if _is_integer(city) and city not in self and not any(map(_is_integer, names)):
            return Labels(range(len(self))).position(city)
        return self.position(city)

    def named(self, text: str) -> Any:
        """Return the name that is written as `text`, on a command line or in a file."""
        if isinstance(self.names, range):
            digits = text.strip()
            number = int(digits) if digits.isdecimal() and len(digits) < 19 else text
            return self.names[self.position(number)]
        if name_key(text) not in self._by_text:
            raise self._unknown(text)
        return self._by_text[name_key(text)]

    def read_order(self, entries: Sequence[Any] | NDArray[Any]) -> NDArray[np.int64]:
        """Read a list of positions, or of names, as positions. They may be out of range.

        Whole numbers are positions, unless they came from `take` or fit the names better. An
        array, as a result's solution is, stays positions if any of its numbers can be one.

        Raises:
            InputError: A name is unknown, or a plain list has two meanings.
        """
        numbers = _whole_numbers(entries)
        if (
            numbers is None
            and len(entries)
            and all(isinstance(e, bool | np.bool_) for e in entries)
        ):
            raise InputError("expected positions or names, not True and False")
        if numbers is None or self._numbers_are_names(entries, numbers):
            return self.read_names(entries)
        if not isinstance(entries, np.ndarray):
            self.check_one_meaning(numbers)
        return numbers

    def read_names(self, names: Iterable[Any]) -> NDArray[np.int64]:
        """Like `positions`, for the names in a solution, which JSON may have turned into text."""
        return self.positions(
            [self.named(n) if isinstance(n, str) and n not in self._index else n for n in names]
        )

    def read_values(self, by_name: Mapping[Any, Any]) -> list[Any]:
        """Return the values of a dict that has every name, in the order of the names."""
        if len(by_name) == len(self) and all(map(by_name.__contains__, self.names)):
            return [by_name[name] for name in self.names]
        values = dict(zip(self.read_names(by_name).tolist(), by_name.values(), strict=True))
        if len(values) < len(by_name):
            raise InputError(f"the solution names a {self.noun} twice")
        if len(values) < len(self):
            absent = next(position for position in range(len(self)) if position not in values)
            raise InputError(f"the solution has no value for {self.show(absent)}")
        return [values[position] for position in range(len(self))]

    def check_one_meaning(self, numbers: NDArray[np.int64]) -> None:
        """Refuse positions that, as names, would stand for others."""
        if self.given and self.shadow_positions:
            known = numbers[(numbers >= 0) & (numbers < len(self))]
            if self.take(known) != known.tolist():
                raise AmbiguousNumbers(
                    f"the {self.noun} names are 0 to {len(self) - 1} in another order, so a plain "
                    "list of numbers may hold names or positions; for positions, pass NumPy "
                    "arrays, and for names, pass them as text, such as '2'"
                )

    def _numbers_are_names(self, entries: Any, numbers: NDArray[np.int64]) -> bool:
        is_array = isinstance(entries, np.ndarray)
        if self.shadow_positions:
            return not is_array and any(isinstance(entry, NumberName) for entry in entries)
        if self._fit(numbers):
            return False
        as_positions = np.count_nonzero((numbers >= 0) & (numbers < len(self)))
        if is_array and as_positions:
            return False
        return sum(map(self._index.__contains__, numbers.tolist())) > int(as_positions)

    def _fit(self, numbers: NDArray[Any]) -> bool:
        """Whether an array is a flat list of valid positions."""
        if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
            return False
        return len(numbers) == 0 or bool(numbers.min() >= 0 and numbers.max() < len(self))

    def _find(self, name: Any) -> int | None:
        if isinstance(self.names, range):
            is_known = _is_integer(name) and int(name) in self.names
            return self.names.index(int(name)) if is_known else None
        try:
            return self._index.get(json_name(name))
        except TypeError:
            return None

    @cached_property
    def _array(self) -> NDArray[np.object_]:
        return np.fromiter(self.names, object, len(self.names))

    @cached_property
    def _index(self) -> dict[Any, int]:
        return dict(zip(self.names, range(len(self)), strict=True))

    @cached_property
    def _by_text(self) -> dict[str, Any]:
        aliased = {alias: self.names[at] for alias, at in self._by_alias.items()}
        return aliased | {name_key(name): name for name in self.names}

    @cached_property
    def _by_alias(self) -> dict[str, int]:
        return {name_key(alias): at for at, alias in enumerate(self.aliases)}

    def _unknown(self, name: Any) -> InputError:
        name = name.item() if isinstance(name, np.number | np.str_) else name
        if isinstance(self.names, range) and self.names:
            hint = f"; they run from {self.names[0]} to {self.names[-1]}"
        else:
            texts = {str(known): known for known in self.names[:MAX_NAMES_SEARCHED]}
            similar = difflib.get_close_matches(str(name), texts, n=1)
            hint = f"; did you mean {texts[similar[0]]!r}?" if similar else ""
        return InputError(f"there is no {self.noun} {name!r}{hint}")


def json_name(name: Any) -> Any:
    """Return a name as it was before JSON made a list of a tuple, such as a grid's node."""
    return tuple(map(json_name, name)) if isinstance(name, list) else name


def _whole_numbers(entries: Any) -> NDArray[np.int64] | None:
    """Return a flat list of whole numbers as an array, and None for anything else."""
    try:
        array = np.asarray(entries)
    except ValueError:  # names of several shapes
        return None
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        return None
    if array.dtype.kind != "i" and not np.all((array == np.floor(array)) & (abs(array) < 2**62)):
        return None
    return array.astype(np.int64, copy=False)


def labels_for(names: Iterable[Hashable] | None, size: int, noun: str, plural: str) -> Labels:
    """Return the labels of `size` things. Without `names`, they are numbered from 0."""
    labels = Labels(range(size) if names is None else names, names is not None, noun)
    if len(labels) != size:
        raise InputError(f"there are {len(labels):,} labels for {size:,} {plural}")
    return labels


def name_key(name: Any) -> str:
    """Return what two spellings of a name share: 7 and "7", or two encodings of an accent."""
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
