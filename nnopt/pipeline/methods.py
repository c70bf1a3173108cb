"""Which methods solve which problems."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nnopt.encoders.base import Encoding
from nnopt.errors import InputError
from nnopt.pipeline.job import Job
from nnopt.problems.base import Problem
from nnopt.runtime.run import StopReason


@dataclass(frozen=True)
class Method:
    """One way to solve one kind of problem."""

    name: str
    settings: type  # a frozen dataclass with defaults, whose instances `method=` also accepts
    encode: Callable[[Any, Any], Encoding]  # (problem, settings)
    solve: Callable[[Job, Any], StopReason]  # (job, settings): runs the stages, says why it ended


_METHODS: dict[type[Problem], dict[str, Method]] = {}


def register(problem_type: type[Problem], *methods: Method) -> None:
    """Offer methods for a kind of problem and its subclasses."""
    _METHODS.setdefault(problem_type, {}).update({method.name: method for method in methods})


def find_method(problem: Problem, wanted: object) -> tuple[Method, Any]:
    """The method that a name or a settings object stands for, and its settings."""
    offered: dict[str, Method] = {}
    for kind in reversed(type(problem).__mro__):
        offered |= _METHODS.get(kind, {})
    if isinstance(wanted, str) and wanted in offered:
        return offered[wanted], offered[wanted].settings()
    # `auto` may share its settings with a named method, which then is the one meant.
    for method in sorted(offered.values(), key=lambda method: method.name == "auto"):
        if type(wanted) is method.settings:
            return method, wanted
    raise InputError(
        f"no method {wanted!r} for {type(problem).__name__}; choose from {', '.join(offered)}"
    )
