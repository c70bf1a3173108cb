import os
import signal
from dataclasses import replace
from pathlib import Path

import pytest
from numba.core import event

from nnopt.pipeline.methods import KINDS

os.environ["MPLBACKEND"] = "agg"
# A run in the background inherits an ignored Ctrl-C, and would hand that on to the tests of it.
signal.signal(signal.SIGINT, signal.default_int_handler)

TESTS = Path(__file__).parent
# The tests that CI runs a second time, with every index in the kernels checked.
KERNEL_TESTS = (
    "encoders/*",
    "evaluators/*",
    "geometry/*",
    "graphs/*",
    "networks/*",
    "solvers/*",
    "tours/*",
    "fleets/test_forbidden_legs.py",
    "fleets/test_large_fleets.py",
    "fleets/test_recombination.py",
    "fleets/test_rings.py",
    "fleets/test_rings_equations.py",
    "fleets/test_search.py",
    "learners/test_perceptron.py",
    "learners/test_som.py",
    "models/test_circuit_equations.py",
    "models/test_linear.py",
    "models/test_local_search.py",
    "models/test_small_models.py",
    "pipeline/test_degenerate.py",
    "pipeline/test_exact.py",
    "pipeline/test_position.py",
    "problems/test_roads.py",
    "problems/test_routing.py",
    "problems/test_tsp_solved.py",
)


def pytest_addoption(parser):
    parser.addoption(
        "--precompiled",
        action="store_true",
        help="`nnopt compile` has run: fail each test file that still compiles one of the kernels",
    )


@pytest.fixture(scope="module", autouse=True)
def nothing_left_to_compile(request):
    """Keep the workloads of `nnopt compile` complete."""
    if not request.config.getoption("--precompiled"):
        yield
        return
    with event.install_recorder("numba:compile") as recorder:
        yield
    missed = {
        f"{function.__module__}.{function.__name__}{compiled.data['args']}"
        for _, compiled in recorder.buffer
        if (function := compiled.data["dispatcher"].py_func).__module__.startswith("nnopt.")
        and compiled.data["dispatcher"].stats.cache_path  # Helpers have no cache of their own.
    }
    assert not missed, "`nnopt compile` missed:\n" + "\n".join(sorted(missed))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(item.path.match(f"{TESTS.name}/{pattern}") for pattern in KERNEL_TESTS):
            item.add_marker("kernels")


@pytest.fixture
def never_tiny(monkeypatch):
    """Once called, `auto` searches even the problems that it could solve exactly."""

    def switch_off():
        for kind, row in KINDS.items():
            proofs = row.proofs and replace(row.proofs, is_tiny=lambda problem: False)
            monkeypatch.setitem(KINDS, kind, replace(row, proofs=proofs))

    return switch_off


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark files, which the project does not ship."""
    folder = os.environ.get("NNOPT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark files: set NNOPT_DATA to their folder")
    return Path(folder)
