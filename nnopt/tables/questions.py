"""All that is open about a file, asked in one message."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from nnopt.errors import InputError

Result = TypeVar("Result")
_MOST_QUESTIONS = 12  # Each costs a reading of the file, and more would not be read by anyone.


def asking_all(read: Callable[..., Result], options: Mapping[str, Any]) -> Result:
    """Return `read(**options)`, or refuse with every question that stands in its way.

    After a question, reading starts again under the answer that it assumes, to find the next. So
    the options that the message offers first have been tried together on this very file.
    """
    errors: list[InputError] = []
    assumed: dict[str, Any] = {}
    while len(errors) < _MOST_QUESTIONS:
        try:
            result = read(**{**options, **assumed})
        except InputError as error:
            if str(error) in map(str, errors):
                break
            errors.append(error)
            if not error.assumed:
                break
            assumed |= error.assumed
        else:
            if not errors:
                return result
            break
    if len(errors) == 1:
        raise errors[0]
    numbered = " ".join(f"({number}) {error}." for number, error in enumerate(errors, 1))
    raise InputError(f"{len(errors)} things to settle: {numbered}").assuming(**assumed)
