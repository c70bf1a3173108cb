import gzip
import importlib.util
import itertools
import subprocess
import sys

import numpy as np
import pytest

import nnopt
from nnopt import ConstraintModel, InputError
from nnopt.runtime.highs import new_highs
from tests.random_models import feasible_states

LP = "max\n o: 3 x + 2 y\nst\n c: 2 x + y <= 7\nbounds\n y <= 2\ngeneral\n x y\nend\n"
MPS = """NAME t
ROWS
 N o
 L c
COLUMNS
 M 'MARKER' 'INTORG'
 x o 3 c 2
 y o 2 c 1
 M 'MARKER' 'INTEND'
RHS
 R c 7
BOUNDS
 UP B x 4
 UP B y 2
ENDATA
"""
both_formats = pytest.mark.parametrize("suffix", [".lp", ".mps"])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / ("model.mps" if "ROWS" in text else "model.lp")
        path.write_bytes(text.encode())
        return nnopt.read(path, **options)

    return read


@both_formats
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pulp(tmp_path, suffix):
    pulp = pytest.importorskip("pulp")
    path, problem = tmp_path / f"plan{suffix}", pulp.LpProblem("plan", pulp.LpMaximize)
    write = problem.writeLP if suffix == ".lp" else problem.writeMPS
    chairs, tables = (pulp.LpVariable(name, 0, None, "Integer") for name in ("chairs", "tables"))
    overtime = pulp.LpVariable("overtime", cat="Binary")
    problem += 2 * chairs + 5 * tables - 6 * overtime <= 12, "hours"
    problem += chairs / 3 - tables >= 0, "sets"
    problem += pulp.lpSum([]) >= -1, "empty"
    write(path)  # Without an objective, PuLP adds a variable.
    assert sorted(nnopt.read(path).labels) == ["chairs", "overtime", "tables"]
    problem.setObjective(3 * chairs + 11 * tables - 4 * overtime)
    write(path)
    model = nnopt.read(path)
    result = nnopt.solve(model)
    assert (result.objective, result.labeled) == (25, {"chairs": 6, "tables": 1, "overtime": 1})
    broken = nnopt.evaluate(model, {"chairs": 2, "tables": 2, "overtime": 0}).violations
    assert {violation.name for violation in broken} == {"hours", "sets"}


@both_formats
def test_pyomo(tmp_path, suffix):
    pyo = pytest.importorskip("pyomo.environ")
    path, m = tmp_path / f"plan{suffix}", pyo.ConcreteModel()
    m.x, m.y = pyo.Var([1, 2], domain=pyo.NonNegativeIntegers), pyo.Var(domain=pyo.Binary)
    m.o = pyo.Objective(expr=5 + m.x[1] + 7 * m.x[1] * m.y - m.x[2] ** 2, sense=pyo.maximize)
    m.c = pyo.Constraint(expr=(1, m.x[1] + m.x[2] + m.y, 4))
    m.write(str(path), io_options={"symbolic_solver_labels": True})
    model = nnopt.read(path)
    assert model.maximize
    for a, b, c in itertools.product(range(5), range(5), range(2)):
        checked = nnopt.evaluate(model, {"x(1)": a, "x(2)": b, "y": c})
        assert checked.objective == 5 + a + 7 * a * c - b * b
        assert checked.feasible == (1 <= a + b + c <= 4)


@pytest.mark.parametrize("suffix", [".lp", ".mps", ".lp.gz", ".mps.gz"])
def test_a_written_model_reads_back(tmp_path, suffix):
    names = ["idle", ("Zoë", 3), "end", "a b", "a_b"]
    goal = {("Zoë", 3): 1 / 3, ("end", "end"): -2, ("a_b", "end"): 3, ("a b", "a b"): 5}
    model = ConstraintModel(names, maximize=goal, offset=2.5, bounds={"end": (-3, -1)})
    model.limit([[0, 1, 1, 0.1, 0], [1, 0, 0, 1, 1]], lower=[-2, 1], upper=[-1, np.inf], name="r")
    model.limit({}, upper=3, name="nothing")
    nnopt.write(model, tmp_path / f"model{suffix}")
    again = nnopt.read(tmp_path / f"model{suffix}")
    assert again.labels == ["idle", "Zoe_3", "x_end", "a_b_3", "a_b"]
    assert "r(1)" in again.constraint_names()
    states = feasible_states(model)
    assert sorted(map(tuple, feasible_states(again))) == sorted(map(tuple, states))
    assert list(map(again.objective, states)) == pytest.approx(list(map(model.objective, states)))
    assert again.maximize


