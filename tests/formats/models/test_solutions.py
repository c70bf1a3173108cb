"""Solutions by name, as HiGHS, CBC, SCIP and Gurobi write them."""

import subprocess

import highspy
import numpy as np
import pytest

import nnopt
from nnopt import ConstraintModel, InputError, read_solution, write_solution

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:PULP_CBC_CMD")

# The one optimum is 23, at BEST. Pyomo states the constant 5 in this way.
LP = """max
profit: 5 ONE_VAR_CONSTANT + 3 x(1) + 0 idle + 2 variable + 4 Objective
s.t.
wood: x(1) + variable + 2 Objective + idle <= 7
time: x(1) - variable + Objective <= 2
glue: Objective <= 0
bounds
1 <= ONE_VAR_CONSTANT <= 1
x(1) <= 10
variable <= 10
Objective <= 3
idle <= 1
general
x(1) variable Objective idle
end
"""
BEST = {"x(1)": 4, "idle": 0, "variable": 3, "Objective": 0}


@pytest.fixture
def save(tmp_path):
    def save(text, name="best.sol"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def highs_with(path):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.readModel(str(path))
    return highs


def by_highs(style):
    def solve(model, answer):
        highs = highs_with(model)
        highs.run()
        highs.writeSolution(str(answer), style)

    return solve


def by_cbc(printing):
    def solve(model, answer):
        cbc = pytest.importorskip("pulp").PULP_CBC_CMD()
        if not cbc.available():
            pytest.skip("needs PuLP's CBC")
        words = cbc.path, model, "solve", "printingOptions", printing, "solution", answer
        subprocess.run(words, check=True, capture_output=True)

    return solve


SOLVERS = {
    **{f"highs-{name}": by_highs(at) for name, at in [("raw", 0), ("pretty", 1), ("sparse", 4)]},
    **{f"cbc-{printing}": by_cbc(printing) for printing in ("normal", "all", "csv")},
}


@pytest.mark.parametrize("solver", SOLVERS)
def test_what_a_solver_writes_is_read(save, tmp_path, solver):
    model = nnopt.read(path := save(LP, "m.lp"))
    SOLVERS[solver](path, answer := tmp_path / "answer.sol")
    assert model.labeled(read_solution(model, answer)) == BEST


@pytest.mark.parametrize("solver", [name for name in SOLVERS if name != "cbc-csv"])
def test_a_solver_that_found_nothing_is_quoted(save, tmp_path, solver):
    path = save(LP.replace("<= 7", "<= -7"), "m.lp")
    SOLVERS[solver](path, answer := tmp_path / "answer.sol")
    with pytest.raises(InputError, match="found no solution: its status is 'Infeasible'"):
        read_solution(nnopt.read(path), answer)


@pytest.mark.parametrize(("style", "layout"), [(-1, "HiGHS's old"), (2, "GLPK's"), (3, "GLPK's")])
def test_other_layouts_are_refused_for_what_they_are(save, tmp_path, style, layout):
    by_highs(style)(path := save(LP, "m.lp"), answer := tmp_path / "answer.sol")
    with pytest.raises(InputError, match=f"this is {layout} layout"):
        read_solution(nnopt.read(path), answer)


@pytest.mark.parametrize("name", ["best.sol", "best.txt"])
@pytest.mark.parametrize(
    "text",
    [
        "solution status: optimal solution found\nobjective value:       23\n"  # SCIP
        "x(1)     4 \t(obj:3)\nvariable     3 \t(obj:2)\nONE_VAR_CONSTANT    1 \t(obj:5)\n",
        "objective value: 22.9999997\nx(1) 3.9999999 \t(obj:3)\nvariable 3 \t(obj:2)\nidle -0",
        "# Solution for model m\n# Objective value = 23\nx(1) 4\nvariable 3e0\n",  # Gurobi
        "variable 3\nx(1) 4\n__dummy 0\nRgwood 0.5\n",
        "# a remark # with a space at its end \n" * 50 + "variable\t3\nx(1)\t4\n",
        "variable,value\nx(1),4\nidle,0\nvariable,3\nObjective,0\n",  # as nnopt once wrote .sol
    ],
)
def test_names_and_values(save, text, name):
    model = nnopt.read(save(LP, "m.lp"))
    assert model.labeled(read_solution(model, save(text, name))) == BEST


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("solution status: infeasible\nno solution available\n", "its status is 'infeasible'"),
        ("Stopped on time (no integer solution - continuous used) - objective value 1\n", "no sol"),
        ("Model status\nOptimal\n# Columns 5\nx(1) 4\n", "expected 5 values, found 1"),
        ("Optimal - objective value 1\n 0 idle 1.2345679e+08 0\n", "rounded to 8 digits"),
        ("idle 1\nidle 0\n", "line 2: 'idle' occurs twice"),
        ("idle 1\nx(1) four\n", "line 2: expected a name and a value"),
        ("# nothing\n", "no values"),
    ],
)
def test_a_bad_file_is_refused(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_solution(nnopt.read(save(LP, "m.lp")), save(text))


def test_a_wrong_objective_is_pointed_out(save):
    with pytest.warns(UserWarning, match="24 differs from 23"):
        read_solution(nnopt.read(save(LP, "m.lp")), save("=obj= 24\nx(1) 4\nvariable 3\n"))


@pytest.mark.parametrize("names", [[4, 1, 3, 2], ["4", "1", "3", "2"]])
def test_names_that_are_numbers_are_read_as_names(save, names):
    model = ConstraintModel(names, bounds=(0, 9), minimize=np.ones(4))
    for text, name in [
        ("1 7\n4 5\n", "a.sol"),
        ("1 7\n2 0\n3 0\n4 5\n", "a.txt"),
        ("# names\n1 7\n4 5\n", "a.txt"),
        ("5 7 0 0", "a.sol"),
        ("5 7\n0 0\n", "a.txt"),
        ("5\n7\n0\n0\n", "a.sol"),
        ("variable,value\n1,7\n2,0\n3,0\n4,5\n", "a.sol"),
    ]:
        assert read_solution(model, save(text, name)).tolist() == [5, 7, 0, 0]
    with pytest.raises(InputError, match="for names, begin the file with the line '# names'"):
        read_solution(model, save("1 7\n4 5\n", "a.txt"))
    with pytest.raises(InputError, match="line 2: '8' is no variable"):
        read_solution(model, save("1 7\n8 5\n"))


def test_one_line_of_two_numbers_is_not_guessed_at(save):
    problem = nnopt.QUBO(np.eye(2))
    assert read_solution(problem, save("1 0\n", "a.txt")).tolist() == [1, 0]
    with pytest.raises(InputError, match="may be names beside their values"):
        read_solution(problem, save("1 0\n"))
    with pytest.raises(InputError, match="must hold 3 values"):
        read_solution(nnopt.QUBO(np.eye(3)), save("1 0\n", "a.txt"))


def test_a_sol_file_holds_names_and_values(save, tmp_path):
    model = nnopt.read(save(LP, "m.lp"))
    write_solution(model, BEST, path := tmp_path / "best.sol")
    assert path.read_text() == "=obj= 23\nx(1) 4\nidle 0\nvariable 3\nObjective 0\n"


@pytest.mark.parametrize("names", ["abc", ["a b", "a_b", "#c"], [(0, 1), (1, 0), "é"]], ids=repr)
def test_highs_starts_from_our_files_and_we_read_its_answer(tmp_path, names):
    model = ConstraintModel(list(names), bounds=(-2, 9), minimize=np.array([1, -1, 1]))
    nnopt.write(model, path := tmp_path / "m.mps")
    write_solution(model, [3, -1, 2], start := tmp_path / "start.sol")
    assert read_solution(model, start).tolist() == [3, -1, 2]
    highs = highs_with(path)
    highs.readSolution(str(start), 0)
    assert highs.getSolution().col_value == [3, -1, 2]
    by_highs(0)(path, answer := tmp_path / "answer.sol")
    assert read_solution(model, answer).tolist() == [-2, 9, -2]


@pytest.mark.parametrize(
    "problem",
    [nnopt.QUBO(np.eye(3), labels=[2, 0, 1]), nnopt.Ising([1, 2, 3], np.zeros((3, 3)))],
)
def test_other_values_come_back(tmp_path, problem):
    solution = np.array(problem.values)[[1, 0, 0]]
    write_solution(problem, solution, path := tmp_path / "best.sol.gz")
    assert read_solution(problem, path).tolist() == solution.tolist()
