"""The readings that fit a sheet. One is taken; several are refused, naming what settles it.

Words go before shape: only a sheet whose headings announce no layout is judged by its cells.
"""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import replace

from nnopt.errors import InputError
from nnopt.tables.candidates import Reading, by_headings, by_shape
from nnopt.tables.coordinates import coordinate_choices
from nnopt.tables.names import key
from nnopt.tables.options import LAYOUTS, Choice, Options, listed, undecided
from nnopt.tables.sheet import Sheet

_IN_WORDS = {"stops": "stops with coordinates", "matrix": "a matrix", "legs": "a list of legs"}


def choose_sheet(
    sheets: Sequence[Sheet], options: Options, layouts: Collection[str] = LAYOUTS
) -> Sheet:
    """The sheet that the options name, or else the only one that holds one of `layouts`."""
    names = [sheet.name for sheet in sheets]
    if options.sheet is not None:
        if not any(names):
            raise InputError(f"{options.prefix}sheet does not apply: the file holds one table")
        for spellings in map(key, names), map(str, range(1, len(names) + 1)):
            if found := dict(zip(spellings, sheets, strict=True)).get(key(options.sheet)):
                return found
        raise InputError(f"there is no sheet {options.sheet!r}; choose from {listed(names)}")
    if len(sheets) > 1:
        sheets = _likeliest(sheets, options, layouts)
    if len(sheets) > 1:
        choices = [
            (
                "the hidden " * sheet.is_hidden + repr(sheet.name),
                {f"{options.prefix}sheet": sheet.name},
            )
            for sheet in sheets[:6]
        ]
        raise undecided("the file holds several tables", choices)
    return sheets[0]


def _likeliest(sheets: Sequence[Sheet], options: Options, layouts: Collection[str]) -> list[Sheet]:
    """The sheets with a reading. A hidden one never wins over a shown one that may be meant."""
    shown = [sheet for sheet in sheets if not sheet.is_hidden]
    if found := [sheet for sheet in shown if readings(sheet, options, layouts)]:
        return found
    hidden = [sheet for sheet in sheets if sheet.is_hidden and readings(sheet, options, layouts)]
    if hidden and "stops" not in layouts:
        return hidden
    # Stops with headings of their own, or without coordinates, have no reading yet.
    return [sheet for sheet in shown if len(sheet.rows) > 1] + hidden or list(sheets)


def choose(sheet: Sheet, options: Options, layouts: Collection[str] = LAYOUTS) -> Reading:
    """The one reading of a sheet, as one of `layouts`."""
    found = readings(sheet, options, layouts)
    if not found:
        raise _no_reading(sheet, options, layouts)
    fitting = list(dict.fromkeys(reading.layout for reading in found))
    if len(fitting) > 1:
        choices = [(_IN_WORDS[layout], {f"{options.prefix}layout": layout}) for layout in fitting]
        raise undecided("the table can be read in more than one way", choices)
    if len(found) > 1:
        header = f"{options.prefix}header"
        answers = [("names", {header: True}), ("data", {header: False})]
        raise undecided("the first row may hold names or data", answers)
    return found[0]


def readings(sheet: Sheet, options: Options, layouts: Collection[str] = LAYOUTS) -> list[Reading]:
    """Every reading that fits both the sheet and the options."""
    options = sheet.completed(options)
    if options.layout is None and options.coordinate_columns is not None:
        options = replace(options, layout="stops")
    if options.layout is None and options.cost_column is not None:
        options = replace(options, layout="legs")
    for candidates in by_headings, by_shape:
        found = [
            reading
            for reading in candidates(sheet, options)
            if reading.layout in layouts
            and options.layout in (None, reading.layout)
            and options.header in (None, reading.headed)
        ]
        if found:
            return found
    return []


def _no_reading(sheet: Sheet, options: Options, layouts: Collection[str]) -> InputError:
    found = f"the first row has {listed(sheet.rows[0])}" if sheet.rows else "there are no cells"
    if options.layout == "matrix":
        return InputError(
            f"expected a matrix, with its diagonal and a row for each column; {found}"
        )
    choices: list[Choice] = []
    for reading in readings(sheet, replace(options, layout="matrix"), layouts)[:1]:
        try:
            reading.distances(options, partial="stops" not in layouts)
        except InputError as error:
            if not error.assumed:  # No option would get past it.
                continue
        choices.append(("a square of distances", {f"{options.prefix}layout": "matrix"}))
    expected = "a matrix, or columns headed from and to"
    if "stops" in layouts:
        expected = (
            "columns headed x and y, latitude and longitude, or from and to, or else a matrix"
        )
        for reading in readings(sheet, replace(options, layout="stops"), layouts)[:1]:
            with contextlib.suppress(InputError):
                choices += coordinate_choices(reading.table())
    cause = f"expected {expected}; {found}"
    return undecided(cause, choices) if choices else InputError(cause)
