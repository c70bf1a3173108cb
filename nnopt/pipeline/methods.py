"""The one table of which methods solve which problems. Each family brings its own rows."""

from collections.abc import Sequence
from typing import Any

from nnopt.errors import InputError, NotApplicable
from nnopt.fleets import methods as fleets
from nnopt.graphs import methods as graphs
from nnopt.jobs.method import Kind, Method
from nnopt.jobs.proofs import Proofs
from nnopt.models import methods as models
from nnopt.pipeline import assignments, quadratic
from nnopt.problems.base import Problem
from nnopt.tours import methods as tours, sparse as sparse_tours

KINDS: dict[type[Problem], Kind] = {
    kind.problem: kind
    for family in (tours, sparse_tours, assignments, quadratic, models, graphs, fleets)
    for kind in family.KINDS
}


def kind_of(problem: Problem) -> Kind:
    """Return the row of a problem's class or nearest base class, or else one without methods."""
    own = type(problem)
    return next((KINDS[base] for base in own.__mro__ if base in KINDS), Kind(own, ()))


def find_proofs(problem: Problem, required: bool) -> Proofs | None:
    """Return what can be proven about a problem, if anything.

    Raises:
        NotApplicable: a full proof is `required`, and the problem has none.
    """
    proofs = kind_of(problem).proofs
    if required and proofs is None:
        raise NotApplicable(f"prove knows no proof for {type(problem).__name__}")
    if required and proofs is not None:
        proofs.require(problem)
    return proofs


def find_method(problem: Problem, wanted: object) -> tuple[Method, Any]:
    """Return the method that a name or a settings object stands for, and its settings.

    Raises:
        NotApplicable: the method or its settings are for other kinds of problem.
        InputError: there is no such method at all.
    """
    offered = kind_of(problem).methods
    if method := _meant(wanted, offered):
        method.check(problem)
        return method, method.settings() if isinstance(wanted, str) else wanted

    kind, names = type(problem).__name__, ", ".join(method.name for method in offered)
    if isinstance(wanted, type) and any(wanted is method.settings for method in offered):
        raise InputError(f"method takes settings, not their class: write {wanted.__name__}()")
    elsewhere = _meant(wanted, [method for row in KINDS.values() for method in row.methods])
    if elsewhere is None:
        raise InputError(f"no method {wanted!r} for {kind}; choose from {names}")
    if namesake := _meant(elsewhere.name, offered):
        raise NotApplicable(
            f"{type(wanted).__name__} is for other problems; for {kind}, the method "
            f"{namesake.name!r} takes {namesake.settings.__name__}"
        )
    raise NotApplicable(f"no method {elsewhere.name!r} for {kind}; choose from {names}")


def _meant(wanted: object, methods: Sequence[Method]) -> Method | None:
    if isinstance(wanted, str):
        return next((method for method in methods if method.name == wanted), None)
    matches = [method for method in methods if type(wanted) is method.settings]
    # `auto` may share its settings with a named method, which then is the one meant.
    return min(matches, key=lambda method: method.name == "auto", default=None)