def test_what_the_formats_cannot_hold_is_refused(tmp_path):
    soft, cubic = ConstraintModel(2), ConstraintModel(3, minimize={(0, 1, 2): 1})
    soft.at_most(1, of=[0, 1], name="wish", penalty=2)
    tiny = ConstraintModel.from_arrays([1], [[1e-15]], upper=1)
    for model, cause in (soft, "'wish' is soft"), (cubic, "more than two"), (tiny, "too small"):
        with pytest.raises(InputError, match=cause):
            nnopt.write(model, tmp_path / "model.lp")
    with pytest.raises(InputError, match=r"\.lp or \.mps"):
        nnopt.write(tiny, tmp_path / "model.tsp")


@pytest.mark.parametrize(
    ("text", "best"),
    [
        (LP, 11),
        ("\ufeff\\ café\r\n" + LP.replace("\n", "\r\n"), 11),
        (LP.replace("2 x + y", "x + y + x"), 11),
        (LP.replace("general\n x y", "general x\nbinary y"), 11),
        (LP.replace("y <= 2", "y <= 2\n x <= 9").replace("general\n x y", "bin\n x y"), 5),
        (LP.replace("max", "min").replace("<= 7", ">= 7"), 11),
        (LP.replace("2 x + y <= 7", "0.3333334 x + 0 y <= 1"), 13),
        (LP.replace("2 x + y <= 7", "2e-10 x + 1e-10 y <= 7e-10"), 11),
        (MPS, 0),
        ("*SENSE:Maximize\n" + MPS, 11),
        (MPS.replace("ROWS", "OBJSENSE MAXIMIZE\nROWS"), 11),
        (MPS.replace("ROWS", "OBJSENSE\n    MAX\nROWS").replace("R c 7", "R c 7 o -5"), 16),
        (MPS.replace("ROWS", "OBJSEN\n    MAX\nROWS"), 11),
        (MPS.replace("x 4", "x -4\n LO B x -9"), -27),
        (LP.replace(" y <= 2", " 0 <= y <= 2").replace(" y", " st"), 11),
        ("max\n 3 x - 9 y\nst\n 1e-7 x - y <= 0\nbinary\n x y\nend\n", 0),
        (MPS.replace("BOUNDS", "RANGES\n R c 2\nBOUNDS"), 8),
    ],
)
def test_readings(read, text, best):
    assert nnopt.solve(read(text)).objective == best


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (LP, " x y\n", " x\n", "'y' is continuous"),
        (LP, "2 x + y", "y", "'x' needs a finite upper bound"),
        (LP, "end", "semi\n y\nend", "'y' is semi"),
        (LP, "end", "sos\n s: S1:: x:1 y:2\nend", "line 9: SOS"),
        (LP, "2 x + y", "y = 1 -> x", "indicator"),
        (LP, "2 x + y", "[ x * y ]", "quadratic constraints"),
        (LP, "2 x + y", "2 x + y + 1", "line 4: a constant"),
        (LP, "2 x", "1e-14 x", "1e-14"),
        (LP, "3 x", "1e30 x", "finite"),
        (LP, "end\n", "", "expected `end`"),
        (LP, LP, "/* plan */\nmax: 3x;\nc: x <= 4;\nint x;\n", "lp_solve"),
        (LP, " y", " st", "line 6: 'st' starts a line, and so is read as a heading"),
        (LP, " x", " bin", "line 8: 'bin' starts a line"),
        (LP, " y", " end", "line 6: 'end' starts a line"),
        (LP, " y", " 0,1", "the name '0,1' starts like a number"),
        (LP, " y", " inf", "the name 'inf' starts like a number"),
        (LP, "3 x", "3,5x", "line 2: '3,5' has a comma"),
        (LP, "<= 7", "<= 7,25", "line 4: '7,25' has a comma"),
        (LP, "y <= 2", "y <= -2", "the upper one is negative"),
        (MPS, "c 2", "c 2,5", "with a decimal point"),
        (MPS, "x 4", "x -4", "by LO or MI"),
        (MPS, "ROWS", "SENSE\n MAX\nROWS", "line 2: expected NAME, OBJSENSE, OBJNAME or ROWS"),
        (MPS, "NAME", "\nMAXIMIZE\nNAME", "line 2: expected NAME.* not 'MAXIMIZE'"),
        (MPS, "ROWS", "OBJSEN MAX\nOBJSENSE MIN\nROWS", "out of place"),
        (MPS, "ENDATA\n", "", "cut off"),
        (MPS, "c 2", "c", "line 7: a line of COLUMNS cannot have 4"),
        (MPS, "c 2", "d 2", '"d" in COLUMNS section is not defined'),
        (MPS, "c 1\n", "c 1\n x c 1\n", "same name"),
        (MPS, " L c", " L c\n G c", "same name"),
        (MPS, " y o", " name o", "line 8: NAME is read as a heading"),
        (MPS, "COLUMNS", "LAZYCONS\n L d\nCOLUMNS", "LAZYCONS is not supported"),
        (MPS, "ENDATA", "SOS\n S1 SOS s 1\nENDATA", "SOS is not supported"),
        (MPS, "UP B x", "SC B x", "'x' is semi"),
        (MPS, "UP B x", "UP C x", "sets 'B' and 'C'"),
        (MPS, "x 4", "x -4", "'x' leave it no whole number"),
        (MPS, "ROWS", "OBJNAME\n p\nROWS", "OBJNAME"),
        (MPS, "ENDATA", "QUADOBJ\n x y 1\n y x 1\nENDATA", "duplicate"),
        (MPS, "ENDATA", "ENDATA\nQUADOBJ\n x x 1\nENDATA", "after ENDATA"),
    ],
)
def test_refusals(read, text, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(text.replace(old, new))


def test_names_with_subscripts(read):
    text = LP.replace(" x", " x[a,-1]").replace(" y", " y[0][9:30]").replace(" c:", " c[2]:")
    model = read(text.replace("\nst", " +[ 2 x[a,-1] * y[0][9:30] ]/2\nst"))
    assert (model.labels, model.constraint_names()) == (["x[a,-1]", "y[0][9:30]"], ["c[2]"])
    assert model.objective(np.r_[3, 2]) == 3 * 3 + 2 * 2 + 3 * 2


@pytest.mark.parametrize(
    ("row", "slack"), [("- Rgc = 4", "Rgc"), ("+ Rgc = 7", "Rgc"), ("- ~r_1 = 4", "~r_1")]
)
def test_a_range_that_is_written_with_a_slack(read, row, slack):
    text = LP.replace("<= 7", row).replace("y <= 2", f"y <= 2\n 0 <= {slack} <= 3")
    model = read(text)
    assert model.labels == ["x", "y"]
    assert (*model.terms().lower, *model.terms().upper) == (4, 7)
    with pytest.raises(InputError, match="is continuous"):
        read(text.replace("3 x", f"3 x + {slack}"))


@pytest.mark.parametrize("constant", ["5", "-2.5", "1e+20", "1E+03", ".5"])
def test_glpk_keeps_the_objectives_constant_in_a_comment(read, constant):
    text = LP.replace("\nst", f"\n\\* constant term = {constant} *\\\n\nst")
    for stated in text, text.replace("\n", "\r\n"):
        assert read(stated).objective(np.r_[1, 1]) == 5 + float(constant)
    with pytest.raises(InputError, match="a comment states another"):
        read(text.replace("2 y", "2 y + 7"))


def test_miplib_reads_as_highs_reads_it(data, tmp_path):
    paths = [path for path in (data / "miplib").glob("*.mps.gz") if path.stat().st_size < 60_000]
    assert paths
    for path in paths:
        (tmp_path / "plain.mps").write_bytes(gzip.decompress(path.read_bytes()))
        model, highs = nnopt.read(path), new_highs()
        highs.readModel(str(tmp_path / "plain.mps"))
        lp = highs.getLp()
        assert (model.labels, model.constraint_names()) == (lp.col_names_, lp.row_names_)
        assert model.high.tolist() == lp.col_upper_
        assert model.objective(model.high) == pytest.approx(lp.col_cost_ @ model.high)
        nnopt.write(model, tmp_path / "again.mps")
        assert nnopt.read(tmp_path / "again.mps").fingerprint() == model.fingerprint()


@pytest.mark.parametrize("suffix", [".csv", ".json", ".xlsx"])
def test_solution_files_hold_integers(read, tmp_path, suffix):
    model, path = read(LP.replace("y <= 2", "-3 <= y <= 2")), tmp_path / f"plan{suffix}"
    nnopt.write_solution(model, {"x": 5, "y": -3}, path)
    assert nnopt.read_solution(model, path).tolist() == [5, -3]


def test_a_mip_solvers_solution(read, tmp_path):
    model, path = read(LP), tmp_path / "best.sol"
    path.write_text("# found elsewhere\n=obj= 4\ny 1.9999999\n")
    assert nnopt.read_solution(model, path).tolist() == [0, 2]
    for text, cause in ("z 1", "'z' is no variable"), ("y 1\nx 0.5", "line 2: the value must"):
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            nnopt.read_solution(model, path)


@pytest.mark.parametrize("order", ["highs(); sat()", "sat(); highs()"])
def test_highs_and_or_tools_share_a_process(order):
    if importlib.util.find_spec("ortools") is None:
        pytest.skip("needs OR-Tools")
    script = f"""
def highs():
    import highspy
    assert highspy.Highs().getNumCol() == 0
def sat():
    from ortools.sat.python import cp_model_helper
{order}
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", ["m.lp", "m.mps"])
def test_a_file_whose_temporary_copy_fails_is_refused_for_that(tmp_path, monkeypatch, name):
    nnopt.write(nnopt.ConstraintModel(2, minimize=[1, 2]), tmp_path / name)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with pytest.raises(nnopt.InputError, match=f"{name}: cannot be read: its copy failed .*TMPDIR"):
        nnopt.read(tmp_path / name)
