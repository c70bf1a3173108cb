"""Which distance rule a TSPLIB file means, in the dialects of LKH and PyVRP too."""

from typing import NamedTuple

from nnopt.errors import InputError
from nnopt.formats.solution_file import as_cost
from nnopt.formats.text import quoted
from nnopt.formats.tours.tsplib_document import Document
from nnopt.geometry.distance import RULES
from nnopt.problems.tour.checks import known_rule
from nnopt.tables.options import option

_TSPLIB_RULES = [rule for rule in RULES if rule.isupper()]
_EXACT_RULES = "EXACT_2D", "EXACT_3D"  # LKH's, which it can only keep to 1 / SCALE
_LACKING_RULES = {
    "GEOM": "Concorde's great circles in whole metres",
    **dict.fromkeys(("FLOOR_2D", "FLOOR_3D"), "LKH's distances rounded down"),
    "CEIL_3D": "LKH's distances rounded up",
}
_UNROUNDED = {"GEO": "haversine", "MAN": "manhattan", "MAX": "chebyshev"}
# PyVRP's files state EUC_2D whatever the rule of their set is. A type, with a section that only
# this dialect has, tells the set.
_PYVRP_RULES = {
    ("MDVRPTW", "VEHICLES_DEPOT_SECTION"): "euclidean",
    ("HFVRP", "VEHICLES_UNIT_DISTANCE_COST_SECTION"): "euclidean",
    ("PCVRPTW", "PRIZE_SECTION"): "truncated",
}


class Reading(NamedTuple):
    """The rule by which a file's coordinates are measured."""

    rule: str
    why: str = ""  # where that is not the stated one


def stated_rule(document: Document) -> str:
    """The file's EDGE_WEIGHT_TYPE, which must be a known one."""
    stated = document.value("EDGE_WEIGHT_TYPE")
    if stated in (*_EXACT_RULES, *_LACKING_RULES):
        return stated
    return document.choice("EDGE_WEIGHT_TYPE", [*_TSPLIB_RULES, *_EXACT_RULES, "EXPLICIT"])


def scale_of(document: Document) -> int:
    """LKH's SCALE, by which it multiplies distances before it rounds them, and all times too.

    So it says how finely the file is measured, and leaves the file's units as they are.
    """
    value, line, _ = document.fields.get("SCALE", ("1", None, ""))
    scale = as_cost(value)
    if scale is None or scale < 1 or scale % 1:
        raise InputError(f"SCALE must be a whole number above 0, not {quoted(value)}", line=line)
    return int(scale)


def rule_of(document: Document, metric: str | None) -> Reading:
    """`metric`, or else the rule that the file means by the one that it states."""
    stated, scale = stated_rule(document), scale_of(document)
    if metric is not None:
        rule = known_rule(metric)
        return Reading(rule, "" if rule == stated else f" in place of {stated}")
    if stated in _EXACT_RULES:
        return Reading("euclidean", f", which is LKH's {stated}")
    if (stated, scale) == ("FLOOR_2D", 10):
        return Reading("truncated", ", which is LKH's FLOOR_2D with SCALE 10")
    if scale != 1:
        cause = f"{stated} with 'SCALE' {scale}, by which LKH rounds to 1/{scale},"
        raise _unsupported(document, cause, "SCALE")
    if stated in _LACKING_RULES:
        cause = f"the rule {stated}, {_LACKING_RULES[stated]},"
        raise _unsupported(document, cause, "EDGE_WEIGHT_TYPE")
    for (kind, section), rule in _PYVRP_RULES.items():
        if stated == "EUC_2D" and document.value("TYPE") == kind and section in document.sections:
            return Reading(rule, f", which PyVRP's {kind} files mean by EUC_2D")
    return Reading(stated)


def unrounded(rule: str) -> str:
    """The rule that measures as a TSPLIB rule does, without its rounding."""
    return _UNROUNDED.get(rule[:3], "euclidean")


def _unsupported(document: Document, what: str, key: str) -> InputError:
    rule = unrounded(stated_rule(document))
    lengths = "great circles in unrounded km" if rule == "haversine" else "unrounded distances"
    cause = f"{what} is not supported; for {lengths}, give {option('metric', rule)}"
    return InputError(cause, line=document.fields[key].line).assuming(metric=rule)
