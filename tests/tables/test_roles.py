"""The table of roles is the one source of headings, options, docs and the template."""

from pathlib import Path

import pytest

from nnopt import InputError, read
from nnopt.tables.columns import roles_named
from nnopt.tables.roles import COLUMN_OPTIONS, STOP_ROLES, VEHICLE_ROLES, Unit

PAGE = (Path(__file__).parents[2] / "docs/reference/fleet-files.md").read_text("utf-8").splitlines()
ROLES = [(role, roles) for roles in (STOP_ROLES, VEHICLE_ROLES) for role in roles]
CELLS = {Unit.DATE: ("2027-01-04", "2027-01-05"), Unit.NUMBER: (17, 18)}


def docs_line(role):
    headings = ", ".join(f"`{heading}`" for heading in role.headings.split(", "))
    if not role.is_kept:
        return f"| {': '.join(filter(None, [role.holds, role.meaning]))} | {headings} |"
    name = f"--{role.option.replace('_', '-')}" if role.option in COLUMN_OPTIONS else role.name
    return f"| {role.meaning} | {headings} | {role.unit.value} | {role.blank} | `{name}` |"


def test_the_docs_have_each_roles_line():
    assert [docs_line(role) for role, _ in ROLES if docs_line(role) not in PAGE] == []


def test_each_heading_in_the_docs_announces_its_role():
    for role, roles in ROLES:
        for heading in role.headings.split(", ") if role.sure else ():
            assert role in roles_named(heading, roles), heading


@pytest.mark.parametrize(("role", "roles"), [pair for pair in ROLES if not pair[0].sure])
def test_each_rule_that_cannot_be_kept_is_asked_about(tmp_path, role, roles):
    stops, vans = tmp_path / "stops.csv", tmp_path / "vans.csv"
    for heading in role.headings.split(", "):
        cells = heading, *CELLS.get(role.unit, ("one", "other"))
        blank = ("note", "", "")
        rows = "name,x,y,destination,{}\nDepot,0,0,,\nA,1,0,Elm,{}\nB,1,1,Oak,{}"
        stops.write_text(rows.format(*(cells if roles is STOP_ROLES else blank)))
        vans.write_text("van,{}\nAl,{}\nBo,{}".format(*(blank if roles is STOP_ROLES else cells)))
        with pytest.raises(InputError, match=f"cannot keep to .* '{heading}'"):
            read(stops, vehicles=vans)
