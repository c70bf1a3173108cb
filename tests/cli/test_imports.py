"""What a start loads. Each of these libraries adds a noticeable wait."""

import subprocess
import sys

import pytest

import nnopt
from nnopt.cli import main
from nnopt.formats.reading import FORMATS

NEVER_AT_THE_START = {"pandas", "matplotlib", "sklearn", "networkx", "rich", "nnopt.bench"}
COMMAND = """
import atexit, sys, nnopt_launcher
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
nnopt_launcher.main()
"""


def loaded_by(*words):
    ended = subprocess.run([sys.executable, "-c", COMMAND, *words], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return set(ended.stderr.split())


@pytest.mark.parametrize("words", [["--help"], ["solve", "--help"]])
def test_the_help_loads_no_numerical_library(words):
    assert not loaded_by(*words) & {*NEVER_AT_THE_START, "numpy", "numba", "scipy"}


def test_a_small_tour_loads_neither_scipy_nor_the_compiler():
    loaded_by("solve", "uniform50")  # This one may have to compile.
    slow = {"scipy.sparse", "scipy.spatial", "scipy.linalg", "numba.np.arraymath"}
    slow |= {"nnopt.plotting", "nnopt.formats.solutions"}
    assert not loaded_by("solve", "uniform50") & (NEVER_AT_THE_START | slow)


def test_the_help_names_every_format(capsys):
    with pytest.raises(SystemExit):
        main(["solve", "--help"])
    assert f"Oneof{','.join(FORMATS)}." in "".join(capsys.readouterr().out.split())


def test_every_public_name_and_subpackage_loads_on_first_use():
    program = (
        "import sys, nnopt; assert 'numpy' not in sys.modules;"
        "assert set(nnopt.__all__) <= set(dir(nnopt));"
        "nnopt.errors.NotApplicable, nnopt.plotting.plot_tour; from nnopt import *"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert all(getattr(nnopt, name).__name__ == name for name in nnopt.__all__)
    assert not hasattr(nnopt, "solver")


def test_importing_scipy_during_a_solve_counts_as_compiling():
    program = """
import sys, nnopt
from nnopt.runtime.jit import compile_clock
counted = []
sys.addaudithook(lambda event, about: event == "import" and about[0] == "scipy.spatial._kdtree"
                 and counted.append(compile_clock.running))
nnopt.solve(nnopt.instance("grid1024"), effort=0.01)
assert counted == [True], counted
"""
    subprocess.run([sys.executable, "-c", program], check=True)
