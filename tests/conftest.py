import os
import signal
from pathlib import Path

import pytest

os.environ["MPLBACKEND"] = "agg"
# A run in the background inherits an ignored Ctrl-C, and would hand that on to the tests of it.
signal.signal(signal.SIGINT, signal.default_int_handler)

TESTS = Path(__file__).parent
# The tests that CI runs a second time, with every index in the kernels checked.
KERNEL_TESTS = (
    "encoders/*",
    "evaluators/*",
    "geometry/*",
    "networks/*",
    "polish/*",
    "solvers/*",
    "learners/test_perceptron.py",
    "learners/test_som.py",
    "pipeline/test_degenerate.py",
    "pipeline/test_edges.py",
    "pipeline/test_exact.py",
    "pipeline/test_graphs.py",
    "pipeline/test_position.py",
    "pipeline/test_tours.py",
    "problems/test_roads.py",
    "problems/test_tsp_solved.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(item.path.match(f"{TESTS.name}/{pattern}") for pattern in KERNEL_TESTS):
            item.add_marker("kernels")


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark files, which the project does not ship."""
    folder = os.environ.get("NNOPT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark files: set NNOPT_DATA to their folder")
    return Path(folder)
